"""The `discourse` source."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from difflib import get_close_matches
from functools import partial
from itertools import count
from typing import Any

from mining import dates
from mining.errors import SourceError
from mining.records import Document, Row
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.html_text import html_to_text
from mining.sources.http.source import OVERLAP, HttpSource
from mining.sources.http.transport import Credentials
from mining.sources.probes import Doubt, Probe
from mining.sources.quotes import without_forum_quotes
from mining.sources.threads import site_of, thread_of
from mining.sources.windows import is_within

_POSTS_A_CALL = 20
_FEED_PAGE = 50
# Old versions scan a range of ids for each page of the feed, so an empty page is not its end.
_MOST_EMPTY_PAGES = 10
# Up to this length a topic is read whole, which picks up edits. Beyond it, only its new posts and its last page.
_LONG_TOPIC = 200
_ORDINARY_POST = 1
_GONE = (403, 404, 410)


class DiscourseSource(HttpSource):
    """Finds the topics that changed, then reads each, oldest change first, so that a pull can stop and go on."""

    # Just under the default limits for one address.
    PACES = ((45, 10.0), (190, 60.0))

    def credentials(self, token: str) -> Credentials:
        return Credentials({"Api-Key": token, "Api-Username": self.settings.user or "system"})

    def fetch(self, window: Window) -> Iterator[Pulled]:
        changes = self._changes(Window(window.since and window.since - OVERLAP, window.until))
        order = sorted(changes, key=changes.__getitem__)
        for topic_id, topic in zip(order, self.in_parallel(self._topic, order), strict=True):
            yield Checkpoint(min(changes[topic_id], self.end_of(window)))
            if topic is None:
                yield Gap("deleted", f"{self.settings.base_url}/t/{topic_id}: deleted or private")
            else:
                with self.odd_rows.left_out():
                    yield from self._posts(topic)
        yield Checkpoint(self.end_of(window))

    def probes(self) -> list[Probe]:
        return [Probe("listing", self._probe_listing)]

    def _probe_listing(self) -> str:
        newest = next(self._bumps(None, self._categories()[:1]), None)
        next(self._new_posts(None), None)
        if not (newest and (topic := self._topic(newest[0]))):
            raise Doubt(f"it shows no topic; if some are private, {self.client.token_advice()}")
        next(self._posts(topic), None)
        return "its topics and their posts can be read"

    def _changes(self, window: Window) -> dict[int, datetime]:
        """Each topic's first known change. The list of topics lacks muted ones, and the feed of posts lacks edits."""
        categories = self._categories()
        found: dict[int, datetime] = {}
        for listing in (self._bumps(window.since, categories[:1]), self._new_posts(window.since)):
            for topic_id, category, moment in listing:
                if is_within(moment, window.since, window.until) and (not categories or category in categories):
                    found[topic_id] = min(moment, found.get(topic_id, moment))
        return found

    def _categories(self) -> list[int]:
        """The configured category's id, then those of its children. It is given as an id, slug, name or path."""
        if not self.settings.project:
            return []
        known = self._known_categories()
        path = self.settings.project.strip("/").lower().split("/")
        slugs = {row["id"]: row["slug"] for row in known}
        named = [row for row in known if path[-1] in (str(row["id"]), row["slug"].lower(), row["name"].lower())]
        if not named:
            nearest = get_close_matches(path[-1], list(slugs.values()), 1)
            advice = f"did you mean {nearest[0]}?" if nearest else "check project"
            raise SourceError(f"{self.settings.host} shows no category {self.settings.project}: {advice}")
        parent = path[-2] if len(path) > 1 else None
        ids = [min(named, key=lambda row: slugs.get(row.get("parent_category_id")) != parent)["id"]]
        for category in ids:
            ids += [row["id"] for row in known if row.get("parent_category_id") == category and row["id"] not in ids]
        return ids

    def _known_categories(self) -> list[Row]:
        site = self.client.json("/site.json", allow=_GONE) or {}
        if "categories" in site:
            return list(site["categories"])
        listing = self.client.json("/categories.json", {"include_subcategories": "true"}, shape="category_list")
        parents = listing["category_list"]["categories"]
        return [row for parent in parents for row in (parent, *parent.get("subcategory_list", ()))]

    def _bumps(self, since: datetime | None, category: list[int]) -> Iterator[tuple[int, int, datetime]]:
        previous = None
        for page in count():
            # Pages past a cap are refused. The feed of posts has none, and still names every topic with a new post.
            query = {"page": page, "category": category}
            listing = self.client.json("/latest.json", query, shape="topic_list", allow=(400,) if page else ())
            topics = (listing["topic_list"].get("topics") if listing else None) or []
            yield from (bumps := list(self.odd_rows.each(_bump, topics)))
            # Pinned topics come first whatever their age.
            pinned = {row.get("id") for row in topics if row.get("pinned")}
            unpinned = [time for topic_id, _, time in bumps if topic_id not in pinned]
            if not topics or topics == previous or (since and unpinned and unpinned[-1] < since):
                return
            previous = topics

    def _new_posts(self, since: datetime | None) -> Iterator[tuple[int, int, datetime]]:
        before, empty_pages = None, 0
        while empty_pages < _MOST_EMPTY_PAGES and (before is None or before > 1):
            page = self.client.json("/posts.json", {"before": before}, shape="latest_posts")["latest_posts"]
            # Some versions include `before` itself.
            posts = [post for post in page if "id" in post and (before is None or post["id"] < before)]
            yield from (news := list(self.odd_rows.each(_new_post, posts)))
            if news and not (since and max(time for _, _, time in news) < since):
                before, empty_pages = min(post["id"] for post in posts), 0
            elif posts or before is None:
                return
            else:
                before, empty_pages = before - _FEED_PAGE + 1, empty_pages + 1

    def _topic(self, topic_id: int) -> Row | None:
        topic: Row | None = self.client.json(
            f"/t/{topic_id}.json", {"include_raw": 1}, shape="post_stream", allow=_GONE
        )
        return topic

    def _posts(self, topic: Row) -> Iterator[Document | Gap]:
        thread = self._thread(topic)
        posts = {post["id"]: post for post in topic["post_stream"]["posts"]}
        wanted = list(dict.fromkeys([*posts, *topic["post_stream"].get("stream", ())]))
        if len(wanted) > _LONG_TOPIC:
            stored = self.context.stored(thread.origin, [str(number) for number in wanted[:-_POSTS_A_CALL]])
            wanted = [number for number in wanted if number in posts or str(number) not in stored]
        for start in range(0, len(wanted), _POSTS_A_CALL):
            numbers = wanted[start : start + _POSTS_A_CALL]
            found = posts | self._with_raw(topic["id"], [n for n in numbers if "raw" not in posts.get(n, {})])
            for number in numbers:
                post = found.get(number) or self.client.json(f"/posts/{number}.json", shape="id", allow=_GONE)
                if post is None:
                    yield Gap("deleted", f"{thread.url}: post {number} is deleted or hidden")
                elif post.get("post_type", _ORDINARY_POST) == _ORDINARY_POST:
                    yield from self.odd_rows.each(partial(_post, thread), [post])

    def _with_raw(self, topic_id: int, numbers: list[int]) -> dict[int, Row]:
        query = {"post_ids[]": numbers, "include_raw": 1}
        found = numbers and self.client.json(f"/t/{topic_id}/posts.json", query, shape="post_stream", allow=_GONE)
        return {post["id"]: post for post in found["post_stream"]["posts"]} if found else {}

    def _thread(self, topic: Row) -> Document:
        url = f"{self.settings.base_url}/t/{topic.get('slug') or 'topic'}/{topic['id']}"
        answered = [topic, *topic["post_stream"]["posts"]]
        is_solved = any(row.get("accepted_answer") or row.get("has_accepted_answer") for row in answered)
        return Document(
            origin=f"discourse:{site_of(self.settings.base_url)}",
            external_id="",
            kind="report",
            project=self.settings.project or self.settings.host,
            thread_id=thread_of(f"{self.settings.base_url}/t/{topic['id']}"),
            url=url,
            title=topic.get("title"),
            labels=tuple(tag["name"] if isinstance(tag, dict) else tag for tag in topic.get("tags") or ()),
            state="closed" if topic.get("closed") or topic.get("archived") else "open",
            resolution="solved" if is_solved else None,
        )


def _bump(topic: Row) -> tuple[int, Any, datetime]:
    return topic["id"], topic.get("category_id"), dates.parse_time(topic.get("bumped_at") or topic["created_at"])


def _new_post(post: Row) -> tuple[int, Any, datetime]:
    return post["topic_id"], post.get("category_id"), dates.parse_time(post["created_at"])


def _post(thread: Document, post: Row) -> Document:
    # `cooked` is a last resort: rendering turns `__init__.py` into `init.py` and curls quotes.
    raw = post.get("raw")
    return replace(
        thread,
        external_id=str(post["id"]),
        text=without_forum_quotes(raw) if isinstance(raw, str) else html_to_text(post.get("cooked") or ""),
        url=f"{thread.url}/{post['post_number']}",
        created_at=dates.parse_time(post["created_at"]),
    )
