"""The sample's CI: every job of every commit, with the faults that the story plants."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from mining.sample.story import PROJECT, Dice, Fault, Job, Story, render

_FIRST_RUN_ID, _FIRST_PULL_REQUEST = 48_001, 2_301
_FIRST_HOUR, _WORKING_HOURS = 6, 14
_CANCELLED_SHARE_OF_PULL_REQUESTS = 0.05
_RETRY_AFTER = timedelta(minutes=70)
_TOPICS = ("fused-norm", "paged-cache", "fp8-gemm", "shard-loader", "rope-kernel", "typing", "bucket-sizes")
_AUTHORS = 9


@dataclass(frozen=True)
class Run:
    run_id: int
    started: datetime
    commit: str
    pull_request: int | None = None
    base: "Run | None" = None
    # The fault that strikes a job for certain, by the job's key.
    faults: dict[str, str] = field(default_factory=dict)

    @property
    def branch(self) -> str:
        return f"pr-{self.pull_request}-{Dice(self.pull_request).pick(*_TOPICS)}" if self.pull_request else "main"

    @property
    def is_cancelled(self) -> bool:
        return bool(self.pull_request) and Dice("cancel", self.run_id).fraction() < _CANCELLED_SHARE_OF_PULL_REQUESTS


def job_rows(story: Story) -> Iterator[dict[str, object]]:
    for run in _runs(story):
        for job in story.jobs:
            yield from _attempts(story, run, job)


def _runs(story: Story) -> Iterator[Run]:
    runs_a_day = story.commits_a_day + story.pull_requests_a_day
    slot = timedelta(hours=_WORKING_HOURS) / runs_a_day
    trunk: list[Run] = []
    for day in range((story.end - story.start).days):
        for turn in range(runs_a_day):
            index = day * runs_a_day + turn
            dice = Dice("run", index)
            started = story.start + timedelta(days=day, hours=_FIRST_HOUR) + slot * (turn + dice.fraction() / 2)
            run = Run(_FIRST_RUN_ID + index, started.replace(microsecond=0), dice.hex(40))
            if turn % 2 == 1 and turn // 2 < story.pull_requests_a_day:
                yield replace(run, pull_request=_FIRST_PULL_REQUEST + index, base=trunk[-1])
            else:
                trunk.append(run)
                yield run
    for run_id, planned in enumerate(story.pull_requests, trunk[-1].run_id + 1):
        base = next(run for run in reversed(trunk) if run.started < planned.branched_at)
        yield Run(run_id, planned.at, Dice("run", planned.number).hex(40), planned.number, base, planned.faults)


def _attempts(story: Story, run: Run, job: Job) -> Iterator[dict[str, object]]:
    runner = Dice("runner", run.run_id, job.key).pick(*job.runners)
    fault = next((fault for fault in story.faults if _strikes(fault, run, job, runner)), None)
    yield _row(story, run, job, runner, fault, attempt=1)
    if fault and fault.is_retried and job.key not in run.faults:
        others = [other for other in job.runners if other != runner]
        yield _row(story, run, job, Dice("retry", run.run_id).pick(*others), None, attempt=2)


def _strikes(fault: Fault, run: Run, job: Job, runner: str) -> bool:
    if job.key in run.faults:
        return run.faults[job.key] == fault.key
    if job.key not in fault.jobs or fault.runner not in (None, runner):
        return False
    if fault.is_in_pull_requests_only and not run.pull_request:
        return False
    return Dice(fault.key, run.run_id, job.key).fraction() < fault.rate_at((run.base or run).started)


def _row(story: Story, run: Run, job: Job, runner: str, fault: Fault | None, attempt: int) -> dict[str, object]:
    dice = Dice("attempt", run.run_id, job.key, attempt)
    started = run.started + timedelta(seconds=dice.number(20, 240)) + _RETRY_AFTER * (attempt - 1)
    has_failed = fault and not fault.is_survived
    conclusion = "failure" if has_failed else "cancelled" if run.is_cancelled and attempt == 1 else "success"
    percent = {"success": (90, 110), "failure": (45, 100), "cancelled": (5, 40)}[conclusion]
    seconds = job.minutes * 60 * dice.number(*percent) // 100
    row: dict[str, object] = {
        "id": f"{run.run_id}-{job.key}-{attempt}",
        "kind": "ci_job",
        "project": PROJECT,
        "url": f"https://ci.example.com/loom/runs/{run.run_id}/jobs/{job.key}/attempts/{attempt}",
        "created_at": started.isoformat(),
        "job_name": job.name,
        "workflow": "tests",
        "event": "pull_request" if run.pull_request else "push",
        "run_id": str(run.run_id),
        "attempt": attempt,
        "conclusion": conclusion,
        "commit": run.commit,
        "branch": run.branch,
        "runner": runner,
        "runner_labels": job.runner_labels,
        "duration_s": seconds,
    }
    if run.base:
        author = f"contributor-{Dice('author', run.pull_request).number(1, _AUTHORS)}"
        row |= {"pull_request": run.pull_request, "base_commit": run.base.commit, "author": author}
    if fault and started < story.logs_expire_before:
        return row | {"log_status": "expired"}
    # A change of driver shows only if passing jobs keep their logs too.
    if not fault and (len(job.drivers) < 2 or conclusion != "success"):
        return row | {"log_status": "not_wanted"}
    log = render(
        f"jobs/{fault.key if fault else 'passed'}",
        dice=dice,
        run=run,
        runner=runner,
        driver=job.driver_at(run.started),
        clock=started + timedelta(seconds=seconds * 9 // 10),
        **job.machine,
    )
    return row | {"body": _stamped(log, started, seconds)}


def _stamped(log: str, started: datetime, seconds: int) -> str:
    lines = log.split("\n")
    step = timedelta(seconds=seconds) / len(lines)
    return "".join(f"{started + step * number:%Y-%m-%dT%H:%M:%S.%f}0Z {line}\n" for number, line in enumerate(lines))
