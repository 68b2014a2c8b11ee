"""`failmine verdict` for one log, and `failmine search`, beside a bare DuckDB group-by, on a synthetic lake.

    python -m benchmarks.triage [--jobs 5000000] [--lake FOLDER]

The log has twenty failures that its base commit has too, and one that the lake has never seen. Both sides are whole
processes, and each time is the best of five. The lake that is given is not changed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.measuring import arguments_of, holds, measured, pull_and_mine
from benchmarks.queries import bare_seconds
from benchmarks.simulated_ci import Failure, log_of
from mining.records import LAKE_MARKER

REPEATS = 5
TARGET = 5
KNOWN = [Failure(f"test_known_{letter}", f"KeyError: 'weight_{letter}'") for letter in "abcdefghijklmnopqrst"]
NEW = Failure("test_added", "KeyError: 'bias_of_the_router'")

_LAST_TRUNK_JOB = """
select external_id as id, 'ci_job' as kind, project, workflow, job_name, runner_labels, branch, commit,
    created_at::varchar as created_at
from jobs where is_trunk order by jobs.created_at desc limit 1"""


def break_trunk(lake: Path, folder: Path) -> dict[str, str]:
    """Give the lake's last trunk job a real log, since the synthetic failures match none."""
    _, (job,) = timed(lake, "sql", _LAST_TRUNK_JOB)
    (folder / "base.jsonl").write_text(json.dumps(job | {"conclusion": "failure", "body": log_of(KNOWN)}))
    pull_and_mine(folder / "base.jsonl", lake)
    return job


def timed(lake: Path, *arguments: object) -> tuple[float, Any]:
    """The seconds that a command takes, and what it prints."""
    command = [sys.executable, "-m", "mining", *map(str, arguments), "--lake", str(lake), "--format", "json"]
    started = time.perf_counter()
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    return time.perf_counter() - started, json.loads(printed)


def triage_holds(lake: Path, folder: Path) -> bool:
    job = break_trunk(lake, folder)
    (folder / "job.log").write_text(log_of([*KNOWN, NEW]))
    bare, verdicts, searches = [], [], []
    for _ in range(REPEATS):
        bare.append(bare_seconds(lake))
        seconds, verdict = timed(lake, "verdict", folder / "job.log", "--job", job["job_name"], "--base", job["commit"])
        verdicts.append(seconds)
        seconds, families = timed(lake, "search", "RuntimeError: illegal access in kernel_17 at step 5000")
        searches.append(seconds)
        if verdict["failures"]["broken_on_trunk"] != len(KNOWN) or not families[0]["title"].endswith("kernel_17"):
            sys.exit(f"a wrong answer: {verdict['headline']} {families[:1]}")
    print(f"bare group-by {min(bare):.2f} s, verdict {min(verdicts):.2f} s, search {min(searches):.2f} s")
    print(f"verdict over a bare group-by: {min(verdicts) / min(bare):.3g}")
    return holds("search over a bare group-by", min(searches) / min(bare), TARGET)


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs", type=int, default=5_000_000)
    parser.add_argument("--lake", type=Path, help="keep the lake here, or use the one that is here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.lake and arguments.lake.parent) as scratch:
        synthetic, copy = arguments.lake or Path(scratch, "synthetic"), Path(scratch, "lake")
        if not (synthetic / LAKE_MARKER).exists():
            sizes = ("--jobs", arguments.jobs, "--failures", arguments.jobs // 5)
            measured(sys.executable, "-m", "benchmarks.synthetic", synthetic, *sizes)
        # A lake's files are never changed in place, so the copy can share them.
        shutil.copytree(synthetic, copy, copy_function=os.link)
        return 0 if triage_holds(copy, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
