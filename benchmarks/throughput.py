"""The whole pipeline beside Drain3 on logs dense with failures, and beside grep and Parquet on sparse ones.

    python -m benchmarks.throughput [--history JOBS.jsonl] [--builds JOBS.jsonl] [--logs FOLDER ...] [--size 1000]

failmine gets every log with a time stamp on each line, as GitHub Actions stores it. Drain3 gets the lines without
stamps, and the two are compared by their time for the same logs. Without real logs they are made up.
failmine is timed as whole processes, start-up included.
The two sides take turns, three times, and each figure is the median.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median_low

import pyarrow as pa
import pyarrow.parquet as pq
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig

from benchmarks import logs
from benchmarks.measuring import arguments_of, failmine, holds, pull_and_mine

MEMORY_TARGET_GB = 1.5
_ROUNDS = 3
_DRAIN3_SAMPLE = 20
_MARKERS = "Traceback|Error|ERROR|error:|FAILED|FAIL|Exception|panicked|Segmentation|Aborted|Assertion|Xid|timed out"
_PARQUET_GROUP = 50


def megabytes(files: list[Path]) -> float:
    return sum(path.stat().st_size for path in files) / 10**6


def drain3_speed(files: list[Path]) -> float:
    """In MB/s, with its default settings."""
    miner = TemplateMiner(config=TemplateMinerConfig())
    started = time.perf_counter()
    for path in files:
        for line in path.read_text(errors="replace").splitlines():
            miner.add_log_message(line)
    return megabytes(files) / (time.perf_counter() - started)


def grep_and_parquet_seconds(files: list[Path], out: Path) -> float:
    started = time.perf_counter()
    with (out / "found.txt").open("w") as found:
        for start in range(0, len(files), 1000):
            command = ["grep", "-aE", _MARKERS, *files[start : start + 1000]]
            subprocess.run(command, stdout=found, env=os.environ | {"LC_ALL": "C"}, check=True)
    schema = pa.schema([("text", pa.binary())])
    with pq.ParquetWriter(out / "logs.parquet", schema, compression="zstd", use_dictionary=False) as writer:
        for start in range(0, len(files), _PARQUET_GROUP):
            writer.write_table(
                pa.table([[path.read_bytes() for path in files[start : start + _PARQUET_GROUP]]], schema)
            )
    return time.perf_counter() - started


def beside_drain3(name: str, jobs: Path, folder: Path, target: float) -> list[bool]:
    files, stamped = logs.logs_of(jobs), logs.stamped_copy(jobs, folder / f"{name}-stamped")
    rounds = [
        (failmine("run", stamped, "--lake", folder / f"{name}-lake-{turn}"), drain3_speed(files[::_DRAIN3_SAMPLE]))
        for turn in range(_ROUNDS)
    ]
    cost, peer = median_low(cost for cost, _ in rounds), median_low(peer for _, peer in rounds)
    speed = megabytes(files) / cost.seconds
    print(f"{name}, {megabytes(files):,.0f} MB: run {cost.seconds:.1f} s, {speed:.1f} MB/s; Drain3 {peer:.2f} MB/s")
    return [
        holds("times Drain3's throughput", speed / peer, target, at_least=True),
        holds("peak memory in GB", cost.peak_gb, MEMORY_TARGET_GB),
    ]


def one_big_log(folder: Path) -> list[bool]:
    """An emoji makes a Python string four times as large, and each step of cleaning could make a copy."""
    line = "\x1b[32m🚀 step {:07}: loss 0.25, relative error 0.001\x1b[0m\r\n"
    # In parts: a child's peak memory would count what this process holds.
    with (folder / "big.log").open("wb") as log:
        for start in range(0, 2_200_000, 10_000):
            log.write(logs.stamped("".join(map(line.format, range(start, start + 10_000))).encode()))
        log.write(logs.stamped(logs.traceback(Random(0)).encode()))
    cost = failmine("run", folder / "big.log", "--lake", folder / "big-lake")
    print(
        f"One log of {megabytes([folder / 'big.log']):,.0f} MB with emoji, colours and CRLF: run {cost.seconds:.1f} s"
    )
    return [holds("peak memory in GB", cost.peak_gb, MEMORY_TARGET_GB)]


def sparse(folder: Path, real: list[Path] | None, size: float) -> list[bool]:
    jobs = logs.write_jobs(
        folder / "sparse", map(logs.stamped, logs.repeated(real) if real else logs.sparse_logs()), size
    )
    files, tenth = logs.logs_of(jobs), jobs.with_name("tenth.jsonl")
    tenth.write_text("".join(jobs.read_text().splitlines(keepends=True)[::10]))
    rounds = [
        (
            grep_and_parquet_seconds(files, folder),
            pull_and_mine(tenth, folder / f"tenth-lake-{turn}"),
            pull_and_mine(jobs, folder / f"sparse-lake-{turn}"),
        )
        for turn in range(_ROUNDS)
    ]
    peer, small, large = map(median_low, zip(*rounds, strict=True))
    growth = megabytes(files) / megabytes(logs.logs_of(tenth))
    print(f"Sparse, {megabytes(files):,.0f} MB: pull and mine {large.seconds:.1f} s; grep and Parquet {peer:.1f} s")
    print(f"That is {large.seconds / peer:.1f} times as long. {growth:.1f} times less input: {small.seconds:.1f} s")
    return [
        holds("time for ten times the input", large.seconds / small.seconds * 10 / growth, 12),
        holds("peak memory in GB", large.peak_gb, MEMORY_TARGET_GB),
    ]


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--history", type=Path, help="an import of jobs with a `path` each, dense with failures")
    parser.add_argument("--builds", type=Path, help="an import of jobs that build and then run a few tests")
    parser.add_argument("--logs", type=Path, nargs="+", help="folders of ordinary .log files")
    parser.add_argument("--size", type=float, default=1000, help="megabytes of sparse logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        history = options.history or logs.write_jobs(folder / "dense", logs.dense_logs(), options.size / 4)
        held = beside_drain3("Dense", history, folder, 11)
        held += beside_drain3("Builds", options.builds, folder, 3) if options.builds else []
        held += sparse(folder, options.logs, options.size) + one_big_log(folder)
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
