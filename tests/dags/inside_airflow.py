"""What the tests run in the process that imports Airflow."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from unittest.mock import patch


@dataclass
class Run:
    state: str
    # Each task's (state, tries), once for each time that it was mapped.
    tasks: dict
    xcoms: list
    assets: list

    def states(self, task_id):
        return [state for state, _ in self.tasks[task_id]]


def start(environment):
    os.environ.clear()
    os.environ.update(environment)
    from airflow.utils.db import initdb

    initdb()


def call(variables, function, *arguments, **options):
    with patch.dict(os.environ, variables):
        return function(*arguments, **options)


def _dag_bag(folder=None):
    from airflow.dag_processing.dagbag import DagBag

    return DagBag(folder)


def parse(folder=None):
    """Each DAG's schedule and its tasks' settings, and the import errors."""
    bag = _dag_bag(folder)
    dags = {
        name: {
            "cron": dag.timetable.expression,
            "starts_paused": dag.is_paused_upon_creation,
            "tasks": {
                task.task_id: (task.retries, task.execution_timeout, task.max_active_tis_per_dag) for task in dag.tasks
            },
        }
        for name, dag in bag.dags.items()
    }
    return dags, list(bag.import_errors.values())


def run(dag_id, at=None, **conf):
    """Run a DAG as `airflow dags test` does. With no `at` it has no interval, like a run triggered in the UI."""
    from airflow.models.asset import AssetEvent
    from airflow.models.xcom import XComModel
    from airflow.utils.session import create_session

    bag = _dag_bag()
    assert not bag.import_errors, bag.import_errors
    done = bag.dags[dag_id].test(run_after=datetime.now(UTC), logical_date=at, run_conf=conf)
    with create_session() as session:
        tasks = {}
        for task in sorted(done.get_task_instances(session=session), key=lambda task: task.map_index):
            tasks.setdefault(task.task_id, []).append((str(task.state), task.try_number))
        xcoms = [row.value for row in session.query(XComModel).filter_by(run_id=done.run_id)]
        assets = [event.asset.name for event in session.query(AssetEvent).filter_by(source_run_id=done.run_id)]
    return Run(str(done.state), tasks, xcoms, assets)


def run_with_a_parser_that_crashes_on(text, dag_id):
    from mining.pipeline.mine import extract

    diagnose = extract.diagnose

    def crashing(*arguments, utf8, lessons):
        if text.encode() in (utf8 or b""):
            raise IndexError("a bug in a parser")
        return diagnose(*arguments, utf8=utf8, lessons=lessons)

    with patch.object(extract, "diagnose", crashing):
        return run(dag_id)


def run_with_patience(patience, dag_id):
    from mining.pipeline import tasks

    with patch.object(tasks, "PATIENCE", patience):
        return run(dag_id)
