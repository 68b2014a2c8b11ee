"""What is particular to each service."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from mining.sources.quotes import without_forum_quotes
from mining.sources.trackers.jira_text import plain_text
from tests.files.reading import TRACEBACK
from tests.sources.loopback import Response
from tests.sources.pulling import Puller, needs_recordings, recorded, recorded_json
from tests.trackers.fakes import (
    START,
    FakeBugzilla,
    FakeDiscourse,
    FakeFlyspray,
    FakeFlysprayCopy,
    FakeJira,
    FakeJiraCloud,
    FakePonyMail,
    Thread,
)
from tests.trackers.flyspray_pages import page
from tests.trackers.mails import mail, mbox

LONG_AGO = datetime(2010, 1, 1, tzinfo=UTC)


@pytest.fixture
def start(tmp_path):
    """Starts a service with that many threads, and gives it with its puller."""
    with ExitStack() as stack:

        def started(fake, threads=0, **settings):
            service = stack.enter_context(fake())
            for _ in range(threads):
                service.open()
            return service, Puller(
                tmp_path, **{"url": service.url, "since": START, **dict(service.settings), **settings}
            )

        yield started


def facts(row):
    return row["state"], row["resolution"], row["duplicate_of"], row["labels"]


def edit_in_bulk(service):
    for row in service.threads.values():
        row.updated = START


@pytest.mark.parametrize("fake", [FakeJira, FakeBugzilla])
@pytest.mark.parametrize("after", [1, 2, 3])
def test_an_edit_inside_one_timestamp_hides_no_row(start, fake, after):
    service, puller = start(fake, 12)
    edit_in_bulk(service)
    service.on(service.listing, lambda request: [service.touch(1), service.touch(2)], after=after)
    assert puller.pull().stored == 12


@pytest.mark.parametrize("fake", [FakeJira, FakeJiraCloud, FakeBugzilla])
@pytest.mark.parametrize("page_size", [1, 2])
def test_tiny_pages_of_one_timestamp(start, fake, page_size):
    service, puller = start(fake, 5)
    service.page_size = page_size
    edit_in_bulk(service)
    assert puller.pull().stored == 5


def test_jira_moves_its_bound_and_not_its_offset(start):
    service, puller = start(FakeJira, 12)
    service.result_window = 4
    assert puller.pull().stored == 12


def test_jira_that_stops_short_of_its_total_is_an_error(start):
    service, puller = start(FakeJira, 12)
    service.result_window = 4
    edit_in_bulk(service)
    assert "counts 12 issues" in puller.pull("failed").error


def test_a_row_that_is_newer_than_its_place_in_the_index_hides_no_row(start):
    service, puller = start(FakeJira, 8)
    issue = service.issue
    service.issue = lambda row, request: issue(
        Thread(3, START, service.clock, row.posts) if row.number == 3 else row, request
    )
    assert puller.pull().stored == 8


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
    puller.pull()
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
    assert puller.pull().stored == 1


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
    puller.pull()
    posts = puller.documents()
    assert sum("#" not in key for key in posts) == 7
    assert posts["1#comment-10022"]["created_at"] == datetime(2018, 5, 24, 21, 35, 30, 742000, UTC)
    originals = {post["url"].rpartition("/")[2]: post["duplicate_of"] for post in posts.values()}
    assert (originals["DZFNK0168-11"], originals["DZFNK0168-5"]) == (f"{service.url}/browse/DZFNK0168-5", None)


def test_bugzilla_s_duplicates_lead_to_the_end_of_the_chain(start):
    service, puller = start(FakeBugzilla, 5)
    for number, target in {1: 2, 2: 3, 4: 5, 5: 4}.items():
        service.touch(number, resolution="DUPLICATE", dupe_of=target, keywords=["crash"], op_sys="All")
    puller.pull()
    posts = puller.documents()
    assert facts(posts["1"]) == ("closed", "duplicate", f"{service.url}/show_bug.cgi?id=3", ["crash"])
    assert facts(posts["3"]) == ("open", None, None, [])
    assert posts["4"]["duplicate_of"].endswith("=5")


def test_one_hidden_bug_costs_only_itself(start):
    service, puller = start(FakeBugzilla, 3)
    service.touch(2, hidden=True)
    assert (puller.pull().gaps, set(puller.documents())) == ({"deleted": 1}, {"1", "3"})


def test_bugzilla_that_ignores_the_order_loses_nothing(start):
    service, puller = start(FakeBugzilla, 9)
    service.honours_order = False
    service.touch(2)
    service.touch(5)
    assert puller.pull().stored == 9


@pytest.mark.parametrize("status", [200, 400, 401])
def test_bugzilla_s_error_is_one_whatever_its_status_and_shows_no_key(start, monkeypatch, status):
    service, puller = start(FakeBugzilla, 1, token_env="KEY")
    monkeypatch.setenv("KEY", "a-very-secret-key")
    service.fail("/bug", Response(status, {"error": True, "code": 306, "message": "The API key is invalid."}))
    error = puller.pull("failed").error
    assert ("key is invalid" in error, "secret" in error) == (True, False)
    assert service.requests[0].query["api_key"] == "a-very-secret-key"


def test_bugzilla_s_attached_log_is_fetched_once_and_its_quotes_are_blank(start):
    service, puller = start(FakeBugzilla, 1)
    service.comment(
        1, "(In reply to Ann from comment #0)\n> RuntimeError: theirs\n\nMine:\n> ValueError", attachment_id=1
    )
    puller.pull()
    service.touch(1, resolution="FIXED")
    puller.pull()
    posts = puller.documents()
    assert posts["1#comment-2"]["text"] == "(In reply to Ann from comment #0)\n\n\nMine:\n> ValueError"
    assert (posts["1#attachment-1"]["text"], posts["1#attachment-1"]["resolution"]) == ("attached log", "fixed")
    assert (len(posts), len(service.asked("/bug/attachment/"))) == (3, 1)


@needs_recordings
def test_bugzilla_s_recorded_replies(start):
    service, puller = start(FakeBugzilla, since=LONG_AGO)
    duplicate = recorded_json("bugzilla/intermittent-duplicate.json")
    for reply in (
        recorded("bugzilla/bugs.json"),
        Response(200, {"bugs": [duplicate]}),
        recorded("bugzilla/bugs-empty.json"),
    ):
        service.fail(r"/bug\?", reply)
    service.fail("/1572874/comment", Response(200, {"bugs": {"1572874": {"comments": duplicate["comments"]}}}))
    service.fail("/comment", recorded("bugzilla/bugs-comments.json"))
    service.fail("/attachment|/1573281", Response(404), times=None)
    assert puller.pull().stored == 7 + 1 + 8
    posts = puller.documents()
    assert posts["1273442"]["text"].startswith("What code")
    assert posts["1572874"]["duplicate_of"].endswith("id=1573281")
    service.fail(r"/bug\?", recorded("bugzilla/error.json"))
    assert "API key authentication is required" in puller.pull("failed").error


@pytest.mark.parametrize("is_old", [False, True])
def test_discourse_finds_muted_topics_and_looks_past_pinned_ones(start, is_old):
    service, puller = start(FakeDiscourse)
    service.is_old = is_old
    for _ in range(4):
        service.open(pinned=True)
    service.open("before the edit")
    service.clock += timedelta(days=1)
    puller.pull()
    service.open("muted", muted=True)
    service.post_count += 120
    service.open()
    service.threads[5].posts[0]["text"] = "edited"
    service.touch(5, closed=True, tags=[{"name": "rocm"}], has_accepted_answer=True)
    assert puller.pull().seen == 3
    posts = puller.documents()
    assert (posts["6"]["text"], posts["5"]["text"]) == ("muted", "edited")
    assert facts(posts["5"]) == ("closed", "solved", None, ["rocm"])


@pytest.mark.parametrize("project", ["vision", "Vision", "2", "vision/2"])
def test_a_category_takes_in_its_children(start, project):
    service, puller = start(FakeDiscourse, project=project)
    for category in (1, 2, 3):
        service.open(category_id=category)
    puller.pull()
    assert set(puller.documents()) == {"2", "3"}


def test_categories_are_also_found_in_their_own_list(start):
    service, puller = start(FakeDiscourse, project="vision")
    service.open(category_id=3)
    child = {"id": 3, "slug": "video", "name": "Video", "parent_category_id": 2}
    parent = {"id": 2, "slug": "vision", "name": "Vision", "subcategory_list": [child]}
    service.fail("/site.json", Response(404))
    service.fail("/categories.json", Response(200, {"category_list": {"categories": [parent]}}))
    assert puller.pull().stored == 1


def test_discourse_counts_what_is_gone_and_leaves_out_what_nobody_wrote(start):
    service, puller = start(FakeDiscourse, 2)
    for _ in range(20):
        service.comment(1, "closed automatically", post_type=3)
    service.comment(1, "deleted", deleted=True)
    service.fail("/t/2.json", Response(410))
    assert (puller.pull().gaps, set(puller.documents())) == ({"deleted": 2}, {"1"})


def test_a_long_topic_is_not_read_whole_again(start):
    service, puller = start(FakeDiscourse, 1)
    service.page_size = 50
    for _ in range(300):
        service.comment(1, "more")
    assert puller.pull().stored == 301
    service.requests.clear()
    service.comment(1, "the last")
    assert (puller.pull().stored, len(service.asked("/t/"))) == (1, 2)


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        ('a\n[quote="ann, post:1, topic:2"]\nx\n[quote="bo"]\ny\n[/quote]\nz\n[/quote]\nb', "a" + "\n" * 8 + "b"),
        ("[quote]\nmy own log\n[/quote]", "[quote]\nmy own log\n[/quote]"),
        ('[quote="ann"]\nnever closed', '[quote="ann"]\nnever closed'),
    ],
)
def test_forum_quotes(raw, kept):
    assert without_forum_quotes(raw) == kept


@needs_recordings
@pytest.mark.parametrize("listing", ["latest", "latest-pinned", "latest-null-date"])
def test_discourse_s_recorded_replies(start, listing):
    service, puller = start(FakeDiscourse, since=LONG_AGO)
    service.fail("/latest", recorded(f"discourse/{listing}.json"))
    service.fail("/latest", recorded("discourse/latest-empty.json"))
    service.fail("before=", recorded("discourse/posts-before.json"), times=None)
    service.fail("^/posts.json", recorded("discourse/posts-latest.json"))
    service.fail("/t/1148.json", recorded("discourse/topic-22-posts.json"))
    service.fail("/t/1148/posts", recorded("discourse/topic-posts.json"), times=None)
    service.fail("^/posts/", recorded("discourse/post.json"), times=None)
    service.fail("^/t/", Response(404), times=None)
    puller.pull()
    assert len(puller.documents()) == 21
    assert puller.documents()["18952"]["text"].startswith("This is the new support")
    assert service.asked("/t/11.json")


def test_flyspray_takes_closed_tasks_and_counts_those_it_cannot_see(start):
    service, puller = start(FakeFlyspray, 3)
    service.touch(1, closed=("Fixed", "in 1.2"))
    service.touch(2, hidden=True)
    service.touch(3, deleted=True)
    assert puller.pull().gaps == {"deleted": 2}
    assert [(row["text"], row["resolution"]) for row in puller.documents().values()] == [(TRACEBACK.strip(), "fixed")]


def test_a_flyspray_task_that_changes_behind_a_paused_pull_is_not_missed(start):
    service, puller = start(FakeFlyspray, 4, parallel_downloads=1)
    service.fail("task_id=3", Response(429, "", {"Retry-After": 9999}))
    puller.pull("paused")
    service.comment(1, "behind")
    service.clock += timedelta(days=5)
    puller.pull()
    puller.pull()
    assert puller.documents()["1#comment11"]["text"] == "behind"


def test_a_static_copy_is_read_once_across_its_holes(start):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    service.touch(2, project=2)
    service.threads[199] = service.threads[205] = service.threads[3]
    puller.pull()
    assert set(puller.documents()) == {"1", "3", "199", "205"}
    service.requests.clear()
    assert (puller.pull().seen, len(service.requests)) == (0, 6)


def test_a_static_copy_is_entered_by_date(start):
    service, puller = start(FakeFlysprayCopy, 1000, since=START + timedelta(hours=997))
    puller.pull()
    assert set(puller.documents()) == {"998", "999", "1000"}
    assert len(service.requests) < 450


def test_a_snapshot_of_the_list_is_not_taken_for_a_live_one(start):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    snapshot = page(
        '<table id="tasklist_table"><tr><td><a href="/task/3">3</a></td></tr></table><a href="?pagenum=2">Next</a>'
    )
    service.fail("/index.php", Response(200, snapshot), times=None)
    assert puller.pull().stored == 3


@pytest.mark.parametrize(
    ("reply", "cause"), [("<html><body>Are you a robot?</body></html>", "not a Flyspray page"), (page("")[:-20], "cut")]
)
def test_a_gate_or_a_cut_page_is_not_the_end_of_a_copy(start, reply, cause):
    service, puller = start(FakeFlysprayCopy, 3, since=None)
    service.fail("/task/2$", Response(200, reply), times=None)
    assert cause in puller.pull("failed").error


def test_late_mail_in_the_month_before_is_found_and_a_quiet_month_is_not_fetched(start):
    service, puller = start(FakePonyMail, 2)
    service.clock += timedelta(days=30)
    service.open()
    puller.pull()
    service.comment(1, "late", date=START + timedelta(days=1))
    service.requests.clear()
    assert puller.pull().stored == 1
    assert [request.query["d"] for request in service.asked("mbox")] == [f"{START:%Y-%m}"]


def test_a_short_mbox_is_asked_for_again_until_it_is_whole(start):
    service, puller = start(FakePonyMail, 3)
    short = Response(200, mbox(service.months("dev")[f"{START:%Y-%m}"][0]))
    service.clock += timedelta(days=100)
    service.fail("mbox", short, times=4)
    result = puller.pull("failed")
    assert (result.stored, "1 of 3 mails" in result.error) == (1, True)
    assert puller.pull().stored == 2
    assert puller.cursor.unfinished == ()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("", "0 of 2"), ("<html>Blocked</html>", "HTML"), (mbox("no headers", mail(1, "Crash", "")), "cannot be read")],
)
def test_what_is_not_the_month_s_mail_is_an_error(start, reply, cause):
    service, puller = start(FakePonyMail, 2)
    service.fail("mbox", Response(200, reply), times=None)
    assert cause in puller.pull("failed").error
