"""The first pull of a repository of PyTorch's size, from a loopback GitHub with the real one's quota.

    python -m benchmarks.first_pull [--jobs-a-day 100000] [--days 7] [--finish]

Each push starts 10 of 40 workflows, of 25 jobs each, and 3% of jobs fail. A quarter of the pushes are the trunk's; of
the others a third come from forks and a tenth are cancelled. The quota is 5,000 requests for each 100,000 jobs a day.
`--finish` goes on, a quota at a time, until the history is whole, and holds the first pull's estimate against that.
"""

import os
import random
import re
import sys
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from benchmarks.measuring import arguments_of, holds
from mining.pipeline.mine.steps import mine
from mining.pipeline.pull.sources import plan_pulls, pull, pull_window
from mining.sources.http import pacing
from mining.sources.http.listing import stamp
from tests.sources.fake_github import FakeGitHub
from tests.sources.loopback import Request, Response, route
from tests.sources.pulling import NOW, TOKEN, Puller, SkippingClock

QUOTA = 5000
FULL_SIZE = 100_000
WORKFLOWS, RUNS_A_PUSH, JOBS_A_RUN = 40, 10, 25
FAILING = 0.03
MOST_ESTIMATE_ERROR = 1.5
ERRORS = ("CUDA error: an illegal memory access was encountered", "cuDNN error: CUDNN_STATUS_BAD_PARAM")
RANKED = "select distinct external_id from failures where role = 'cause' and family_id is not null"
UNIT_SECONDS = {"s": 1, "minutes": 60, "hours": 3600, "days": 86_400}


class BigGitHub(FakeGitHub):
    """A run's jobs are made when they are first asked for."""

    def __init__(self, jobs_a_day: int, days: int) -> None:
        super().__init__()
        self.clock = NOW
        self.hourly_quota = QUOTA * jobs_a_day // FULL_SIZE
        self.failing: dict[int, list[int]] = {}
        rng = random.Random(0)
        pushes = jobs_a_day * days // (RUNS_A_PUSH * JOBS_A_RUN)
        for push in range(pushes, 0, -1):
            self._add_push(rng, push, timedelta(days=days * push / (pushes + 1)))
        self._by_time = list(self.runs.values())

    def _add_push(self, rng: random.Random, push: int, age: timedelta) -> None:
        is_trunk, is_fork, is_cancelled = (rng.random() < share for share in (1 / 4, 1 / 3, 1 / 10))
        shared = {"head_sha": f"{push:040x}"}
        for workflow in rng.sample(range(WORKFLOWS), RUNS_A_PUSH):
            run = self.add_run(f"Workflow{workflow}", at=NOW - age, **shared)
            if not is_trunk and "event" not in shared:
                self.add_pull(run, owner="fork" if is_fork else "acme")
                shared |= {key: run[key] for key in ("event", "head_branch", "head_repository", "pull_requests")}
            failing = self.failing[run["id"]] = [job for job in range(JOBS_A_RUN) if rng.random() < FAILING]
            run["conclusion"] = "cancelled" if is_cancelled and not is_trunk else "failure" if failing else "success"

    def jobs_of(self, run: dict) -> list[dict]:
        for number in range(len(self.jobs[run["id"]]), JOBS_A_RUN):
            if number in self.failing[run["id"]]:
                self.add_job(run, f"test {number}", "failure", log=f"RuntimeError: {ERRORS[number % 2]}\n")
            elif run["conclusion"] == "cancelled":
                self.add_cancelled_job(run, f"test {number}", minutes=20, has_timed_out=False)
            else:
                self.add_job(run, f"test {number}")
        return self.jobs[run["id"]]

    @route(FakeGitHub.list_jobs.route.pattern)
    def list_jobs(self, request: Request, number: str) -> Response:
        return self.paged(request, self.jobs_of(self.runs[int(number)]), key="jobs")

    @route(FakeGitHub.list_runs.route.pattern)
    def list_runs(self, request: Request) -> Response:
        first, last = request.query["created"].split("..")
        start = bisect_left(self._by_time, first, key=lambda run: run["created_at"])
        runs = self._by_time[start : bisect_right(self._by_time, last, key=lambda run: run["created_at"])][::-1]
        page = self.paged(request, runs[:1000], key="workflow_runs")
        page.body["total_count"] = len(runs)
        return page

    def failed_on_trunk_since(self, since: str) -> set[str]:
        runs = (run for run in self._by_time if run["event"] == "push" and run["created_at"] >= since)
        return {str(job["id"]) for run in runs for job in self.jobs_of(run) if job["conclusion"] == "failure"}


def results(github: BigGitHub, puller: Puller, finishes: bool) -> Iterator[bool]:
    github.quota = quota = github.hourly_quota
    first = puller.pull("paused")
    print(f"{first.stored:,} jobs in the first quota. {first.error}")
    mine(puller.config)
    wanted = github.failed_on_trunk_since(stamp(NOW - timedelta(hours=24)))
    unranked = wanted - {external_id for (external_id,) in puller.sql(RANKED)}
    yield first.ok and holds(f"Unranked of the last day's {len(wanted):,} failed trunk jobs", len(unranked), 0)
    logs = {f"/repos/{github.project}/actions/jobs/{job}/logs" for job in wanted}
    needed = max(number for number, request in enumerate(github.requests, 1) if request.path in logs)
    yield holds(f"Share of the quota until the last of their logs, at request {needed:,}", needed / quota, 1)
    if finishes:
        yield from filled(github, puller, str(first.error))
    else:
        print(f"An hour later, {unchanged_pages(github, puller)}")


def filled(github: BigGitHub, puller: Puller, message: str) -> Iterator[bool]:
    hours = 0.0
    while puller.cursor.holes:
        github.quota = github.hourly_quota
        pull(puller.config, progress=puller.notices)
        hours += 1 - github.quota / github.hourly_quota
    count, unit = re.findall(r"about (\d+) (\w+) of pulling", message)[0]
    estimate = int(count) * UNIT_SECONDS[unit] / 3600
    error = max(estimate / hours, hours / estimate)
    yield holds(f"Error, as a factor, of {estimate:.1f} hours estimated for {hours:.1f}", error, MOST_ESTIMATE_ERROR)


def unchanged_pages(github: BigGitHub, puller: Puller) -> str:
    """What ETags save an hourly pull. The past is left out."""
    for _ in range(2):
        github.clock += timedelta(hours=1)
        github.quota = github.hourly_quota
        github.requests.clear()
        pull_window(puller.config, plan_pulls(puller.config)[0])
    paid = github.hourly_quota - github.quota
    return f"looking for re-runs takes {len(github.requests)} requests, of which {paid} count against the quota"


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs-a-day", type=int, default=FULL_SIZE)
    parser.add_argument("--days", type=int, default=7)
    parser.add_argument("--finish", action="store_true")
    options = parser.parse_args()
    os.environ |= {"THE_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    # Requests are counted, not timed, so the wait for GitHub's 900 a minute is skipped.
    pacing.CLOCK = SkippingClock()
    with tempfile.TemporaryDirectory() as folder, BigGitHub(options.jobs_a_day, options.days) as github:
        place = {"url": github.url, "project": github.project, "since": NOW - timedelta(days=options.days)}
        verdicts = list(
            results(github, Puller(Path(folder), type="github_actions", token_env="THE_TOKEN", **place), options.finish)
        )
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
