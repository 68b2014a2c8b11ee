"""Replays a simulated history of pull requests, and scores `verdict` beside two baselines.

    python -m benchmarks.replay [--pull-requests 300] [--seed 2]

Each pull request is judged 90 minutes after it starts, on the jobs created by then. Every red job counts once.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from scipy.stats import binomtest

from benchmarks.measuring import arguments_of, holds, pull_and_mine
from benchmarks.simulated_ci import FAULTS, Job, Simulation, last_commit_before
from mining.analytics.connection import Database, reading_views
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.verdicts.asking import verdict_on_jobs
from mining.verdicts.records import Question

JUDGED_AFTER = timedelta(minutes=90)
METHODS = ("failmine", "failmine, without the changed paths", "always blame", "match by job name")


class Outcome(NamedTuple):
    """One red job. `fault` is None if it is not the pull request's."""

    fault: str | None
    answers: dict[str, str]


def answers_to(database: Database, question: Question) -> dict[Job, str]:
    jobs = verdict_on_jobs(database, question).jobs
    return {Job(str(job.name), *job.stored.runner_labels): answer for job, answer in jobs if job.stored}


def outcomes(simulation: Simulation, lake: Path) -> Iterator[Outcome]:
    with reading_views(Lake.open(Location.parse(lake))) as database:
        for change in (change for change in simulation.pull_requests if change.is_at_fault):
            question = Question(pull_request=change.number, at=change.at + JUDGED_AFTER)
            answers, blind = (answers_to(database, one) for one in (question, replace(question, changed=())))
            base = change.base if change.states_base else last_commit_before(change.at)
            for job, is_at_fault in change.is_at_fault.items():
                by_name = "excused" if simulation.is_red_on_trunk[base, job] else "new"
                given = dict(zip(METHODS, (answers[job], blind[job], "new", by_name), strict=True))
                yield Outcome(change.fault if is_at_fault else None, given)


def share(found: list[Outcome], method: str, answer: str) -> str:
    count = sum(outcome.answers[method] == answer for outcome in found)
    low, high = binomtest(count, len(found)).proportion_ci(method="wilson")
    return f"{count}/{len(found)} = {count / len(found):.1%} ({low:.1%}-{high:.1%})"


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--pull-requests", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    simulation = Simulation(arguments.seed, arguments.pull_requests)
    with tempfile.TemporaryDirectory() as scratch:
        jobs, lake = Path(scratch, "jobs.jsonl"), Path(scratch, "lake")
        jobs.write_text("".join(json.dumps(row) + "\n" for row in simulation.rows))
        pull_and_mine(jobs, lake)
        found = list(outcomes(simulation, lake))
    faulty, innocent = [one for one in found if one.fault], [one for one in found if not one.fault]
    for method in METHODS:
        print(f"{method}: real faults excused {share(faulty, method, 'excused')}")
        print(f"    false blame {share(innocent, method, 'new')}, unknown {share(found, method, 'unknown')}")
    for fault in (*FAULTS, None):
        answers = Counter(one.answers["failmine"] for one in found if one.fault == fault)
        print(f"{fault or 'no fault'}: {', '.join(f'{count} {answer}' for answer, count in sorted(answers.items()))}")

    def against_job_names(among: list[Outcome], answer: str) -> float:
        ours, theirs = (sum(one.answers[method] == answer for one in among) for method in (METHODS[0], METHODS[-1]))
        return ours / max(theirs, 1)

    excuses = holds("real faults excused, over matching by job name", against_job_names(faulty, "excused"), 1)
    blames = holds("false blame, over matching by job name", against_job_names(innocent, "new"), 1)
    return 0 if excuses and blames else 1


if __name__ == "__main__":
    sys.exit(main())
