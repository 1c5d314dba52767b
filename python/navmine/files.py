"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str], *, draft: Path | None = None) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once the block ends without an error.

    Pipes, devices and open descriptors cannot be replaced, so they are written directly.
    Anything else is first written to `draft`, by default a new name beside it.
    """
    path = Path(path)
    try:
        with path.open("ab") if _is_stream(path) else _drafting(path, draft) as file:
            yield file
    except OSError as error:
        # A failed write does not say which file it was to.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = error.filename or str(path)
        raise


@contextmanager
def _drafting(path: Path, draft: Path | None) -> Iterator[BinaryIO]:
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    draft = draft or target.with_name(f".navmine-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, on the systems that allow it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _is_stream(path: Path) -> bool:
    # These look like plain files when the shell has redirected the descriptor to one.
    if str(path) in ("/dev/stdout", "/dev/stderr") or path.match("/dev/fd/*"):
        return True
    return path.match("/proc/*/fd/*") or (path.exists() and not path.is_file())
