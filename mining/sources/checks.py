"""Tries a source in a few requests, and says what to change where a pull would not work."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from mining.errors import SourceError
from mining.sources.base import Context, Paused
from mining.sources.budget import Budget
from mining.sources.durations import spoken
from mining.sources.http.client import Client, HttpError
from mining.sources.http.source import HttpSource
from mining.sources.probes import Doubt, Probe
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings

_LONGEST_SILENCE_S = 20.0


class Check(NamedTuple):
    subject: str
    result: Literal["ok", "warning", "failed"]
    detail: str


def checks_of(settings: SourceSettings) -> list[Check]:
    if settings.type == "files":
        return [_path_check(settings)]
    timeout_s = min(settings.timeout_s, _LONGEST_SILENCE_S)
    impatient = replace(settings, max_wait_s=0, parallel_downloads=1, timeout_s=timeout_s)
    try:
        source = connector_for(impatient, Context(budget=Budget(most_tries=2)))
    except SourceError as error:
        return [Check("settings", "failed", str(error))]
    assert isinstance(source, HttpSource)
    checks: list[Check] = []
    try:
        checks.extend(_service_checks(source))
    except Paused:
        wait = f"for {spoken(source.client.last_wait_s)}"
        more = "" if source.client.has_token else f", or {source.client.token_advice()}"
        checks.append(Check("quota", "failed", f"{settings.host} is limiting requests {wait}: try again then{more}"))
    finally:
        source.client.close()
    return checks


def _path_check(settings: SourceSettings) -> Check:
    path = settings.path
    if path is None or not (path.is_dir() or path.is_file()):
        return Check("path", "failed", f"there is no file or folder {path}: check path")
    if not os.access(path, os.R_OK | os.X_OK if path.is_dir() else os.R_OK):
        return Check("path", "failed", f"{path} may not be read: check its permissions")
    if path.is_dir() and not any(path.iterdir()):
        return Check("path", "warning", f"{path} is empty")
    return Check("path", "ok", f"{path} can be read")


def _service_checks(source: HttpSource) -> Iterator[Check]:
    settings, client = source.settings, source.client
    listing, *others = source.probes()
    check, error = _tried(listing, client)
    status = error.status if isinstance(error, HttpError) else None
    if error and not client.requests_made and status is None:
        yield check._replace(subject="address")
        return
    if check.result != "failed" or status in (401, 403):
        yield Check("address", "ok", f"{settings.base_url} answers")
    if check.result == "failed":
        yield check._replace(subject="token") if status == 401 else check
        return
    used = f"the one in {settings.token_variable} is accepted" if client.has_token else "none is used"
    yield from (Check("token", "ok", used), check)
    yield from (_tried(probe, client)[0] for probe in others)
    yield _quota_check(client)


def _tried(probe: Probe, client: Client) -> tuple[Check, SourceError | None]:
    try:
        check, cause = Check(probe.subject, "ok", probe.attempt()), None
    except Paused:
        raise
    except SourceError as error:
        is_fatal = probe.is_needed and not isinstance(error, Doubt)
        check, cause = Check(probe.subject, "failed" if is_fatal else "warning", str(error)), error
    odd = list(client.odd_rows.take_gaps())
    return (Check(probe.subject, "failed", odd[0].message) if odd else check), cause


def _quota_check(client: Client) -> Check:
    if client.requests_left is None:
        return Check("quota", "ok", "the service states no limit, and none was met")
    left = f"{client.requests_left:,} requests are left"
    left += f" of {client.hourly_quota:,} an hour" if client.hourly_quota else ""
    if not client.has_token:
        return Check("quota", "warning", f"{left}; for more, {client.token_advice()}")
    if client.requests_left < (client.hourly_quota or 0) / 10 or not client.requests_left:
        return Check("quota", "warning", f"{left}; a pull now would soon wait or pause")
    return Check("quota", "ok", left)
