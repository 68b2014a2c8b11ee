"""The tables of tests' results. Most tests pass in run after run, so the names of those are stored once, in sets."""

from mining.lake.schema.spec import Columns, table

COLUMNS: Columns = {
    "test_set_id": ("VARCHAR", "Digest of a set's test ids"),
    "test_ids": ("VARCHAR[]", "The tests in the set"),
    "passed_sets": ("VARCHAR[]", "The sets that hold the tests that passed"),
    "failed_tests": ("VARCHAR[]", "The tests that the job lists as failed"),
    "retried_tests": ("VARCHAR[]", "The tests that failed, and then passed in the same job"),
}

TEST_SETS = table("test_sets", "Some tests that passed together in a job", key="test_set_id", columns="test_ids")
TEST_RUNS = table(
    "test_runs",
    "A job attempt that lists its tests' results, unless it tested a pull request",
    key="document_id",
    columns="passed_sets failed_tests retried_tests",
)

TABLES = (TEST_SETS, TEST_RUNS)
