import pytest

from mining.sources.http import pacing
from tests.sources.fake_github import FakeGitHub
from tests.sources.pulling import NOW, TOKEN, SkippingClock


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait for a retry or a rate limit. None of them takes any time."""
    clock = SkippingClock()
    monkeypatch.setattr(pacing, "CLOCK", clock)
    return clock.waits


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeGitHub(token=TOKEN) as github:
        github.clock = NOW
        yield github
