"""GitLab issues with their comments, of a project or a whole group."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

from mining import dates
from mining.records import Document, Row
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.gitlab.api import PAGE, GitLabSource, project_in
from mining.sources.probes import Doubt, Probe
from mining.sources.threads import thread_of

_MARKED_DUPLICATE = re.compile(r"marked this (?:issue|item) as a duplicate of ([\w./-]*)#(\d+)")


class _Thread(NamedTuple):
    key: str
    issue: Row | None = None
    # None where the service shows them only to a caller with a token.
    notes: list[Row] | None = None
    original: str | None = None
    fixed_by: str | None = None


class GitLabIssuesSource(GitLabSource):
    _notes_need_token = False

    def fetch(self, window: Window) -> Iterator[Pulled]:
        kind = "groups" if self.is_group("issues") else "projects"
        issues = self.changed(f"{self.url_of(kind, self.project)}/issues", {"scope": "all", "state": "all"}, window)
        changed = self.odd_rows.each(
            lambda issue: _Thread(f"{issue['project_id']}/issues/{issue['iid']}", issue), issues
        )
        without_notes = set(window.unfinished)
        revisited = map(_Thread, window.unfinished if self.client.has_token else ())
        through = window.since
        completed = self.in_parallel(partial(self.odd_rows.attempt, self._completed), chain(revisited, changed))
        for thread, listed in filter(None, completed):
            (without_notes.add if thread.issue and thread.notes is None else without_notes.discard)(thread.key)
            with self.odd_rows.left_out():
                yield from self._documents(thread)
            through = dates.parse_time(listed["updated_at"]) if listed else through
            if through:
                yield Checkpoint(through, unfinished=tuple(without_notes))
        if without_notes:
            waiting = f"the comments of {len(without_notes):,} issues wait for a token"
            yield Gap("comments_need_token", f"{self.settings.name}: {waiting}: {self.client.token_advice()}")
        yield Checkpoint(self.end_of(window), unfinished=tuple(without_notes))

    def probes(self) -> list[Probe]:
        issues: list[Row] = []

        def listing() -> str:
            url = self.url_of("groups" if self.is_group("issues") else "projects", self.project)
            issues.extend(self.client.json(f"{url}/issues", {"scope": "all", "state": "all"}, shape=list))
            for issue in issues:
                list(self._documents(_Thread("", issue)))
            return "its issues can be read"

        def comments() -> str:
            if not issues:
                raise Doubt("not tried: there is no issue")
            path = f"projects/{issues[0]['project_id']}/issues/{issues[0]['iid']}/notes"
            self.client.json(f"{self.api}/{path}", {"per_page": 1}, shape=list)
            return "they can be read"

        return [Probe("listing", listing), Probe("comments", comments, is_needed=self.client.has_token)]

    def _completed(self, thread: _Thread) -> tuple[_Thread, Row | None]:
        """The whole thread, and its row in the list of changes."""
        url = f"{self.api}/projects/{thread.key}"
        issue = thread.issue or self.client.json(url, shape="iid", allow=(404,))
        if issue is None:
            return thread, None
        notes = self._notes(url) if issue.get("user_notes_count", 1) else []
        original = self._original(issue, notes or [])
        fixed_by = self._merge_request(url) if issue["state"] == "closed" and not original else None
        return _Thread(thread.key, issue, notes, original, fixed_by), thread.issue

    def _merge_request(self, issue_url: str) -> str | None:
        """The list also holds merge requests that would have closed the issue, had they been merged."""
        merged = [
            row
            for row in self.client.rows(f"{issue_url}/closed_by", PAGE, allow=(401, 403, 404))
            if row.get("merged_at")
        ]
        return max(merged, key=lambda row: row["merged_at"])["web_url"] if merged else None

    def _notes(self, issue_url: str) -> list[Row] | None:
        url, params = f"{issue_url}/notes", {"sort": "asc", **PAGE}
        if self.client.has_token:
            return self.client.rows(url, params, allow=(404,))
        if not self._notes_need_token and (notes := self.client.rows(url, params, allow=(401, 403, 404))):
            return notes
        self._notes_need_token = True
        return None

    def _original(self, issue: Row, notes: list[Row]) -> str | None:
        if link := (issue.get("_links") or {}).get("closed_as_duplicate_of"):
            # Its host may not be the configured one, so only its path is used.
            url = f"{self.api}/{link.partition('/api/v4/')[2]}"
            if original := self.client.json(url, shape="web_url", allow=(403, 404)):
                return str(original["web_url"])
        for note in reversed(notes) if issue["state"] == "closed" else ():
            if note.get("system") and (found := _MARKED_DUPLICATE.match(note["body"])):
                project = project_in(issue["web_url"], self.settings.base_url)
                site = issue["web_url"].rpartition(f"/{project}/")[0]
                other = found[1] if "/" in found[1] else f"{project.rpartition('/')[0]}/{found[1]}"
                return f"{site}/{other if found[1] else project}/-/issues/{found[2]}"
        return None

    def _documents(self, thread: _Thread) -> Iterator[Document]:
        issue = thread.issue
        if issue is None:
            return
        description = Document(
            origin=self.origin,
            external_id=str(issue["id"]),
            kind="report",
            project=project_in(issue["web_url"], self.settings.base_url),
            text=issue.get("description") or "",
            thread_id=thread_of(issue["web_url"]),
            url=issue["web_url"],
            title=issue["title"],
            created_at=dates.parse_time(issue["created_at"]),
            labels=tuple(issue.get("labels") or ()),
            state="closed" if issue["state"] == "closed" else "open",
            resolution="duplicate" if thread.original else "moved" if issue.get("moved_to_id") else None,
            duplicate_of=thread.original,
        )
        yield replace(description, fixed_by=thread.fixed_by)
        written = (note for note in thread.notes or () if not note.get("system"))
        yield from self.odd_rows.each(partial(_note, description), written)


def _note(description: Document, note: Row) -> Document:
    return replace(
        description,
        external_id=f"{description.external_id}#note_{note['id']}",
        text=note.get("body") or "",
        url=f"{description.url}#note_{note['id']}",
        created_at=dates.parse_time(note["created_at"]),
    )
