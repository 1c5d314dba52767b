"""The file that `--state` names, which only one process at a time may write."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from navmine import _core
from navmine.errors import SnapshotError
from navmine.files import replacing
from navmine.tkp import TKPForest


class StateFile:
    """A snapshot whose attachment is a stream's. `locked_state` makes one."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        target = self.path.resolve()
        # A save replaces the state's file, so the lock needs one of its own.
        self.lock = target.with_name(f".{target.name}.lock")
        # Under the lock one name is enough, so that drafts of killed runs do not pile up.
        self.draft = target.with_name(f".{target.name}.tmp")

    def load(self) -> tuple[TKPForest | None, bytes]:
        """Return the forest and the attachment. An empty file, as `mktemp` makes it, has none."""
        if not self.path.exists() or not self.path.stat().st_size:
            return None, b""
        return TKPForest.load_with_attachment(self.path)

    def save(self, snapshot: bytes) -> None:
        with replacing(self.path, draft=self.draft) as file:
            file.write(snapshot)

    def save_forest(self, forest: TKPForest) -> None:
        """Save a bare forest, unless that would drop what a stream needs in order to go on."""
        try:
            attachment = self.load()[1]
        except SnapshotError:
            attachment = b""
        if attachment:
            raise ValueError(
                f"{self.path} is the state of a stream, which would lose its open sessions and "
                "its places in the files; give state= another file"
            )
        self.save(forest._core.to_snapshot(b""))


@contextmanager
def locked_state(path: str) -> Iterator[StateFile]:
    """Keep other processes from the state until the block ends."""
    state = StateFile(path)
    if state.path.exists() and not state.path.is_file():
        raise ValueError(f"state= needs an ordinary file, and {path} is none")
    try:
        lock = _core.FileLock.acquire(state.lock)
    except OSError as error:
        error.filename = path
        raise
    if lock is None:
        raise OSError(errno.EBUSY, "the state is locked: it is in use by another process", path)
    try:
        state.draft.unlink(missing_ok=True)
        yield state
    finally:
        lock.release()
