"""Stores the results that jobs list for their tests."""

import zlib
from collections.abc import Iterable, Iterator

from mining.digests import digest
from mining.lake.lake import Lake
from mining.lake.schema.results import TEST_RUNS, TEST_SETS
from mining.records import Diagnosis, Row
from mining.results.reading import key_of, read_results

# A run stores one id for each set, and a test that fails or is new stores its set again.
_USUAL_SET_SIZE = 128


class ResultWriter:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._read: list[str] = []
        self._runs: list[Row] = []
        self._sets: dict[str, list[str]] = {}

    def add(self, document: Row, text: bytes | None, diagnosis: Diagnosis) -> None:
        self._read.append(document["document_id"])
        if not text or document["kind"] != "ci_job" or document["pull_request"] is not None:
            return
        results = read_results(text)
        if not results.is_listed:
            return
        # A test can pass and then fail in its teardown, or pass in one build and fail in the next.
        failures = (each.trace.test_id for each in diagnosis.failures if each.role != "survived")
        failed = {key_of(test) for test in (*failures, *results.failed) if test}
        passed = {key: test for test in sorted(results.passed) if (key := key_of(test)) not in failed}
        sets = {digest(*tests): tests for tests in _in_sets(passed.values())}
        self._sets |= sets
        self._runs.append(
            {
                "document_id": document["document_id"],
                "passed_sets": list(sets),
                "failed_tests": sorted(results.failed),
                "retried_tests": sorted(results.retried),
            }
        )

    def flush(self) -> None:
        if self._sets:
            self._lake[TEST_SETS].insert_missing(
                [{"test_set_id": id_, "test_ids": each} for id_, each in self._sets.items()]
            )
        self._lake[TEST_RUNS].replace("document_id", self._read, self._runs)
        self._read, self._runs, self._sets = [], [], {}


def _in_sets(tests: Iterable[str]) -> Iterator[list[str]]:
    """The names themselves say where a set ends, so most sets stay the same when tests come, go or change shard."""
    found: list[str] = []
    for test in tests:
        found.append(test)
        if zlib.crc32(test.encode()) % _USUAL_SET_SIZE == 0:
            yield found
            found = []
    if found:
        yield found
