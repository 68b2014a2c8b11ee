"""Finds the steps of a CI job, and those that failed. What the others print is seldom the reason, however it looks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mining.assets import knowledge
from mining.text.lines import Lines
from mining.text.scanner import Scanner

STEPS = "outline/data/steps.toml"
_KNOWN = knowledge(STEPS)
_MARKS = _KNOWN["marks"]
SCANNER = Scanner([[mark["pattern"]] for mark in _MARKS.values()])
_OPENINGS = Scanner([[opening["trigger"]] for opening in _KNOWN["openings"]])
_TRAVIS_COMMAND = b'The command "'
_TRAVIS_VERDICT = re.compile(rb'" (?:failed and )?exited with (\d+)(?:\.| during)')
_DEFERS = re.compile(r"\|\| *(?:\{ *|export )?\w+=|\w=\$\?|\bset \+\w*e")
_HEADING = re.compile(r".*?##\[\w+\](?:Run |Starting: )|(?:\$|\++) ")
# How far back the start of a command's verdict can lie: it quotes the whole command.
_LONGEST_COMMAND = 20_000
_CLOSING_SERVICES = ("buildkite", "circleci", "teamcity", "freestyle")
# What a service says about a verdict follows within so many lines.
_ECHO_LINES = 4
_NAME_CHARS = 200
_HEAD_LINES = 200
_HEAD_CHARS = 30_000


class FailedStep(NamedTuple):
    """Its output and the service's verdict, both ends included."""

    first: int
    last: int
    name: str
    # The line that gives its exit status. What follows is the runner's own.
    exit: int = 0
    # The service's verdict, where that comes only after other steps.
    verdict: int = 0

    def holds(self, number: int) -> bool:
        return self.first <= number <= self.last or number == self.verdict


class Steps:
    """`failed` is in order. It is empty where the log marks no steps."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        numbers, groups = lines.hits(SCANNER)
        self._at: dict[str, list[int]] = {name: numbers[groups == at].tolist() for at, name in enumerate(_MARKS)}
        services = (self._annotated, self._travis, self._gitlab, self._closed, self._jenkins)
        self.failed = next(filter(None, (list(steps()) for steps in services)), list[FailedStep]())

    def command_above(self, number: int) -> str | None:
        """The last command that a shell echoed, else the step's heading."""
        opening = max(self._last("heading", number), self._last("command", number))
        return self._name(opening) if opening else None

    def command_between(self, after: int, before: int) -> str:
        return self._name(self._last("command", before, after))

    def _name(self, opening: int) -> str:
        return _HEADING.sub("", self._lines.at(opening).text, count=1)[:_NAME_CHARS] if opening else ""

    def _step(self, opening: int, output: int, last: int) -> FailedStep:
        return FailedStep(min(output, last), last, self._name(opening))

    def _last(self, mark: str, before: int, after: int = 0) -> int:
        """The last such line between these two; else 0."""
        at = bisect_left(self._at[mark], before)
        return self._at[mark][at - 1] if at and self._at[mark][at - 1] > after else 0

    def _first(self, mark: str, after: int, before: int) -> int:
        at = bisect_left(self._at[mark], after + 1)
        return self._at[mark][at] if at < len(self._at[mark]) and self._at[mark][at] < before else 0

    def _annotated(self) -> list[FailedStep]:
        """GitHub Actions and Azure: from the end of the step's echoed script to its last error."""
        # An excerpt may begin in the middle of a step, which then has no heading.
        last_errors = {self._last("heading", error): error for error in self._at["annotation"]}
        annotated, failed = [], []
        for heading, error in last_errors.items():
            is_echoed = heading and "##[group]" in self._lines.at(heading).text
            echo_end = (is_echoed and self._first("end_of_echo", heading, error)) or heading
            step = self._step(heading, echo_end + 1, error)._replace(exit=self._last("exit", error + 1, heading))
            annotated.append(step)
            # A script may annotate errors and pass. If it fails, the runner says so.
            if step.exit or self._last("stopped", error + 1, heading) or not self._first("shell", heading, echo_end):
                failed.append(step)
        return failed or annotated

    def _travis(self) -> Iterator[FailedStep]:
        lines, previous = self._lines, 0
        for number in self._at["travis_verdict"]:
            verdict = _TRAVIS_VERDICT.search(lines.data, lines.start_of(number), lines.end_of(number))
            earliest = max(lines.start_of(previous + 1), lines.start_of(number) - _LONGEST_COMMAND)
            quote = lines.data.rfind(_TRAVIS_COMMAND, earliest, lines.end_of(number))
            if verdict and quote >= 0 and verdict[1] != b"0":
                command = lines.data[quote + len(_TRAVIS_COMMAND) : verdict.start()].removeprefix(b"eval ").strip()
                echo, echo_end = self._echo(command, lines.start_of(previous + 1), quote)
                yield self._step(echo, max(echo_end, previous) + 1, int(lines.numbers_at([quote])[0]))
            previous = number
        stopped = self._last("travis_stopped", len(lines) + 1, previous)
        start = self._last("travis_start", stopped or len(lines), previous)
        # A script that calls `exit`, or fails under `set -e`, takes the build down with it.
        if stopped or (start and not self._first("travis_end", start, len(lines) + 1)):
            echo = self._first("command", start, start + 2)
            yield self._step(echo, max(echo, start, previous) + 1, stopped or len(lines))

    def _echo(self, command: bytes, start: int, end: int) -> tuple[int, int]:
        """The first and last line of a command's echo; else zeros."""
        data = self._lines.data
        echo = data.rfind(b"$ " + command.partition(b"\n")[0].strip()[:40], start, end)
        if echo < 0:
            return 0, 0
        first, last = self._lines.numbers_at([echo, echo + len(command) * data.startswith(command, echo + 2)]).tolist()
        return first, last

    def _gitlab(self) -> Iterator[FailedStep]:
        verdict = self._last("gitlab_verdict", len(self._lines) + 1)
        if uploading := self._last("gitlab_script_passed", verdict):
            yield self._step(0, uploading + 1, verdict)
        elif script := self._last("gitlab_script", verdict):
            end = self._first("gitlab_end", script, verdict) or verdict
            echoes = [n for n in self._at["command"] if script < n < end and self._lines.at(n).text[:1] == "$"]
            # The first command that fails ends the job, unless the script keeps its status for later.
            deferring = (n for n in echoes if _DEFERS.search(self._lines.at(n).text))
            echo = next(deferring, echoes[-1] if echoes else 0)
            yield self._step(echo, max(echo, script) + 1, end)._replace(verdict=verdict)

    def _closed(self) -> list[FailedStep]:
        """The services that end each failed step with a verdict, whether or not a line opens it."""
        service = next((each for each in _CLOSING_SERVICES if self._at[f"{each}_verdict"]), None)
        failed: list[FailedStep] = []
        for previous, verdict in pairwise([0, *self._at[f"{service}_verdict"]] if service else ()):
            # Hooks may run between a command and its verdict.
            opens = "buildkite_hook" if " hook exited" in self._lines.at(verdict).text else f"{service}_opens"
            opening = self._last(opens, verdict, previous)
            if failed and not opening and verdict - previous < _ECHO_LINES:
                # A step that holds the failed one passes its verdict on.
                failed[-1] = failed[-1]._replace(last=verdict)
            else:
                failed.append(self._step(0, (opening or previous) + 1, verdict))
        return failed

    def _jenkins(self) -> Iterator[FailedStep]:
        """No line marks the stage that ended a pipeline. It is over where stages are skipped, or post actions begin."""
        beyond = len(self._lines) + 1
        closing = self._last("jenkins_end", beyond)
        caught = list(self._caught_by_jenkins())
        since = caught[-1].last if caught else 0
        verdict = self._last("jenkins_verdict", beyond, since)
        end = self._first("jenkins_after", max(self._last("jenkins_joined", verdict), since), verdict)
        yield from caught
        if end:
            yield FailedStep(self._stage_start(end, since), end - 1, "", verdict=verdict)
            if post := self._last("jenkins_post_failed", verdict, end):
                yield FailedStep(end, post, "Post Actions")
        elif caught and (not closing or self._last("jenkins_error", beyond, closing)):
            yield FailedStep(min(since + 1, beyond - 1), beyond - 1, "")

    def _caught_by_jenkins(self) -> Iterator[FailedStep]:
        """`catchError` gives its verdict at once, and the pipeline goes on. Parallel branches mix their lines."""
        previous = 0
        for verdict in () if self._at["jenkins_parallel"] else self._at["jenkins_verdict"]:
            if self._first("jenkins_caught", verdict, verdict + _ECHO_LINES):
                yield FailedStep(self._stage_start(verdict, previous), verdict, "")
                previous = verdict

    def _stage_start(self, end: int, since: int) -> int:
        """Of the last stage that ran a script. Those before it have passed, unless they ran beside it or may go on."""
        stage = self._last("jenkins_stage", self._last("jenkins_script", end, since), since)
        is_sure = stage and not (self._at["jenkins_parallel"] or self._last("jenkins_unstable", stage, since))
        return stage if is_sure else since + 1


def step_openings(lines: Lines, most: int) -> dict[int, str]:
    """The name of every step, by the line of the document that opens it; none unless there are 2 to `most`."""
    numbers, groups = lines.hits(_OPENINGS)
    for at, opening in enumerate(_KNOWN["openings"]):
        own = numbers[groups == at].tolist()
        if len(own) > most or opening.get("needs", "").encode() not in lines.data:
            continue
        found = ((n, re.search(opening["name"], lines.at(n).prefix + lines.passage(n, n + 1))) for n in own)
        names = {lines.source_number(n): name[name.lastindex or 0].strip()[:_NAME_CHARS] for n, name in found if name}
        if len(names) > 1:
            return names
    return {}


def runner_named(lines: Lines) -> str | None:
    head = lines.passage(1, _HEAD_LINES)[:_HEAD_CHARS]
    found = (re.search(entry["pattern"], head, re.MULTILINE) for entry in _KNOWN["runners"] if entry["needs"] in head)
    return next((name[1][:_NAME_CHARS] for name in found if name), None)
