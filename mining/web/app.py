"""The explorer's routes. Each runs a screen in a thread, and answers with a page or with JSON."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar
from urllib.parse import parse_qsl, quote, unquote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from mining.assets import PACKAGE
from mining.config import Config
from mining.errors import FailmineError, UsageError
from mining.text.decoding import decode
from mining.web import rendering
from mining.web.guard import SESSION_COOKIE, Access, Guard
from mining.web.logs import Logs
from mining.web.screens import (
    corrections,
    document,
    family,
    grid,
    health,
    jobs,
    queue,
    reports,
    search,
    status,
    teaching,
    verdict,
)
from mining.web.snapshots import Snapshots
from mining.web.visits import Data, Fields, Visit

Screen = Callable[[Visit], Data | Response]
_Result = TypeVar("_Result")

_FORM_BYTES = 256 * 2**10
_MOST_FIELDS = 5000
_NAME_COOKIE = "failmine_name"
_COOKIE_SECONDS = 90 * 24 * 3600
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def explorer(config: Config, access: Access, snapshots: Snapshots) -> Starlette:
    site, logs, pastes = _Site(config, access, snapshots), Logs(config), search.Pastes()
    routes = [
        site.get("/", queue.queue_screen, "queue.html"),
        site.get("/jobs", jobs.jobs_screen, "jobs.html"),
        site.get("/families/{id}", family.family_screen, "family.html"),
        site.get("/families/{id}/split", corrections.split_screen, "split.html"),
        site.get("/documents/{id}", partial(document.document_screen, logs), "document.html"),
        site.get("/documents/{id}/lines", partial(document.lines_screen, logs), "lines.html"),
        site.get("/documents/{id}/text", partial(document.whole_text, logs)),
        site.get("/documents/{id}/teach", teaching.lesson_screen, "lesson.html"),
        site.get("/teach", teaching.endings_screen, "teach.html"),
        site.get("/grid", grid.grid_screen, "grid.html"),
        site.get("/job-health", health.jobs_screen, "job_health.html"),
        site.get("/tests", health.tests_screen, "tests.html"),
        site.get("/test", health.test_screen, "test.html"),
        site.get("/search", partial(search.search_screen, pastes), "search.html"),
        site.get("/verdict", verdict.verdict_screen, "verdict.html"),
        site.get("/runners", status.runners_screen, "runners.html"),
        site.get("/sources", status.sources_screen, "sources.html"),
        site.get("/reports", reports.reports_screen, "reports.html"),
        site.get("/reports/{name:path}", reports.report_file),
        Route("/families/{id}/{action}", partial(site.correct, corrections.correct), methods=["POST"]),
        Route("/documents/{id}/teach", partial(site.correct, teaching.teach), methods=["POST"]),
        Route("/teach/undo", partial(site.correct, teaching.undo), methods=["POST"]),
        Route("/search", partial(site.paste, pastes), methods=["POST"]),
        Route("/sign-in", site.sign_in, methods=["POST"]),
        Route("/health", PlainTextResponse("ok\n")),
        Mount("/static", StaticFiles(directory=PACKAGE / "web" / "static", packages=[("mining.present", "static")])),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, access, site.refuse)],
        exception_handlers={HTTPException: site.refuse, FailmineError: site.refuse},
    )


class _Site:
    def __init__(self, config: Config, access: Access, snapshots: Snapshots) -> None:
        self._config, self._access, self._snapshots = config, access, snapshots

    def get(self, path: str, screen: Screen, template: str = "") -> Route:
        def endpoint(request: Request) -> Response:
            found = self._run(screen, request, Fields(request.query_params.multi_items()))
            if isinstance(found, RedirectResponse):
                return self._redirect(found.headers["location"], found.status_code)
            with _unexpected_errors(request):
                return found if isinstance(found, Response) else self._answer(request, template, found)

        return Route(path, endpoint)

    async def correct(self, change: Callable[[Visit], Data], request: Request) -> Response:
        if self._access.is_read_only:
            raise HTTPException(403, "This explorer is read-only, and nothing was changed.")
        fields = await _form(request, _FORM_BYTES)
        done = await run_in_threadpool(self._run, change, request, fields)
        response = self._after_form(request, done)
        if name := fields.text("by"):
            self._set_cookie(request, response, _NAME_COOKIE, quote(name[:100]))
        return response

    async def paste(self, pastes: search.Pastes, request: Request) -> Response:
        fields = await _form(request, search.PASTE_BYTES, " Paste only the step that failed.")
        return self._after_form(request, await run_in_threadpool(self._run, pastes.answer, request, fields))

    async def sign_in(self, request: Request) -> Response:
        fields = await _form(request, _FORM_BYTES)
        wanted = fields.text("next") or ""
        target = wanted if _OWN_PATH.fullmatch(wanted) else "/"
        if not self._access.is_token(fields.text("token") or ""):
            return self._answer(request, "sign_in.html", {"error": "That is not the token.", "next": target}, 401)
        response = self._redirect(target)
        self._set_cookie(request, response, SESSION_COOKIE, self._access.session)
        return response

    def refuse(self, request: Request, error: Exception) -> Response:
        if isinstance(error, FailmineError):
            error = HTTPException(400 if isinstance(error, UsageError) else 503, error.message)
        assert isinstance(error, HTTPException)
        if error.status_code == 404 and not isinstance(error, rendering.NotFound):
            error = rendering.NotFound("There is no such page.", [])
        data = {"error": error.detail, "status": error.status_code}
        if error.status_code == 401:
            query = request.scope["query_string"].decode("latin-1")
            data = {"error": error.detail, "next": quote(request.scope["path"]) + (query and f"?{query}")}
        elif isinstance(error, rendering.NotFound):
            data["suggestions"] = error.suggestions
        template = "sign_in.html" if error.status_code == 401 else "error.html"
        response = self._answer(request, template, data, error.status_code)
        response.headers.update(error.headers or {})
        return response

    def _run(self, screen: Callable[[Visit], _Result], request: Request, fields: Fields) -> _Result:
        with _unexpected_errors(request):
            return screen(Visit(self._config, self._snapshots, fields, request.path_params))

    def _answer(self, request: Request, template: str, data: Data, status_code: int = 200) -> Response:
        if _wants_json(request):
            return rendering.as_json(data, status_code)
        context = {
            "fields": Fields(request.query_params.multi_items()),
            "path": request.scope["path"],
            "root": self._access.root,
            "is_read_only": self._access.is_read_only,
            "visitor": unquote(request.cookies.get(_NAME_COOKIE, "")),
        }
        return rendering.as_page(template, data | context, status_code)

    def _after_form(self, request: Request, data: Data) -> Response:
        """A browser is sent on to a page of its own, so that Back and Reload send no form again."""
        target = data["location"]
        if _wants_json(request):
            return rendering.as_json(data | {"location": self._access.root + target})
        return self._redirect(target)

    def _redirect(self, path: str, status_code: int = 303) -> Response:
        return RedirectResponse(self._access.root + path, status_code)

    def _set_cookie(self, request: Request, response: Response, name: str, value: str) -> None:
        is_secure = request.headers.get("origin", "").startswith("https:")
        path = self._access.root or "/"
        response.set_cookie(name, value, _COOKIE_SECONDS, path=path, secure=is_secure, httponly=True, samesite="lax")


@contextmanager
def _unexpected_errors(request: Request) -> Iterator[None]:
    try:
        yield
    except (HTTPException, FailmineError):
        raise
    except Exception as error:
        logging.getLogger("failmine").exception("%r failed", request.scope["path"])
        raise HTTPException(500, f"Unexpected {type(error).__name__}. The server's output shows where.") from error


def _wants_json(request: Request) -> bool:
    return request.query_params.get("format") == "json" or request.headers.get("accept") == "application/json"


async def _form(request: Request, most_bytes: int, advice: str = "") -> Fields:
    """The fields of the address and of the form. A body of plain text is the field `log`."""
    too_large = HTTPException(413, f"That is too much: the explorer takes {rendering.size(most_bytes)} here.{advice}")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in ("", "text/plain", "application/x-www-form-urlencoded"):
        raise HTTPException(415, "Send a URL-encoded form, or a log as text/plain.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    text = decode(bytes(body))
    try:
        pairs = [("log", text)] if kind == "text/plain" else parse_qsl(text, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise HTTPException(413, f"The form has more than {_MOST_FIELDS:,} fields.") from None
    return Fields([*request.query_params.multi_items(), *pairs])
