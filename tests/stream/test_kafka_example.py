"""The manual's Kafka consumer, run against a fake broker."""

import json
import re
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import navmine

PAGE = Path(__file__).resolve().parents[2] / "docs" / "streams.md"


class FakeConsumer:
    """Hands out 40 messages of each partition at a time."""

    def __init__(self, topic):
        self.topic = topic

    def assign(self, partitions):
        self.offsets = {part.partition: max(part.offset, 0) for part in partitions}

    def consume(self, count, timeout):
        messages = []
        for partition, first in self.offsets.items():
            clicks = self.topic[partition][first : first + 40]
            messages += [message(partition, *numbered) for numbered in enumerate(clicks, first)]
            self.offsets[partition] += len(clicks)
        return messages


def message(partition, offset, click):
    return SimpleNamespace(
        error=lambda: None,
        partition=lambda: partition,
        offset=lambda: offset,
        value=lambda: json.dumps(click).encode(),
    )


def test_restarts_count_each_click_once():
    example = re.search(r"```python\n(import json.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    names = {"navmine": navmine}
    exec(example[1], names)

    def clicks(partition):
        visits = [(f"{partition}-{n // 3}", n, f"/{n % 3}") for n in range(150)]
        return [
            {"visitor": visitor, "time": 1_700_000_000 + time, "page": page}
            for visitor, time, page in visits + [("last", 2400, "/")] * 3
        ]

    topic = [clicks(0), clicks(1)]
    for _ in range(3):
        partitions = [SimpleNamespace(partition=number, offset=-1001) for number in (0, 1)]
        *_, found = islice(names["consume"](FakeConsumer(topic), partitions), 2)
    assert [(row.pages, row.support) for row in found] == [(("/0", "/1", "/2"), 100)]
