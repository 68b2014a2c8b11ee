import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.sources.loopback import DROP, Response, redirect
from tests.sources.pulling import NOW, Puller, ago, needs_recordings, recorded, recorded_json


@pytest.fixture
def puller(tmp_path, github):
    place = {"url": github.url, "project": github.project, "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="github_issues", since=ago(days=30), **place)


def test_an_issue_names_the_pull_request_that_closed_it(github, puller):
    for closer in (f"{github.site}/pull/9", None):
        issue = github.add_issue("Crash", "text")
        issue.update(state="closed", state_reason="completed")
        github.closers[issue["node_id"]] = closer
    puller.read()
    assert puller.column("fixed_by") == [f"{github.site}/pull/9", None]


def add_fixed_issue(github):
    issue = github.add_issue("Crash", "text", at=ago(days=1))
    issue.update(state="closed", state_reason="completed")
    github.closers[issue["node_id"]] = f"{github.site}/pull/9"
    return issue


def test_a_spent_graphql_quota_is_waited_for_or_pauses(github, puller, waits):
    add_fixed_issue(github)
    github.graphql_quota, puller.settings["max_wait_s"] = 0, 60
    assert puller.pull("paused").stored == 0
    github.on("/graphql", lambda request: setattr(github, "graphql_quota", None), after=1)
    puller.settings["max_wait_s"] = 900
    puller.pull()
    assert (puller.column("fixed_by"), round(sum(waits), -1)) == ([f"{github.site}/pull/9"], 600)


def test_what_graphql_could_not_say_is_a_gap_and_is_asked_again(github, puller):
    add_fixed_issue(github)
    github.fail("/graphql", Response(502), times=2)
    assert puller.pull().gaps == {"closer_unread": 1}
    assert puller.pull().gaps == {}
    assert (puller.column("fixed_by"), puller.cursor.unfinished) == ([f"{github.site}/pull/9"], ())
    github.edit(github.issues[1], title="Renamed")
    github.fail("/graphql", Response(200, {"errors": [{"type": "FORBIDDEN", "message": "Not accessible"}]}))
    assert puller.pull().gaps == {"closer_unread": 1}
    assert puller.column("title", "fixed_by") == [("Renamed", f"{github.site}/pull/9")]


def test_a_post_is_a_document_with_its_threads_state(github, puller):
    issue = github.add_issue("Crash on A100", "CUDA error", at=ago(days=40), labels=["module: cuda"])
    github.add_comment(issue, "before the window", at=ago(days=39))
    comment = github.add_comment(issue, "me too", at=ago(days=2))
    issue.update(state="closed", state_reason="not_planned")
    github.add_issue("No body", None, at=ago(days=1))
    github.add_comment(github.add_issue("A pull request", "diff", is_pull=True), "nit")
    github.add_issue("Too old", "x", at=ago(days=31))
    puller.pull()
    documents = puller.documents()
    assert sorted(document["text"] for document in documents.values()) == [
        "",
        "CUDA error",
        "before the window",
        "me too",
    ]
    reply = documents[f"1#issuecomment-{comment['id']}"]
    assert reply["thread_id"] == documents["1"]["thread_id"] == "https://github.com/acme/kernels/issues/1"
    assert (reply["state"], reply["resolution"], reply["labels"]) == ("closed", "not_planned", ["module: cuda"])
    assert (reply["created_at"], reply["url"], reply["title"]) == (ago(days=2), comment["html_url"], "Crash on A100")
    assert puller.cursor.position == NOW


def test_recent_threads_cost_no_request_of_their_own_and_nothing_new_costs_two(github, puller):
    for hours in range(250, 0, -1):
        github.add_comment(github.add_issue("Bug", "text", at=ago(hours=hours)), "reply", at=ago(hours=hours))
    assert puller.pull().stored == 500
    assert len(github.requests) == 6
    github.requests.clear()
    assert (puller.pull().stored, len(github.requests)) == (0, 2)


def test_edits_replace_even_when_the_issue_does_not_show_them(github, puller):
    first, second = (github.add_issue("Bug", "text", at=ago(days=3)) for _ in range(2))
    comment = github.add_comment(first, "typo", at=ago(days=2))
    other = github.add_comment(second, "reply", at=ago(days=2))
    puller.pull()
    github.clock += timedelta(hours=1)
    github.edit(comment, body="mended")
    github.edit(second, state="closed", state_reason="completed")
    github.clock += timedelta(hours=1)
    assert puller.pull().stored == 3
    documents = puller.documents()
    assert documents[f"1#issuecomment-{comment['id']}"]["text"] == "mended"
    assert documents[f"2#issuecomment-{other['id']}"]["resolution"] == "completed"
    assert puller.cursor.unfinished == ()


@pytest.mark.parametrize("step", [timedelta(minutes=1), timedelta(0)], ids=["spread", "in one second"])
def test_an_edit_in_mid_pull_hides_no_issue(github, puller, step):
    for number in range(250):
        github.add_issue("Bug", "text", at=ago(days=1) + number * step)
    github.on(r"/issues\?", lambda request: github.edit(github.issues[1], body="edited"), after=1)
    puller.read()
    assert len(puller.documents()) == 250
    assert puller.documents()["1"]["text"] == "edited"


def test_goes_past_the_cap_on_pages(github, puller):
    for minutes in range(1150):
        github.add_issue("Bug", at=ago(minutes=minutes))
    assert puller.read().count == 1150


def test_a_failing_list_of_comments_falls_back_and_is_made_up_for(github, puller):
    comment = github.add_comment(github.add_issue("Old", at=ago(days=3)), "typo", at=ago(days=3))
    puller.pull()
    github.clock += timedelta(hours=1)
    github.edit(comment, body="mended")
    github.add_comment(github.add_issue("New"), "reply")
    github.clock += timedelta(hours=1)
    github.fail("/issues/comments", Response(502, "<html>"), times=None)
    result = puller.pull()
    assert (result.stored, result.gaps) == (2, {"edits_unchecked": 1})
    github.heal()
    puller.pull()
    assert puller.documents()[f"1#issuecomment-{comment['id']}"]["text"] == "mended"


def test_a_spent_quota_pauses_and_later_pulls_finish(github, puller):
    for hours in range(30, 0, -1):
        issue = github.add_issue("Bug", at=ago(days=50))
        github.add_comment(issue, "old", at=ago(days=49))
        github.add_comment(issue, "new", at=ago(hours=hours))
    puller.settings["parallel_downloads"] = 1
    for outcome in ("paused", "paused", "done"):
        github.quota = 14
        result = puller.pull(outcome)
        assert outcome == "done" or "next pull goes on" in result.error
    assert len(puller.documents()) == 90


@pytest.mark.parametrize(
    ("comment", "marked", "original"),
    [
        ("Duplicate of #12", None, "https://github.com/acme/kernels/issues/12"),
        ("Thanks.\nClosing as a duplicate of other/repo#3.", None, "https://github.com/other/repo/issues/3"),
        ("dup of https://github.com/a/b/issues/9", None, "https://github.com/a/b/issues/9"),
        ("See there", "https://github.com/acme/kernels/issues/5", "https://github.com/acme/kernels/issues/5"),
        ("This is not a duplicate of #12", None, None),
    ],
)
def test_finds_the_original_of_a_duplicate(github, puller, comment, marked, original):
    issue = github.add_issue("Bug")
    github.add_comment(issue, comment)
    issue.update(state="closed", state_reason="duplicate" if marked else "completed")
    github.originals[issue["node_id"]] = marked
    puller.read()
    document = puller.documents()["1"]
    assert (document["duplicate_of"], document["resolution"]) == (original, "duplicate" if original else "completed")


def test_a_deleted_or_transferred_issue_is_counted(github, puller):
    for _ in range(2):
        github.edit(github.add_comment(github.add_issue("Bug", at=ago(days=50)), "x", at=ago(days=50)), body="y")
    del github.issues[1]
    github.fail(r"/issues/2$", redirect("/repositories/8/issues/77", 301))
    github.fail("/repositories/8/", Response(200, github.issues[2] | {"number": 77}))
    assert puller.read().gaps == {"deleted": 2}
    assert not puller.documents()


def test_a_renamed_repository_is_followed_with_the_token(github, puller):
    github.add_issue("Bug")
    puller.settings["project"] = "acme/old"
    github.on("/acme/old/", lambda r: redirect(r.target.replace("/repos/acme/old", "/repositories/7"), 301), times=None)
    assert puller.read().count == 1
    assert all("Authorization" in request.headers for request in github.requests)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Response(404, {"message": "Not Found"}), "check url and project"),
        (Response(200, "<html>Sign in</html>"), "HTML in place of JSON"),
        (Response(200, {"message": "moved"}), "another shape"),
        (Response(200, [], cut_at=1), "dropped"),
        (DROP, "dropped"),
    ],
)
def test_a_bad_reply_is_never_nothing_new(github, puller, fault, message):
    github.fail(r"/issues\?", fault, times=None)
    result = puller.read("failed")
    assert (message in result.error, result.checkpoints) == (True, [])


@needs_recordings
def test_reads_recorded_issues_and_comments(github, puller):
    issues = recorded_json("github-issues/issues-with-prs.json") + recorded_json(
        "github-issues/issues-2025-closed.json"
    )
    github.issues = {issue["number"]: issue for issue in issues}
    github.comments = {comment["id"]: comment for comment in recorded_json("github-issues/comments-repo.json")}
    puller.settings["since"] = datetime(2018, 1, 1, tzinfo=UTC)
    puller.read()
    documents = puller.documents()
    numbers = {str(issue["number"]) for issue in issues if "pull_request" not in issue}
    comments = [row for row in github.comments.values() if row["issue_url"].rpartition("/")[2] in numbers]
    assert len(documents) == len(numbers) + len(comments) > 60
    assert (documents["3364"]["labels"], documents["3364"]["resolution"]) == (["bug"], "completed")


@needs_recordings
@pytest.mark.parametrize(
    ("name", "message"), [("bad-credentials.json", "Bad credentials.*THE_TOKEN"), ("unavailable.html", "answered 503")]
)
def test_names_recorded_errors(github, puller, name, message):
    github.fail("", recorded(f"github-issues/{name}"), times=None)
    assert re.search(message, puller.read("failed").error)
