"""Changes to a log that must not change its diagnosis: an error that the job got over, and a prefix on every line."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.extraction.reading import FIXTURES, job, primary, traceback
from tests.extraction.test_choosing import ctest
from tests.formats.reading import DECLARED

LOGS = [
    *(path.read_text(encoding="utf-8") for path in FIXTURES if path.suffix == ".log" and "json" not in path.stem),
    ctest(("ops", "***Failed", "  NORM(f32): NMSE = 0.04 > 0.0001 FAIL\n"), ("fill", "***Exception: SegFault", "")),
    "building\n\n  linking\nfatal: the tile index is from another grid\nmake: *** [all] Error 2\n",
]
# A runner's verdict on a test is never taken back, and no process gets over a fault in the driver.
HANDLED = [
    traceback("ModuleNotFoundError: No module named 'probe'"),
    traceback("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 96.00 GiB"),
    "fatal: not a git repository",
    *(each.example for each in DECLARED if "(?P<test>" not in each.pattern.pattern and each.format in ("compiler", "linker", "cmake", "pip", "shell", "assert", "npm")),
]  # fmt: skip
ORDINARY = ["fetched part {}", "step {}: loss 0.25", "  copying tile_{}.bin"]

NAMES = st.from_regex(r"[a-d]{3,6}(-[0-9][0-9a-f]{0,4})?", fullmatch=True)
SHAPES = ["{name}: ", "<{name}> ", "{name} main ", "{n} | {name} :: ", "ci/{name}\t", "({name}) ~ ", "[{n}] {name} "]
# These open as a listed prefix does, or nearly.
SHAPES += ["[{name}@1,0]<stderr>: ", "[{name}:1.0]<stderr>: ", "[nightly] {name}: ", "[rank0]: {name} >> "]


@given(st.sampled_from(LOGS), st.sampled_from(HANDLED), st.sampled_from(ORDINARY), st.integers(250, 400))
def test_an_error_that_the_job_outlived_is_neither_primary_nor_ranked(log, error, ordinary, count):
    # An indented stretch that leads to a wrapper or a lost connection is a dump, and belongs to the error above it.
    before = f"{error.strip()}\n" + "".join(f"{ordinary.format(n)}\nready\n" for n in range(count))
    added = before.count("\n")
    noisy = job(before + log)
    assert primary(noisy).trace.error_line == primary(job(log)).trace.error_line + added
    assert not [each for each in noisy.failures if each.role == "cause" and each.trace.error_line <= added]


def gist(text):
    diagnosis = job(text)
    return primary(diagnosis).signature.signature_id, [each.trace.test_id for each in diagnosis.failures]


@given(st.sampled_from(LOGS), st.sampled_from(SHAPES), NAMES)
def test_an_unknown_prefix_is_learnt_from_its_repetition(log, shape, name):
    lines = log.split("\n")
    assert gist("\n".join(shape.format(name=name, n=9000 + n) + line for n, line in enumerate(lines))) == gist(log)


@given(st.sampled_from(LOGS), st.sampled_from(["log", "message", "textPayload"]))
def test_a_log_of_json_records_reads_like_its_lines(log, key):
    assert gist("\n".join(json.dumps({"time": n, key: f"{line}\n"}) for n, line in enumerate(log.split("\n")))) == gist(
        log
    )
