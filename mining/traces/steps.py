"""Finds the steps of a CI job that failed. What the other steps print is seldom the reason, however bad it looks."""

import re
from collections.abc import Iterator

from mining.text.lines import Lines

_TRAVIS_VERDICT = re.compile(rb'" (?:failed and )?exited with (\d+)(?:\.| during)')
_TRAVIS_COMMAND = b'The command "'
_TRAVIS_STOPPED = (b"No output has been received in", b"The job exceeded the maximum")
_GITLAB_COMMAND = b"\n$ "
# How far back the start of a command's verdict can lie: it quotes the whole command.
_LONGEST_COMMAND = 20_000


def failed_steps(lines: Lines) -> list[range]:
    """The lines of each failed step's output, with its verdict, in order. Empty where the log marks no steps."""
    spans = list(_marked_steps(lines.data)) or list(_travis_steps(lines.data)) or list(_gitlab_steps(lines.data))
    numbers = lines.numbers_at([offset for span in spans for offset in span]).tolist()
    # Offset 0 stands for a step whose opening line is not in the text.
    return [
        range(min(opening + 1, last) if start else 1, last + 1)
        for (start, _), opening, last in zip(spans, numbers[::2], numbers[1::2], strict=True)
    ]


def _places(data: bytes, needle: bytes) -> Iterator[int]:
    at = -1
    while (at := data.find(needle, at + 1)) >= 0:
        yield at


def _marked_steps(data: bytes) -> Iterator[tuple[int, int]]:
    """GitHub Actions and Azure: from the end of the step's echoed script to its last error."""
    # An excerpt may begin in the middle of a step.
    start, end = 0, 0
    for error in _places(data, b"##[error]"):
        opening = max(data.rfind(b"##[group]Run ", end, error), data.rfind(b"##[section]Starting", end, error))
        if opening >= 0:
            if end:
                yield start, end
            is_echoed = data.startswith(b"##[group]", opening)
            start = max(opening, data.find(b"##[endgroup]", opening, error)) if is_echoed else opening
        end = error
    if end:
        yield start, end


def _travis_steps(data: bytes) -> Iterator[tuple[int, int]]:
    previous = 0
    for at in _places(data, b"exited with "):
        if not (verdict := _TRAVIS_VERDICT.search(data, max(at - 13, 0), at + 30)):
            continue
        quote = data.rfind(_TRAVIS_COMMAND, max(previous, at - _LONGEST_COMMAND), at)
        if quote >= 0 and verdict[1] != b"0":
            command = data[quote + len(_TRAVIS_COMMAND) : verdict.start()].removeprefix(b"eval ").strip()
            yield _after_echo(data, command, previous, quote), quote
        previous = at
    if (stopped := max(data.rfind(words, previous) for words in _TRAVIS_STOPPED)) >= 0:
        yield max(data.rfind(b"travis_time:start", previous, stopped), previous, 1), stopped
    elif (start := data.rfind(b"travis_time:start", previous)) >= 0 and data.find(b"travis_time:end", start) < 0:
        # A script that calls `exit`, or fails under `set -e`, takes the build down with it.
        yield start, len(data)


def _after_echo(data: bytes, command: bytes, start: int, end: int) -> int:
    """Where the echo of a command ends, which may take many lines."""
    echo = data.rfind(b"$ " + command.partition(b"\n")[0].strip()[:40], start, end)
    if echo < 0:
        return start
    return echo + len(command) if data.startswith(command, echo + 2) else echo


def _gitlab_steps(data: bytes) -> Iterator[tuple[int, int]]:
    verdict = data.rfind(b"ERROR: Job failed", max(len(data) - _LONGEST_COMMAND, 0))
    script = data.find(b":step_script", 0, verdict) if verdict >= 0 else -1
    if script >= 0:
        end = data.find(b"section_end:", script + 20, verdict)
        end = end if end >= 0 else verdict
        yield max(data.rfind(_GITLAB_COMMAND, script, end) + 1, script), end
