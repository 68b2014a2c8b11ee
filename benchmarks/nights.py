"""What a lake's size and age cost: one night on a large lake, and `top` after a year of nights.

    python -m benchmarks.nights [--jobs 5000000] [--nights 365] [--lakes FOLDER] [--s3]

A night is the whole `run` on 3,000 jobs, as a process, the best of three. The two lakes take turns. With --s3 it
also counts the requests of a night on SeaweedFS, which infra/install-programs installs.
"""

import json
import os
import random
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import logs
from benchmarks.counted_s3 import counted_s3
from benchmarks.measuring import arguments_of, failmine, holds, measured, pull_and_mine
from mining.config import Config
from mining.pipeline.mine.steps import mine
from mining.pipeline.pull.sources import pull
from mining.pipeline.upkeep.compact import compact

_START = datetime(2026, 1, 5, tzinfo=UTC)
_FAILED_SHARE = 0.1
_TRIES = 3
_JOBS_A_NIGHT = 3000
_SMALL_LAKE = 100_000


def write_night(folder: Path, night: int, jobs: int) -> Path:
    rng = random.Random(night)
    path = folder / f"{night:03}.jsonl"
    with path.open("w") as file:
        for number in range(jobs):
            job = {"id": f"{night}-{number}", "kind": "ci_job", "job_name": f"cuda shard {number % 20}"}
            job["created_at"] = str(_START + timedelta(days=night, seconds=number))
            failed = {"conclusion": "failure", "body": logs.traceback(rng)} if rng.random() < _FAILED_SHARE else None
            print(json.dumps(job | (failed or {"conclusion": "success"})), file=file)
    return path


def processor_seconds() -> float:
    """Of the child processes that have ended."""
    return os.times().children_user + os.times().children_system


def synthetic_lake(folder: Path, jobs: int) -> Path:
    lake = folder / f"lake-{jobs}"
    if not lake.exists():
        measured(sys.executable, "-m", "benchmarks.synthetic", lake, "--jobs", jobs, "--failures", jobs // 5, "--texts")
    return lake


def increment(folder: Path, lakes: dict[int, Path]) -> None:
    copies = {
        jobs: shutil.copytree(lake, folder / f"copy-{jobs}", copy_function=linked) for jobs, lake in lakes.items()
    }
    costs: dict[int, list[tuple[float, float]]] = {jobs: [] for jobs in lakes}
    for night in range(_TRIES):
        path = write_night(folder, night, _JOBS_A_NIGHT)
        for jobs, lake in copies.items():
            before = processor_seconds()
            costs[jobs].append((failmine("run", path, "--lake", lake).seconds, processor_seconds() - before))
    best = [[min(figures) for figures in zip(*nights, strict=True)] for nights in costs.values()]
    for jobs, (seconds, busy) in zip(lakes, best, strict=True):
        print(f"A night on a lake of {jobs:,} jobs: {seconds:.2f} s, and {busy:.2f} s of processor time")
    print(f"The large lake's night takes {best[1][0] / best[0][0]:.1f} times the small one's")


def linked(source: str, copy: str) -> None:
    """A data file never changes, so a link to it will do."""
    (os.link if source.endswith(".zstd.parquet") else shutil.copy2)(source, copy)


def requests_on_s3(folder: Path, lakes: dict[int, Path]) -> None:
    with counted_s3() as s3:
        for jobs, lake in lakes.items():
            uri = s3.upload(lake)
            pull_and_mine(write_night(folder, 0, _JOBS_A_NIGHT), uri)
            s3.reset()
            pull_and_mine(write_night(folder, 1, _JOBS_A_NIGHT), uri)
            print(f"A night on S3, on a lake of {jobs:,} jobs: {s3.summary()}", flush=True)


def ageing(folder: Path, nights: int) -> bool:
    """Maintenance runs each week, and the last nights come after it."""
    (inputs := folder / "year").mkdir()
    aged, fresh = (Config(lake=str(folder / name), workers=1) for name in ("aged", "fresh"))
    for night in range(nights):
        pull(aged, [str(write_night(inputs, night, 300))])
        # Only the last night's build is ever read.
        mine(aged, builds=night == nights - 1)
        if (nights - night) % 7 == 0:
            compact(aged)
    pull(fresh, [str(inputs)])
    mine(fresh)
    old, new = (min(failmine("top", "--lake", one.lake).seconds for _ in range(5)) for one in (aged, fresh))
    print(f"top after {nights} nights: {old:.2f} s; on the same data loaded at once: {new:.2f} s")
    return holds("cost of age", old / new, 2)


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs", type=int, default=5_000_000)
    parser.add_argument("--nights", type=int, default=365, help="0 leaves out the year of nights")
    parser.add_argument("--lakes", type=Path, help="keep the synthetic lakes here, or use those that are here")
    parser.add_argument("--s3", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.lakes) as name:
        folder = Path(name)
        lakes = {jobs: synthetic_lake(options.lakes or folder, jobs) for jobs in (_SMALL_LAKE, options.jobs)}
        increment(folder, lakes)
        is_met = not options.nights or ageing(folder, options.nights)
        if options.s3:
            requests_on_s3(folder, lakes)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
