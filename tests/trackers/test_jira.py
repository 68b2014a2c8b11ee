from datetime import UTC, datetime

import pytest

from mining.sources.trackers.jira_text import plain_text
from tests.sources.loopback import Response
from tests.sources.pulling import needs_recordings, recorded, recorded_json
from tests.trackers.fakes import START, FakeJira, FakeJiraCloud, Thread
from tests.trackers.helpers import LONG_AGO, edit_in_bulk, facts


def test_jira_moves_its_bound_and_not_its_offset(start):
    service, puller = start(FakeJira, 12)
    service.result_window = 4
    assert puller.read().count == 12


def test_jira_that_stops_short_of_its_total_is_an_error(start):
    service, puller = start(FakeJira, 12)
    service.result_window = 4
    edit_in_bulk(service)
    assert "counts 12 issues" in puller.read("failed").error


def test_a_row_that_is_newer_than_its_place_in_the_index_hides_no_row(start):
    service, puller = start(FakeJira, 8)
    issue = service.issue
    service.issue = lambda row, request: issue(
        Thread(3, START, service.clock, row.posts) if row.number == 3 else row, request
    )
    assert puller.read().count == 8


def test_jira_s_state_labels_and_duplicate_reach_every_post(start):
    service, puller = start(FakeJira, 2)
    service.comment(2, "Same here")
    puller.pull()
    link = {"type": {"name": "Duplicate"}}
    service.touch(1, resolution={"name": "Unresolved"}, issuelinks=[link | {"inwardIssue": {"key": "GPU-2"}}])
    service.touch(
        2, resolution={"name": "Duplicate"}, issuelinks=[link | {"outwardIssue": {"key": "GPU-1"}}], labels=["rocm"]
    )
    puller.pull()
    posts = puller.documents()
    assert facts(posts["1"]) == ("open", None, None, [])
    assert (
        facts(posts["2"])
        == facts(posts["2#comment-3"])
        == ("closed", "duplicate", f"{service.url}/browse/GPU-1", ["rocm"])
    )


def test_a_github_post_copied_into_jira_stays_in_github_s_thread(start):
    service, puller = start(FakeJira, 1)
    service.comment(
        1, "ann commented on issue #4: Crash\r\nURL: https://github.com/o/r/pull/4#issuecomment-1\r\n\r\n   Boom"
    )
    puller.read()
    assert puller.documents()["1#comment-2"]["thread_id"] == "https://github.com/o/r/issues/4"


def test_jira_s_bad_token_is_not_taken_for_none(start, monkeypatch):
    _, puller = start(FakeJira, 1, token_env="JIRA_TOKEN")
    monkeypatch.setenv("JIRA_TOKEN", "bad-token")
    assert "JIRA_TOKEN" in puller.pull("failed").error
    monkeypatch.setenv("JIRA_TOKEN", "good-token")
    assert puller.pull().stored == 1


def test_jira_cloud_is_also_known_by_its_410(start):
    service, puller = start(FakeJiraCloud, 1)
    service.fail("serverInfo", Response(404))
    assert puller.read().count == 1


def test_jira_cloud_s_text_keeps_its_lines():
    line = [{"type": "mention", "attrs": {"text": "@ann"}}, {"type": "hardBreak"}, {"type": "text", "text": "  at f()"}]
    blocks = [
        {"type": "paragraph", "content": line},
        {"type": "paragraph"},
        {"type": "codeBlock", "content": [{"text": "a\nb"}]},
    ]
    assert plain_text({"type": "doc", "content": blocks}) == "@ann\n  at f()\n\n```\na\nb\n```\n"


@needs_recordings
def test_jira_s_recorded_replies(start):
    service, puller = start(FakeJira, since=LONG_AGO)
    issues = [issue for name in ("p1", "p2") for issue in recorded_json(f"jira/search-{name}.json")["issues"]]
    issues += recorded_json("jira/issues-with-duplicate-links.json")
    service.fail("/search", Response(200, {"total": len(issues), "issues": issues}))
    service.fail("/comment", recorded("jira/comments-p1.json"), times=None)
    puller.read()
    posts = puller.documents()
    assert sum("#" not in key for key in posts) == 7
    assert posts["1#comment-10022"]["created_at"] == datetime(2018, 5, 24, 21, 35, 30, 742000, UTC)
    originals = {post["url"].rpartition("/")[2]: post["duplicate_of"] for post in posts.values()}
    assert (originals["DZFNK0168-11"], originals["DZFNK0168-5"]) == (f"{service.url}/browse/DZFNK0168-5", None)


@pytest.mark.parametrize("fake", [FakeJira, FakeJiraCloud])
def test_attached_logs_are_posts_and_are_fetched_once(start, fake):
    service, puller = start(fake, 1)
    service.attach(1, "run 1.log", b"attached log")
    service.attach(1, "fix.patch", b"diff")
    service.attach(1, "screen.png", b"PNG", "image/png")
    service.attach(1, "core", b"\x7fELF" + bytes(500), "application/octet-stream")
    assert puller.pull().gaps == {"attachment_unread": 1}
    service.touch(1, resolution={"name": "Fixed"})
    puller.pull()
    log = puller.documents()["1#attachment-1"]
    assert (log["text"], log["state"], log["thread_id"]) == (
        "attached log",
        "closed",
        puller.documents()["1"]["thread_id"],
    )
    assert (len(puller.documents()), len(service.asked(r"attachment/(content/)?1"))) == (2, 1)
