"""The base views, on rows with known answers."""

import pytest

from mining.analytics.connection import connect, fetch, open_views
from mining.analytics.ids import resolve_family
from mining.analytics.summaries import family_summaries
from mining.errors import UsageError
from mining.lake.schema.signatures import MEMBERS
from mining.warehouse import catalog
from tests.analytics.history import History, at, fault


def by(key, rows, value):
    return {row[key]: row[value] for row in rows}


def test_every_view_is_empty_on_an_empty_lake_and_every_column_has_a_comment(tmp_path):
    connection = connect(History().write(tmp_path))
    for view in catalog.public_views():
        assert fetch(connection, f"from {view.name}") == []
        columns = fetch(
            connection, "from duckdb_columns() where schema_name = 'main' and table_name = $name", name=view.name
        )
        assert columns
        assert all(column["comment"] for column in columns)
        assert set(view.entries) <= {column["column_name"] for column in columns}


def test_each_definition_can_be_asked_for_alone(tmp_path):
    lake = History().write(tmp_path)
    for view in catalog.public_views():
        assert fetch(connect(lake, views=[view.name]), f"from {view.name}") == []


def test_text_is_null_where_there_is_none_or_it_was_dropped_and_is_not_read_unless_named(tmp_path):
    history = History()
    kept = history.job(at(), "a", text="a log")
    dropped = history.job(at(), "a", text="an old log", text_dropped=True)
    passing = history.job(at())
    query = history.views(tmp_path, "documents")
    assert by("document_id", query("from documents"), "text") == {kept: "a log", dropped: None, passing: None}
    plan = query("explain (format json) select title from documents")[0]["explain_value"]
    assert '"title"' in plan
    assert '"text"' not in plan


def test_what_a_jobs_logs_show_applies_to_its_passes_and_its_silent_or_weak_failures(tmp_path):
    history = History()
    silent = {"name": "unit", "backend": "unknown"}
    history.job(at(), "a", **silent, shows={"backend": "rocm", "gpu_arch": "gfx90a"}, title="strong")
    history.job(at(), "a", **silent, shows={"backend": "cuda", "backend_is_weak": True}, title="weak")
    history.job(at(), "a", **silent, shows={"backend": "cuda", "backend_is_weak": True}, title="weak")
    history.job(at(), "a", **silent, title="silent")
    history.job(at(), **silent, title="passing")
    history.job(at(), **silent, labels=["other"], title="other labels")
    query = history.views(tmp_path, "jobs", "failures", "documents")
    for view, titles in {
        "jobs": ["strong", "weak", "silent", "passing"],
        "failures": ["strong", "weak", "silent"],
    }.items():
        rows = query(
            f"select title, backend || ' ' || gpu_arch as place from {view} join documents using (document_id)"
        )
        assert by("title", [row for row in rows if row["place"]], "place") == dict.fromkeys(titles, "rocm gfx90a")
    assert query("select count(*) as n from failures where 'other logs of this job' in platform_evidence") == [{"n": 3}]


def test_weak_evidence_is_handed_on_only_where_most_logs_have_it_and_an_accelerator_is_shared(tmp_path):
    history, weak = History(), {"backend": "cuda", "backend_is_weak": True}
    logs = {
        "once": [weak],
        "seldom": [weak, weak, None, None, None],
        "mostly": [weak, weak, None],
        "tpu": [{"backend": "other", "accelerator": "tpu"}, weak],
    }
    for name, shown in logs.items():
        for shows in shown:
            history.job(at(), "a", name=name, backend="unknown", shows=shows)
        history.job(at(), name=name, backend="unknown")
    query = history.views(tmp_path, "jobs", "failures")
    passes = query("select job_name, coalesce(accelerator, backend) as place from jobs where conclusion = 'success'")
    assert by("job_name", passes, "place") == {"once": "unknown", "seldom": "unknown", "mostly": "cuda", "tpu": "tpu"}
    assert query("select distinct accelerator from failures where job_name = 'tpu'") == [{"accelerator": "tpu"}]


def test_strong_evidence_in_a_log_is_never_overruled_and_a_mixed_pool_has_no_one_model(tmp_path):
    history = History()
    for shows in ({"gpu_model": "A100"}, {"gpu_model": "H100"}, {"backend": "rocm"}):
        history.job(at(), "a", shows=shows)
    history.job(at())
    rows = history.views(tmp_path, "jobs")("select backend, gpu_model from jobs order by document_id")
    assert [tuple(row.values()) for row in rows] == [("cuda", "A100"), ("cuda", "H100"), ("rocm", None), ("cuda", None)]


def test_the_log_decides_a_job_that_came_with_no_conclusion_but_a_guessed_pass_gives_no_rate(tmp_path):
    history = History()
    history.job(at(), "a", fault("b"), conclusion=None, shows={"conclusion": "failure"})
    history.job(at(), conclusion=None, text_id="t", shows={"conclusion": "success"})
    history.job(at(), conclusion=None)
    query = history.views(tmp_path, "jobs", "ranked")
    assert [row["conclusion"] for row in query("from jobs order by document_id")] == ["failure", "success", None]
    assert [row["rate"] for row in query("from ranked()")] == [None, None]


BRANCHES = [
    ("usual", "push", "main"),
    ("usual", "schedule", "refs/heads/master"),
    ("usual", "push", "release/2.1"),
    ("usual", "pull_request", "main"),
    ("usual", "merge_request_event", "feature"),
    ("usual", None, None),
    ("unusual", "push", "stable"),
    ("unusual", "pull_request_target", "main"),
    ("unusual", None, "PR-12"),
]


@pytest.mark.parametrize(
    ("configured", "trunk"), [((), [0, 1, 5, 6]), (("release/*", "it's"), [2, 5]), (("master", "stable"), [1, 5, 6])]
)
def test_the_trunk_is_as_configured_else_a_usual_name_else_any_branch(tmp_path, configured, trunk):
    history = History()
    for project, event, branch in BRANCHES:
        history.job(at(), "a", project=project, event=event, branch=branch)
    query = history.views(tmp_path, "jobs", "failures", trunk_branches=configured)
    for view in ("jobs", "failures"):
        found = [row["is_trunk"] for row in query(f"from {view} order by document_id")]
        assert found == [number in trunk for number in range(len(BRANCHES))]


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    history = History()
    history.job(at(0), "abc111", fault("abc111", test_id="second"))
    history.job(at(1), fault("abc111", signature_id="joined"), backend="rocm", name="test-rocm")
    history.add(MEMBERS, signature_id="joined", cluster_id="abc111", nearest_signature_id="sig-abc111", title="no")
    history.job(at(2), "old222")
    history.job(at(3), fault("old222", signature_id="parted"))
    history.job(at(4), fault("old222", signature_id="parted", failure_id="moved"))
    history.job(at(5), "abd333", fault("ddd444", role="victim"), fault(None, signature_id="ungrouped"))
    history.job(at(5), "abd333", conclusion="cancelled")
    history.report(
        at(6), "abc111", thread_id="t", title="Crash", url="https://example.org/1", state="closed", resolution="fixed"
    )
    history.report(at(7), "abc111", thread_id="t", title="Re: Crash")
    history.report(at(8), "abc111", title="Again", state="open")
    history.add(MEMBERS, signature_id="gone", cluster_id="fff999", title="Gone")
    history.rule("cluster", "old222", "abc111")
    history.rule("alias", "old222", "abc111")
    history.rule("signature", "parted", "eee555")
    history.rule("failure", "moved", "eee666", signature_id="parted")
    history.rule("inherit", "abd333", "ignored")
    history.rule("note", "abd333", "abd333", title="Renamed", is_muted=True, owner="gpu-team", tickets=["T-1"])
    return open_views(history.write(tmp_path_factory.mktemp("lake")))


def test_a_failures_family_follows_the_most_exact_ruling(corrected):
    assert by("family_id", fetch(corrected, "from families"), "failures") == {
        "abc111": 7,
        "eee555": 1,
        "eee666": 1,
        "abd333": 2,
        "ddd444": 1,
    }
    assert fetch(corrected, "select signature_id from failures where family_id is null") == [
        {"signature_id": "ungrouped"}
    ]
    assert fetch(corrected, "from family_aliases") == [{"old_family_id": "old222", "family_id": "abc111"}]


def test_a_title_is_a_persons_else_the_founders_else_a_members(corrected):
    titles = by("family_id", fetch(corrected, "from families"), "title")
    assert titles.items() >= {"abd333": "Renamed", "abc111": "Title of abc111", "eee666": "Title of old222"}.items()


def test_incidents_are_threads_and_failed_jobs_with_the_family_as_a_cause(corrected):
    families = fetch(corrected, "from families")
    assert by("family_id", families, "incidents").items() >= {"abc111": 5, "abd333": 1, "ddd444": 0}.items()
    assert by("family_id", families, "first_seen").items() >= {"abc111": at(0), "ddd444": at(5)}.items()


def test_a_muted_family_leaves_the_ranking_without_a_gap(corrected):
    rows = fetch(corrected, "from ranking where backend = 'cuda'")
    assert [(row["rank"], row["family_id"]) for row in rows] == [(1, "abc111"), (2, "eee666"), (3, "eee555")]


@pytest.mark.parametrize(
    ("typed", "live"),
    [("abc111", "abc111"), (" ABC", "abc111"), ("old222", "abc111"), ("ol", "abc111"), ("ff", "fff999")],
)
def test_an_id_resolves_from_a_prefix_also_when_it_is_retired_or_empty(corrected, typed, live):
    assert resolve_family(corrected, typed) == live


@pytest.mark.parametrize(
    ("typed", "named"),
    [
        ("ab", r"2 families: abc111 \(Title of abc111\); abd333"),
        ("abc112", "mean abc111"),
        ("renamed", "mean abd333"),
        ("", "top --all"),
        ("%", "top --all"),
    ],
)
def test_an_ambiguous_or_unknown_id_names_the_candidates(corrected, typed, named):
    with pytest.raises(UsageError, match=named):
        resolve_family(corrected, typed)


def test_a_summary_has_platforms_notes_and_one_entry_for_each_thread(corrected):
    found = family_summaries(corrected, ["abc111", "abd333", "fff999"])
    assert set(found) == {"abc111", "abd333"}
    assert list(found["abc111"].platforms.items()) == [("cuda", 4), ("rocm", 1)]
    reports = [(report.title, report.state, report.resolution) for report in found["abc111"].linked_reports]
    assert reports == [("Crash", "closed", "fixed"), ("Again", "open", None)]
    assert (found["abd333"].tickets, found["abd333"].owner) == (["T-1"], "gpu-team")
