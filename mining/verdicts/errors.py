"""Says when two failures are the same error, and which of a log's failures must each be excused.

A family is too coarse for that: it holds every lint finding of a language, and every version of a missing package.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import PureWindowsPath
from typing import Any

from mining.assets import knowledge
from mining.records import UNEXPLAINED
from mining.signatures.masks import template_of
from mining.verdicts.records import Cause, Error

FailureRow = Mapping[str, Any]

# The machine's fault or a service's, which fails whatever job is running.
INFRASTRUCTURE = frozenset({"infrastructure", "network", "hardware"})
# Any number of unrelated faults end in these, so only the same test is the same failure.
_EXHAUSTION = frozenset({"out_of_memory", "host_memory", "killed", "timeout", "hang", "collective", "network"})
ASSERTIONS = frozenset({"assertion", "test_assertion"})
GENERIC = _EXHAUSTION | ASSERTIONS
MESSAGE_CHARS = 500

_ENDS_ITS_PROCESS = _EXHAUSTION | INFRASTRUCTURE | {"crash"}
_ADDRESS = re.compile(r"\b0x[\da-fA-F]{6,}|(?<=\.\.\.)[\da-f]{4,}(?=>)")
_NUMBER = re.compile(r"\b\d+\b")
_FILE_OF_FRAME = re.compile(r"(?:.* \()?(.+?)(?::\d+)?\)?")


def error_of(row: FailureRow) -> Error:
    message, is_finding = (row["message"] or "")[:MESSAGE_CHARS], is_a_finding(row)
    if is_outage := row["category"] in INFRASTRUCTURE:
        # One outage is worded in many ways: refused, reset, timed out.
        words = ""
    elif row["category"] == "lint":
        # All findings share a signature. Their numbers include lines, which move.
        words = _NUMBER.sub("0", message)
    else:
        words = (row["template"] or "").partition("\n")[0]
    return Error(
        family_id=row["family_id"],
        words=words,
        error_type=None if is_outage else row["error_type"],
        details=details_in(message, is_outage=is_outage),
        file=_lasting_part(_files(row["frames"])[0]) if is_finding and row["frames"] else None,
        test=steady(row["test_id"]),
        # A step with no name goes by its command, which may hold a temporary folder or a port.
        step=None if row["test_id"] or not row["step"] else template_of(row["step"]),
    )


def is_a_finding(row: FailureRow) -> bool:
    """What a compiler, linker or linter says of the code. The same code gives it the same number of times."""
    is_gpu_fault = row["is_gpu"] and row["category"] != "kernel_compile"
    return not (row["test_id"] or is_gpu_fault or row["category"] in _ENDS_ITS_PROCESS or len(row["frames"] or ()) > 1)


# Witnesses repeat their messages: 0.1 µs each in place of 26.
@lru_cache(maxsize=4096)
def details_in(message: str, *, is_outage: bool = False) -> frozenset[str]:
    """The versions, host names, addresses and codes in its first line."""
    line = message.partition("\n")[0]
    return frozenset(found for pattern in _detail_patterns(is_outage) for found in pattern.findall(line))


@cache
def _detail_patterns(is_outage: bool) -> list[re.Pattern[str]]:
    kinds = knowledge("verdicts/data/details.toml")
    return [re.compile(entry[0]) for kind in kinds if not (is_outage and kind == "codes") for entry in kinds[kind]]


def steady(test_id: str | None) -> str | None:
    """A parameter's address differs from run to run, and so does the end of one that was shortened."""
    return test_id and _ADDRESS.sub("0x", test_id)


def causes_in(rows: Sequence[FailureRow], stage_reached: str | None) -> list[Cause]:
    """Each distinct error of one log that must be excused. `rows` are those of verdicts/failures.sql."""
    by_id = {row["failure_id"]: row for row in rows}
    copies: dict[Error, list[FailureRow]] = defaultdict(list)
    followers: dict[str, set[Error]] = defaultdict(set)
    for row in rows:
        if row["category"] == UNEXPLAINED:
            continue
        cause = by_id.get(row["cause_failure_id"])
        if row["role"] in ("survived", "wrapper"):
            # It may be a failure of its own, so the job's first witness must have it too.
            followers[rows[0]["failure_id"]].add(error_of(row).anywhere)
        elif row["role"] == "cause" or cause is None or _stands_alone(row, cause):
            copies[error_of(row)].append(row)
        else:
            followers[cause["failure_id"]].add(error_of(row).anywhere)
    # Among several causes, a low confidence says only that any of them could be the primary one.
    own = [same[0] for same in copies.values() if same[0]["role"] == "cause"]
    is_guess = [row["confidence"] for row in own] == ["low"]
    return [_cause(error, same, followers, stage_reached, is_guess=is_guess) for error, same in copies.items()]


def _stands_alone(victim: FailureRow, cause: FailureRow) -> bool:
    """A compilation's second error, or a test that failed in a process that was still sound, may be a second fault."""
    if is_a_finding(cause):
        return is_a_finding(victim) and bool(victim["frames"] or victim["category"] == cause["category"])
    is_sound = not cause["is_gpu"] and cause["category"] not in _ENDS_ITS_PROCESS
    return is_sound and victim["test_id"] not in (None, cause["test_id"])


def _cause(
    error: Error,
    copies: Sequence[FailureRow],
    followers: Mapping[str, set[Error]],
    stage_reached: str | None,
    *,
    is_guess: bool,
) -> Cause:
    row = copies[0]
    # The repeats of a numeric check are its failed cases. Those of other errors are copies, as from each rank.
    counts_repeats = (is_a_finding(row) and row["format"] != "python") or row["format"] == "mismatch"
    plain = ("title", "category", "is_gpu", "error_type", "message", "error_line", "test_id", "step", "stage", "suite")
    return Cause(
        **{name: row[name] for name in (*plain, "has_call_site")},
        is_guess=is_guess or row["confidence"] == "status_only",
        error=error,
        is_finding=is_a_finding(row),
        counts_repeats=counts_repeats,
        times=sum(copy["repeats"] for copy in copies) if counts_repeats else len(copies) if error.test else 1,
        followers=frozenset(one for copy in copies for one in followers.get(copy["failure_id"], ())) - {error.anywhere},
        files=tuple(dict.fromkeys(file for copy in copies for file in _files(copy["frames"]))),
        is_after_tests=stage_reached == "test" and not row["test_id"] and row["stage"] in (None, "test"),
    )


class ChangedPaths:
    """A change's files. A log gives a path from the machine's root, the build folder or the installed package."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for path in paths:
            if parts := _parts(path):
                self._by_stem[_stem(parts[-1])].append((path, parts))

    def __bool__(self) -> bool:
        return bool(self._by_stem)

    def touching(self, cause: Cause) -> str | None:
        """A changed file that is in the error's stack, or holds its test."""
        if not self:
            return None
        test = (cause.test_id or "").partition("[")[0]
        # A line that no parser knows may still start with its file.
        named = cause.message[:MESSAGE_CHARS].replace(":", " ").split() if cause.is_finding else ()
        files = (*cause.files, test.partition("::")[0], *(word.strip("'\"`(),") for word in named))
        return next(filter(None, map(self._like, files)), None) or self._named_after(test)

    def _like(self, file: str) -> str | None:
        parts = _parts(file)
        # A dependency's utils.py is not the project's.
        least = 2 if {"site-packages", "dist-packages"} & set(parts) else 1
        for path, own in self._by_stem.get(_stem(parts[-1]), ()) if parts else ():
            shared = max(min(len(parts), len(own), 2), least)
            if parts[-shared:] == own[-shared:]:
                return path
        return None

    def _named_after(self, test: str) -> str | None:
        """unittest, JUnit and CTest name a test by its module, class or program, and give no file."""
        names = [] if "/" in test else re.split(r"::|[.#\s]", test)
        return next((path for name in names if "test" in name.lower() for path, _ in self._by_stem.get(name, ())), None)


def _files(frames: Sequence[str] | None) -> list[str]:
    """A stored frame is `function (file:line)` or `file:line`."""
    return [found[1] if (found := _FILE_OF_FRAME.fullmatch(frame)) else frame for frame in frames or ()]


def _lasting_part(path: str) -> str:
    """Any folder of an absolute path may be named after the run. Only the logs can tell, as `wordings` has them do."""
    return "/".join(_parts(path)[-1 if PureWindowsPath(path).root else -2 :])


def _parts(path: str) -> list[str]:
    return [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name
