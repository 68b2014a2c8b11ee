"""Listens on an address, and serves the explorer until the process is told to end."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from mining.config import Config
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.web.app import explorer
from mining.web.guard import Access, is_loopback
from mining.web.snapshots import Snapshots

_SHORTEST_TOKEN = 16


def serve(config: Config, *, host: str, port: int, is_read_only: bool, announce: Callable[[str], None]) -> None:
    access = Access(token=_token(config, host), url=config.serve.url, host=host, is_read_only=is_read_only)
    Lake.open(config.location)
    with _listening(host, port) as listener, Snapshots(config) as snapshots:
        settings = uvicorn.Config(
            explorer(config, access, snapshots),
            # An access log would hold what people search for.
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        name = f"[{host}]" if ":" in host else host
        announce(f"The explorer is at http://{name}:{listener.getsockname()[1]}{access.root}/ (Ctrl-C stops it)")
        if access.token:
            announce(f"It asks for the token in {config.serve.token_env}.")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _token(config: Config, host: str) -> str | None:
    name = config.serve.token_env
    token = os.environ.get(name, "").strip()
    if not token and not is_loopback(host):
        raise UsageError(f"{host!r} is not loopback, so it needs a token: set {name}, say to `openssl rand -hex 32`")
    if token and len(token) < _SHORTEST_TOKEN:
        raise UsageError(f"the token in {name} is too easy to guess: give it at least {_SHORTEST_TOKEN} characters")
    return token or None


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise UsageError(f"cannot listen on {host}, port {port}: {reason}. Choose another --port or --host") from error
