"""Fuzzes the parsers and the diagnosis with atheris, starting from the tests' fixtures. CI does not run it.

    uv pip install atheris
    python scripts/fuzz_parsers.py -max_total_time=300

Other arguments go to libFuzzer. An input that raises, breaks a promise or takes over five seconds is saved, and
its path is printed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mining"]):
    from mining.diagnosis.diagnose import diagnose
    from mining.records import Document
    from mining.text.decoding import decode
    from mining.text.kinds import date_in, reads_like_log

TESTS = Path(__file__).parent.parent / "tests"
SEEDS = (TESTS / "extraction/fixtures", TESTS / "foreign/printed")


def check(data: bytes) -> None:
    text = decode(data)
    date_in(text)
    kind = "ci_job" if reads_like_log(text) else "report"
    conclusion = "failure" if kind == "ci_job" and len(data) % 2 else None
    document = Document(origin="fuzz", external_id="1", kind=kind, project="fuzz", text=text, conclusion=conclusion)
    failures = diagnose(document).failures
    assert sum(failure.is_primary for failure in failures) <= 1
    for failure in failures:
        assert failure.trace.line_start <= failure.trace.error_line <= failure.trace.line_end <= text.count("\n") + 1
        assert failure.cause_index is None or failures[failure.cause_index].role == "cause"


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="failmine-fuzz-"))
    for seeds in SEEDS:
        shutil.copytree(seeds, folder / "corpus", dirs_exist_ok=True)
    # The scanners compile on first use, which must not count against an input's time.
    check(b"Traceback\n ")
    options = [f"-artifact_prefix={folder}/", "-max_len=8192", "-timeout=5", *sys.argv[1:]]
    atheris.Setup([sys.argv[0], *options, str(folder / "corpus")], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
