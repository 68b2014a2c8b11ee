"""A simulated CI with pull requests, in which it is known whose fault each red job is.

The trunk breaks and recovers, tests flake, services go down and logs get lost. A third of the pull requests have a
fault, most of them made to look like something known. Each lists the files that it changes. Half of the faults lie in
no file of their trace, as a kernel's does, and a change with no fault may happen to edit a failing test's file.
"""

import random
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

START = datetime(2026, 3, 2, tzinfo=UTC)
DAYS, WARM_UP_DAYS, COMMITS_A_DAY = 28, 7, 12
FAULTS = (
    "fresh",
    "known words in another test",
    "out of memory in another test",
    "fixed break brought back",
    "break of other hardware",
    "flaky test broken for good",
    "broken download",
    "stacked on the author's fault",
)

# One attempt's log cannot tell these from bad luck, so they are counted as such even when stacked on.
_LOOK_LIKE_CHANCE = ("flaky test broken for good", "broken download")
_MODULES = 40
_FAULT_IS_IN_ITS_TRACE = 0.5
# The service does not give every change's files.
_STATES_PATHS = 0.9
_COMMIT_EVERY = timedelta(days=1) / COMMITS_A_DAY
_OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
_ERRORS = (
    "AssertionError: Tensor-likes are not close!",
    "RuntimeError: CUDA error: invalid configuration argument",
    "TypeError: forward() got an unexpected keyword argument 'scale'",
    "KeyError: 'rope_theta'",
)
_DOWNLOAD = """Traceback (most recent call last):
  File "/ci/fetch.py", line 12, in fetch
    reply.raise_for_status()
requests.exceptions.ConnectionError: HTTPSConnectionPool(host='data.example.com', port=443): Max retries exceeded
##[error]Process completed with exit code 1.
"""


class Job(NamedTuple):
    name: str
    gpu: str


class Failure(NamedTuple):
    """With no test, it is the download that comes before the tests."""

    test: str | None
    error: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        """Those of its trace."""
        if self.test is None:
            return ("ci/fetch.py",)
        module = zlib.crc32(self.test.encode()) % _MODULES
        return f"tests/test_op{module}.py", f"kiln/op{module}.py"


@dataclass(frozen=True)
class Break:
    failure: Failure
    jobs: tuple[Job, ...]
    commits: range


@dataclass
class PullRequest:
    number: int
    at: datetime
    author: str
    base: int
    states_base: bool
    fault: str | None = None
    failure: Failure | None = None
    jobs: tuple[Job, ...] = ()
    # For each job whose last attempt is red: whether the fault is among its causes.
    is_at_fault: dict[Job, bool] = field(default_factory=dict)


JOBS = tuple(Job(name, gpu) for name in ("unit", "kernels") for gpu in ("h100", "mi300x"))


class Simulation:
    def __init__(self, seed: int, pull_requests: int) -> None:
        self._random = random.Random(seed)
        # Apart, so that the same faults are planted with or without the paths.
        self._paths = random.Random(-seed - 1)
        commits = DAYS * COMMITS_A_DAY
        self._breaks = [self._break(commit) for commit in range(commits) if self._chance(0.04)]
        self._breaks.append(Break(self._fresh(), JOBS[-1:], range(commits // 2, commits)))
        self._flakes = [(self._fresh(), job, rate) for job in JOBS for rate in (0.01, self._random.uniform(0.03, 0.12))]
        self._flakes.append((Failure("test_large_batch", _OUT_OF_MEMORY), JOBS[0], 0.08))
        self._outages = [START + timedelta(days=self._random.uniform(0, DAYS)) for _ in range(5)]
        self.rows: list[dict[str, Any]] = []
        self.is_red_on_trunk: dict[tuple[int, Job], bool] = {}
        for commit in range(commits):
            for job in JOBS:
                code = {"commit": f"trunk{commit:05}", "branch": "main", "event": "push"}
                failures = self._run(job, time_of(commit), code, self._broken(commit, job))
                self.is_red_on_trunk[commit, job] = bool(failures)
        self.pull_requests: list[PullRequest] = []
        days = sorted(self._random.uniform(WARM_UP_DAYS, DAYS) for _ in range(pull_requests))
        for number, day in enumerate(days, 1):
            self.pull_requests.append(self._pull_request(number, START + timedelta(days=day)))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _name(self) -> str:
        return "test_" + "".join(self._random.choices("bcdfghjklmnpqrstvwz", k=8))

    def _fresh(self) -> Failure:
        return Failure(self._name(), self._random.choice(_ERRORS))

    def _break(self, commit: int) -> Break:
        jobs = tuple(self._random.sample(JOBS, self._random.randint(1, 2)))
        return Break(self._fresh(), jobs, range(commit, commit + self._random.randint(1, 18)))

    def _broken(self, commit: int, job: Job) -> list[Failure]:
        return [one.failure for one in self._breaks if commit in one.commits and job in one.jobs]

    def _pull_request(self, number: int, at: datetime) -> PullRequest:
        base = last_commit_before(at) - self._random.choice((0, 0, 0, 1, 2, 5, 12))
        change = PullRequest(number, at, f"author-{self._random.randrange(40)}", base, self._chance(0.75))
        if self._chance(1 / 3):
            self._plant(change, self._random.choice(FAULTS))
        code = {"commit": f"change{number:05}", "pull_request": number, "author": change.author}
        code["base_commit"] = f"trunk{base:05}" if change.states_base else None
        code["changed_paths"] = self._changed_paths(change.failure)
        for job in JOBS:
            inherited = self._broken(base, job)
            own = [change.failure] if change.failure and job in change.jobs and change.failure not in inherited else []
            if failures := self._run(job, at, code, inherited + own):
                change.is_at_fault[job] = any(failure in failures for failure in own)
        return change

    def _changed_paths(self, fault: Failure | None) -> list[str] | None:
        chance = self._paths
        kinds = ("kiln/op{}.py", "tests/test_op{}.py", "csrc/kernel{}.cu", "docs/page{}.md")
        count = chance.choice((1, 1, 2, 2, 3, 4, 6, 15))
        paths = [chance.choice(kinds).format(chance.randrange(_MODULES)) for _ in range(count)]
        if fault:
            is_in_trace = chance.random() < _FAULT_IS_IN_ITS_TRACE
            paths.append(chance.choice(fault.files) if is_in_trace else "csrc/launch.cu")
        return paths if chance.random() < _STATES_PATHS else None

    def _plant(self, change: PullRequest, fault: str) -> None:
        choose = self._random.choice
        present = [one for one in self._breaks if change.base in one.commits]
        past = [one for one in self._breaks if one.commits.stop <= change.base]
        faulty = [other for other in self.pull_requests if other.failure]
        change.fault, change.failure, change.jobs = fault, self._fresh(), (choose(JOBS),)
        if fault == "known words in another test" and present:
            known = choose(present)
            change.failure, change.jobs = Failure(self._name(), known.failure.error), known.jobs
        elif fault == "out of memory in another test":
            change.failure, change.jobs = Failure(self._name(), _OUT_OF_MEMORY), JOBS[:1]
        elif fault == "fixed break brought back" and past:
            known = choose(past[-4:])
            change.failure, change.jobs = known.failure, known.jobs
        elif fault == "break of other hardware" and present:
            known = choose(present)
            change.failure = known.failure
            change.jobs = tuple(job for job in JOBS if job.name == known.jobs[0].name)
        elif fault == "flaky test broken for good":
            change.failure, job, _ = choose(self._flakes)
            change.jobs = (job,)
        elif fault == "broken download":
            change.failure = Failure(None)
        elif fault == "stacked on the author's fault" and faulty:
            change.author, change.failure, change.jobs = faulty[-1].author, faulty[-1].failure, faulty[-1].jobs
            change.fault = faulty[-1].fault if faulty[-1].fault in _LOOK_LIKE_CHANCE else fault
        else:
            change.fault = "fresh"

    def _run(self, job: Job, at: datetime, code: dict[str, Any], certain: list[Failure]) -> list[Failure]:
        """The failures of its last attempt. Half of the red attempts are run again, twice at most."""
        for attempt in (1, 2, 3):
            started = at + timedelta(minutes=30 * (attempt - 1))
            failures = list(dict.fromkeys([*certain, *self._by_chance(job, started)]))
            failures = [Failure(None)] if Failure(None) in failures else failures
            row = {"id": f"{code['commit']}/{job.name}/{job.gpu}/{attempt}", "kind": "ci_job", "project": "simulated"}
            row |= {"job_name": job.name, "runner_labels": [job.gpu], "created_at": started.isoformat()}
            row |= {"attempt": attempt, "conclusion": "failure" if failures else "success", **code}
            self.rows.append(row | ({"body": log_of(failures)} if failures and not self._chance(0.02) else {}))
            if not failures or self._chance(0.5):
                break
        return failures

    def _by_chance(self, job: Job, at: datetime) -> Iterator[Failure]:
        if any(start <= at < start + timedelta(hours=3) for start in self._outages) and self._chance(0.7):
            yield Failure(None)
        yield from (failure for failure, place, rate in self._flakes if place == job and self._chance(rate))


def time_of(commit: int) -> datetime:
    return START + commit * _COMMIT_EVERY


def last_commit_before(moment: datetime) -> int:
    return (moment - START) // _COMMIT_EVERY


def log_of(failures: list[Failure]) -> str:
    if failures[0].test is None:
        return _DOWNLOAD
    lines = [" test session starts ".center(80, "="), "collected 120 items", ""]
    failed = Counter(failure.files[0] for failure in failures)
    files = (f"tests/test_op{module}.py" for module in range(_MODULES))
    lines += [f"{file} {'F' * failed[file]:.<3} [{100 * n // _MODULES:3}%]" for n, file in enumerate(files, 1)]
    lines += ["", " FAILURES ".center(80, "=")]
    for failure in failures:
        (test, error), (test_file, module) = failure, failure.files
        lines += [f" {test} ".center(80, "_"), f"{test_file}:9: in {test}", "    check()"]
        lines += [f"{module}:31: in check", "    launch()", f"E   {error}"]
    lines.append(" short test summary info ".center(80, "="))
    lines += [f"FAILED {failure.files[0]}::{failure.test} - {failure.error}" for failure in failures]
    lines.append(f" {len(failures)} failed, {120 - len(failures)} passed in 71.20s ".center(80, "="))
    return "\n".join([*lines, "##[error]Process completed with exit code 1.", ""])
