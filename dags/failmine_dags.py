"""failmine's Airflow DAGs, built from the file that FAILMINE_CONFIG names.

They share one file, so that a bad configuration is one import error. Parsing reads that configuration and nothing
else. What the tasks do is in `mining.pipeline.tasks`.
"""

import dataclasses
import os
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, Connection, CronDataIntervalTimetable, Param, TaskGroup, get_current_context, task
from airflow.sdk.configuration import conf
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException, AirflowSkipException
from croniter import croniter

from mining import dates
from mining.config import Config, load_config
from mining.errors import UsageError
from mining.pipeline import tasks

LAKE = Asset("failmine_lake")
TASK_DEFAULTS = {
    "owner": "failmine",
    "retries": 2,
    # Airflow 3.3 forgets a mapped task's delay when it equals this setting, and then waits five minutes.
    "retry_delay": timedelta(seconds=conf.getint("core", "default_task_retry_delay", fallback=300) + 1),
    "execution_timeout": timedelta(hours=2),
}
LONG = timedelta(hours=5)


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


def _task(work: Callable[..., Any], task_id: str | None = None, **options: Any) -> Any:
    """A task that calls `work` with the run and, if it is given one, its `item`."""

    @task(task_id=task_id or work.__name__, doc_md=work.__doc__, **options)
    def call(item: Any = ...) -> Any:
        from mining.lake.lake import NoLakeError
        from mining.pipeline.upgrade.steps import upgrade

        # No retry can mend a wrong parameter, or find a lake that the first nightly run has yet to make.
        try:
            upgrade(config)
            return work(_this_run()) if item is ... else work(_this_run(), item)
        except (NoLakeError, tasks.NothingToDoError) as error:
            raise AirflowSkipException(str(error)) from None
        except UsageError as error:
            raise AirflowFailException(str(error)) from None

    return call


def _this_run() -> tasks.Run:
    context = get_current_context()
    run = context["dag_run"]
    return tasks.Run(
        config=config,
        params=context["params"],
        began_at=_plain(run.start_date or run.run_after),
        start=run.data_interval_start and _plain(run.data_interval_start),
        end=_plain(run.data_interval_end or run.run_after),
        is_backfill=run.run_type == "backfill",
        password_of=_password_of,
    )


def _plain(moment: Any) -> datetime:
    """Airflow's times may be pendulum's, whose arithmetic does not mix with the standard library's."""
    return dates.parse_time(moment.isoformat())


def _password_of(connection_id: str) -> str | None:
    try:
        return Connection.get(connection_id).password
    except AirflowNotFoundException:
        return None


def _pulls(planner: Callable[..., Any], after: list[Any]) -> list[Any]:
    """One mapped task for each host, since a task is what Airflow can limit without a pool."""
    label = "{{ task.op_kwargs['item']['source'] }} {{ task.op_kwargs['item']['since'] or '' }}"
    limits = {"max_active_tis_per_dag": tasks.PULLS_PER_SERVICE, "execution_timeout": LONG}
    pulls = []
    for service, names in tasks.sources_by_service(config).items():
        with TaskGroup(f"from_{service}"):
            windows = _task(planner, trigger_rule="all_done")(names)
            windows.set_upstream(after)
            pulls.append(_task(tasks.pull, map_index_template=label, **limits).expand(item=windows))
    return pulls


def _mining(after: list[Any], *, may_redo: bool) -> tuple[Any, Any, Any]:
    """The batches, their counts of unmined documents, and the grouping."""
    batches = _task(tasks.plan_extraction, trigger_rule="all_done")(may_redo)
    unmined = _task(tasks.extract).expand(item=batches)
    # A stage with nothing to do is skipped, and "none_failed" lets the next one run all the same.
    hard_keys = _task(tasks.plan_grouping, trigger_rule="none_failed")()
    after >> batches
    unmined >> hard_keys
    return batches, unmined, _task(tasks.group).expand(item=hard_keys)


def _optional_text(description: str) -> Param:
    return Param(None, type=["null", "string"], description=description)


with _dag(
    "nightly",
    "Pull every source, extract the failures and group them into families",
    since=_optional_text("Pull from this date, or from as long ago as 30d, and move no cursor"),
    until=_optional_text("Pull up to this date, and move no cursor"),
    mine_all=Param(False, type="boolean", description="Mine every stored document again"),
) as failmine_nightly:
    pulls = _pulls(tasks.plan_pulls, after=[])
    batches, unmined, grouped = _mining(pulls, may_redo=True)
    checked = _task(tasks.verify, "check_data", outlets=[LAKE])(False)
    grouped >> _task(tasks.finish, trigger_rule="none_failed")() >> checked
    # Slow sources and the past are pulled while the first round is mined.
    with TaskGroup("rest"):
        late_pulls = _pulls(tasks.plan_rest, after=[batches])
        late_batches, late_unmined, late_grouped = _mining([*late_pulls, checked], may_redo=False)
        finished = _task(tasks.finish_rest, "finish", trigger_rule="none_failed", outlets=[LAKE])(late_batches)
        late_grouped >> finished
    alerted = _task(tasks.alert, trigger_rule="all_done")()
    [*pulls, checked, *late_pulls, finished] >> alerted
    # Airflow judges a run by its last task, and this one follows every pull.
    concluded = _task(tasks.conclude, trigger_rule="none_failed", retries=0)([unmined, late_unmined])
    [*pulls, checked, *late_pulls, finished, alerted] >> concluded

with _dag(
    "weekly_report",
    "Export the report of the week that just ended",
    week=_optional_text("Another week, such as 2026-W07; its summary is not sent"),
) as failmine_weekly_report:
    _task(tasks.export_report)()
if config.report.webhook_env:
    # Its first run starts at once, and would send the summary of a lake that is still filling.
    failmine_weekly_report.is_paused_upon_creation = True

with _dag("maintenance", "Apply retention, compact and vacuum the lake, then verify it") as failmine_maintenance:
    _task(tasks.compact, execution_timeout=LONG)() >> _task(tasks.verify, execution_timeout=LONG)(True)
