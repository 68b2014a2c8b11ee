"""What a lake's size and age cost: one night on a large lake, and `top` after a year of nights.

python -m benchmarks.nights [--jobs 1000000] [--nights 365]
"""

import json
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import logs
from benchmarks.measuring import arguments_of, failmine, holds, pull_and_mine
from benchmarks.synthetic import build_lake
from mining.config import Config
from mining.pipeline.mine import mine
from mining.pipeline.pull import pull
from mining.pipeline.upkeep import compact

_START = datetime(2026, 1, 5, tzinfo=UTC)
_FAILED_SHARE = 0.1
_TRIES = 3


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


def increment(folder: Path, jobs: int) -> bool:
    nights = [write_night(folder, night, 3000) for night in range(_TRIES)]
    seconds = []
    for size in (jobs // 10, jobs):
        lake = folder / f"lake-{size}"
        build_lake(lake, jobs=size, failures=size // 5)
        seconds.append(min(pull_and_mine(night, lake).seconds for night in nights))
        print(f"A night of 3,000 jobs on a lake of {size:,}: {seconds[-1]:.2f} s", flush=True)
    return holds("cost of a night on ten times the lake", seconds[1] / seconds[0], 2)


def ageing(folder: Path, nights: int) -> bool:
    """Maintenance runs each week, and the last nights come after it."""
    (inputs := folder / "year").mkdir()
    aged, fresh = (Config(lake=str(folder / name), workers=1) for name in ("aged", "fresh"))
    for night in range(nights):
        pull(aged, [str(write_night(inputs, night, 300))])
        mine(aged)
        if (nights - night) % 7 == 0:
            compact(aged)
    pull(fresh, [str(inputs)])
    mine(fresh)
    old, new = (min(failmine("top", "--lake", one.lake).seconds for _ in range(5)) for one in (aged, fresh))
    print(f"top after {nights} nights: {old:.2f} s; on the same data loaded at once: {new:.2f} s")
    return holds("cost of age", old / new, 2)


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--nights", type=int, default=365)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        held = [increment(Path(folder), options.jobs), ageing(Path(folder), options.nights)]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
