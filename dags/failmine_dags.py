"""failmine's Airflow DAGs, built from the file that FAILMINE_CONFIG names.

They share one file, so that a bad configuration is one import error. Parsing reads that configuration and nothing
else: the pipeline is imported inside the tasks, and every task is safe to run twice or beside its own retry.
"""

import dataclasses
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, Connection, CronDataIntervalTimetable, Param, TaskGroup, get_current_context, task
from airflow.sdk.configuration import conf
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException, AirflowSkipException
from croniter import croniter

from mining import dates
from mining.config import Config, load_config
from mining.errors import LakeError, SourceError, UsageError
from mining.sources.settings import SourceSettings

# Over all runs at once. Each of these pulls makes up to its source's `parallel_downloads` calls at a time.
PULLS_PER_SERVICE = 2
# How many tasks share a stage's work, unless the configuration sets `workers`.
DEFAULT_WORKERS = 4
LAKE = Asset("failmine_lake")
TASK_DEFAULTS = {
    "owner": "failmine",
    "retries": 2,
    # Airflow 3.3 forgets a mapped task's delay when it equals this setting, and then waits five minutes.
    "retry_delay": timedelta(seconds=conf.getint("core", "default_task_retry_delay", fallback=300) + 1),
    "execution_timeout": timedelta(hours=2),
}

log = logging.getLogger(__name__)


def _load() -> Config:
    # The command line's fallback, ./lake, would give each worker a lake of its own.
    if not os.environ.get("FAILMINE_CONFIG"):
        raise UsageError("set FAILMINE_CONFIG to the path of failmine.toml, for the DAG processor and every worker")
    loaded = load_config()
    for name, cron in dataclasses.asdict(loaded.schedule).items():
        if not croniter.is_valid(cron):
            raise UsageError(f"{os.environ['FAILMINE_CONFIG']}: schedule.{name} is not a cron string: {cron!r}")
    return loaded


try:
    config = _load()
except UsageError as error:
    raise UsageError(str(error)) from None


def _dag(name: str, description: str, **params: Param) -> DAG:
    return DAG(
        f"failmine_{name}",
        description=description,
        # A plain cron string would give each run an interval of zero width, and a backfill nothing to pull.
        schedule=CronDataIntervalTimetable(getattr(config.schedule, name), timezone="UTC"),
        catchup=False,
        max_active_runs=1,
        default_args=TASK_DEFAULTS,
        params=params,
        tags=["failmine"],
    )


@contextmanager
def _final_if_misused() -> Iterator[None]:
    """No retry can mend a wrong parameter, or find a lake that the first nightly run has yet to make."""
    from mining.lake.lake import NoLakeError

    try:
        yield
    except NoLakeError:
        raise AirflowSkipException(f"there is no lake at {config.lake} yet") from None
    except UsageError as error:
        raise AirflowFailException(str(error)) from None


@contextmanager
def _secret_in(variable: str | None) -> Iterator[None]:
    """Fill an unset variable with the password of the connection of the same name, in lower case."""
    secret = _password_of(variable.lower()) if variable and not os.environ.get(variable) else None
    if not (variable and secret):
        yield
        return
    os.environ[variable] = secret
    try:
        yield
    finally:
        del os.environ[variable]


def _password_of(connection_id: str) -> str | None:
    try:
        return Connection.get(connection_id).password
    except AirflowNotFoundException:
        return None


def _is_backfill() -> bool:
    return get_current_context()["dag_run"].run_type == "backfill"


def _parameter(name: str, parse: Callable[[str], Any]) -> Any:
    text = get_current_context()["params"][name]
    try:
        return parse(text) if text else None
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None


def _plain(moment: Any) -> datetime:
    """Airflow's times may be pendulum's, whose arithmetic does not mix with the standard library's."""
    return dates.parse_time(moment.isoformat())


def _span_to_pull() -> tuple[datetime | None, datetime | None]:
    """With no bounds, each source goes on from its cursor, which also makes up for nights that were missed."""
    if _is_backfill():
        run = get_current_context()["dag_run"]
        return _plain(run.data_interval_start), _plain(run.data_interval_end)
    return _parameter("since", dates.parse_moment), _parameter("until", dates.parse_moment)


@task
def plan_pulls(names: list[str]) -> list[Any]:
    from mining.pipeline.pull import plan_pulls

    chosen = dataclasses.replace(config, sources=tuple(source for source in config.sources if source.name in names))
    with _final_if_misused():
        since, until = _span_to_pull()
        return plan_pulls(chosen, since=since, until=until, windows=PULLS_PER_SERVICE)


@task(max_active_tis_per_dag=PULLS_PER_SERVICE, execution_timeout=timedelta(hours=5), map_index_template="{{ label }}")
def pull(window: Any) -> None:
    from mining.pipeline.pull import pull_window

    get_current_context()["label"] = f"{window['source']} {window['since'] or ''}".strip()
    variables = {source.name: source.token_variable for source in config.sources}
    with _final_if_misused(), _secret_in(variables.get(window["source"])):
        result = pull_window(config, window)
    log.info("%s: %d documents, %d of them new or changed", result.source, result.seen, result.stored)
    if not result.ok:
        raise SourceError(f"{result.source}: {result.error}")


@task(trigger_rule="all_done")
def plan_extraction() -> list[Any]:
    from mining.pipeline.extract import plan_extraction

    redo = get_current_context()["params"]["mine_all"]
    with _final_if_misused():
        return plan_extraction(config, redo=redo, workers=config.workers or DEFAULT_WORKERS)


@task
def extract(batch: Any) -> int:
    """Gives the number of documents that could not be mined. They fail the run at its end, not the batch."""
    from mining.pipeline.extract import extract_batch

    extracted = extract_batch(config, batch)
    log.info("%d failures in %d documents", extracted.failures, extracted.documents)
    for problem in extracted.problems:
        log.error("%s", problem)
    return len(extracted.problems)


# A stage with nothing to do is skipped, and "none_failed" lets the next one run all the same.
@task(trigger_rule="none_failed")
def plan_grouping() -> list[list[str]]:
    from mining.pipeline.group import plan_grouping

    with _final_if_misused():
        return plan_grouping(config, tasks=config.workers or DEFAULT_WORKERS)


@task
def group(hard_keys: list[str]) -> None:
    from mining.pipeline.group import group_keys

    log.info("%d new families", group_keys(config, hard_keys))


@task(trigger_rule="none_failed")
def settle() -> None:
    from mining.pipeline.settle import settle

    with _final_if_misused():
        settle(config, redo=get_current_context()["params"]["mine_all"])


@task
def verify(deep: bool) -> None:
    from mining.pipeline.verify import verify

    with _final_if_misused():
        problems = verify(config, deep=deep)
    if problems:
        raise LakeError(" ".join(map(str, problems)))


@task(trigger_rule="none_failed", retries=0)
def conclude(unmined: Sequence[int] | None) -> None:
    """Airflow judges a run by its last task, and this one follows every pull."""
    if count := sum(unmined or ()):
        raise AirflowFailException(f"{count} documents could not be mined; the logs of the extract tasks name them")


@task
def export_report() -> None:
    from mining.pipeline.report import report

    run = get_current_context()["dag_run"]
    # A run that is triggered by hand may have no interval.
    end = _plain(run.data_interval_end or run.run_after)
    with _final_if_misused(), _secret_in(config.report.webhook_env):
        week = _parameter("week", dates.parse_week)
        report(config, week=week or dates.monday_of(end) - timedelta(weeks=1), send=not (week or _is_backfill()))


@task(execution_timeout=timedelta(hours=5))
def compact() -> None:
    from mining.pipeline.upkeep import compact

    with _final_if_misused():
        log.info("%s", compact(config))


def _pulls_by_service(sources: Sequence[SourceSettings]) -> list[Any]:
    """One mapped task for each host, since a task is what Airflow can limit without a pool."""
    names: dict[str, list[str]] = {}
    for source in sources:
        names.setdefault(re.sub(r"[^a-z0-9]+", "_", source.host) or "files", []).append(source.name)
    pulls = []
    for service in sorted(names):
        with TaskGroup(f"from_{service}"):
            pulls.append(pull.expand(window=plan_pulls(names[service])))
    return pulls


def _optional_text(description: str) -> Param:
    return Param(None, type=["null", "string"], description=description)


with _dag(
    "nightly",
    "Pull every source, extract the failures and group them into families",
    since=_optional_text("Pull from this date, or from as long ago as 30d, and move no cursor"),
    until=_optional_text("Pull up to this date, and move no cursor"),
    mine_all=Param(False, type="boolean", description="Mine every stored document again"),
) as failmine_nightly:
    pulls = _pulls_by_service(config.sources)
    batches, buckets = plan_extraction(), plan_grouping()
    checked = verify.override(task_id="check_data", outlets=[LAKE])(deep=False)
    pulls >> batches
    unmined = extract.expand(batch=batches)
    unmined >> buckets
    group.expand(hard_keys=buckets) >> settle() >> checked
    [*pulls, checked] >> conclude(unmined)

with _dag(
    "weekly_report",
    "Export the report of the week that just ended",
    week=_optional_text("Another week, such as 2026-W07; its summary is not sent"),
) as failmine_weekly_report:
    export_report()
if config.report.webhook_env:
    # Its first run starts at once, and would send the summary of a lake that is still filling.
    failmine_weekly_report.is_paused_upon_creation = True

with _dag("maintenance", "Apply retention, compact and vacuum the lake, then verify it") as failmine_maintenance:
    compact() >> verify.override(execution_timeout=timedelta(hours=5))(deep=True)
