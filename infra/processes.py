"""Starts services in the background, waits until they are healthy, and stops them with all that they started."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

_START_SECONDS = 600
_STOP_SECONDS = 60


class LaunchError(Exception):
    """Something could not be started. The message says why, and what to do."""


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str | Path]
    is_healthy: Callable[[], bool]
    environment: Mapping[str, str] = field(default_factory=dict)
    stop_signal: signal.Signals = signal.SIGTERM
    # More arguments for `subprocess.Popen`.
    options: Mapping[str, Any] = field(default_factory=dict)


class Processes:
    """Its state is all in `folder`, so one command can stop what another started."""

    def __init__(self, folder: Path) -> None:
        self._logs = folder / "logs"
        self._records = folder / "processes"

    def log(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def run(self, name: str, command: Sequence[str | Path], **options: Any) -> None:
        """Run a step to its end."""
        if self._spawn(name, command, **options).wait():
            raise LaunchError(self._with_log(name, "failed"))
        self._record(name).unlink()

    def start(self, *services: Service) -> None:
        """Start the services side by side, and return when all are healthy."""
        for service in services:
            environment = {**os.environ, **service.environment}
            self._spawn(service.name, service.command, service.stop_signal, env=environment, **service.options)
        deadline = time.monotonic() + _START_SECONDS
        waiting = list(services)
        while waiting := [service for service in waiting if not service.is_healthy()]:
            self.require_alive(*(service.name for service in services))
            if time.monotonic() > deadline:
                raise LaunchError(self._with_log(waiting[0].name, f"was not healthy after {_START_SECONDS} s"))
            time.sleep(0.5)

    def names(self) -> list[str]:
        """The services that were started and not stopped, oldest first."""
        found = [path.stem for path in self._records.glob("*.json")]
        return sorted(found, key=lambda name: self._read(name)["started"])

    def require_alive(self, *names: str) -> None:
        for name in names:
            if not self.leader(name):
                raise LaunchError(self._with_log(name, "has ended"))

    def leader(self, name: str) -> psutil.Process | None:
        """The service's own process, if it is alive."""
        pid = self._read(name)["pid"]
        return next((process for process in self.members(name) if process.pid == pid), None)

    def members(self, name: str) -> list[psutil.Process]:
        """The live processes of the service's session, which include the tasks that outlive a killed worker."""
        record = self._read(name)
        if _is_stale(record):
            return []
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == record["pid"]:
                    found |= {process, *process.children(recursive=True)}
        return [process for process in found if _is_alive(process)]

    def stop(self, *names: str) -> None:
        """Ask the services to end, then kill whatever is left of them."""
        members = [process for name in names for process in self.members(name)]
        leaders = {name: leader for name in names if (leader := self.leader(name))}
        for name, leader in leaders.items():
            with suppress(psutil.NoSuchProcess):
                leader.send_signal(self._read(name)["stop_signal"])
        _wait_for_end(list(leaders.values()))
        members += [process for name in names for process in self.members(name)]
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        _wait_for_end(members)
        for name in names:
            self._record(name).unlink(missing_ok=True)

    def _spawn(
        self, name: str, command: Sequence[str | Path], stop_signal: int = signal.SIGTERM, **options: Any
    ) -> subprocess.Popen[bytes]:
        self._logs.mkdir(mode=0o700, exist_ok=True)
        self._records.mkdir(exist_ok=True)
        with self.log(name).open("wb") as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )
        record = {
            "pid": process.pid,
            "started": psutil.Process(process.pid).create_time(),
            "stop_signal": stop_signal,
        }
        self._record(name).write_text(json.dumps(record))
        return process

    def _record(self, name: str) -> Path:
        return self._records / f"{name}.json"

    def _read(self, name: str) -> dict[str, Any]:
        return dict(json.loads(self._record(name).read_text()))

    def _with_log(self, name: str, what: str) -> str:
        tail = self.log(name).read_text(errors="replace").splitlines()[-15:]
        return "\n".join([f"{name} {what}. The end of {self.log(name)}:", *tail])


def _is_stale(record: dict[str, Any]) -> bool:
    """Whether the recorded id may belong to somebody else's process by now."""
    try:
        # The clock may have been adjusted a little since.
        return bool(abs(psutil.Process(record["pid"]).create_time() - record["started"]) > 5)
    except psutil.NoSuchProcess:
        return bool(psutil.boot_time() > record["started"])


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _wait_for_end(processes: list[psutil.Process]) -> None:
    deadline = time.monotonic() + _STOP_SECONDS
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.1)
