"""A made-up CI history, an hour a commit."""

import contextlib
import io
from datetime import UTC, datetime, timedelta

from mining.analytics.connection import reading_views
from mining.cli.app import invoke
from mining.config import load_config
from mining.lake.lake import Lake
from mining.matching.pasted import pasted_document
from mining.progress import Progress
from mining.verdicts.asking import verdict_on_jobs, verdict_on_log
from mining.verdicts.records import Question
from mining.warehouse.database import STORED
from tests.made_up import write_import
from tests.verdicts.logs import pytest_log

START = datetime(2026, 3, 1, tzinfo=UTC)


class OpenLake:
    """One open database answers many questions far sooner than a command each."""

    def __init__(self, path, config, database):
        self.path, self._config, self._database = path, config, database

    def judge(self, log=None, **question):
        if log is None:
            return verdict_on_jobs(self._database, Question(**question))
        document = pasted_document(log, self._config.limits, Progress())
        return verdict_on_log(self._config, self._database, document, Question(**question))


@contextlib.contextmanager
def mined(folder, projects):
    """A lake with each project's jobs."""
    rows = [row | {"project": name} for name, jobs in projects.items() for row in jobs]
    path = folder / "lake"
    with contextlib.redirect_stderr(io.StringIO()):
        for command in (["pull", str(write_import(rows, folder / "jobs.jsonl"))], ["mine"]):
            assert invoke([*command, "--lake", str(path)]) == 0
    config = load_config(None, path)
    with reading_views(Lake.open(config.location)) as database:
        _hold_in_memory(database)
        yield OpenLake(path, config, database)


def _hold_in_memory(database):
    """Opening the same files for every statement is a third of a verdict on so few jobs."""
    for name in STORED:
        database.execute(f"create table {name}_held as from {name}; create or replace view {name} as from {name}_held")


def at(hours):
    return START + timedelta(hours=hours)


def hour(number):
    return at(number).isoformat()


def sha(number):
    return f"c{number:04}c"


def attempt(job, hours, failures, **fields):
    """`failures` are failed tests, or a whole log, or None for a pass."""
    row = {"kind": "ci_job", "project": "kiln", "job_name": job, "created_at": hour(hours), "attempt": 1} | fields
    keys = ("job_name", "commit", "attempt", "runner_labels", "workflow", "run_id", "runner")
    row["id"] = "/".join(str(row.get(key)) for key in keys)
    row.setdefault("url", f"https://ci.example/{row['commit']}/{row['attempt']}")
    if not failures:
        return {"conclusion": "success"} | row
    return {"conclusion": "failure", "body": failures if isinstance(failures, str) else pytest_log(failures)} | row


def on_trunk(job, number, failures=None, **fields):
    return attempt(job, number, failures, **{"commit": sha(number), "branch": "main", "event": "push"} | fields)


def trunk(job, numbers, failing=(), failures=None, **fields):
    return [on_trunk(job, number, failures if number in failing else None, **fields) for number in numbers]


def proposed(job, pull_request, hours, failures, base=None, **fields):
    change = {"commit": f"p{pull_request}", "pull_request": pull_request, "author": f"author-{pull_request}"}
    return attempt(job, hours, failures, **change | {"base_commit": base and sha(base)} | fields)
