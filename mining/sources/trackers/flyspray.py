"""The `flyspray` source: a live tracker by its list of tasks, or a static copy of one by counting up its ids."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from mining import dates
from mining.errors import SourceError
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.html_text import Element, parse_html
from mining.sources.http.reply import NotJsonError, Reply
from mining.sources.http.source import HttpSource
from mining.sources.probes import Doubt, Probe
from mining.sources.trackers.flyspray_page import Task, task_in
from mining.sources.windows import is_within

_STATIC_HOSTS = ("bugs.archlinux.org",)
_TASK_NUMBER = re.compile(r"(?:task_id=|/task/)(\d+)")
_TASK_TABLE = "//*[@id='tasklist' or @id='tasklist_table']"
# Version 1.0 leaves the table out when no task matches, and shows only this form.
_SEARCH_FORM = "//input[@name='changedfrom']"
_REFUSAL = re.compile(r"flyspray|errorbar|permission|private|not exist", re.IGNORECASE)
# A copy has ended after this many ids in a row that it lacks.
_LONGEST_HOLE = 200
_PROBE = 10
_NO_PROGRESS = datetime(1970, 1, 1, tzinfo=UTC)


class FlyspraySource(HttpSource):
    """Tasks come by id, not by time, so a checkpoint keeps the next id and moves the time only at the end."""

    PACES = ((100, 10.0),)

    def fetch(self, window: Window) -> Iterator[Pulled]:
        listed = self._listed(window.since)
        yield from self._copy(window) if listed is None else self._live(window, listed)

    def probes(self) -> list[Probe]:
        return [Probe("listing", self._probe_listing)]

    def _probe_listing(self) -> str:
        listed = self._listed(None, last_page=1)
        if listed == []:
            raise Doubt("it shows no task")
        tasks = map(self._live_task, listed[:_PROBE]) if listed else map(self._copied_task, range(1, _PROBE))
        if any(task for _, task in tasks):
            return "its tasks can be read" if listed else "it is a static copy, whose tasks can be read by their ids"
        raise Doubt(f"{self.settings.base_url} shows none of its first tasks; unless they are deleted, check url")

    def _live(self, window: Window, listed: list[int]) -> Iterator[Pulled]:
        # A pull that goes on from another is complete only as of that one's start.
        began = window.resume.get("began") or self.end_of(window).isoformat()
        numbers = [number for number in listed if number >= (window.resume.get("next_listed") or 0)]
        for number, task in self.in_parallel(self._live_task, numbers):
            if task is None:
                yield Gap("deleted", f"{self.settings.base_url}/task/{number}: deleted or private")
            elif is_within(task.created_at, until=window.until):
                yield from self._documents(task)
            yield Checkpoint(window.since or _NO_PROGRESS, {"next_listed": number + 1, "began": began})
        yield Checkpoint(dates.parse_time(began), {"next_listed": None, "began": None})

    def _listed(self, since: datetime | None, last_page: int | None = None) -> list[int] | None:
        """The tasks that changed. None where the site has no list that answers questions."""
        if not (self.settings.project or "0").isdecimal():
            raise SourceError(
                f"a Flyspray project is the number after project= in its URL, not {self.settings.project}"
            )
        if self.settings.host in _STATIC_HOSTS:
            return None
        # An empty status means closed tasks too. The date is read in the site's zone.
        query = {"do": "index", "project": self.settings.project or 0, "status[]": "", "order": "id", "sort": "asc"}
        query["changedfrom"] = f"{since - timedelta(days=1):%Y-%m-%d}" if since else ""
        numbers: set[int] = set()
        page_number = 1
        while True:
            reply = self.client.get("/index.php", query | {"pagenum": page_number}, allow=(404,), check=_check_whole)
            page = parse_html(reply.text())
            if not reply.ok or not page.xpath(f"{_TASK_TABLE} | {_SEARCH_FORM}"):
                if numbers:
                    raise _not_flyspray(reply)
                return None
            self._check_project(reply, page)
            links = page.xpath(f"{_TASK_TABLE}//a/@href")
            found = {int(number) for link in links for number in _TASK_NUMBER.findall(link)}
            if found <= numbers:
                # A snapshot of the list links to further pages, but shows the first for all of them.
                return None if found and f"pagenum={page_number}" in reply.text() else sorted(numbers)
            numbers |= found
            if page_number == last_page:
                return sorted(numbers)
            page_number += 1

    def _check_project(self, reply: Reply, page: Element) -> None:
        """An unknown project shows the default one."""
        project, offered = self.settings.project, page.xpath("//select[@name='project']/option/@value")
        if project and (f"project={project}" not in reply.url or (offered and project not in ("0", *offered))):
            raise SourceError(f"{self.settings.host} shows no project {project}: check project")

    def _copy(self, window: Window) -> Iterator[Pulled]:
        first = following = window.resume.get("next_id") or self._first_opened(window.since)
        for task in self._copied_from(first, _PROBE // 2 if window.resume.get("is_whole") else _LONGEST_HOLE):
            if not is_within(task.created_at, until=window.until):
                break
            following = task.number + 1
            is_ours = task.project_id is None or (self.settings.project or "0") in ("0", task.project_id)
            if is_ours and is_within(task.created_at, window.catch_up_from or window.since):
                yield from self._documents(task)
            yield Checkpoint(window.since or _NO_PROGRESS, {"next_id": following, "is_whole": False})
        else:
            if following == 1:
                raise SourceError(f"{self.settings.base_url} has no list of tasks, and no task at /task/ID: check url")
        yield Checkpoint(self.end_of(window), {"next_id": following, "is_whole": window.until is None})

    def _copied_from(self, start: int, first_hole: int) -> Iterator[Task]:
        end = start + first_hole
        while start < end:
            numbers, start = range(start, end), end
            for number, task in self.in_parallel(self._copied_task, numbers):
                if task:
                    end = number + 1 + _LONGEST_HOLE
                    yield task

    def _first_opened(self, since: datetime | None) -> int:
        """An id at or before the first task opened since then, by bisection. A hole only makes it earlier."""

        def is_earlier(number: int) -> bool:
            tasks = (self._copied_task(near)[1] for near in range(number, number + _PROBE))
            task = next(filter(None, tasks), None)
            return bool(since and task and task.created_at and task.created_at < since)

        low, step = 1, 2**17 if since else 0
        while step:
            if is_earlier(low + step):
                low += step
            else:
                step //= 2
        return low

    def _live_task(self, number: int) -> tuple[int, Task | None]:
        return number, self._task(number, "/index.php", {"do": "details", "task_id": number})

    def _copied_task(self, number: int) -> tuple[int, Task | None]:
        return number, self._task(number, f"/task/{number}", {})

    def _task(self, number: int, path: str, query: dict[str, object]) -> Task | None:
        reply = self.client.get(path, query, allow=(404, 410), check=_check_whole)
        task = task_in(parse_html(reply.text())) if reply.ok else None
        if task is None and reply.ok and not reply.was_redirected and not _REFUSAL.search(reply.text()):
            raise _not_flyspray(reply)
        return task if task and task.number == number else None

    def _documents(self, task: Task) -> Iterator[Pulled]:
        yield from task.documents(self.settings.base_url, self.settings.project or self.settings.host)
        if task.created_at is None:
            yield Gap("date_unread", f"FS#{task.number}: the site writes dates in a form that is not understood")


def _check_whole(reply: Reply) -> None:
    if reply.is_html and "</html>" not in reply.text().lower():
        raise NotJsonError(f"{reply.place} gave a page that is cut")


def _not_flyspray(reply: Reply) -> SourceError:
    return SourceError(
        f"{reply.place} is not a Flyspray page: check url, and whether a login or gate is in front of it"
    )
