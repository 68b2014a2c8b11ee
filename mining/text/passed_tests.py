"""The list of tests that passed, which a pull adds to a job's text. It is no part of how the job's log ended."""

from collections.abc import Iterable

_OPENING, _CLOSING = '<testsuite name="tests that passed">\n', "</testsuite>\n"


def passed_tests(cases: Iterable[str]) -> str:
    return "".join([_OPENING, *cases, _CLOSING])


def without_passed_tests(text: bytes) -> bytes:
    at = text.rfind(_OPENING.encode()) if text.endswith(f"/>\n{_CLOSING}".encode()) else -1
    return text[:at] if at >= 0 else text
