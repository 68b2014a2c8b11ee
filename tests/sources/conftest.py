import pytest

from mining.sources.http import pacing
from tests.sources.fake_buildkite import FakeBuildkite
from tests.sources.fake_github import BlobStore, FakeGitHub
from tests.sources.fake_gitlab import FakeGitLab
from tests.sources.fake_jenkins import FakeJenkins
from tests.sources.pulling import NOW, TOKEN, Puller, SkippingClock, ago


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


@pytest.fixture
def actions(tmp_path, github):
    """Pulls the last ten days of `github`'s jobs."""
    place = {"url": github.url, "project": github.project, "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="github_actions", since=ago(days=10), **place)


@pytest.fixture
def gitlab(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeGitLab() as gitlab:
        gitlab.clock = NOW
        yield gitlab


@pytest.fixture
def pipelines(tmp_path, gitlab):
    """Pulls the last month of `gitlab`'s jobs."""
    place = {"url": gitlab.url, "project": "acme/kernels", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="gitlab_ci", since=ago(days=30), passing_logs=0, **place)


@pytest.fixture
def jenkins(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeJenkins() as jenkins:
        jenkins.clock = NOW
        yield jenkins


@pytest.fixture
def jenkins_jobs(tmp_path, jenkins):
    """Pulls the last month of `jenkins`' jobs."""
    place = {"url": f"{jenkins.url}/ci", "project": "gpu", "user": "reader", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="jenkins", since=ago(days=30), passing_logs=0, **place)


@pytest.fixture
def buildkite(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with BlobStore() as blobs, FakeBuildkite(blobs) as buildkite:
        buildkite.clock = NOW
        yield buildkite


@pytest.fixture
def builds(tmp_path, buildkite):
    """Pulls the last month of `buildkite`'s jobs."""
    place = {"url": buildkite.url, "project": "acme/kernels", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="buildkite", since=ago(days=30), passing_logs=0, **place)
