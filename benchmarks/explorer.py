"""The explorer on a synthetic lake: its pages beside a bare group-by, ten readers during a night's work, and memory.

    python -m benchmarks.explorer [--jobs 5000000] [--lake FOLDER] [--pages-only]

The server keeps no page, so each request is computed anew from the tables that mining has built. A page's first
request is timed apart. Its later time is the best of three, and the bare group-by is that of benchmarks.queries.
"""

import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import requests

from benchmarks.measuring import arguments_of, failmine, holds, measured, pull_and_mine
from benchmarks.nights import linked, write_night
from benchmarks.queries import bare_seconds
from mining.records import LAKE_MARKER

PAGE_TARGET = 2
MEMORY_TARGET_GB = 1.5
READERS = 10
_TRIES = 3
_LARGE_LOG_BYTES = 100 * 10**6


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = psutil.Process(process.pid)
        self._url = re.search(r"http://\S+(?=/)", process.stdout.readline())[0]

    def get(self, path: str) -> requests.Response:
        return self._session().get(self._url + path, timeout=1800)

    def _session(self) -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        return session

    def json(self, path: str) -> dict:
        return self.get(f"{path}{'&' if '?' in path else '?'}format=json").json()

    def assign(self, family_page: str) -> None:
        self._session().post(f"{self._url}{family_page}/assign?format=json", {"text": "someone"}).raise_for_status()

    def cost(self, path: str) -> tuple[float, float]:
        """Seconds on the clock, and of the server's processor time."""
        started, busy = time.perf_counter(), sum(self.process.cpu_times()[:2])
        self.get(path).raise_for_status()
        return time.perf_counter() - started, sum(self.process.cpu_times()[:2]) - busy

    def wait_until_idle(self) -> None:
        while self.process.cpu_percent(interval=2) > 1:
            pass

    def peak_gb(self) -> float:
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) / 2**20


@contextmanager
def serving(lake: Path) -> Iterator[Server]:
    command = [sys.executable, "-m", "mining", "serve", "--port", "0", "--lake", str(lake)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def pages_of(server: Server) -> dict[str, str]:
    """The family is the largest, which is the slowest to show."""
    family = server.json("/?sort=incidents")["platforms"][0]["problems"][0]["family_id"]
    document = server.json(f"/families/{family}")["occurrences"][0]["document_id"]
    change = server.json("/verdict")["pull_requests"][0]
    return {
        "queue": "/",
        "queue of all time": "/?days=all",
        "queue of one platform": "/?platform=cuda",
        "red jobs": "/jobs",
        "family": f"/families/{family}",
        "log": f"/documents/{document}",
        "grid": "/grid",
        "search": "/search?q=error+kernel",
        "verdict": f"/verdict?pr={change['pull_request']}&project={change['project']}",
        "runners": "/runners",
        "sources": "/sources",
    }


def pages_hold(server: Server, pages: dict[str, str], lake: Path) -> bool:
    results = []
    for name, path in pages.items():
        first = server.cost(path)[0]
        tries = [(*server.cost(path), bare_seconds(lake)) for _ in range(_TRIES)]
        seconds, busy, bare = map(min, zip(*tries, strict=True))
        print(f"{name}: first {first:.2f} s, then {seconds:.2f} s ({busy:.2f} s busy); bare group-by {bare:.2f} s")
        results.append(holds(f"{name}, its first request, over a bare group-by", first / bare, PAGE_TARGET))
        results.append(holds(f"{name} over a bare group-by", seconds / bare, PAGE_TARGET))
    started = time.perf_counter()
    server.assign(pages["family"])
    server.cost(pages["family"])
    print(f"From assigning a family to its page: {time.perf_counter() - started:.1f} s")
    return all(results)


def readers_hold(server: Server, pages: dict[str, str], lake: Path, scratch: Path) -> bool:
    has_ended = threading.Event()

    def read(reader: int) -> list[int]:
        paths = itertools.islice(itertools.cycle(pages.values()), reader, None)
        return [server.get(path).status_code for path in itertools.takewhile(lambda _: not has_ended.is_set(), paths)]

    with ThreadPoolExecutor(READERS) as pool:
        answers = pool.map(read, range(READERS))
        try:
            pull_and_mine(write_night(scratch, 0, 3000), lake)
            failmine("compact", "--lake", lake)
        finally:
            has_ended.set()
        statuses = Counter(itertools.chain.from_iterable(answers))
    print(f"{READERS} readers during pull, mine and compact: {statuses.total():,} requests")
    return holds("errors that they got", statuses.total() - statuses[200], 0)


def large_log_holds(scratch: Path) -> bool:
    line = "2026-01-05T10:00:00.0000000Z [{0:07}] compiled kernels/tile_{0}.cu, and nothing went wrong with it\n"
    body = "".join(map(line.format, range(_LARGE_LOG_BYTES // len(line.format(10**5)))))
    (scratch / "large.log").write_text(f"{body}RuntimeError: CUDA error: misaligned address\n")
    job = {"id": "large", "kind": "ci_job", "conclusion": "failure", "path": "large.log"}
    (scratch / "large.jsonl").write_text(json.dumps(job))
    pull_and_mine(scratch / "large.jsonl", scratch / "large")
    with serving(scratch / "large") as server:
        page = "/documents/" + server.json("/jobs")["jobs"][0]["document_id"]
        server.wait_until_idle()
        first, later, found = (server.cost(page + query)[0] for query in ("", "?line=500000", "?find=misaligned"))
        print(f"A log of 100 MB: opened in {first:.2f} s, another part in {later:.2f} s, searched in {found:.2f} s")
        is_small = holds("its page in MB", len(server.get(page).content) / 10**6, 1)
        return holds("peak memory with it in GB", server.peak_gb(), MEMORY_TARGET_GB) and is_small


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument("--jobs", type=int, default=5_000_000)
    parser.add_argument("--lake", type=Path, help="keep the lake here, or use the one that is here; it is not changed")
    parser.add_argument("--pages-only", action="store_true", help="leave out the readers and the large log")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        kept = arguments.lake or scratch / "lake"
        if not (kept / LAKE_MARKER).exists():
            sizes = ("--jobs", arguments.jobs, "--failures", arguments.jobs // 5)
            measured(sys.executable, "-m", "benchmarks.synthetic", kept, *sizes)
        lake = shutil.copytree(kept, scratch / "copy", copy_function=linked)
        with serving(lake) as server:
            pages = pages_of(server)
        # A fresh server, which has answered nothing yet.
        with serving(lake) as server:
            results = [pages_hold(server, pages, lake)]
            results += [] if arguments.pages_only else [readers_hold(server, pages, lake, scratch)]
            results.append(holds("server's peak memory in GB", server.peak_gb(), MEMORY_TARGET_GB))
        results += [] if arguments.pages_only else [large_log_holds(scratch)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
