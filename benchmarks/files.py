"""Pulls a folder of small logs twice, and refuses a compression bomb.

python -m benchmarks.files [--count 50000]
"""

import sys
import tempfile
import time
from pathlib import Path

import zstandard

from benchmarks.measuring import arguments_of, failmine, holds
from mining.errors import UsageError
from mining.records import Limits
from mining.sources.files.texts import read_text

_LOGS_A_FOLDER = 200


def _write_logs(folder: Path, count: int) -> None:
    for number in range(count):
        path = folder / str(number // _LOGS_A_FOLDER) / f"{number}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"2026-03-02T10:00:{step:02}Z step {step} of job {number}\n" for step in range(20)))


def _seconds_to_refuse(bomb: Path) -> float:
    bomb.write_bytes(zstandard.compress(b"a" * 2**26) * 1000)
    started = time.perf_counter()
    try:
        read_text(bomb, Limits())
    except UsageError:
        return time.perf_counter() - started
    sys.exit("the bomb was read whole")


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--count", type=int, default=50_000)
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_logs(folder / "logs", count)
        first, again = (failmine("pull", folder / "logs", "--lake", folder / "lake").seconds for _ in range(2))
        print(f"{count:,} files: {first:.1f} s, and {again:.1f} s unchanged")
        return int(not holds("seconds to refuse 2 MB that unpack to 62 GiB", _seconds_to_refuse(folder / "bomb"), 5))


if __name__ == "__main__":
    sys.exit(main())
