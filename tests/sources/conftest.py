import pytest

from mining.sources.http import pacing
from tests.sources.pulling import SkippingClock


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait for a retry or a rate limit. None of them takes any time."""
    clock = SkippingClock()
    monkeypatch.setattr(pacing, "CLOCK", clock)
    return clock.waits
