import navmine
import pytest
from navmine import reference
from strategies import random_sessions

SESSIONS = random_sessions(0, 200, 10, 7)


@pytest.mark.parametrize(
    ("options", "checked"),
    [
        ({}, ("top_paths", "TKPForest")),
        ({"k": 5, "unit": "forward_path", "memory": "2KB"}, ("top_paths", "TKPForest")),
        ({"k": 3, "maintenance": "paper", "maintain_every": 9}, ("top_paths", "TKPForest")),
        ({"window": "1m", "times": range(200)}, ("top_paths", "TKPForest")),
        ({"half_life": 30, "miners": ["TKPForest"]}, ("TKPForest",)),
        ({"min_support": "5%", "kind": "maximal", "max_gap": 1}, ("frequent_patterns",)),
        ({"k": 9, "miners": ["frequent_patterns"]}, ("frequent_patterns",)),
    ],
)
def test_agreement(options, checked):
    result = navmine.cross_check(iter(SESSIONS), **options)
    assert result
    assert (result.checked, result.difference) == (checked, None)


def test_the_first_different_row_is_reported(monkeypatch):
    honest = reference.frequent_patterns

    def without_its_third_row(*arguments, **options):
        answer = honest(*arguments, **options)
        del answer[2]
        return answer

    monkeypatch.setattr(reference, "frequent_patterns", without_its_third_row)
    result = navmine.cross_check(SESSIONS, 20)
    assert not result
    assert result.difference.startswith("frequent_patterns: row 2 is")


def test_a_support_outside_its_bounds_is_reported(monkeypatch):
    monkeypatch.setattr(navmine.TKPForest, "bounds", lambda self, path: (1, 1))
    assert "outside its bounds" in navmine.cross_check(SESSIONS, k=500, memory="2KB").difference
