"""What each task of the DAGs does, without Airflow. Each is safe to run twice, or beside its own retry.

Parsing the DAGs imports this, so the pipeline is imported only inside the functions.
"""

import dataclasses
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from mining import dates
from mining.config import Config
from mining.errors import FailmineError, LakeError, SourceError, UsageError

# Over all runs at once. They share the service's pace, and each makes up to `parallel_downloads` calls at a time.
PULLS_PER_SERVICE = 2
# How long mining waits for the slowest source. What that has not pulled by then is pulled and mined in a second round.
PATIENCE = timedelta(minutes=20)
# How many tasks share a stage's work, unless the configuration sets `workers`.
_DEFAULT_WORKERS = 4

_log = logging.getLogger("failmine")


class NothingToDoError(FailmineError):
    """The task is skipped."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run of a DAG."""

    config: Config
    params: Mapping[str, Any]
    began_at: datetime
    # The interval that it stands for. One that is triggered by hand has only an end.
    start: datetime | None
    end: datetime
    is_backfill: bool
    # The password of the connection with that id, if there is one.
    password_of: Callable[[str], str | None]

    @property
    def workers(self) -> int:
        return self.config.workers or _DEFAULT_WORKERS

    @property
    def span_to_pull(self) -> tuple[datetime | None, datetime | None]:
        """With no bounds, each source goes on from its cursor, which also makes up for nights that were missed."""
        if self.is_backfill:
            return self.start, self.end
        return self.parameter("since", dates.parse_moment), self.parameter("until", dates.parse_moment)

    def parameter(self, name: str, parse: Callable[[str], Any]) -> Any:
        try:
            return parse(self.params[name]) if self.params[name] else None
        except ValueError as error:
            raise UsageError(f"{name}: {error}") from None

    def with_sources(self, names: Sequence[str]) -> Config:
        sources = tuple(source for source in self.config.sources if source.name in names)
        return dataclasses.replace(self.config, sources=sources)

    @contextmanager
    def secrets_in(self, *variables: str | None) -> Iterator[None]:
        """Fill each unset variable with the password of the connection of the same name, in lower case."""
        unset = {variable for variable in variables if variable and not os.environ.get(variable)}
        secrets = {variable: secret for variable in unset if (secret := self.password_of(variable.lower()))}
        os.environ.update(secrets)
        try:
            yield
        finally:
            for variable in secrets:
                del os.environ[variable]


def sources_by_service(config: Config) -> dict[str, list[str]]:
    """The sources' names, by a word for their host."""
    names: dict[str, list[str]] = {}
    for source in config.sources:
        names.setdefault(re.sub(r"[^a-z0-9]+", "_", source.host) or "files", []).append(source.name)
    return dict(sorted(names.items()))


def plan_pulls(run: Run, names: Sequence[str]) -> list[Any]:
    from mining.pipeline.pull.sources import plan_pulls

    since, until = run.span_to_pull
    return plan_pulls(run.with_sources(names), since=since, until=until, windows=PULLS_PER_SERVICE, time_limit=PATIENCE)


def plan_rest(run: Run, names: Sequence[str]) -> list[Any]:
    """It first fetches the jobs that reports link, which are few."""
    from mining.pipeline.pull.runs import follow_links
    from mining.pipeline.pull.sources import plan_rest

    config = run.with_sources(names)
    with run.secrets_in(*(source.token_variable for source in config.sources)):
        follow_links(config, sharers=PULLS_PER_SERVICE)
    return [] if any(run.span_to_pull) else plan_rest(config, began_at=run.began_at, windows=PULLS_PER_SERVICE)


def pull(run: Run, window: Any) -> None:
    from mining.pipeline.pull.sources import pull_window

    with run.secrets_in(*(source.token_variable for source in run.with_sources([window["source"]]).sources)):
        result = pull_window(run.config, window)
    _log.info("%s: %d documents, %d of them new or changed", result.source, result.seen, result.stored)
    if not result.ok:
        raise SourceError(f"{result.source}: {result.error}")
    if result.error:
        _log.warning("%s: %s", result.source, result.error)


def plan_extraction(run: Run, may_redo: bool) -> list[Any]:
    from mining.pipeline.mine.batches import plan_extraction

    return plan_extraction(run.config, redo=may_redo and run.params["mine_all"], workers=run.workers)


def extract(run: Run, batch: Any) -> int:
    """Gives the number of documents that could not be mined. They fail the run at its end, not the batch."""
    from mining.pipeline.mine.extract import extract_batch

    extracted = extract_batch(run.config, batch)
    _log.info("%d failures in %d documents", extracted.failures, extracted.documents)
    for problem in extracted.problems:
        _log.error("%s", problem)
    return len(extracted.problems)


def plan_grouping(run: Run) -> list[list[str]]:
    from mining.pipeline.grouping import plan_grouping

    return plan_grouping(run.config, tasks=run.workers)


def group(run: Run, hard_keys: Sequence[str]) -> None:
    from mining.pipeline.grouping import group_keys

    _log.info("%d new families", group_keys(run.config, hard_keys))


def finish(run: Run) -> None:
    from mining.pipeline.mine.finish import finish_mining

    finish_mining(run.config, redo=run.params["mine_all"])


def finish_rest(run: Run, batches: Sequence[Any] | None) -> None:
    from mining.pipeline.mine.finish import finish_mining

    if not batches:
        raise NothingToDoError("the second round brought nothing")
    finish_mining(run.config)
    verify(run, deep=False)


def verify(run: Run, deep: bool) -> None:
    from mining.pipeline.upkeep.verify import verify

    if problems := verify(run.config, deep=deep):
        raise LakeError(" ".join(map(str, problems)))


def conclude(run: Run, unmined: Sequence[Sequence[int] | None]) -> None:
    """The second round tries again what the first could not mine."""
    if count := max(sum(batches or ()) for batches in unmined):
        raise FailmineError(f"{count} documents could not be mined; the logs of the extract tasks name them")


def alert(run: Run) -> None:
    """It also follows a night that failed, since a stale source is news."""
    if run.config.alert_webhook_env is None or any(run.span_to_pull):
        raise NothingToDoError("alerts are off, or this run is a backfill")
    from mining.pipeline.publish.alert import send_alert

    with run.secrets_in(run.config.alert_webhook_env):
        sent = send_alert(run.config)
    if sent is None:
        raise NothingToDoError(f"{run.config.alert_webhook_env} is not set")
    _log.info("%d items sent", len(sent))


def export_report(run: Run) -> None:
    from mining.pipeline.publish.report import report

    week = run.parameter("week", dates.parse_week)
    last_week = dates.monday_of(run.end) - timedelta(weeks=1)
    with run.secrets_in(run.config.report.webhook_env):
        is_regular = not (week or run.is_backfill)
        report(run.config, week=week or last_week, send=is_regular, others="recent" if is_regular else "none")


def compact(run: Run) -> None:
    from mining.pipeline.upkeep.compact import compact

    _log.info("%s", compact(run.config))
