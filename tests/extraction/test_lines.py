import json
import re
from datetime import UTC, datetime

import pytest

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.text import prefixes
from mining.text.cutting import cut_to
from mining.text.kinds import date_in
from mining.text.lines import read_log, read_report
from mining.text.scanner import Scanner
from tests.extraction.reading import job, primary, traceback

LISTED = knowledge(prefixes.PREFIXES)


def texts(raw, read=read_log, **options):
    lines = read(raw, **options)
    return [line.text for line in lines.between(1, len(lines))]


@pytest.mark.parametrize("rule", [*LISTED["stamps"], *LISTED["prefixes"]], ids=lambda rule: rule["name"])
def test_each_prefix_takes_its_example_and_spares_its_look_alike(rule):
    assert re.fullmatch(rule["pattern"], rule["example"])
    assert texts(rule["example"] + "  indented text") == ["  indented text"]
    if "spares" in rule:
        assert texts(rule["spares"]) == [rule["spares"]]


def test_a_bad_prefix_is_refused_by_name(monkeypatch):
    prefixes.prefixes()
    monkeypatch.setattr(
        prefixes, "knowledge", lambda name: {"stamps": [], "prefixes": [{"name": "my tag", "pattern": "("}]}
    )
    with pytest.raises(FailmineError, match="my tag"):
        prefixes.Prefixes(("(",), quoting=False).split("text")


@pytest.mark.parametrize("read", [read_log, read_report])
@pytest.mark.parametrize(
    "raw",
    [
        "\x1b[31mValueError: x < y\x1b[0m",
        "[0;31mValueError[0m: x < y",
        "^[[31mValueError: x < y^[[0m",
        "\x1b_bk;t=1772445600000\x07ValueError: x < y",
        "\x1b[8mha:////4AAAA==\x1b[0mValueError: x < y",
        "2026-03-02T10:00:00.000001Z 01E ValueError: x < y",
        "\ufeffValue\x00Error: x < y",
        "travis_time:end:0a:start=1,finish=2\rValueError: x < y",
        " 50%|##  | 1/2 [00:01<00:01]\r100%|####| 2/2 [00:02<00:00]ValueError: x < y",
        "svc | (APIServer pid=1) ERROR 07-17 15:36:30 [core.py:592] ValueError: x < y",
    ],
)
def test_clean_up(raw, read):
    assert texts(raw, read)[-1] == "ValueError: x < y"


@pytest.mark.parametrize(
    "raw",
    [
        "<pre><code>ValueError: x &lt; y</code></pre>",
        "{code:python}ValueError: x < y{code}",
        "**ValueError: x < y**",
        "`ValueError: x < y`",
        "> > ValueError: x < y",
    ],
)
def test_markup_is_undone_only_in_reports(raw):
    assert (texts(raw, read_report), texts(raw, read_log)) == (["ValueError: x < y"], [raw])


def test_tests_that_differ_only_in_what_looks_like_markup_stay_apart():
    names = [f"t.py::test_esc[{each}]" for each in ("<b>", "<i>", "1m", "2m")]
    failures = job("".join(f"FAILED {name} - ValueError: bad\n" for name in names)).failures
    assert [failure.trace.test_id for failure in failures] == names


def test_the_innermost_logger_gives_the_level():
    levels = [line.level for line in read_log("INFO:a:ERROR:b:x\nW0302 10:00:00.1 7 a.cc:1] x\nx").between(1, 3)]
    assert levels == ["error", "warning", ""]


@pytest.mark.parametrize("prefix", ["[rank{}]: ", "<node-{}> ", "gpu{}.lab ~ "])
def test_a_process_is_followed_past_the_others(prefix):
    printed = ["start", "", "  one", "  two", "end"]
    lines = read_log("\n".join(prefix.format(rank) + text for text in printed for rank in (0, 1)))
    assert [(line.number, line.text) for line in lines.after(lines.at(2))] == list(
        zip((4, 6, 8, 10), printed[1:], strict=True)
    )


@pytest.mark.parametrize("words", ["make[2]: ", "NVRM: Xid ", "npm ERR! ", "========= "])
def test_a_programs_own_first_words_are_no_margin(words):
    printed = [f"{words}{text}" for text in ("one thing", "another", "a third", "the last", "no more")]
    assert texts("\n".join(printed)) == printed


def test_a_json_record_with_several_lines_moves_no_line_below_it():
    records = [{"msg": "starting"}, {"msg": traceback("ValueError: bad shape")}, {"msg": "done"}]
    failure = primary(job("\n".join(map(json.dumps, records))))
    assert (failure.trace.error_line, failure.trace.message, len(failure.trace.frames)) == (2, "bad shape", 1)


def test_a_line_of_the_document_is_found_by_its_own_number():
    lines = read_log("one\rtwo\n[rank0]: three\nfour")
    assert [lines.text_at(number) for number in (1, 2, 3)] == ["one two", "three", "four"]
    assert lines.source_passage(2, 9) == "[rank0]: three\nfour"


def test_an_overlong_line_keeps_both_ends():
    assert texts("head" + "." * 1000 + "tail", line_chars=10) == ["head. [...] .tail"]


@pytest.mark.parametrize("after", ["", "\nexit\n"])
def test_a_cut_log_that_is_one_progress_bar_keeps_its_error(after):
    bars = "".join(f"\r{n % 100}%|#| {n}/9000 [00:01<00:01]" for n in range(9000))
    kept = cut_to(f"start\n{bars}RuntimeError: CUDA error: out of memory{after}", 20_000)
    assert 15_000 < len(kept.text) <= 20_000
    failure = primary(job(kept.text))
    assert (failure.trace.error_line, failure.identity.category) == (2, "out_of_memory")
    assert failure.excerpt.count("%|") == 1


def test_the_scanner_counts_lines_by_line_feed_only():
    numbers, groups = read_log("é b\x0c\nneedle needle\n\npin needle").hits(Scanner([["needle"], ["pin"]]))
    assert (numbers.tolist(), groups.tolist()) == ([2, 4, 4], [0, 0, 1])


def test_the_scanner_names_a_pattern_that_it_refuses():
    with pytest.raises(FailmineError, match=r"\(\?<=a\)b"):
        Scanner([["fine", "(?<=a)b"]]).matches(b"")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-02T10:00:00.1234567Z start", datetime(2026, 3, 2, 10, 0, 0, 123456, UTC)),
        ("at 2026-03-02 10:00:00+02:00", datetime(2026, 3, 2, 8, tzinfo=UTC)),
        ("Opened Monday, 2 March 2026, 10:00 GMT", datetime(2026, 3, 2, 10, tzinfo=UTC)),
        ("reporter · March 2, 2026, 1:00pm", datetime(2026, 3, 2, 13, tzinfo=UTC)),
        ("\x1b_bk;t=1772445600000\x07start", datetime(2026, 3, 2, 10, tzinfo=UTC)),
        ("2026-13-45 10:00:00 is no date", None),
        ("torch 2.6.0.dev20260302", None),
    ],
)
def test_a_text_is_dated_by_its_first_full_date(text, expected):
    assert date_in(text) == expected
