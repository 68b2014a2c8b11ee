import pytest

from tests.sources.loopback import Response
from tests.sources.pulling import needs_recordings, recorded, recorded_json
from tests.trackers.fakes import FakeBugzilla
from tests.trackers.helpers import LONG_AGO, facts


def test_bugzilla_s_duplicates_lead_to_the_end_of_the_chain(start):
    service, puller = start(FakeBugzilla, 5)
    for number, target in {1: 2, 2: 3, 4: 5, 5: 4}.items():
        service.touch(number, resolution="DUPLICATE", dupe_of=target, keywords=["crash"], op_sys="All")
    puller.read()
    posts = puller.documents()
    assert facts(posts["1"]) == ("closed", "duplicate", f"{service.url}/show_bug.cgi?id=3", ["crash"])
    assert facts(posts["3"]) == ("open", None, None, [])
    assert posts["4"]["duplicate_of"].endswith("=5")


def test_one_hidden_bug_costs_only_itself(start):
    service, puller = start(FakeBugzilla, 3)
    service.touch(2, hidden=True)
    assert (puller.read().gaps, set(puller.documents())) == ({"deleted": 1}, {"1", "3"})


def test_bugzilla_that_ignores_the_order_loses_nothing(start):
    service, puller = start(FakeBugzilla, 9)
    service.honours_order = False
    service.touch(2)
    service.touch(5)
    assert puller.read().count == 9


@pytest.mark.parametrize("status", [200, 400, 401])
def test_bugzilla_s_error_is_one_whatever_its_status_and_shows_no_key(start, monkeypatch, status):
    service, puller = start(FakeBugzilla, 1, token_env="KEY")
    monkeypatch.setenv("KEY", "a-very-secret-key")
    service.fail("/bug", Response(status, {"error": True, "code": 306, "message": "The API key is invalid."}))
    error = puller.read("failed").error
    assert ("key is invalid" in error, "secret" in error) == (True, False)
    assert service.requests[-1].query["api_key"] == "a-very-secret-key"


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


@pytest.mark.parametrize("is_red_hat", [False, True])
def test_red_hats_fork_gets_the_key_only_in_a_header(start, monkeypatch, is_red_hat):
    monkeypatch.setenv("THE_KEY", "a-key")
    service, puller = start(FakeBugzilla, 1, token_env="THE_KEY")
    service.is_red_hat = is_red_hat
    assert puller.read().count == 1
    sent = {(request.headers["Authorization"], request.query.get("api_key")) for request in service.asked("/bug")}
    assert sent == {("Bearer a-key", None) if is_red_hat else (None, "a-key")}
