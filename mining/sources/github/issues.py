"""GitHub issues with their comments. Pull requests are left out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial, reduce
from itertools import takewhile
from operator import getitem

from mining import dates
from mining.errors import SourceError
from mining.records import Document, Row
from mining.sources.base import Checkpoint, Gap, Paused, Pulled, Window
from mining.sources.github.api import PAGE_SIZE, GitHubSource
from mining.sources.http.client import HttpError
from mining.sources.http.fields import MissingField, OddRows
from mining.sources.http.listing import rows_by_time, stamp
from mining.sources.http.source import OVERLAP, span_of
from mining.sources.probes import Doubt, Probe
from mining.sources.threads import thread_of

_BY_UPDATE = {"sort": "updated", "direction": "asc", "per_page": PAGE_SIZE}
_GONE = (404, 410)
_MOST_HELD_THREADS = 2000
_UNREAD_SINCE = "comments since "
_UNREAD_FOR_AT_MOST = timedelta(days=7)
_DUPLICATE_OF = re.compile(
    r"^\W{0,4}(?:closing(?: this)? as (?:an? )?)?dup(?:licate|e)? of:? "
    r"(?:(?P<repository>[\w.-]+/[\w.-]+)?#(?P<number>\d+)|(?P<url>https?://\S+/(?:issues|pull)/\d+))",
    re.IGNORECASE | re.MULTILINE,
)
_ORIGINAL_QUERY = "query($id: ID!) { node(id: $id) { ... on Issue { duplicateOf { url } } } }"
_CLOSER_QUERY = """query($id: ID!) { node(id: $id) { ... on Issue { timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) {
    nodes { ... on ClosedEvent { closer { ... on PullRequest { url } ... on Commit { url } } } } } } } }"""


@dataclass(frozen=True)
class _Thread:
    number: int
    # None where it is still to be fetched, or is gone.
    issue: Row | None = None
    comments: Sequence[Row] | None = None
    original: str | None = None
    fixed_by: str | None = None
    # Why GraphQL did not say what closed it, or what it duplicates.
    unanswered: SourceError | None = None


class _RecentComments:
    """Reads the repository's list of comments in step with its list of issues.

    That saves a request for each issue whose comments are all recent, and shows edits, which leave their issue's
    update time alone. On a big repository this list often fails; each issue is then asked for its own.
    """

    def __init__(self, rows: Iterator[Row], start: datetime, odd_rows: OddRows) -> None:
        # For each issue with an edited comment that is not stored yet: when it was edited.
        self.edited: dict[int, str] = {}
        self.reached = start
        self.error: HttpError | None = None
        self._rows = rows
        self._odd_rows = odd_rows
        self._held: dict[int, dict[int, Row]] = {}

    def read_past(self, moment: datetime) -> None:
        try:
            while self.reached <= moment and (comment := next(self._rows, None)):
                self.reached = dates.parse_time(comment["updated_at"])
                self._odd_rows.attempt(self._hold, comment)
        except HttpError as error:
            if not (error.may_pass or error.status == 422):
                raise
            self.error = error

    def all_of(self, issue: Row) -> list[Row] | None:
        """The issue's comments, if every one of them has been seen."""
        held = self._held.pop(issue["number"], {})
        return [held[key] for key in sorted(held)] if len(held) == issue.get("comments") else None

    def forget_edits_in(self, thread: _Thread) -> None:
        newest = max((comment.get("updated_at", "") for comment in thread.comments or ()), default="")
        if self.edited.get(thread.number, "") <= newest:
            self.edited.pop(thread.number, None)

    def _hold(self, comment: Row) -> None:
        if comment["html_url"].split("/")[-2] == "pull":
            return
        number = int(comment["issue_url"].rpartition("/")[2])
        kept = {key: comment[key] for key in ("id", "html_url", "created_at", "updated_at")}
        kept["body"] = comment.get("body")
        self._held.setdefault(number, {})[comment["id"]] = kept
        if comment["updated_at"] != comment["created_at"]:
            self.edited[number] = comment["updated_at"]
        if len(self._held) > _MOST_HELD_THREADS:
            del self._held[next(iter(self._held))]


class GitHubIssuesSource(GitHubSource):
    def fetch(self, window: Window) -> Iterator[Pulled]:
        start, _ = span_of(window)
        self._to_ask_again: set[int] = set()
        recent = self._recent_comments(window, start)
        yield from self._threads_numbered([int(key) for key in window.unfinished if key.isdigit()])
        for thread in self._all_completed(self._changed_threads(window, start, recent)):
            yield from self._documents(thread)
            recent.forget_edits_in(thread)
            if thread.issue:
                yield Checkpoint(dates.parse_time(thread.issue["updated_at"]), unfinished=self._left(recent))
        recent.read_past(self.end_of(window))
        yield Checkpoint(self.end_of(window), unfinished=self._left(recent))
        yield from self._threads_numbered(sorted(recent.edited))
        recent.edited.clear()
        if recent.error:
            yield Gap("edits_unchecked", f"edited comments could not be looked for: {recent.error}")
        yield Checkpoint(self.end_of(window), unfinished=self._left(recent))

    def probes(self) -> list[Probe]:
        issues: list[Row] = []

        def listing() -> str:
            issues.extend(self.client.json(f"{self.repository_path}/issues", {"state": "all"}, shape=list))
            for issue in issues:
                list(self._posts(_Thread(issue["number"], issue)))
            self.client.json(f"{self.repository_path}/issues/comments", {"per_page": 1}, shape=list)
            return "its issues and their comments can be read"

        def closers() -> str:
            if not (issues and self.client.has_token):
                raise Doubt("not tried: this needs a token and at least one issue")
            self._ask(_CLOSER_QUERY, issues[0])
            return "GraphQL says what closed an issue"

        return [Probe("listing", listing), Probe("fixes", closers, is_needed=False)]

    def _recent_comments(self, window: Window, start: datetime) -> _RecentComments:
        unread = [dates.parse_time(key.removeprefix(_UNREAD_SINCE)) for key in window.unfinished if not key.isdigit()]
        start = max(min([start, *unread]), start - _UNREAD_FOR_AT_MOST)
        path = f"{self.repository_path}/issues/comments"
        rows = rows_by_time(self.client, path, _BY_UPDATE, field="updated_at", bound="since", start=start, tries=2)
        return _RecentComments(rows, start, self.odd_rows)

    def _changed_threads(self, window: Window, start: datetime, recent: _RecentComments) -> Iterator[_Thread]:
        path, params = f"{self.repository_path}/issues", {"state": "all", **_BY_UPDATE}
        issues = rows_by_time(self.client, path, params, field="updated_at", bound="since", start=start)
        for issue in takewhile(lambda row: window.ends_after(dates.parse_time(row["updated_at"])), issues):
            if "pull_request" not in issue:
                recent.read_past(dates.parse_time(issue["updated_at"]))
                with self.odd_rows.left_out():
                    yield _Thread(issue["number"], issue, recent.all_of(issue))

    def _left(self, recent: _RecentComments) -> tuple[str, ...]:
        unread = [_UNREAD_SINCE + stamp(recent.reached - OVERLAP)] if recent.error else []
        return (*map(str, {*recent.edited, *self._to_ask_again}), *unread)

    def _all_completed(self, threads: Iterable[_Thread]) -> Iterator[_Thread]:
        return filter(None, self.in_parallel(partial(self.odd_rows.attempt, self._completed), threads))

    def _threads_numbered(self, numbers: Sequence[int]) -> Iterator[Document | Gap]:
        for thread in self._all_completed(map(_Thread, numbers)):
            yield from self._documents(thread)

    def _completed(self, thread: _Thread) -> _Thread:
        path = f"{self.repository_path}/issues/{thread.number}"
        issue = thread.issue
        if issue is None:
            reply = self.client.get_json(path, shape="number", allow=_GONE)
            # A transferred issue redirects to its new number, which here would be another issue's.
            if not reply.ok or reply.data["number"] != thread.number:
                return thread
            issue = reply.data
        comments = thread.comments
        if comments is None:
            comments = self.client.rows(f"{path}/comments", {"per_page": PAGE_SIZE}, allow=_GONE)
        thread = _Thread(thread.number, issue, comments, _original_in(issue, comments))
        try:
            return replace(
                thread, original=self._marked_original(issue) or thread.original, fixed_by=self._closer(issue)
            )
        except Paused:
            raise
        except SourceError as error:
            return replace(thread, unanswered=error)

    def _marked_original(self, issue: Row) -> str | None:
        is_duplicate = issue["state"] == "closed" and issue.get("state_reason") == "duplicate"
        return self._ask(_ORIGINAL_QUERY, issue, "duplicateOf") if is_duplicate else None

    def _closer(self, issue: Row) -> str | None:
        is_fixed = issue["state"] == "closed" and issue.get("state_reason") == "completed"
        return self._ask(_CLOSER_QUERY, issue, "timelineItems", "nodes", 0, "closer") if is_fixed else None

    def _ask(self, query: str, issue: Row, *path: str | int) -> str | None:
        """The URL at that path in the issue. Only GraphQL has these; it needs a token, and has its own quota."""
        if not self.client.has_token:
            return None
        body = {"query": query, "variables": {"id": issue.get("node_id")}}
        reply = self.client.get_json(self._graphql_url, query_body=body, tries=2)
        if errors := reply.data.get("errors"):
            raise SourceError(f"{reply.place} answered: {errors[0].get('message')}")
        try:
            return str(reduce(getitem, ("data", "node", *path, "url"), reply.data))
        except (MissingField, IndexError, TypeError):
            return None

    @property
    def _graphql_url(self) -> str:
        return self.settings.base_url.removesuffix("/v3") + "/graphql"

    def _documents(self, thread: _Thread) -> Iterator[Document | Gap]:
        self._to_ask_again.discard(thread.number)
        if error := thread.unanswered:
            yield Gap("closer_unread", f"cannot tell what closed {self.project}#{thread.number}: {error}")
            if isinstance(error, HttpError) and error.may_pass:
                self._to_ask_again.add(thread.number)
        with self.odd_rows.left_out():
            yield from self._posts(thread)

    def _posts(self, thread: _Thread) -> Iterator[Document | Gap]:
        issue = thread.issue
        if issue is None:
            yield Gap("deleted", f"{self.project}#{thread.number} has been deleted or transferred")
            return
        names = (label.get("name") if isinstance(label, dict) else label for label in issue.get("labels", ()))
        labels = tuple(filter(None, names))
        description = Document(
            origin=self.origin,
            external_id=str(thread.number),
            kind="report",
            project=self.project,
            text=issue.get("body") or "",
            thread_id=thread_of(issue["html_url"]),
            url=issue["html_url"],
            title=issue["title"],
            created_at=dates.parse_time(issue["created_at"]),
            labels=labels,
            state=issue["state"],
            resolution=_resolution(issue, labels, thread.original),
            duplicate_of=thread.original,
        )
        yield replace(description, fixed_by=thread.fixed_by)
        yield from self.odd_rows.each(partial(_comment, description), thread.comments or ())


def _comment(description: Document, comment: Row) -> Document:
    return replace(
        description,
        external_id=f"{description.external_id}#issuecomment-{comment['id']}",
        text=comment.get("body") or "",
        url=comment["html_url"],
        created_at=dates.parse_time(comment["created_at"]),
    )


def _original_in(issue: Row, comments: Sequence[Row]) -> str | None:
    for comment in reversed(comments) if issue["state"] == "closed" else ():
        if found := _DUPLICATE_OF.search(comment.get("body") or ""):
            site, owner, name, *_ = issue["html_url"].rsplit("/", 4)
            return found["url"] or f"{site}/{found['repository'] or f'{owner}/{name}'}/issues/{found['number']}"
    return None


def _resolution(issue: Row, labels: Sequence[str], original: str | None) -> str | None:
    if issue["state"] != "closed":
        return None
    return "duplicate" if original or "duplicate" in map(str.lower, labels) else issue.get("state_reason")
