"""One run of a stream: its forest, its core and its state, and the loop that drives them."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from navmine import _core
from navmine.errors import DataError, SnapshotError
from navmine.reading.options import compile_rules
from navmine.stream import options as bound
from navmine.stream.inputs import Inputs
from navmine.stream.state import StateFile
from navmine.text import counted
from navmine.tkp import TKPForest

_SHORTEST_POLL, _LONGEST_POLL = 0.1, 1.0
# Waiting this many times as long as a chore took keeps chores to a tenth of the time.
_REST_PER_CHORE = 9
# A stray click or two should not stop a stream that has been running well.
_LATE_TO_FAIL = 10


class Setup(NamedTuple):
    """What the core needs to know besides the rules for reading."""

    options: str
    lateness: int
    session_memory: int
    has_own_forest: bool
    remembers: bool
    follows: bool
    needs_times: bool


class Chore:
    """Something to do every so often."""

    def __init__(self, action: Callable[[], None], seconds: float) -> None:
        self._action, self._seconds = action, seconds
        self._due = time.monotonic() + seconds

    def do_if_due(self) -> None:
        if (start := time.monotonic()) >= self._due:
            self._action()
            took = time.monotonic() - start
            self._due = start + max(self._seconds, took * (1 + _REST_PER_CHORE))


class Stream:
    """Reads `inputs` into `forest`, from where `state` left off."""

    def __init__(
        self,
        inputs: Inputs,
        given: bound.Options,
        *,
        k: int | None,
        state: StateFile | None,
        follow: bool,
    ) -> None:
        self._inputs, self._state = inputs, state
        self._follows = follow and bool(inputs.names)
        self._notes: list[str] = []
        forest, saved = state.load() if state else (None, b"")
        # A restart may fall between a log's being renamed and its successor's being made.
        if not (self._follows and saved):
            inputs.check()
        try:
            options = self._go_on(forest, saved, given) if forest else dict(given)
            self.forest = forest or TKPForest(k or 10, **bound.forest_options(options))
            setup = Setup(
                options=json.dumps(options),
                lateness=bound.lateness(options),
                session_memory=bound.session_memory(options),
                has_own_forest=forest is None,
                remembers=self._follows or state is not None,
                follows=self._follows,
                needs_times=self.forest.settings.by_time,
            )
            rules = compile_rules(bound.reading_settings(options))
            self._core = _core.Stream(self.forest._core, rules, setup, saved)
        except SnapshotError as error:
            raise SnapshotError(f"{state and state.path}: {error}") from None
        self.before = self.facts()
        self._saved_rows = self.before["rows"]

    def _go_on(self, forest: TKPForest, saved: bytes, given: bound.Options) -> dict[str, Any]:
        name = str(self._state and self._state.path)
        if saved:
            earlier = json.loads(_core.Stream.options_in(saved))
        else:
            self._notes.append(f"{name} knows no files yet, so all input is added to its forest")
            others = {name: value for name, value in given.items() if name not in bound.FOREST}
            earlier = bound.options_of(forest.settings) | others
        options = bound.reconcile(given, earlier, name)
        if kept := {name: value for name, value in earlier.items() if name not in given}:
            self._notes.append(f"going on with {bound.spell(kept)}, as {name} was made")
        return options

    def work(self) -> Iterator[None]:
        """Read until the input ends. Yields several times a second, when all may be saved."""
        for pipe in self._inputs.pipes:
            self._core.add_pipe(pipe)
        while True:
            rows, start = self.facts()["rows"], time.monotonic()
            self._begin_round()
            rest = (time.monotonic() - start) * _REST_PER_CHORE
            while (progress := self._core.advance()) == "busy":
                yield
            if progress == "caught up" and not self._follows:
                return
            yield
            if not self._inputs.pipes or self.facts()["rows"] == rows:
                time.sleep(min(max(rest, _SHORTEST_POLL), _LONGEST_POLL))

    def finish(self, *, ends_sessions: bool) -> None:
        self._core.finish(ends_sessions)
        self.save(even_if_idle=True)

    def save(self, *, even_if_idle: bool = False) -> None:
        """Save the state, if there is one. Fails, and saves nothing, if most clicks are late."""
        facts = self.facts()
        self._refuse_disorder(facts)
        if self._state and (even_if_idle or facts["rows"] != self._saved_rows):
            self._state.save(self._core.to_snapshot())
            self._saved_rows = facts["rows"]

    def facts(self) -> dict[str, Any]:
        """Return the counts over all runs. `before` has them as they were at this one's start."""
        facts = self._core.facts()
        return facts | {"late": facts["dropped"].get("late", 0)}

    def open_sessions(self) -> int:
        return self._core.open_sessions()

    def take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return notes + self._core.take_notes()

    def _begin_round(self) -> None:
        # If files are rotated while they are being opened, one of them could be missed.
        listing = self._inputs.listing()
        while True:
            self._core.begin([path for path, _ in listing])
            earlier, listing = listing, self._inputs.listing()
            if listing == earlier:
                return

    def _refuse_disorder(self, facts: dict[str, Any]) -> None:
        late, clicks = (facts[name] - self.before[name] for name in ("late", "clicks"))
        if late * 2 > clicks and (late >= _LATE_TO_FAIL or facts["late"] * 2 > facts["clicks"]):
            cause = "is older than what the state has counted" if self.before["clicks"] else ""
            raise DataError(
                f"{late:,} of {counted(clicks, 'click')} came late, so the input "
                f"{cause or 'is not in order of time'}. Use `navmine paths`, which takes any "
                "order, or allow for more disorder with lateness="
            )
