"""No text makes the diagnosis raise, contradict itself or read a line more than a bounded number of times."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mining.diagnosis.explanation import as_rows, in_words
from mining.records import Rules
from mining.text.lines import Lines
from tests.extraction.reading import FIXTURES, job, report

KNOWN_LINES = sorted({line for path in FIXTURES for line in path.read_text(encoding="utf-8").splitlines() if line})
PIECES = st.one_of(
    st.sampled_from(KNOWN_LINES),
    st.tuples(st.sampled_from(KNOWN_LINES), st.integers(0, 80)).map(lambda pair: pair[0][: pair[1]]),
    st.text(max_size=12),
)
TEXTS = st.lists(st.tuples(PIECES, st.sampled_from(["\n", "\n", "\r", " ", "\\n"])), max_size=40).map(
    lambda pairs: "".join(piece + end for piece, end in pairs)
)


@given(TEXTS, st.sampled_from(["report", "failure", "success", "cancelled", None]))
def test_any_text_gives_a_consistent_diagnosis(text, outcome):
    diagnosis = report(text) if outcome == "report" else job(text, outcome)
    failures = diagnosis.failures
    has_primary = bool(failures) if outcome == "report" else diagnosis.conclusion == "failure"
    assert [f.role for f in failures if f.is_primary] == ["cause"] * has_primary
    for failure in failures:
        assert failure.trace.line_start <= failure.trace.error_line <= failure.trace.line_end <= text.count("\n") + 1
        assert failure.cause_index is None or failures[failure.cause_index].role == "cause"
    assert len(as_rows(diagnosis)) == len(failures)
    assert list(in_words(diagnosis, Rules()))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_repeating_any_line_costs_linear_work(path, monkeypatch):
    reads = []
    real = Lines.at
    monkeypatch.setattr(Lines, "at", lambda lines, number: reads.append(number) or real(lines, number))

    def work(line, times):
        reads.clear()
        job((line + "\n") * times)
        return len(reads)

    for line in set(path.read_text(encoding="utf-8").splitlines()):
        assert work(line, 400) <= 3 * work(line, 200) + 50, line
