"""Any mix of update, maintain, merge, save, load and top keeps the stream's promise."""

import pickle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from navmine import TKPForest, reference
from promise import assert_promise
from strategies import countings, path_queries, random_sessions, rows

FORGETTING = [
    {},
    {"window": "100s"},
    {"window": "100s", "step": "50s"},
    {"window": 120, "step": 40},
    {"half_life": "30s"},
    {"half_life": 50},
]
batches = st.tuples(
    st.integers(0, 10**6), st.sampled_from([1, 3, 40, 150]), st.sampled_from([0, 10, 60, 400])
)


class Forests(RuleBasedStateMachine):
    """`busy` gets batches, reloads and questions. `plain` gets one session at a time."""

    @initialize(forgetting=st.sampled_from(FORGETTING), counting=countings, roomy=st.booleans())
    def start(self, forgetting, counting, roomy):
        self.options = forgetting | counting
        self.least = 32_768 if "window" in forgetting else 2048
        self.memory = self.least * (4 if roomy else 1)
        self.busy, self.plain = (TKPForest(memory=self.memory, **self.options) for _ in range(2))
        self.model = reference.TKPForest(**self.options)
        self.is_timed = any(isinstance(value, str) for value in forgetting.values())
        self.can_merge = self.is_timed or not forgetting
        self.now = 1_700_000_000

    def draw(self, batch):
        seed, size, seconds = batch
        rng = Random(seed)
        times = [self.now + seconds * (n / size - rng.random() ** 8) for n in range(size)]
        self.now += seconds
        sessions = random_sessions(seed, size, rng.choice([4, 12, 50]), 7)
        return sessions, times if self.is_timed else None

    @rule(batch=batches)
    def update(self, batch):
        sessions, times = self.draw(batch)
        for forest in (self.busy, self.model):
            forest.update_many(sessions, times=times)
        for number, session in enumerate(sessions):
            self.plain.update(session, time=times and times[number])

    @rule()
    def maintain(self):
        for forest in (self.busy, self.plain, self.model):
            forest.maintain()

    @precondition(lambda self: self.can_merge)
    @rule(batch=batches, factor=st.sampled_from([1, 3, 100]), lag=st.sampled_from([0, 70]))
    def merge(self, batch, factor, lag):
        sessions, times = self.draw(batch)
        other = TKPForest(memory=self.least * factor, **self.options)
        other_model = reference.TKPForest(**self.options)
        for forest in (other, other_model):
            forest.update_many(sessions, times=times and [time - lag for time in times])
        self.busy.merge(pickle.loads(pickle.dumps(other)))
        self.plain.merge(other)
        self.model.merge(other_model)

    @rule()
    def reload(self):
        with TemporaryDirectory() as folder:
            self.busy.save(Path(folder, "forest.nav"))
            self.busy = TKPForest.load(Path(folder, "forest.nav"))

    @rule(query=path_queries([0, 1, 2, 3]))
    def ask(self, query):
        supports = dict(rows(self.model.top(10**9, kind="all", min_length=1)))
        assert_promise(self.busy, supports, query, 1e-9 if "half_life" in self.options else 0)
        assert self.busy.total == pytest.approx(self.model.total, rel=1e-9)
        assert (self.busy.late, self.busy.span) == (self.model.late, self.model.span)
        assert self.busy.memory_used <= self.memory

    def teardown(self):
        if hasattr(self, "busy"):
            self.ask({"k": 10})
            busy, plain = (f.top(10**6, kind="all", min_length=1) for f in (self.busy, self.plain))
            assert list(busy) == list(plain)
            assert (busy.missed, busy.exact, busy.total) == (plain.missed, plain.exact, plain.total)


TestForests = Forests.TestCase
TestForests.settings = settings(max_examples=settings().max_examples // 2, stateful_step_count=12)
