"""A deployment's folder, with the secrets and ports that it keeps from one start to the next."""

import base64
import json
import os
import random
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

from infra.processes import Processes

LOOPBACK = "127.0.0.1"


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        # Others may pass through but not look, because PostgreSQL runs as another user when we are root.
        self.folder.mkdir(mode=0o711, parents=True, exist_ok=True)
        self.processes = Processes(self.folder)
        self._file = self.folder / "state.json"
        self._kept: dict[str, Any] = json.loads(self._file.read_text()) if self._file.exists() else {}

    def secret(self, name: str) -> str:
        return str(self._keep(f"secret.{name}", lambda: secrets.token_hex(32)))

    def fernet_key(self) -> str:
        return base64.urlsafe_b64encode(bytes.fromhex(self.secret("fernet"))).decode()

    def port(self, name: str) -> int:
        return int(self._keep(f"port.{name}", self._unused_port))

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        return self.folder / name

    def write_private(self, name: str, text: str) -> Path:
        return write_private(self.folder / name, text)

    def _keep(self, key: str, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
            write_private(self._file, json.dumps(self._kept, indent=2))
        return self._kept[key]

    def _unused_port(self) -> int:
        # Below the range that outgoing connections take their ports from.
        candidates = random.SystemRandom().sample(range(20000, 32000), 100)
        return next(port for port in candidates if port not in self._kept.values() and is_free(port))


def write_private(path: Path, text: str) -> Path:
    with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    return path


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True
