from functools import cache
from pathlib import Path
from textwrap import dedent

from mining.text.lines import Lines
from mining.traces.declared import declared_formats
from mining.traces.foreign import PARSERS
from mining.traces.reader import Reader

# What real tools printed for small programs written to fail.
PRINTED = {path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("printed/*.txt"))}
DECLARED = [each for topic in ("tests", "crashes", "kernel", "builds", "ci") for each in declared_formats(topic)]


@cache
def reader():
    return Reader(PARSERS)


def findings(text):
    return list(reader().read(Lines(dedent(text).removeprefix("\n"))))


def only(text):
    (finding,) = findings(text)
    return finding.trace


def printed(name):
    return next(reader().read(Lines(PRINTED[name]))).trace


def functions(trace):
    return [frame.function for frame in trace.frames]
