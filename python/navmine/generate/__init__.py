"""Seeded synthetic data: the two papers' families of sessions, and a shop's access log."""

from navmine.generate.planted import quest
from navmine.generate.shop import shop_log
from navmine.generate.walks import traversal

__all__ = ["quest", "shop_log", "traversal"]
