"""Whether a verdict's time grows with the number of red shards, and no faster.

    python -m benchmarks.shards [--few 100] [--many 600]

Every shard of one job is red on the trunk's last commits and in a pull request, with one test that all shards have and
one of its own. The times are the processor's, in an open lake.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measuring import arguments_of, holds, pull_and_mine
from benchmarks.simulated_ci import Failure, log_of, time_of
from mining.analytics.connection import Database, reading_views
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.verdicts.asking import verdict_on_jobs
from mining.verdicts.records import Question

COMMITS, RED_COMMITS = 10, 2
REPEATS = 3
# Of the time for one shard, with many over with few.
TARGET = 1.5


def jobs(shards: int) -> Iterator[dict[str, Any]]:
    for commit in range(COMMITS + 1):
        change = (
            {"pull_request": 1, "base_commit": f"trunk{commit - 1:03}"} if commit == COMMITS else {"branch": "main"}
        )
        for shard in range(1, shards + 1):
            row = {"id": f"{commit}/{shard}", "kind": "ci_job", "project": str(shards), "commit": f"trunk{commit:03}"}
            # Some services number a shard's name, and others give all shards the same.
            name = f"test ({shard}, {shards})" if shard % 2 else "test"
            row |= {"job_name": name, "shard": f"{shard}/{shards}", "conclusion": "success"}
            if commit >= COMMITS - RED_COMMITS:
                failures = [Failure(test, "KeyError: 'rope_theta'") for test in ("test_shared", f"test_own_{shard}")]
                row |= {"conclusion": "failure", "body": log_of(failures)}
            yield row | change | {"created_at": time_of(commit).isoformat()}


def seconds_for(database: Database, shards: int) -> float:
    started = time.process_time()
    verdict = verdict_on_jobs(database, Question(project=str(shards), pull_request=1))
    if (verdict.answer, len(verdict.jobs)) != ("excused", shards):
        sys.exit(f"a wrong answer: {verdict.answer}, for {len(verdict.jobs)} red jobs")
    return time.process_time() - started


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--few", type=int, default=100)
    parser.add_argument("--many", type=int, default=600)
    arguments = parser.parse_args()
    sizes = (arguments.few, arguments.many)
    with tempfile.TemporaryDirectory() as scratch:
        rows, lake = Path(scratch, "jobs.jsonl"), Path(scratch, "lake")
        rows.write_text("".join(json.dumps(row) + "\n" for shards in sizes for row in jobs(shards)))
        pull_and_mine(rows, lake)
        with reading_views(Lake.open(Location.parse(lake))) as database:
            few, many = (min(seconds_for(database, shards) for _ in range(REPEATS)) for shards in sizes)
    print(f"{arguments.few} red shards {few:.2f} s, {arguments.many} red shards {many:.2f} s")
    return 0 if holds("time a shard, many over few", many / arguments.many / (few / arguments.few), TARGET) else 1


if __name__ == "__main__":
    sys.exit(main())
