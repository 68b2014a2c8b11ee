from datetime import timedelta

import pytest

from mining.sources.quotes import without_forum_quotes
from tests.sources.loopback import Response
from tests.sources.pulling import needs_recordings, recorded
from tests.trackers.fakes import FakeDiscourse
from tests.trackers.helpers import LONG_AGO, facts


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
    puller.read()
    assert set(puller.documents()) == {"2", "3"}


def test_categories_are_also_found_in_their_own_list(start):
    service, puller = start(FakeDiscourse, project="vision")
    service.open(category_id=3)
    child = {"id": 3, "slug": "video", "name": "Video", "parent_category_id": 2}
    parent = {"id": 2, "slug": "vision", "name": "Vision", "subcategory_list": [child]}
    service.fail("/site.json", Response(404))
    service.fail("/categories.json", Response(200, {"category_list": {"categories": [parent]}}))
    assert puller.read().count == 1


def test_discourse_counts_what_is_gone_and_leaves_out_what_nobody_wrote(start):
    service, puller = start(FakeDiscourse, 2)
    for _ in range(20):
        service.comment(1, "closed automatically", post_type=3)
    service.comment(1, "deleted", deleted=True)
    service.fail("/t/2.json", Response(410))
    assert (puller.read().gaps, set(puller.documents())) == ({"deleted": 2}, {"1"})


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
    puller.read()
    assert len(puller.documents()) == 21
    assert puller.documents()["18952"]["text"].startswith("This is the new support")
    assert service.asked("/t/11.json")


def test_topics_past_the_last_page_come_from_the_feed(start):
    service, puller = start(FakeDiscourse, 10)
    service.last_page = 1
    assert puller.read().count == 10
