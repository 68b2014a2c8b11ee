import re
from datetime import UTC, datetime

import pytest

from mining.assets import knowledge
from mining.diagnosis.wording import ROLES, reasons_in
from mining.errors import FailmineError
from mining.text import prefixes
from mining.text.kinds import date_in
from mining.text.lines import Lines
from mining.text.scanner import Scanner


def texts(raw, **options):
    return [line.text for line in Lines(raw, **options).at(1)]


@pytest.mark.parametrize("rule", knowledge(prefixes.PREFIXES)["prefix"], ids=lambda rule: rule["name"])
def test_each_prefix_takes_its_example_and_spares_its_look_alike(rule):
    assert re.fullmatch(rule["pattern"], rule["example"])
    assert texts(rule["example"] + "  indented text") == ["  indented text"]
    if "spares" in rule:
        assert texts(rule["spares"]) == [rule["spares"]]


@pytest.mark.parametrize(("kind", "rule"), [(kind, rule) for kind, rules in knowledge(ROLES).items() for rule in rules])
def test_each_role_rule_matches_its_example(kind, rule):
    assert reasons_in(rule["example"])[kind] == rule["reason"]


def test_a_bad_prefix_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(prefixes, "knowledge", lambda name: {"prefix": [{"name": "my stamp", "pattern": "("}]})
    with pytest.raises(FailmineError, match="my stamp"):
        prefixes._any_prefix.__wrapped__()


@pytest.mark.parametrize(
    "raw",
    [
        "\x1b[31mValueError: x < y\x1b[0m",
        "[0;31mValueError[0m: x < y",
        "^[[31mValueError: x < y^[[0m",
        "\x1b_bk;t=1772445600000\x07ValueError: x < y",
        "\x1b[8mha:////4AAAA==\x1b[0mValueError: x < y",
        "2026-03-02T10:00:00.000001Z 01E ValueError: x < y",
        "\ufeffValue\x00Error: x < y\r",
        "<pre><code>ValueError: x &lt; y</code></pre>",
        "{code:python}ValueError: x < y{code}",
        "**ValueError: x < y**",
        "`ValueError: x < y`",
        "travis_time:end:0a:start=1,finish=2\rValueError: x < y",
        "svc | (APIServer pid=1) ERROR 07-17 15:36:30 [core.py:592] ValueError: x < y",
    ],
)
def test_clean_up(raw):
    assert texts(raw)[-1] == "ValueError: x < y"


def test_the_innermost_logger_gives_the_level():
    levels = [line.level for line in Lines("INFO:a:ERROR:b:x\nW0302 10:00:00.1 7 a.cc:1] x\nx").between(1, 3)]
    assert levels == ["error", "warning", ""]


def test_a_process_is_followed_past_the_others():
    lines = Lines("[rank0]: a\n[rank1]: b\nplain\n[rank0]: c")
    assert [(line.number, line.text) for line in lines.after(lines.at(1)[0])] == [(3, "plain"), (4, "c")]
    assert [line.text for line in lines.before(lines.at(4)[0])] == ["plain", "a"]


def test_an_overlong_line_keeps_both_ends():
    assert texts("head" + "." * 1000 + "tail", line_chars=10) == ["head. [...] .tail"]


def test_the_scanner_counts_lines_by_line_feed_only():
    lines = Lines("é\rb\x0c\nneedle needle\n\npin needle")
    assert Scanner([["needle"], ["pin"]]).hits(lines) == ([2, 4, 4], [0, 0, 1])


def test_the_scanner_names_a_pattern_that_it_refuses():
    with pytest.raises(FailmineError, match=r"\(\?<=a\)b"):
        Scanner([["fine", "(?<=a)b"]])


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
