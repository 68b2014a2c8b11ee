"""No text makes a parser raise or read the same lines over and over, and no prefix changes what it finds."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mining.text.lines import Lines, read_log
from mining.traces.telling_lines import telling_lines
from tests.formats.reading import DECLARED, PRINTED, reader
from tests.formats.test_runners import CTEST, GTEST, JUNIT

SAMPLES = {each.name: each.example for each in DECLARED} | PRINTED | {"gtest": GTEST, "ctest": CTEST.format("")}
OTHER_OPENINGS = [
    "Exception Type: EXC_CRASH",
    "  1: tvm::Build()",
    "C++ Traceback (most recent call last):",
    "*** Begin stack trace ***",
    "panic: no rows",
    "goroutine 1 [running]:",
    "System.IO.IOException: no rows",
    "   1:     0x7f01 - grid::sum",
    "  1) Grid sums:",
    "##[group]Run a",
    'The command "a" exited with 1.',
]
SAMPLE_LINES = sorted({line for text in [*SAMPLES.values(), JUNIT] for line in text.split("\n")} | set(OTHER_OPENINGS))


@st.composite
def damaged_lines(draw):
    line = draw(st.sampled_from(SAMPLE_LINES))
    start, end = sorted(draw(st.integers(0, len(line))) for _ in range(2))
    patch = draw(
        st.sampled_from([line[start:end], line[start:end] * 30, "", "9" * 5000, "\r", "\0"]) | st.text(max_size=4)
    )
    return line[:start] + patch + line[end:]


def assert_sound(text):
    lines = read_log(text)
    traces = [finding.trace for finding in reader().read(lines)]
    traces += [told.trace(lines) for told in telling_lines(lines, 1, len(lines))[0]]
    for trace in traces:
        assert 1 <= trace.line_start <= trace.error_line <= trace.line_end <= len(lines)


@settings(max_examples=200)
@given(st.lists(st.sampled_from(SAMPLE_LINES) | damaged_lines(), max_size=25))
def test_any_mix_of_lines_gives_sound_spans(lines):
    assert_sound("\n".join(lines))


def test_a_sample_may_be_cut_anywhere():
    generator = random.Random(3)
    for text in [*SAMPLES.values(), JUNIT]:
        for _ in range(8):
            start, end = sorted(generator.choices(range(len(text) + 1), k=2))
            assert_sound(text[start:])
            assert_sound(text[:start] + text[end:])


def test_a_flood_of_any_line_is_read_a_bounded_number_of_times(monkeypatch):
    reads, real = [], Lines.at
    monkeypatch.setattr(Lines, "at", lambda lines, number: reads.append(number) or real(lines, number))

    def reads_a_line(line):
        reads.clear()
        list(reader().read(read_log(f"{line}\n" * 300)))
        return len(reads) / 300

    # Reading from each line to the end would cost 150 reads a line.
    assert {line: count for line in SAMPLE_LINES if (count := reads_a_line(line)) > 50} == {}


@pytest.mark.parametrize(
    ("prefix", "ending"),
    [("2026-03-01T10:00:00.1234567Z ", "\n"), ("[rank3]: ", "\n"), ("\x1b[31m", "\x1b[0m\r\n")],
    ids=["stamp", "rank", "colour"],
)
def test_prefixes_and_line_ends_change_nothing(prefix, ending):
    def traces(text):
        return [replace(finding.trace, chain=()) for finding in reader().read(read_log(text))]

    for name, text in SAMPLES.items():
        dressed = "".join(prefix + line + ending for line in text.splitlines())
        assert traces(dressed) == traces(text), name
