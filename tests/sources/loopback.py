"""The base of every fake service: a real HTTP server on loopback that keeps state, and can be told to misbehave.

class FakeTracker(FakeService):
    @route(r"/bugs/(\\d+)")
    def bug(self, request, number):
        return {"id": int(number)}          # JSON, or a Response

with FakeTracker() as tracker:
    tracker.fail("/bugs/", Response(502), times=2)
"""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

RECORDED = Path(__file__).parents[3] / "shared" / "data" / "recorded"


@dataclass
class Request:
    target: str
    headers: object
    body: bytes = b""
    method: str = "GET"

    @property
    def path(self):
        """Still percent-encoded."""
        return urlsplit(self.target).path

    @cached_property
    def lists(self):
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @cached_property
    def query(self):
        return {name: values[-1] for name, values in self.lists.items()}


@dataclass
class Response:
    """A body that is neither bytes nor text is sent as JSON. `cut_at` drops the connection after that many bytes."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None

    @property
    def content(self):
        if isinstance(self.body, bytes):
            return self.body
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


# Closes the connection without a reply.
DROP = Response(0)


def redirect(location, status=302):
    return Response(status, headers={"Location": location})


def route(pattern):
    """Marks a method as the handler of the paths that match. It gets the request and the pattern's groups."""

    def mark(method):
        method.route = re.compile(pattern)
        return method

    return mark


class FakeService:
    """Handlers run one at a time, so they need no locks."""

    def __init__(self, *, delay_s=0.0, tls=None):
        self.delay_s = delay_s
        # The time in the Date header. None follows the real clock.
        self.clock = None
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._hooks = []
        self._lock = threading.RLock()
        members = (getattr(type(self), name) for name in dir(type(self)))
        self._routes = [member for member in members if hasattr(member, "route")]
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        # This wakes the server at once, where the system allows it.
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()

    @property
    def now(self):
        return self.clock or datetime.now(UTC).replace(microsecond=0)

    def on(self, pattern, action, *, after=0, times=1):
        """Call `action(request)` before answering requests whose target has the pattern, skipping the first `after`.

        If it returns a Response, that is the answer. `times=None` is for ever.
        """
        self._hooks.append({"pattern": re.compile(pattern), "action": action, "after": after, "times": times})

    def fail(self, pattern, response, *, after=0, times=1):
        self.on(pattern, lambda request: response, after=after, times=times)

    def heal(self):
        self._hooks.clear()

    def asked(self, pattern=""):
        """The requests so far whose target has the pattern."""
        return [request for request in self.requests if re.search(pattern, request.target)]

    def refusal(self, request):
        """Override to check tokens and quotas before any route."""

    def paged(self, request, rows, *, default=30, most=100, key=None):
        """A page of the rows by `page` and `per_page`, with a Link header."""
        size, page = min(int(request.query.get("per_page", default)), most), int(request.query.get("page", 1))
        shown = rows[(page - 1) * size : page * size]
        headers = self.link(request, page=page + 1) if page * size < len(rows) else {}
        return Response(200, {"total_count": len(rows), key: shown} if key else shown, headers)

    def link(self, request, **changes):
        return {"Link": f'<{self.url}{request.path}?{urlencode(request.query | changes)}>; rel="next"'}

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(self.delay_s)
        with self._lock:
            self._at_once -= 1
            found = self._hooked(request) or self.refusal(request) or self._routed(request)
            return found if isinstance(found, Response) else Response(200, found)

    def _hooked(self, request):
        for hook in list(self._hooks):
            if hook["times"] == 0 or not hook["pattern"].search(request.target):
                continue
            hook["after"] -= 1
            if hook["after"] < 0:
                hook["times"] = hook["times"] and hook["times"] - 1
                if isinstance(response := hook["action"](request), Response):
                    return response
        return None

    def _routed(self, request):
        for method in self._routes:
            if found := method.route.fullmatch(request.path):
                return method(self, request, *found.groups())
        return Response(404, {"message": "Not Found"})


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except OSError:
            self.close_connection = True

    def do_GET(self):
        service = self.server.service
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = service.answer(Request(self.path, self.headers, body, self.command))
        self.close_connection = response is DROP or response.cut_at is not None
        if response is DROP:
            return
        content = response.content
        kind = "text/plain" if isinstance(response.body, bytes | str) else "application/json"
        headers = {"Date": format_datetime(service.now, usegmt=True), "Content-Type": kind} | response.headers
        self.send_response_only(response.status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content[: response.cut_at])

    do_POST = do_PUT = do_HEAD = do_GET
