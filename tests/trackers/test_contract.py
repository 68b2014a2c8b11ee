"""What every connector promises."""

import os
import re
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from mining.sources.checks import checks_of
from tests.files.reading import TRACEBACK
from tests.sources.loopback import DROP, Response
from tests.sources.pulling import Puller
from tests.trackers.fakes import (
    START,
    FakeBugzilla,
    FakeDiscourse,
    FakeFlyspray,
    FakeFlysprayCopy,
    FakeJira,
    FakeJiraCloud,
    FakePonyMail,
)

LIVE = [FakeJira, FakeJiraCloud, FakeBugzilla, FakeDiscourse, FakeFlyspray, FakePonyMail]
LOGIN_PAGE = Response(200, "<!DOCTYPE html><html><body>Are you a robot?</body></html>")


@pytest.fixture(params=LIVE)
def service(request):
    with request.param() as service:
        for _ in range(8):
            service.open()
        yield service


@pytest.fixture
def puller(service, tmp_path):
    return Puller(tmp_path, url=service.url, since=START, **dict(service.settings))


def titles(puller):
    return sorted({int(row["title"].split()[-1]) for row in puller.documents().values()})


def test_each_post_is_a_document_of_its_thread(service, puller):
    for number in range(25):
        service.comment(2, f"comment {number}")
    assert puller.read().count == 33
    posts = puller.documents().values()
    assert len({post["thread_id"] for post in posts}) == 8
    assert sum(TRACEBACK.strip() in post["text"] for post in posts) == 8
    assert len({post["thread_id"] for post in posts if "comment" in post["text"]}) == 1
    assert all(
        post["kind"] == "report" and post["url"].startswith(service.url) and post["created_at"] for post in posts
    )


def test_a_later_pull_takes_what_is_new_and_then_asks_little(service, puller):
    puller.pull()
    service.clock += timedelta(days=3)
    service.comment(1, "a late comment")
    service.open()
    assert puller.pull().stored == 2
    service.clock += timedelta(days=3)
    assert puller.pull().stored == 0
    service.requests.clear()
    assert puller.pull().seen == 0
    assert len(service.requests) <= 4
    assert puller.cursor.position == service.clock


def test_changes_in_mid_pull_lose_nothing(service, puller):
    service.on(service.listing, lambda request: service.comment(1, "meanwhile"), after=1, times=2)
    puller.pull()
    assert titles(puller) == list(range(1, 9))
    puller.pull()
    assert len(puller.documents()) == service.post_count


def test_passing_faults_are_waited_out(service, puller, waits):
    faults = [
        DROP,
        Response(200, '{"cut": "off', cut_at=5),
        Response(502, "<html>"),
        Response(429, "Slow down", {"Retry-After": 7}),
    ]
    for fault in faults:
        service.fail(service.listing, fault, after=1)
    assert puller.read().count == 8
    assert any(wait == pytest.approx(7, abs=1.5) for wait in waits)


@pytest.mark.parametrize(
    "fault",
    [LOGIN_PAGE, Response(200, '{"issues": [{"id'), Response(200, {}), Response(500)],
    ids=["html", "cut", "empty", "500"],
)
def test_a_bad_reply_is_never_nothing_new(service, puller, fault):
    service.fail("", fault, times=None)
    assert puller.read("failed").checkpoints == []


def test_a_failed_pull_leaves_all_to_the_next(service, puller):
    service.fail("", LOGIN_PAGE, times=None)
    assert "unexpected" not in puller.pull("failed").error
    service.heal()
    assert puller.pull().stored == 8


def test_a_wrong_project_is_named(service, puller):
    puller.settings["project"] = "404@widget.apache.org" if isinstance(service, FakePonyMail) else "404"
    assert "project" in puller.read("failed").error


@pytest.mark.parametrize("service", [*LIVE, FakeFlysprayCopy], indirect=True)
def test_a_check_takes_a_few_requests_and_finds_a_wrong_project_or_a_gate(service, puller):
    def results():
        return [check.result for check in checks_of(puller.config.sources[0])]

    assert (results(), len(service.requests) <= 5) == (["ok"] * 4, True)
    service.fail("", LOGIN_PAGE, times=None)
    assert results() == ["failed"]
    service.heal()
    puller.settings["project"] = "404@widget.apache.org" if isinstance(service, FakePonyMail) else "none"
    assert results() == ["failed"]


@pytest.mark.parametrize(
    ("service", "field"),
    [
        (FakeJira, "updated"),
        (FakeJiraCloud, "created"),
        (FakeBugzilla, "creation_time"),
        (FakeDiscourse, "post_number"),
    ],
    indirect=["service"],
)
def test_a_row_that_lacks_a_field_is_named_and_the_others_are_stored(service, puller, field):
    def without_field(value, is_odd=False):
        if not isinstance(value, dict):
            return [without_field(item, is_odd) for item in value] if isinstance(value, list) else value
        is_odd = is_odd or str(value.get("fields", value).get("summary") or value.get("title")).endswith(" 3")
        return {key: without_field(inner, is_odd) for key, inner in value.items() if not (is_odd and key == field)}

    answer = service.answer
    service.answer = lambda request: replace(response := answer(request), body=without_field(response.body))
    assert re.search(rf"'s reply to {service.url}/.* lacks the field [\w.]*{field}", puller.read("failed").error)
    assert titles(puller) == [1, 2, 4, 5, 6, 7, 8]


def test_a_backfill_takes_its_span_and_leaves_the_cursor(puller):
    puller.pull(since=START + timedelta(hours=2), until=START + timedelta(hours=5))
    assert titles(puller)[-3:] == [3, 4, 5]
    assert puller.cursor is None


@pytest.mark.parametrize(
    ("service", "late_request"),
    [
        (FakeJira, "/search"),
        (FakeJiraCloud, "/search"),
        (FakeBugzilla, r"/bug\?"),
        (FakeDiscourse, "/t/"),
        (FakeFlyspray, "task_id"),
        (FakeFlysprayCopy, "/task/[1-8]$"),
    ],
    indirect=["service"],
)
def test_a_paused_pull_goes_on_where_it_stopped(service, puller, late_request):
    puller.settings["parallel_downloads"] = 1
    service.clock += timedelta(days=1)
    service.fail(
        late_request,
        Response(429, "", {"Retry-After": 9999}),
        after=4 if "/t" in late_request or "task" in late_request else 2,
        times=None,
    )
    first = puller.pull("paused")
    service.heal()
    second = puller.pull()
    assert 0 < first.stored < 8
    assert (first.stored + second.stored, second.seen < 8) == (8, True)


@pytest.mark.slow
@pytest.mark.parametrize("service", [FakeJira], indirect=True)
def test_a_killed_pull_loses_nothing(service, puller, tmp_path):
    config = tmp_path / "failmine.toml"
    config.write_text(
        f'[[sources]]\nname = "source"\ntype = "jira"\nproject = "GPU"\nurl = "{service.url}"\nsince = {START.isoformat()}\n'
    )
    saves_at_once = (
        "import sys, mining.cli, mining.pipeline.pull.record as record; record.SAVE_EVERY_S = 0; mining.cli.main()"
    )
    started = threading.Event()
    service.on("/search", lambda request: started.wait() and os.kill(process.pid, signal.SIGKILL), after=2)
    process = subprocess.Popen([sys.executable, "-c", saves_at_once, "pull"], cwd=tmp_path)
    started.set()
    assert process.wait() == -signal.SIGKILL
    assert 0 < len(puller.documents()) < 8
    assert puller.pull().seen < 8
    assert titles(puller) == list(range(1, 9))
