"""Each named query, on the story in conftest.py."""

import pytest

from mining.analytics import queries
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.warehouse import catalog
from mining.warehouse.settings import DEFAULTS
from tests.analytics.history import History, monday

LAST_WEEK = {"since": "2026-W07"}
# The query, its parameters, the columns to compare, and every row.
ANSWERS = [
    ("bad_runners", {}, "runner family_id failed_jobs peer_rate", [("gpu-a", "ff-machine", 12, 0)]),
    ("bad_runners", LAST_WEEK, "runner", []),
    ("broken_families", {}, "family_id longest_streak", [("bb-fixed", 20), ("cc-returned", 20), ("dd-broken", 3)]),
    ("collateral", {}, "family_id victims documents", [("dd-broken", 3, 3)]),
    ("error_codes", LAST_WEEK, "category error_code incidents families", [("other", None, 23, 2), ("out_of_memory", "runtime:2", 5, 1)]),
    ("failing_tests", {}, "test_id failed_jobs family_ids", [("test_big", 30, ["aa-oom"]), ("test_race", 1, ["ee-flaky"])]),
    ("failing_tests", {"project": "other"}, "test_id", []),
    ("family_history", {"family": "cc"}, "failed_jobs trend", [(20, "too_few"), *[(0, "fixed")] * 4, (20, "returned")]),
    ("first_bad_commits", {"family": "dd"}, "last_good_commit first_bad_commit failed_jobs", [("good0000", "bad10000", 3)]),
    ("fixes", {"project": "example/app"}, "family_id fixed_in held returned_in", [("bb-fixed", monday(4), True, None), ("cc-returned", monday(0), False, monday(5))]),
    ("flaky_families", {}, "family_id passed_on_retry", [("ee-flaky", 1), ("aa-oom", 0)]),
    ("hours_lost", {"until": "2026-W04"}, "family_id hours_lost failed_jobs", [("aa-oom", 10, 10)]),
    ("missed_by_ci", {}, "family_id reports", [("ii-users", 2)]),
    ("muted", {}, "family_id owner tickets", [("hh-muted", "infra", ["T-7"])]),
    ("new_families", {}, "family_id incidents backends", [("dd-broken", 3, ["cuda"])]),
    ("platform_specific", {}, "family_id scope", [("bb-fixed", "specific"), ("cc-returned", "specific"), ("gg-lint", "specific"), ("aa-oom", "not_tested_elsewhere"), ("ee-flaky", "not_tested_elsewhere"), ("ff-machine", "too_few"), ("dd-broken", "too_few")]),
    ("red_jobs", {}, "job_name family_id commit", [("nightly-cuda", "dd-broken", "bad30000")]),
    ("top_by_architecture", LAST_WEEK, "gpu_arch rank family_id", [("gfx942", 1, "cc-returned"), ("sm_90", 1, "aa-oom"), ("unknown", 1, "dd-broken")]),
    ("top_by_rate", LAST_WEEK, "family_id failed_jobs total_jobs", [("dd-broken", 3, 4), ("cc-returned", 20, 60), ("aa-oom", 5, 65)]),
    ("unexplained_jobs", {}, "external_id log_status", [("mystery", "expired")]),
    ("version_changes", {}, "family_id driver_before driver_after", [("dd-broken", "550", "570")]),
    ("what_changed", {}, "trend family_id", [("new", "dd-broken"), ("returned", "cc-returned"), ("fixed", "bb-fixed")]),
    ("what_changed", {"week": "2026-01-14"}, "trend family_id", [("new", "ee-flaky"), ("fixed", "cc-returned")]),
]  # fmt: skip


@pytest.fixture(scope="module")
def session(story):
    return queries.open_session(Lake.open(Location.parse(story)), DEFAULTS)


@pytest.mark.parametrize(("name", "parameters", "columns", "wanted"), ANSWERS, ids=[case[0] for case in ANSWERS])
def test_a_named_query_gives_the_known_answer(session, name, parameters, columns, wanted):
    result = queries.run(session, queries.query_of(name), parameters)
    places = [result.columns.index(column) for column in columns.split()]
    assert [tuple(row[place] for place in places) for row in result.rows] == wanted


@pytest.mark.parametrize("name", catalog.named_queries())
def test_selecting_from_a_named_query_takes_its_parameters(session, name):
    values = {"since": "2026-W03", "until": "2026-W08", "week": "2026-W07", "family": "dd", "project": "example/app"}
    given = {parameter: values[parameter] for parameter in catalog.named_queries()[name].entries if parameter in values}
    selected = list(queries.run(session, queries.query_of(f"from {name}"), given).rows)
    assert selected == list(queries.run(session, queries.query_of(name), given).rows)


def test_every_named_query_has_an_answer_above_and_describes_its_parameters(session):
    assert {case[0] for case in ANSWERS} == set(catalog.named_queries())
    assert not set(catalog.named_queries()) & set(catalog.definitions())
    for query in catalog.named_queries().values():
        (statement,) = session.connection.extract_statements(query.statement)
        assert set(query.entries) == statement.named_parameters, query.name


def test_every_named_query_is_empty_on_an_empty_lake(tmp_path):
    session = queries.open_session(History().write(tmp_path), DEFAULTS)
    for name in catalog.named_queries():
        assert list(queries.run(session, queries.query_of(name), {}).rows) == []
