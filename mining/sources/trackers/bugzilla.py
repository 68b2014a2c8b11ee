"""The `bugzilla` source."""

import base64
import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from mining import dates
from mining.errors import SourceError
from mining.records import Document, Row
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.http.fields import OddRows
from mining.sources.http.source import HttpSource
from mining.sources.http.transport import Credentials, Login, Params
from mining.sources.probes import Doubt, Probe
from mining.sources.quotes import without_bugzilla_quotes
from mining.sources.threads import site_of, thread_of
from mining.sources.trackers.updates import Page, Place, by_update_time
from mining.sources.windows import is_within
from mining.text.decoding import decode, is_binary

_FIELDS = "id,summary,creation_time,last_change_time,is_open,resolution,dupe_of,keywords,component,op_sys,platform"
# A search may run on a replica that lags.
_OVERLAP = timedelta(minutes=30)
_PAGE = 500
_BUGS_A_COMMENT_CALL = 25
# Bugzilla's codes for a bug that does not exist and one that may not be seen.
_UNSEEN_CODES = (100, 101, 102, 304)
# Its codes for a login or an API key that is wrong, revoked or missing.
_LOGIN_CODES = (300, 301, 305, 306, 307, 410)
_LONGEST_CHAIN = 10
_LARGEST_ATTACHMENT_BYTES = 32 * 2**20


class BugzillaSource(HttpSource):
    def credentials(self, token: str) -> Credentials:
        # Mozilla's fork takes the header, and Bugzilla itself only the parameter.
        return Credentials({"X-BUGZILLA-API-KEY": token}, {"api_key": token})

    def _choose_login(self) -> None:
        """Red Hat's fork refuses a key in the query, so the server is asked what it is without one."""
        usual, self.client.login = self.client.login, Login()
        token = usual.credentials().token
        is_red_hat = bool(token) and (self.settings.host.endswith(".redhat.com") or "RedHat" in self._extensions())
        self.client.login = (
            Login(Credentials({"Authorization": f"Bearer {token}"}, token=token)) if is_red_hat else usual
        )

    def _extensions(self) -> Row:
        return dict((self.client.json("/rest/extensions", allow=(400, 401, 403, 404, 410)) or {}).get("extensions", {}))

    def fetch(self, window: Window) -> Iterator[Pulled]:
        self._choose_login()
        found_any = False
        since = window.since and window.since - _OVERLAP
        for batch in by_update_time(self._search, lambda bug: bug["last_change_time"], since, self.odd_rows):
            found_any = found_any or bool(batch.rows)
            yield from self._posts(
                [bug for bug in batch.rows if is_within(dates.parse_time(bug["last_change_time"]), until=window.until)]
            )
            if not is_within(batch.through, until=window.until):
                break
            if batch.through:
                yield Checkpoint(min(batch.through, self.end_of(window)))
        if not found_any:
            self._check_product()
        yield Checkpoint(self.end_of(window))

    def probes(self) -> list[Probe]:
        return [Probe("listing", self._probe_listing)]

    def _probe_listing(self) -> str:
        self._choose_login()
        bugs = self._search(Place(None), size=1).rows
        if not bugs:
            self._check_product()
            raise Doubt(f"it shows no bug; if some are private, {self.client.token_advice()}")
        self._threads(bugs[:1])
        return "its bugs and their comments can be read"

    def _call(self, path: str, params: Params, key: str) -> Any:
        """What the reply holds under the key. None where it is about a bug that is missing or hidden."""
        reply = self.client.get_json(path, params, allow=(401, 404))
        body = reply.data if reply.ok else _error_in(reply.text())
        if reply.ok and not body.get("error") and key in body:
            return body[key]
        if body.get("code") in _UNSEEN_CODES and path != "/rest/bug":
            return None
        advice = self.client.token_advice() if reply.status == 401 or body.get("code") in _LOGIN_CODES else "check url"
        raise SourceError(f"{reply.place} answered {reply.status} ({reply.explanation()}): {advice}")

    def _search(self, place: Place, size: int = _PAGE) -> Page:
        query = {
            "product": self.settings.project,
            "last_change_time": place.since and f"{place.since:%Y-%m-%dT%H:%M:%SZ}",
            "order": "changeddate,bug_id",
            "include_fields": _FIELDS,
            "limit": size,
            "offset": place.offset,
        }
        bugs = self._call("/rest/bug", query, "bugs")
        # The server lowers the limit without a word, so a short page is not the last.
        return Page(bugs, is_last=not bugs)

    def _check_product(self) -> None:
        """A search in an unknown product has no rows and no error."""
        name = self.settings.project
        if self._search(Place(None), size=1).rows:
            return
        if not (self.client.json("/rest/product", {"names": name}, allow=(400, 404)) or {}).get("products"):
            advice = self.client.token_advice()
            raise SourceError(
                f"{self.settings.host} shows no product {name}: check project; if it is private, {advice}"
            )

    def _posts(self, bugs: list[Row]) -> Iterator[Document | Gap]:
        groups = (bugs[start : start + _BUGS_A_COMMENT_CALL] for start in range(0, len(bugs), _BUGS_A_COMMENT_CALL))
        for group in self.in_parallel(self._threads, groups):
            for bug, description, comments in group:
                if comments is None:
                    yield Gap("deleted", f"{description.url}: deleted or hidden during the pull")
                    continue
                yield from _comments_as_posts(description, comments, self.odd_rows)
                with self.odd_rows.left_out():
                    if any(comment.get("attachment_id") for comment in comments):
                        yield from self._attachments(bug, description)

    def _threads(self, bugs: list[Row]) -> list[tuple[Row, Document, list[Row] | None]]:
        together = self._comments([bug["id"] for bug in bugs]) if len(bugs) > 1 else {}

        def thread(bug: Row) -> tuple[Row, Document, list[Row] | None]:
            # One hidden bug fails the call for all, so whatever is missing is asked for alone.
            among = together if bug["id"] in together else self._comments([bug["id"]])
            return bug, self._description(bug), among.get(bug["id"])

        return list(self.odd_rows.each(thread, bugs))

    def _comments(self, ids: list[int]) -> dict[int, list[Row]]:
        bugs = self._call(f"/rest/bug/{ids[0]}/comment", {"ids": ids[1:]}, "bugs") or {}
        return {int(number): bug["comments"] for number, bug in bugs.items()}

    def _description(self, bug: Row) -> Document:
        url = self._url(bug["id"])
        facts = (bug.get(key) for key in ("component", "op_sys", "platform"))
        return Document(
            origin=f"bugzilla:{site_of(self.settings.base_url)}",
            external_id=str(bug["id"]),
            kind="report",
            project=str(self.settings.project),
            text="",
            thread_id=thread_of(url),
            url=url,
            title=bug.get("summary"),
            created_at=dates.parse_time(bug["creation_time"]),
            labels=(*bug.get("keywords", ()), *_labels(facts)),
            state="open" if bug.get("is_open", not bug.get("resolution")) else "closed",
            resolution=(bug.get("resolution") or "").lower() or None,
            duplicate_of=self._original(bug),
        )

    def _original(self, bug: Row) -> str | None:
        chain = [bug["id"]]
        while (target := bug.get("dupe_of")) and target not in chain and len(chain) <= _LONGEST_CHAIN:
            chain.append(target)
            found = self.client.json(f"/rest/bug/{target}", {"include_fields": "id,dupe_of"}, allow=(401, 404))
            bug = ((found or {}).get("bugs") or [{}])[0]
        return self._url(chain[-1]) if len(chain) > 1 else None

    def _attachments(self, bug: Row, description: Document) -> Iterator[Document | Gap]:
        listing = self.client.json(f"/rest/bug/{bug['id']}/attachment", {"exclude_fields": "data"}, allow=(401, 404))
        listed = (listing or {}).get("bugs", {}).get(str(bug["id"]), [])
        logs = {f"{bug['id']}#attachment-{row['id']}": row for row in listed if _may_be_log(row)}
        stored = self.context.stored(description.origin, list(logs))
        for external_id, row in logs.items():
            if external_id in stored:
                # With no text, the stored one is kept and the bug's state is still brought up to date.
                text = None
            elif (text := self._attached_text(row)) is None:
                yield Gap("attachment_unread", f"{description.url}: {row.get('file_name')} is too large or not text")
                continue
            url = f"{self.settings.base_url}/attachment.cgi?id={row['id']}"
            created_at = dates.parse_time(row["creation_time"])
            yield replace(description, external_id=external_id, text=text, url=url, created_at=created_at)

    def _attached_text(self, row: Row) -> str | None:
        if row.get("size", 0) > _LARGEST_ATTACHMENT_BYTES:
            return None
        found = self._call(f"/rest/bug/attachment/{row['id']}", {}, "attachments") or {}
        data = base64.b64decode(found.get(str(row["id"]), {}).get("data", ""))
        return None if is_binary(data) else decode(data)

    def _url(self, number: int) -> str:
        return f"{self.settings.base_url}/show_bug.cgi?id={number}"


def _error_in(text: str) -> Row:
    try:
        body = json.loads(text)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _labels(facts: Iterator[Any]) -> Iterator[str]:
    # Red Hat's fork gives a component as a list.
    names = (name for fact in facts for name in (fact if isinstance(fact, list) else [fact]))
    return (name for name in names if name and name not in ("All", "Unspecified", "Other"))


def _may_be_log(attachment: Row) -> bool:
    kind = attachment.get("content_type", "")
    is_text = kind.startswith(("text/plain", "text/x-log")) or kind == "application/octet-stream"
    return is_text and not attachment.get("is_patch")


def _comments_as_posts(description: Document, comments: list[Row], odd_rows: OddRows) -> Iterator[Document]:
    # Old servers give no count; there the description is simply first.
    numbered = {comment.get("count", position): comment for position, comment in enumerate(comments)}
    yield replace(description, text=numbered.pop(0, {}).get("text") or "")
    for count, comment in numbered.items():
        with odd_rows.left_out():
            yield replace(
                description,
                external_id=f"{description.external_id}#comment-{comment['id']}",
                text=without_bugzilla_quotes(comment.get("text") or ""),
                url=f"{description.url}#c{count}",
                created_at=dates.parse_time(comment.get("creation_time") or comment["time"]),
            )
