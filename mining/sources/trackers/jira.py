"""The `jira` source, for Data Center and Cloud."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import quote

from mining import dates
from mining.errors import SourceError
from mining.records import Document, Row
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.http.client import HttpError
from mining.sources.http.source import OVERLAP, HttpSource
from mining.sources.mirrors import github_mirror
from mining.sources.probes import Doubt, Probe
from mining.sources.threads import site_of, thread_of
from mining.sources.trackers.jira_text import plain_text
from mining.sources.trackers.updates import Page, Place, by_update_time
from mining.text.decoding import is_binary

_FIELDS = (
    "summary,description,environment,created,updated,status,resolution,labels,components,issuelinks,comment,attachment"
)
_LARGEST_ATTACHMENT_BYTES = 32 * 2**20
_TEXT_TYPES = ("text/plain", "text/x-log", "application/octet-stream", "binary/octet-stream")
_PAGE = 100
# Cloud's search can miss fresh edits for a while.
_CLOUD_OVERLAP = timedelta(minutes=30)


class JiraSource(HttpSource):
    _is_cloud = False

    def fetch(self, window: Window) -> Iterator[Pulled]:
        self._meet_server()
        since = window.since and window.since - (_CLOUD_OVERLAP if self._is_cloud else OVERLAP)
        found_any = False
        search, posts = partial(self._search, window.until), partial(self.odd_rows.attempt, self._posts)
        for batch in by_update_time(search, lambda row: row["fields"]["updated"], since, self.odd_rows):
            found_any = found_any or bool(batch.rows)
            for issue, items in zip(batch.rows, self.in_parallel(posts, batch.rows), strict=True):
                with self.odd_rows.left_out():
                    yield from chain(items, self._attachments(issue)) if items else ()
            if batch.through:
                yield Checkpoint(min(batch.through, self.end_of(window)))
        if not found_any:
            self._check_project()
        yield Checkpoint(self.end_of(window))

    def probes(self) -> list[Probe]:
        return [Probe("listing", self._probe_listing)]

    def _probe_listing(self) -> str:
        self._meet_server()
        issues = self._search(None, Place(None), size=1).rows
        if not issues:
            self._check_project()
            raise Doubt(f"it shows no issue; if some are private, {self.client.token_advice()}")
        self._posts(issues[0])
        return "its issues and their comments can be read"

    def _meet_server(self) -> None:
        server = self.client.json("/rest/api/2/serverInfo", allow=(401, 403, 404)) or {}
        self._is_cloud = server.get("deploymentType") == "Cloud"
        # A search takes a bad token for none, and quietly leaves out what is private.
        if self.client.has_token:
            self.client.get("/rest/api/2/myself", allow=(403, 404))

    def _check_project(self) -> None:
        """Cloud answers a search in an unknown or hidden project with no rows."""
        key = self.settings.project
        reply = self.client.get(f"/rest/api/2/project/{key}", allow=(404,))
        if not reply.ok and not self._search(None, Place(None), size=1).rows:
            advice = self.client.token_advice()
            raise SourceError(f"{self.settings.host} shows no project {key}: check project; if it is private, {advice}")

    def _search(self, until: datetime | None, place: Place, size: int = _PAGE) -> Page:
        query = {"jql": self._jql(place.since, until), "fields": _FIELDS, "maxResults": size}
        if not self._is_cloud:
            found = self.client.json(
                "/rest/api/2/search", query | {"startAt": place.offset}, shape="issues", allow=(410,)
            )
            if found is not None:
                return self._counted_page(found, place)
            self._is_cloud = True
        found = self.client.json("/rest/api/3/search/jql", query | {"nextPageToken": place.token}, shape="issues")
        return Page(found["issues"], not found.get("nextPageToken"), found.get("nextPageToken"))

    def _counted_page(self, found: Row, place: Place) -> Page:
        is_last = place.offset + len(found["issues"]) >= found["total"]
        if not found["issues"] and not is_last:
            raise SourceError(f"{self.settings.host} counts {found['total']:,} issues, but stops at {place.offset:,}")
        return Page(found["issues"], is_last)

    def _jql(self, since: datetime | None, until: datetime | None) -> str:
        # A quoted date would be read in the user's zone, to the minute. A number is milliseconds since 1970.
        bounds = [
            f" AND updated {test} {round(moment.timestamp() * 1000)}"
            for test, moment in ((">=", since), ("<", until))
            if moment
        ]
        return f"project = {json.dumps(self.settings.project)}{''.join(bounds)} ORDER BY updated ASC, key ASC"

    def _posts(self, issue: Row) -> list[Document | Gap]:
        description = self._description(issue)
        comments = self._comments(issue)
        if comments is None:
            return [description, Gap("deleted", f"{description.url}: deleted or hidden during the pull")]
        return [description, *self.odd_rows.each(partial(_comment, description), comments)]

    def _attachments(self, issue: Row) -> Iterator[Document | Gap]:
        attached = filter(_may_be_log, issue["fields"].get("attachment") or ())
        logs = {f"{issue['id']}#attachment-{row['id']}": row for row in attached}
        if not logs:
            return
        description = self._description(issue)
        stored = self.context.stored(description.origin, list(logs))
        for external_id, row in logs.items():
            # Made here, because the address that the server gives may name another host.
            path = f"/secure/attachment/{row['id']}/{quote(row['filename'], safe='')}"
            # With no text, the stored one is kept and the issue's state is still brought up to date.
            text = None if external_id in stored else self._attached_text(row, path)
            if text is None and external_id not in stored:
                yield Gap(
                    "attachment_unread", f"{description.url}: {row['filename']} is too large, refused or not text"
                )
                continue
            url, created_at = self.settings.base_url + path, dates.parse_time(row["created"])
            yield replace(description, external_id=external_id, text=text, url=url, created_at=created_at)

    def _attached_text(self, row: Row, path: str) -> str | None:
        if row.get("size", 0) > _LARGEST_ATTACHMENT_BYTES:
            return None
        path = f"/rest/api/3/attachment/content/{row['id']}" if self._is_cloud else path
        try:
            reply = self.client.get(path, max_bytes=_LARGEST_ATTACHMENT_BYTES)
        except HttpError as error:
            if error.may_pass:
                raise
            return None
        # A server that wants a login shows its form.
        return None if reply.is_truncated or reply.is_html or is_binary(reply.head()) else reply.text()

    def _description(self, issue: Row) -> Document:
        fields, url = issue["fields"], self._url(issue)
        resolution = _name(fields.get("resolution")).lower().replace("unresolved", "")
        category = ((fields.get("status") or {}).get("statusCategory") or {}).get("key")
        environment = plain_text(fields.get("environment")).strip()
        return Document(
            origin=f"jira:{site_of(self.settings.base_url)}",
            # A key changes when the issue moves, and the id does not.
            external_id=str(issue["id"]),
            kind="report",
            project=str(self.settings.project),
            text=plain_text(fields.get("description")) + (f"\n\nEnvironment: {environment}" if environment else ""),
            thread_id=thread_of(url),
            url=url,
            title=fields.get("summary"),
            created_at=dates.parse_time(fields["created"]),
            labels=(*(fields.get("labels") or ()), *map(_name, fields.get("components") or ())),
            state="closed" if category == "done" or (resolution and not category) else "open",
            resolution=resolution or None,
            duplicate_of=self._original(fields.get("issuelinks") or [], is_duplicate=resolution == "duplicate"),
        )

    def _original(self, links: list[Row], *, is_duplicate: bool) -> str | None:
        """People often make the link from the wrong end, so for a resolved duplicate either direction counts."""
        duplicates = [link for link in links if _name(link.get("type")).lower().startswith("duplicate")]
        for direction in ("outwardIssue", "inwardIssue") if is_duplicate else ("outwardIssue",):
            for link in duplicates:
                if direction in link:
                    return self._url(link[direction])
        return None

    def _url(self, issue: Row) -> str:
        return f"{self.settings.base_url}/browse/{issue['key']}"

    def _comments(self, issue: Row) -> list[Row] | None:
        inline = issue["fields"].get("comment")
        if inline and len(inline["comments"]) >= inline.get("total", 0):
            return list(inline["comments"])
        path = f"/rest/api/{3 if self._is_cloud else 2}/issue/{issue['key']}/comment"
        comments: dict[str, Row] = {}
        while True:
            query, before = {"startAt": len(comments), "maxResults": _PAGE}, len(comments)
            page = self.client.json(path, query, shape="comments", allow=(403, 404))
            if page is None:
                return None
            comments |= {comment["id"]: comment for comment in page["comments"]}
            if len(comments) == before or len(comments) >= page["total"]:
                return list(comments.values())


def _comment(description: Document, comment: Row) -> Document:
    text = plain_text(comment.get("body"))
    # A robot copies GitHub's posts into comments.
    mirror = github_mirror(text)
    return replace(
        description,
        external_id=f"{description.external_id}#comment-{comment['id']}",
        text=mirror.text if mirror else text,
        thread_id=mirror.thread_id if mirror else description.thread_id,
        url=f"{description.url}?focusedCommentId={comment['id']}#comment-{comment['id']}",
        created_at=dates.parse_time(comment["created"]),
    )


def _may_be_log(attachment: Row) -> bool:
    is_patch = attachment["filename"].lower().endswith((".patch", ".diff", ".patch.txt"))
    return (attachment.get("mimeType") or "").startswith(_TEXT_TYPES) and not is_patch


def _name(value: Any) -> str:
    return str((value or {}).get("name") or "")
