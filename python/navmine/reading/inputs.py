"""Everything that `read` takes, and how each is handed to the core."""

from __future__ import annotations

import errno
import glob
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, TypeAlias

from navmine import _core
from navmine.errors import DataError

Source: TypeAlias = "str | os.PathLike[str] | IO[bytes] | Any"

_CHUNK_BYTES = 1 << 18
_PARQUET_MARK = b"PAR1\x15"
_PARQUET_BATCH_ROWS = 1 << 15


def expand(source: Source | Iterable[Source]) -> list[Any]:
    """List the inputs: a `Path` for each file, and binary files and frames as they are."""
    if isinstance(source, str | os.PathLike):
        return [sys.stdin.buffer] if source == "-" else [*_paths(Path(source))]
    if isinstance(source, io.TextIOBase):
        raise TypeError('navmine reads binary files; open this one with "rb", or give its path')
    if _is_frame(source) or hasattr(source, "read"):
        return [source]
    if isinstance(source, bytes | dict) or not isinstance(source, Iterable):
        raise TypeError(
            f"read takes paths, binary files and data frames, not {type(source).__name__}"
        )
    return [found for item in source for found in expand(_not_nested(item))]


def distinct(inputs: Iterable[Any]) -> list[Any]:
    """Keep the first mention of each file, so that overlapping globs count nothing twice."""
    firsts: dict[object, Any] = {}
    for place, item in enumerate(inputs):
        firsts.setdefault(os.path.realpath(item) if isinstance(item, Path) else place, item)
    return [*firsts.values()]


def _not_nested(item: object) -> object:
    if isinstance(item, list | tuple):
        raise TypeError("lists of pages need no reading; use them as they are, or with Sessions()")
    return item


def _is_frame(source: object) -> bool:
    return any(hasattr(type(source), name) for name in ("__arrow_c_stream__", "collect_schema"))


def _paths(path: Path) -> Iterator[Path]:
    if not os.path.lexists(path):
        # Not Path.glob, which takes no absolute pattern.
        matches = sorted(glob.glob(os.path.expanduser(path), recursive=True))  # noqa: PTH111, PTH207
        if not matches:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        # `**` finds a folder and also what is in it.
        yield from dict.fromkeys(file for match in matches for file in _paths(Path(match)))
    elif path.is_dir():
        # Spark and its kin leave `_SUCCESS` and checksums beside their files.
        for child in sorted(path.iterdir()):
            if not child.name.startswith((".", "_")):
                yield from _paths(child)
    else:
        yield path


def is_among(file: str | os.PathLike[str], sources: Iterable[str | os.PathLike[str]]) -> bool:
    """Tell whether `file` is an ordinary file that one of the paths, folders or globs takes in."""
    if not Path(file).is_file():
        return False
    for source in sources:
        with suppress(FileNotFoundError):
            if any(map(Path(file).samefile, _paths(Path(source)))):
                return True
    return False


def is_snapshot(file: str | os.PathLike[str]) -> bool:
    """Tell a snapshot by its first bytes. A pipe is left unread."""
    return Path(file).is_file() and _starts_with(Path(file), _core.SNAPSHOT_MAGIC)


def _starts_with(file: Path, mark: bytes) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(mark)) == mark


def size_of(inputs: Iterable[Any]) -> int | None:
    """Return the bytes in the inputs, if they are all ordinary files."""
    sizes = [i.stat().st_size if isinstance(i, Path) and i.is_file() else None for i in inputs]
    return None if None in sizes else sum(filter(None, sizes))


def feed(reader: _core.Reader, inputs: Iterable[Any]) -> None:
    """Read each of the inputs that `expand` listed."""
    for are_text_files, group in groupby(inputs, _is_text_file):
        if are_text_files:
            reader.read_files([*group])
            continue
        for item in group:
            if _is_frame(item):
                reader.read_frame("the frame", _as_arrow(item, reader))
            elif isinstance(item, Path):
                with item.open("rb") as file:
                    if item.is_file():
                        _feed_parquet(reader, str(item), file, item)
                    else:
                        _feed_stream(reader, file)
            else:
                _feed_stream(reader, item)


def _is_text_file(item: object) -> bool:
    if not isinstance(item, Path) or not item.is_file():
        return False
    if is_snapshot(item):
        raise DataError(f"{item} is a saved forest; ask it with `navmine merge` or TKPForest.load")
    return not _starts_with(item, _PARQUET_MARK)


def _feed_stream(reader: _core.Reader, file: IO[bytes]) -> None:
    name = getattr(file, "name", None)
    name = name if name and isinstance(name, str) else "the input"
    chunks = _chunks(file, name)
    start = next(chunks, b"")
    if start.startswith(_PARQUET_MARK):
        _feed_parquet(reader, name, io.BytesIO(b"".join([start, *chunks])))
    else:
        reader.read_stream(name, chain([start], chunks))


def _chunks(file: IO[bytes], name: str) -> Iterator[bytes]:
    try:
        while chunk := file.read(_CHUNK_BYTES):
            if isinstance(chunk, str):
                raise TypeError(f'navmine reads binary files; open {name} with "rb"')
            yield bytes(chunk)
    except EOFError as error:  # from a file that Python decompresses
        raise DataError(f"{name}: the archive is cut off") from error


def _feed_parquet(
    reader: _core.Reader, name: str, file: IO[bytes], path: Path | None = None
) -> None:
    from arro3.io import read_parquet

    # arro3 panics at a footer that it cannot read, so the usual cause is looked for first.
    damaged = DataError(f"{name}: the Parquet file is damaged or cut off")
    file.seek(-4, os.SEEK_END)
    if file.read() != _PARQUET_MARK[:4]:
        raise damaged
    try:
        batches = read_parquet(path or file, batch_size=_PARQUET_BATCH_ROWS)
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise damaged from error
    reader.read_frame(name, batches)


def _as_arrow(frame: Any, reader: _core.Reader) -> object:
    if hasattr(type(frame), "iloc") and frame.ndim == 2:
        return _pandas_as_arrow(frame, reader)
    return frame if hasattr(type(frame), "__arrow_c_stream__") else frame.collect()


def _pandas_as_arrow(frame: Any, reader: _core.Reader) -> object:
    """Convert only the columns that may be read: the others may be costly, or hold anything."""
    try:
        import pyarrow
    except ImportError:
        raise ImportError("reading a pandas frame needs pyarrow: pip install pyarrow") from None

    def convert(name: str, column: Any) -> Any:
        first = next(iter(column), "")
        is_nested = hasattr(first, "__len__") and not isinstance(first, str)
        if is_nested or reader.wants_column(name):
            try:
                return pyarrow.array(column, from_pandas=True)
            except (pyarrow.ArrowException, OverflowError):
                if not is_nested:  # such as ids of which some are numbers and some are not
                    return pyarrow.array(column.astype("string"))
        return pyarrow.nulls(len(column))

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [convert(str(name), column) for name, column in frame.items()]
    return pyarrow.table(columns, names=[str(name) for name in frame.columns])
