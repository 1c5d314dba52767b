"""Which files and pipes a stream's arguments name, now."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from navmine.reading.inputs import expand


class Inputs:
    """Globs and folders are looked at anew each time, so that new files are found."""

    def __init__(self, names: Sequence[str], own_files: Iterable[str | Path]) -> None:
        names = list(dict.fromkeys(names))
        self.pipes = [Path(name) for name in names if _is_pipe(name)]
        self.names = [name for name in names if not _is_pipe(name)]
        self._own = {Path(file).resolve() for file in own_files}

    def check(self) -> None:
        """Fail if a name stands for no file, or for nothing but what the stream itself writes."""
        found = expand(self.names)
        for link in filter(Path.is_symlink, found):
            link.stat()
        if found and not self.pipes and all(map(self._is_own, found)):
            raise ValueError(f"{found[0]} is written by this command, so it cannot be the input")

    def listing(self) -> list[tuple[Path, int]]:
        """Return each file that is there, with a number that changes when it is replaced."""
        files = []
        for name in self.names:
            with suppress(FileNotFoundError):
                files += expand(name)
        listed = []
        for file in dict.fromkeys(files):
            with suppress(FileNotFoundError):
                listed += [] if self._is_own(file) else [(file, file.stat().st_ino)]
        return listed

    def _is_own(self, file: Path) -> bool:
        return any(file.name == own.name and file.resolve() == own for own in self._own)


def _is_pipe(name: str) -> bool:
    path = Path(name)
    return name == "-" or (path.exists() and not path.is_file() and not path.is_dir())
