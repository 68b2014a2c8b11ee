"""Pulls from loopback services: parallel downloads, the cost of a pull with nothing new, and memory.

    python -m benchmarks.pull [--logs 500] [--megabytes 100]

Memory is the peak of a real `failmine pull` at that many megabytes and at five times as many. It levels off only
above 50 MB, which is one batch of the lake's writer.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from benchmarks.measuring import arguments_of, failmine, holds
from tests.sources.fake_github import FakeGitHub
from tests.sources.fake_gitlab import FakeGitLab
from tests.sources.loopback import FakeService
from tests.sources.pulling import NOW, Puller, ago
from tests.trackers import fakes

LEAST_SPEED_UP = 5
MOST_IDLE_REQUESTS = 5
MOST_MEMORY_GROWTH = 1.25
DELAY_S = 0.1
JOBS_A_RUN = 10
THREADS = 150


def made_up_log(lines: int) -> str:
    rng = random.Random(0)
    passed = (f"test/test_ops.py::test_op_{rng.getrandbits(40)} PASSED [{rng.random():.4f}s]\n" for _ in range(lines))
    return "".join(passed) + "RuntimeError: CUDA error: an illegal memory access was encountered\n"


def add_failed_jobs(github: FakeGitHub, count: int, log: str) -> None:
    content = log.encode()
    for first in range(0, count, JOBS_A_RUN):
        run = github.add_run(at=github.now - timedelta(minutes=first + 10))
        for number in range(first, min(first + JOBS_A_RUN, count)):
            github.add_job(run, f"test {number}", "failure", log=content)


def download_seconds(folder: Path, logs: int, **settings: int) -> float:
    with FakeGitHub(delay_s=DELAY_S) as github:
        add_failed_jobs(github, logs, made_up_log(1000))
        puller = Puller(folder, type="github_actions", url=github.url, project=github.project, **settings)
        began = time.perf_counter()
        assert puller.pull().stored == logs
        return time.perf_counter() - began


def filled_trackers() -> Iterator[tuple[FakeService, dict[str, object]]]:
    github, gitlab = FakeGitHub(), FakeGitLab()
    github.clock = gitlab.clock = NOW
    for hours in range(THREADS, 0, -1):
        github.add_comment(github.add_issue("Bug", "text", at=ago(hours=hours)), "reply", at=ago(hours=hours))
        gitlab.add_issue("text", at=ago(hours=hours))
    yield github, {"type": "github_issues", "project": "acme/kernels", "since": ago(days=30)}
    yield gitlab, {"type": "gitlab_issues", "project": "acme/kernels", "since": ago(days=30)}
    for kind in (fakes.FakeJira, fakes.FakeBugzilla, fakes.FakeDiscourse, fakes.FakeFlyspray, fakes.FakePonyMail):
        tracker = kind(page_size=50)
        for _ in range(THREADS):
            tracker.open()
        yield tracker, {"since": fakes.START, **dict(tracker.settings)}


def idle_requests(folder: Path) -> Iterator[tuple[str, int]]:
    for service, settings in filled_trackers():
        with service:
            puller = Puller(folder, url=service.url, **settings)
            # Flyspray filters by the day, so it reads again whatever changed in the two days before its cursor.
            service.clock += timedelta(days=3)
            assert puller.pull().stored >= THREADS
            service.clock += timedelta(days=1)
            service.requests.clear()
            assert puller.pull().stored == 0
            yield str(settings["type"]), len(service.requests)


def peak_gb(folder: Path, *targets: Path) -> float:
    return failmine("pull", *targets, "--lake", folder / "lake", "--config", folder / "failmine.toml").peak_gb


def peak_of_logs(folder: Path, megabytes: int) -> float:
    with FakeGitHub() as github:
        log = made_up_log(20_000)
        add_failed_jobs(github, megabytes * 10**6 // len(log), log)
        source = f'name = "ci"\ntype = "github_actions"\nurl = "{github.url}"\nproject = "{github.project}"\n'
        (folder / "failmine.toml").write_text(f"[[sources]]\n{source}")
        return peak_gb(folder)


def peak_of_mbox(folder: Path, megabytes: int) -> float:
    (folder / "failmine.toml").touch()
    body = made_up_log(300)
    with (folder / "list.mbox").open("w") as file:
        while (size := file.tell()) < megabytes * 10**6:
            file.write(f"From bot@example.org Mon Mar  2 12:00:00 2026\nMessage-ID: <{size}@example.org>\n")
            file.write(f"Date: Mon, 2 Mar 2026 12:00:00 +0000\nSubject: Crash {size}\n\n{body}\n")
    return peak_gb(folder, folder / "list.mbox")


def results(folder: Path, logs: int, megabytes: int) -> Iterator[bool]:
    # Memory first, while this process is small: a child's peak starts at its parent's size.
    for name, peak in (("logs", peak_of_logs), ("an mbox", peak_of_mbox)):
        small, large = (peak(Path(tempfile.mkdtemp(dir=folder)), size) for size in (megabytes, 5 * megabytes))
        peaks = f"{large:.2f} GB for {5 * megabytes} MB of {name} over {small:.2f} GB for {megabytes} MB"
        yield holds(f"Memory, {peaks}", large / small, MOST_MEMORY_GROWTH)
    for kind, count in idle_requests(folder / "idle"):
        yield holds(f"Requests when {kind} has nothing new", count, MOST_IDLE_REQUESTS)
    one_by_one = download_seconds(folder / "serial", logs, parallel_downloads=1)
    parallel = download_seconds(folder / "parallel", logs)
    times = f"{logs} logs in {parallel:.1f} s against {one_by_one:.1f} s one by one"
    yield holds(f"Speed-up, {times}", one_by_one / parallel, LEAST_SPEED_UP, at_least=True)


def main() -> None:
    parser = arguments_of(__doc__)
    parser.add_argument("--logs", type=int, default=500)
    parser.add_argument("--megabytes", type=int, default=100)
    arguments = parser.parse_args()
    os.environ |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder:
        verdicts = list(results(Path(folder), arguments.logs, arguments.megabytes))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
