"""What a text says about running a failure again: the command and the random seed."""

import re
from bisect import bisect_left
from itertools import islice

from mining.records import Trace
from mining.text.lines import Lines
from mining.text.scanner import Scanner

# How far outside a failure's own lines its hint may lie.
REACH = 12

_ANNOUNCEMENT = re.compile(
    r"(?:To execute this test, run the following from the base repo dir"
    r"|To (?:reproduce|re-?run)(?: this \w+)?(?: locally)?,? run|Repro(?:duce with| command)):(?:\\n)?\s*(.*)"
)
_SEED = re.compile(
    r"(?:\b[A-Z_]*(?:TEST|MODULE|RANDOM)_SEED=|--random(?:ly|-order)-seed=|--hypothesis-seed="
    r"|tests' orders with a seed of |Randomized with seed )(\d{1,20})"
)
# A command as a script, a shell's trace or a CI service prints it before running it.
_STARTED = re.compile(r"(?:(?:\[[\w-]+\] )?(?:Command|Executing|Running command): |\++ |\$ |##\[group\]Run )(\S.*)")
_PROGRAM = re.compile(r"""(?:(?:\w+=(?:"[^"]*"|'[^']*'|\S*)|sudo|time|env|timeout \w+) +)*(\S*)""")
_KEEPS_HOUSE = frozenset(("echo", "printf", "cd", "export", "set", "tee", "cat", "date", "sleep", "[", "[[", "trap"))
_RUNS_THE_WORK = re.compile(
    r"\./\S+|\S+\.(?:sh|py|bat|ps1)|(?:\S*/)?(?:python[\d.]*|py\.?test|tox|nox|uv|pip3?|(?:ba)?sh|[cg]?make|ninja|ctest"
    r"|meson|bazel(?:isk)?|cargo|go|npm|yarn|mvn|gradle|julia|spack|nix|docker|torchrun|deepspeed|accelerate|mpirun"
    r"|mpiexec|srun|pre-commit|ruff|mypy|trtexec|vllm)"
)
_MOST_COMMANDS_BACK = 10
_ANNOUNCED, _SEEDED, _RUN = range(3)
_PYTEST_MARK = re.compile(r"^\s*E\s")
SCANNER = Scanner(
    [
        ["To execute this test, run", r"To (reproduce|re-?run)[a-z ,]{0,30} run:", r"Repro(duce with| command):"],
        [r"_SEED=\d", r"-seed=\d", "with (a )?seed "],
        [r"^(\[[\w-]+\] )?(Command|Executing|Running command): ", r"^(\++|\$) [\w./\[]", r"^##\[group\]Run "],
    ]
)


class Hints:
    """The commands and seeds of one text, by line."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._run_lines: list[int] = []
        self._runs: dict[int, str | None] = {}
        self._commands: dict[int, str] = {}
        self._seeds: dict[int, str] = {}
        for number, group in zip(*(found.tolist() for found in lines.hits(SCANNER)), strict=True):
            if group == _RUN:
                self._run_lines.append(number)
            elif group == _ANNOUNCED and (command := _command_at(lines, number)):
                self._commands[number] = command
            elif group == _SEEDED and (seed := _SEED.search(lines.at(number).text)):
                self._seeds[number] = seed[1]
        self._command_lines, self._seed_lines = list(self._commands), list(self._seeds)

    def command(self, trace: Trace) -> str | None:
        """The command that the failure itself offers, else the one that was running."""
        at = bisect_left(self._command_lines, trace.error_line)
        near = self._command_lines[at : at + 1]
        if near and near[0] <= trace.line_end + REACH:
            return self._commands[near[0]]
        started = bisect_left(self._run_lines, trace.line_start)
        if started not in self._runs:
            self._runs[started] = _last_work(
                self._lines, self._run_lines[max(0, started - _MOST_COMMANDS_BACK) : started]
            )
        return self._runs[started]

    def seed(self, trace: Trace) -> str | None:
        """The last seed printed with the failure or before it."""
        at = bisect_left(self._seed_lines, trace.line_end + REACH + 1)
        return self._seeds[self._seed_lines[at - 1]] if at else None


def _last_work(lines: Lines, numbers: list[int]) -> str | None:
    """The last of these commands but for housekeeping, if it is whole and builds or runs something."""
    for number in reversed(numbers):
        started = _STARTED.match(lines.at(number).text)
        program = started and _PROGRAM.match(started[1])
        if started and program and program[1] not in _KEEPS_HOUSE:
            is_of_use = not started[1].endswith(("\\", "multi-line command", " --version"))
            return started[1] if is_of_use and _RUNS_THE_WORK.fullmatch(program[1]) else None
    return None


def _command_at(lines: Lines, number: int) -> str | None:
    line = lines.at(number)
    found = _ANNOUNCEMENT.search(line.text)
    if not found:
        return None
    below = (later.text for later in islice(lines.after(line), 2) if later.text)
    return _PYTEST_MARK.sub("", found[1].partition("\\n")[0] or next(below, "")).strip() or None
