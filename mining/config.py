"""The configuration file, and where the lake is."""

import dataclasses
import difflib
import os
import re
import tomllib
import typing
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from mining import dates
from mining.errors import UsageError
from mining.lake.location import Location, one_line
from mining.records import Limits, Rules
from mining.sources.settings import SourceSettings
from mining.warehouse.settings import JobOwner, ViewSettings

ChatName = Literal["slack", "mattermost", "teams", "google_chat", "discord"]

DEFAULT_FILE = "failmine.toml"
_WEB_ADDRESS = re.compile(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?(?:/[\w.~-]+)*/?")


@dataclass(frozen=True, kw_only=True)
class ReportSettings:
    out: str | None = None
    webhook_env: str | None = None
    # None leaves it to the webhook's address.
    webhook_type: ChatName | None = None


@dataclass(frozen=True, kw_only=True)
class AlertSettings:
    enabled: bool = True
    # None is the report's.
    webhook_env: str | None = None
    webhook_type: ChatName | None = None


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    # Where people reach the explorer. Once loaded, it has no slash at its end.
    url: str | None = None
    token_env: str = "FAILMINE_TOKEN"


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A cron string for each DAG, in UTC."""

    nightly: str = "0 2 * * *"
    weekly_report: str = "0 6 * * 1"
    maintenance: str = "0 12 * * 0"


@dataclass(frozen=True, kw_only=True)
class Retention:
    # Drop the text of jobs older than this. None keeps all text.
    log_days: int | None = None


@dataclass(frozen=True, kw_only=True)
class OwnerRule:
    """Gives `owner` the failures that meet every condition stated. `test` and `job` are RE2 patterns."""

    owner: str
    test: str | None = None
    job: str | None = None
    category: str | None = None


@dataclass(frozen=True, kw_only=True)
class Config:
    """Once loaded, every path in it is absolute."""

    lake: str = "lake"
    # Empty leaves it to each project's jobs to show which branch is the trunk.
    trunk_branches: tuple[str, ...] = ()
    # RE2 patterns for the parts of a job's name that do not make it another job.
    ignore_in_job_names: tuple[str, ...] = ()
    # Processes that extract failures. None is one for each core.
    workers: int | None = None
    report: ReportSettings = field(default_factory=ReportSettings)
    alert: AlertSettings = field(default_factory=AlertSettings)
    serve: ServeSettings = field(default_factory=ServeSettings)
    schedule: Schedule = field(default_factory=Schedule)
    retention: Retention = field(default_factory=Retention)
    limits: Limits = field(default_factory=Limits)
    rules: Rules = field(default_factory=Rules)
    # Not among `rules`, since a new owner is no reason to mine again.
    owners: tuple[OwnerRule, ...] = ()
    sources: tuple[SourceSettings, ...] = ()

    @property
    def location(self) -> Location:
        return Location.parse(self.lake)

    @property
    def views(self) -> ViewSettings:
        owners = tuple(JobOwner(rule.owner, rule.job, rule.test) for rule in self.owners if rule.category is None)
        return ViewSettings(
            trunk_branches=self.trunk_branches, ignore_in_job_names=self.ignore_in_job_names, owners=owners
        )

    @property
    def reports_location(self) -> Location:
        return Location.parse(self.report.out) if self.report.out else self.location / "reports"

    @property
    def alert_webhook_env(self) -> str | None:
        """None if no alert is to be sent."""
        return (self.alert.webhook_env or self.report.webhook_env or None) if self.alert.enabled else None

    @property
    def alert_webhook_type(self) -> ChatName | None:
        return self.alert.webhook_type or (None if self.alert.webhook_env else self.report.webhook_type)


def load_config(file: str | os.PathLike[str] | None = None, lake: str | os.PathLike[str] | None = None) -> Config:
    """The configuration in `file`, else in FAILMINE_CONFIG, else in ./failmine.toml if there is one.

    The lake is `lake`, else FAILMINE_LAKE, else the file's, else ./lake.
    """
    named = file or os.environ.get("FAILMINE_CONFIG")
    path = Path(named or DEFAULT_FILE).expanduser()
    config = _read(path) if named or path.exists() else Config()
    chosen = lake or os.environ.get("FAILMINE_LAKE") or config.lake
    return dataclasses.replace(config, lake=Location.parse(chosen).uri)


def _read(path: Path) -> Config:
    from mining.text.decoding import decode

    try:
        text = decode(path.read_bytes(), errors="strict").replace("\r\n", "\n").replace("\r", "\n")
        config = _validated(_prepared(Config, tomllib.loads(text), ""))
        _check(config)
    except OSError as error:
        raise UsageError(f"cannot read the configuration {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: it is not UTF-8; save the file in that encoding") from error
    except ValueError as error:
        raise UsageError(f"{path}: {one_line(error)}") from error
    return _anchored(config, path.resolve().parent)


def _prepared(kind: Any, value: Any, where: str) -> Any:
    """The value with its dates read, having refused any key that `kind` lacks."""
    if dataclasses.is_dataclass(kind) and isinstance(value, dict):
        hints = typing.get_type_hints(kind)
        for key in value:
            if key not in hints:
                (nearest,) = difflib.get_close_matches(key.lower(), hints, n=1, cutoff=0)
                raise ValueError(f"unknown key {where}{key}; the nearest valid one is {nearest}")
        return {key: _prepared(hints[key], item, f"{where}{key}.") for key, item in value.items()}
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list) else [value]
        inner = typing.get_args(kind)[0]
        return [_prepared(inner, item, f"{where[:-1]}[{number}].") for number, item in enumerate(items, 1)]
    if datetime in typing.get_args(kind):
        try:
            return dates.parse_time(value)
        except ValueError as error:
            raise ValueError(f"{where[:-1]}: {error}") from None
    if isinstance(value, int) and not isinstance(value, bool) and (kind is str or str in typing.get_args(kind)):
        return str(value)
    return value


def _validated(raw: dict[str, Any]) -> Config:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Config).validate_python(raw)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        reason = "is required" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise ValueError(f"{where.lstrip('.')}: {reason}") from None


def _check(config: Config) -> None:
    for name, count in Counter(source.name for source in config.sources).items():
        if count > 1:
            raise ValueError(f"{count} sources are named {name!r}; each needs a name of its own")
    numbers = {f"limits.{key}": value for key, value in dataclasses.asdict(config.limits).items()}
    for key, value in (numbers | {"workers": config.workers, "retention.log_days": config.retention.log_days}).items():
        if value is not None and value < 1:
            raise ValueError(f"{key} must be at least 1, not {value}")
    if config.serve.url is not None and not _WEB_ADDRESS.fullmatch(config.serve.url):
        raise ValueError(f"serve.url must be like https://failmine.example.com, not {config.serve.url!r}")
    for error in config.rules.errors:
        _check_pattern(f"rules.errors {error.name!r}", error.pattern)
    for pattern in config.rules.skip_frames:
        _check_pattern(f"rules.skip_frames {pattern!r}", pattern)
    for pattern in config.ignore_in_job_names:
        _check_pattern(f"ignore_in_job_names {pattern!r}", pattern)
    for runner in config.rules.runners:
        _check_pattern(f"rules.runners {runner.pattern!r}", runner.pattern)
    for number, rule in enumerate(config.owners, 1):
        _check_owner(f"owners[{number}]", rule)


def _check_owner(name: str, rule: OwnerRule) -> None:
    if not rule.owner.strip():
        raise ValueError(f"{name}.owner is empty")
    if rule.test is None and rule.job is None and rule.category is None:
        raise ValueError(f"{name} needs a test, job or category to match")
    for key, pattern in (("test", rule.test), ("job", rule.job)):
        if pattern is not None:
            _check_pattern(f"{name}.{key} {pattern!r}", pattern)


def _check_pattern(name: str, pattern: str) -> None:
    from mining import patterns

    try:
        compiled = patterns.compiled(pattern)
    except patterns.PatternError as error:
        raise ValueError(f"{name} is not a valid RE2 pattern: {error}") from None
    if compiled.fullmatch(""):
        raise ValueError(f"{name} matches empty text, so it would match everything")


def _anchored(config: Config, folder: Path) -> Config:
    """Relative paths start at the file's folder."""
    out = config.report.out
    return dataclasses.replace(
        config,
        lake=Location.parse(config.lake, folder).uri,
        report=dataclasses.replace(config.report, out=Location.parse(out, folder).uri if out else None),
        serve=dataclasses.replace(config.serve, url=config.serve.url and config.serve.url.rstrip("/")),
        sources=tuple(_with_absolute_paths(source, folder) for source in config.sources),
    )


def _with_absolute_paths(source: SourceSettings, folder: Path) -> SourceSettings:
    values = {entry.name: getattr(source, entry.name) for entry in dataclasses.fields(source)}
    paths: dict[str, Any] = {key: folder / path.expanduser() for key, path in values.items() if isinstance(path, Path)}
    return dataclasses.replace(source, **paths)
