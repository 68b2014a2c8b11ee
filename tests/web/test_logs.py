"""A stored text as lines, steps and colours."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mining.assets import knowledge
from mining.outline.steps import STEPS
from mining.web.finding import find
from mining.web.logs import Log
from mining.web.terminal import pieces_of


def texts(log):
    return ["".join(piece.text for piece in line.pieces) for line in log.lines(1, log.size)]


@pytest.mark.parametrize("entry", knowledge(STEPS)["openings"], ids=lambda entry: entry["service"])
def test_each_kind_of_step_is_found_in_its_example(entry):
    log = Log("hello\n{0}\nok\n{0}\n".format(entry["example"]).encode())
    assert log.steps == [(1, 1, "Start of the log"), (2, 3, "make check"), (4, 4, "make check")]


@pytest.mark.parametrize(
    ("line", "pieces"),
    [
        ("\x1b[1;31mbad\x1b[22m worse\x1b[m fine", [("bad", "red bold"), (" worse", "red"), (" fine", "")]),
        ("\x1b[38;5;10mok\x1b[38;2;1;31;0m plain\x1b[48;5;1m!", [("ok", "green"), (" plain", ""), ("!", "")]),
        ("\x1b[8mha:AAAA\x1b[0m[Pipeline] sh\x1b[0K\r", [("[Pipeline] sh", "")]),
        ("\r 10%\r 50%\r100% done", [("100% done", "")]),
    ],
)
def test_a_line_reads_as_on_a_terminal(line, pieces):
    assert pieces_of(line) == pieces


def test_an_overlong_line_keeps_both_ends_and_can_be_searched_between_them():
    log = Log(("start" + "é" * 10**6 + "Middle" + "é" * 10**6 + "end").encode())
    (text,) = texts(log)
    assert (text[:5], text[-3:], len(text) < 4000, "left out" in text) == ("start", "end", True, True)
    assert [(match.line, "Middle" in match.text) for match in find(log.data, "mIDDLEÉ", 1, 5).page] == [(1, True)]


def test_find_takes_a_phrase_as_it_is_and_gives_each_line_once():
    data = b"a.c (x) a.c (x)\nabc x\n2026-03-20T10:00:00.0000000Z A.C (X)\n\x1b[31ma.c\x1b[0m (x)"
    assert find(data, "a.c (x)", 1, 5).page == [(1, "a.c (x) a.c (x)"), (3, "A.C (X)"), (4, "a.c (x)")]
    assert find(data, "nothing", 1, 5) == ([], 0, 0, None, None)


def test_the_pages_of_find_reach_every_match():
    data, pages = b"hit\nmiss\n" * 7, [None]
    while line := (pages[-1].next_line if pages[-1] else 1):
        pages.append(find(data, "hit", line, 3))
    assert [[match.line for match in found.page] for found in pages[1:]] == [[1, 3, 5], [7, 9, 11], [13]]
    assert [(found.before, found.total, found.previous_line) for found in pages[2:]] == [(3, 7, 5), (6, 7, 11)]
    assert find(data, "hit", 99, 3) == pages[-1]


@given(
    st.lists(st.sampled_from(["a", "\n", "\r", "\r\n", "\x1b[31m", "\x1b", "\x00", "é", "\u2028", "+ x"])).map("".join)
)
def test_lines_are_split_on_line_feeds_only_and_steps_cover_them(text):
    log = Log(text.encode())
    assert len(texts(log)) == len(text.removesuffix("\n").split("\n"))
    assert [n for step in log.steps for n in range(step.first, step.last + 1)] == list(range(1, log.size + 1))
    assert not any("\x1b" in line for line in texts(log))
