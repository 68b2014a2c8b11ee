"""What each everyday command costs on a small lake, beside a process that imports DuckDB and runs one group-by.

    python -m benchmarks.commands [--builds JOBS.jsonl]

Without an import of real jobs, the lake is the demo's. Both sides are whole processes, and each time is the best of
five.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

from benchmarks import logs
from benchmarks.measuring import arguments_of, failmine, holds
from benchmarks.queries import REPEATS, bare_seconds
from mining.sample.generate import write_sample

_LAST_CAUSE = """
select family_id, job_name, excerpt from failures where is_primary and kind = 'ci_job' and category <> 'unexplained'
order by created_at desc limit 1"""


def last_cause(lake: Path) -> dict[str, str]:
    command = [sys.executable, "-m", "mining", "sql", _LAST_CAUSE, "--lake", lake, "--format", "jsonl"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def commands(folder: Path, lake: Path, pulled: Path) -> dict[str, tuple[int, Callable[[int], list[object]]]]:
    """Each one's target, and its arguments for the nth turn."""
    cause, log = last_cause(lake), folder / "job.log"
    log.write_text(cause["excerpt"])

    def new_file(turn: int) -> Path:
        (folder / f"{turn}.log").write_text(logs.traceback(Random(turn)))
        return folder / f"{turn}.log"

    return {
        "explain": (3, lambda _: ["explain", log]),
        "top": (4, lambda _: ["top", "--lake", lake]),
        "show": (4, lambda _: ["show", cause["family_id"], "--lake", lake]),
        "search": (4, lambda _: ["search", "error", "--lake", lake]),
        "status": (4, lambda _: ["status", "--lake", lake]),
        "verdict": (6, lambda _: ["verdict", log, "--job", cause["job_name"], "--lake", lake]),
        "run with nothing new": (6, lambda _: ["run", pulled, "--lake", lake]),
        "run on one file": (15, lambda turn: ["run", new_file(turn), "--lake", lake]),
    }


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--builds", type=Path, help="an import of a few hundred jobs")
    pulled = parser.parse_args().builds
    with tempfile.TemporaryDirectory() as name:
        folder, lake = Path(name), Path(name, "lake")
        if not pulled:
            (pulled := folder / "sample").mkdir()
            write_sample(pulled)
        failmine("run", pulled, "--lake", lake)
        held = []
        for what, (target, arguments) in commands(folder, lake, pulled).items():
            turns = [
                (bare_seconds(lake), failmine(*arguments(turn), codes=(0, 3, 4)).seconds) for turn in range(REPEATS)
            ]
            bare, seconds = map(min, zip(*turns, strict=True))
            held.append(holds(f"{what}, {seconds:.2f} s, over bare, {bare:.2f} s", seconds / bare, target))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
