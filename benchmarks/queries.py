"""The build, the weekly report and the commands that read, beside a bare DuckDB group-by, on a synthetic lake.

    python -m benchmarks.queries [--jobs 5000000] [--lake FOLDER]

The lake has a fifth as many failures as jobs. Both sides are whole processes. The build, which is `mine` with nothing
left to mine, and the report run once; every other time is the best of five. Start-up is the same command's time on a
lake of a thousand jobs.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import arguments_of, failmine, holds, measured
from mining.records import LAKE_MARKER
from mining.warehouse import derived

REPEATS = 5
BUILD_TARGET = 40
REPORT_TARGET = 5
TOP_TARGET = 5
HEALTH_TARGET = 2
MEMORY_TARGET_GB = 1.5
REPORT_PAGE_TARGET_MB = 5

# Incidents by signature and backend: no families, rates or totals, and so no pass over the jobs.
_BARE = """
import sys, duckdb
query = "select backend, signature_id, count(distinct thread_id) from read_parquet(?) group by all order by 3 desc"
print(duckdb.execute(query, [sys.argv[1]]).fetchall()[:40])
"""


def bare_seconds(lake: Path) -> float:
    return measured(sys.executable, "-c", _BARE, lake / "failures" / "*.parquet").seconds


def synthetic_lake(lake: Path, jobs: int) -> Path:
    if not (lake / LAKE_MARKER).exists():
        # In a process of its own: a child's peak memory would count what this one holds.
        measured(sys.executable, "-m", "benchmarks.synthetic", lake, "--jobs", jobs, "--failures", jobs // 5)
    return lake


def best_seconds(*arguments: object) -> float:
    return min(failmine(*arguments).seconds for _ in range(REPEATS))


def figures(lake: Path, scratch: Path) -> Iterator[bool]:
    bare = min(bare_seconds(lake) for _ in range(REPEATS))
    shutil.rmtree(lake / derived.FOLDER, ignore_errors=True)
    build, report = failmine("mine", "--lake", lake), failmine("report", "--lake", lake, "--out", scratch / "reports")
    print(f"bare group-by {bare:.2f} s, build {build.seconds:.1f} s, report {report.seconds:.1f} s")
    yield holds("the build over bare", build.seconds / bare, BUILD_TARGET)
    yield holds("the report over bare", report.seconds / bare, REPORT_TARGET)
    yield holds("their peak memory in GB", max(build.peak_gb, report.peak_gb), MEMORY_TARGET_GB)
    page_mb = max(page.stat().st_size for page in scratch.glob("reports/*/*.html")) / 10**6
    yield holds("the report's page in MB", page_mb, REPORT_PAGE_TARGET_MB)
    for window in ((), ("--since", "2026-01-04")):
        yield holds(
            f"{' '.join(['top', *window])} over bare", best_seconds("top", *window, "--lake", lake) / bare, TOP_TARGET
        )
    small = synthetic_lake(scratch / "small", 1000)
    for command in ("jobs", "tests"):
        seconds = best_seconds(command, "--lake", lake) - best_seconds(command, "--lake", small)
        yield holds(f"{command}, start-up apart, over bare", seconds / bare, HEALTH_TARGET)


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs", type=int, default=5_000_000)
    parser.add_argument("--lake", type=Path, help="keep the lake here, or use the one that is here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lake = synthetic_lake(arguments.lake or Path(scratch, "lake"), arguments.jobs)
        return 0 if all(list(figures(lake, Path(scratch)))) else 1


if __name__ == "__main__":
    sys.exit(main())
