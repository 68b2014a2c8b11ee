"""top, show and status, as a person reads them."""

import json
import subprocess
import sys
from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest

from mining import dates
from mining.lake.schema.failures import DIAGNOSES
from mining.lake.schema.signatures import MEMBERS
from tests.analytics.history import History, at, fault


@pytest.fixture
def run(failmine, story, monkeypatch):
    monkeypatch.setenv("FAILMINE_LAKE", str(story))
    return failmine


def ids(outcome):
    return [row["family_id"] for row in outcome.rows]


def words(text):
    return " ".join(text.split())


def test_top_accounts_for_every_failed_job_and_says_what_it_hides(run):
    out = run("top").out
    assert out.startswith("189 failed jobs and 3 reports: 8 families, 1 new, 1 unexplained\n")
    assert "1 bb-fixed 100 28% (23-33) 2026-02-04 fixed Title of bb-fixed [only here]" in words(out)
    assert "[NEW] Title of dd-broken" in out
    assert out.index("CUDA: 6 families") < out.index("ROCm: 1 family")
    assert "gg-lint" not in out
    assert "hh-muted" not in out
    assert "Not shown: 1 family unrelated to a GPU" in out
    assert "Not shown: 1 muted family" in out


def test_top_has_the_rows_and_columns_of_ranking(run):
    outcome = run("top", "--all", "--format", "jsonl")
    assert sorted(outcome.rows, key=lambda row: (row["backend"], row["rank"])) == run.sql("from ranking")
    assert "1 muted" in outcome.err


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        (["--since", "2026-W07"], ["cc-returned", "aa-oom", "dd-broken"]),
        (["--since", "9 Feb 2026", "--by", "rate", "--limit", "1"], ["dd-broken", "cc-returned"]),
        (["--until", "2026-01-06", "--branch", "main", "--by", "project,hours"], ["aa-oom", "bb-fixed", "cc-returned"]),
        (["--new"], ["dd-broken"]),
        (["--commit", "BAD2"], ["dd-broken"]),
        (["--commit", "bad20000ffffffff"], ["dd-broken"]),
        (["--run", "run-1", "--new", "--project", "Example/App"], ["dd-broken"]),
        (["--run", "run-2", "--new"], []),
        (["--job", "NIGHTLY"], ["dd-broken"]),
        (["--by", "arch", "--platform", "GFX942"], ["cc-returned"]),
        (["--test", "test_r*e"], ["ee-flaky"]),
        (["--active"], ["aa-oom", "cc-returned", "dd-broken"]),
        (["--branch", "x' or true --"], []),
    ],
)
def test_tops_flags_choose_the_families(run, flags, wanted):
    assert sorted(ids(run("top", *flags, "--format", "jsonl"))) == sorted(wanted)


def test_by_names_the_first_column(run):
    rows = run("top", "--by", "Architecture", "--by", "rate", "--format", "jsonl").rows
    assert {row["gpu_arch"] for row in rows} == {"gfx942", "sm_90", "unknown"}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--by", "colour"], "it takes backend, arch"),
        (["--by", "os,arch"], "only one of"),
        (["--since", "1d", "--until", "2d"], "must be before"),
        (["--since", "soon"], "not a date"),
        (["--by", "code,rate"], "only families have rates"),
        (["--owner", "a", "--unowned"], "only one of"),
        (["--commit", ""], "--commit is empty"),
        (["--platform", "tpu"], "no backend is named 'tpu'; the lake has: cpu, cuda, rocm"),
    ],
)
def test_a_wrong_flag_is_named(run, flags, said):
    assert said in run("top", *flags, code=2).err


def test_an_empty_selection_says_why(run):
    assert "The newest document is from 2026-02-15" in " ".join(run("top", "--since", "2026-06-01").out.split())
    assert "The nearest: example/app" in run("top", "--project", "app").out
    assert "finished, and none failed" in run("top", "--commit", "good").out


@pytest.mark.parametrize("columns", [80, 140])
def test_text_fits_the_terminal(run, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    for command in (["top"], ["show", "dd"], ["sql", "--list"]):
        assert max(map(len, run(*command).out.splitlines())) <= columns


def test_top_loads_no_heavy_library(story):
    code = (
        f"from mining.cli.app import invoke; import sys; invoke(['top', '--lake', {str(story)!r}]); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "duckdb" in loaded
    assert not {"pyarrow", "scipy", "numpy", "pandas", "pydantic", "rich"} & set(loaded)


@pytest.mark.parametrize("command", ["top", "status"])
def test_a_missing_or_empty_lake_says_what_to_do(failmine, command):
    assert "failmine demo" in failmine(command, code=2).err
    History().write("lake")
    assert "The lake is empty. Fill it with `failmine run" in failmine(command).out


@pytest.mark.parametrize(
    ("add", "said"),
    [
        (partial(History.job, mined=False), ["Not mined yet: 1 failed job. Run `failmine mine`"]),
        (partial(History.job, backend="cpu"), ["Not shown: 1 family unrelated to a GPU"]),
        (History.job, ["no rates: no passing job is stored", "No job ran on another platform"]),
        (History.report, ["Not shown: 1 family unrelated to a GPU"]),
    ],
)
def test_top_says_what_a_lake_cannot_tell(failmine, add, said):
    history = History()
    add(history, at(), fault("a", is_gpu=False))
    history.write("lake")
    out = failmine("top").out
    assert [note for note in said if note not in out] == []


def test_show_tells_the_whole_story_of_a_family(run):
    out = words(run("show", "dd").out)
    for passage in (
        "dd-broken Title of dd-broken",
        "https://ci.example/1 | index out of bounds",
        "CUDA 3 failed jobs, in 4 attempts",
        "new in 2026-W07: 3 of 4 attempts",
        "Broken: it has failed as many as 3 trunk commits in a row.",
        "last good good0000, first bad bad10000, driver changed from 550 to 570.",
        "commit bad30000 with driver 570 pytest -k gather",
        "sig-dd-broken 3 failures; the first of its kind",
    ):
        assert passage in out


@pytest.mark.parametrize(
    ("family", "passage"),
    [
        ("aa", "31 test_big Linked reports 2026-01-12 Out of memory [closed, fixed] https://example.org/9"),
        ("ee", "Flaky: 1 of 1 retried job then passed."),
        ("ff", "Suspect runner gpu-a: it had this failure in 12 of 20 attempts (60%), against 0% on other runners"),
        ("hh", "owner infra tickets T-7 muted"),
        ("ii", "Users report it, but it has failed no job"),
        ("jj", "incidents none not counted 3 caused by an earlier failure"),
        ("yy", "yy-empty has no failures now"),
    ],
)
def test_show_suits_its_words_to_the_family(run, family, passage):
    assert passage in words(run("show", family).out)


def test_show_takes_a_retired_id_and_gives_json(run):
    outcome = run("show", "zz-retired", "--format", "json")
    (family,) = json.loads(outcome.out)
    assert "the family is now aa-oom" in outcome.err
    assert (family["family_id"], family["incidents"], len(family["weeks"])) == ("aa-oom", 31, 6)
    assert "no family has the id" in run("show", "nothing", code=2).err


def test_text_from_logs_stays_text_and_show_says_why_members_joined(failmine):
    hostile = "\x1b]0;title\x07 [bold]<b>x</b> ``` [a](b)"
    history = History()
    history.job(
        at(), fault("a", excerpt=f"```\n{hostile}", test_id=hostile), fault("a", signature_id="second"), name=hostile
    )
    history.add(
        MEMBERS,
        signature_id="second",
        cluster_id="a",
        hard_key="key-a",
        nearest_signature_id="sig-a",
        score=0.87,
        shared_terms=["gather"],
    )
    history.rule("note", "a", "a", title=hostile)
    history.write("lake")
    shown, markdown = failmine("show", "a").out, failmine("show", "a", "--format", "markdown").out
    assert "\x1b" not in failmine("top").out + shown + markdown
    assert "[bold]<b>x</b>" in shown
    assert "similarity 0.87 to sig-a (both have gather)" in shown
    before, inside, after = markdown.split("\n````\n")
    assert "<b>" in inside
    assert "<b>" not in before + after


def test_status_counts_what_is_missing_and_says_what_to_do(failmine):
    history = History()
    history.job(at(), "a")
    history.job(at(), "unexplained", log_status="expired", text_id=None)
    history.job(None, "a", mined=False)
    changed = history.job(at(), "a")
    history.add(DIAGNOSES, document_id=changed, content_hash="earlier", failures_left_out=7)
    history.pull("ci", at(1))
    history.pull("ci", at(2), outcome="failed", error="line 3 is not JSON", gaps='{"bad_row": 1}')
    history.write("lake")
    Path("failmine.toml").write_text('[[sources]]\nname = "later"\ntype = "github_issues"\nproject = "a/b"\n')
    out = words(failmine("status").out)
    for passage in (
        "1 undated",
        "unexplained 1 of 4 failed jobs",
        "3 stored, 1 expired",
        "left out 7 failures",
        "last success 2026-01-12 00:00 UTC",
        "failed: line 3 is not JSON gaps 1 bad row",
        "Never pulled: later.",
        "Not mined yet: 2 documents.",
        "since the mining of 2 documents. Mine everything again to apply them. Run `failmine mine --all`.",
        "No passing job is stored",
    ):
        assert passage in out
    rows = failmine("status", "--format", "jsonl").rows
    assert [(row["source"], row["documents"], row["gaps"]) for row in rows] == [
        ("ci", 4, {"bad_row": 1}),
        ("later", None, None),
    ]


def test_a_sources_cursor_stops_at_the_first_hole(failmine):
    history = History()
    start = dates.now() - timedelta(days=30)
    for first, last, moves in ((0, 5, True), (4, 9, True), (12, 20, True), (0, 20, False)):
        window = {"window_start": start + timedelta(days=first), "history_start": start, "moves_cursor": moves}
        history.pull("ci", start + timedelta(days=last), source_type="jenkins", cursor_key="key", **window)
    history.write("lake")
    wanted = start + timedelta(days=9)
    assert dates.parse_time(failmine.sql("sources")[0]["cursor"]) == wanted
    assert "Stale: ci." in failmine("status").out
    Path("failmine.toml").write_text('[[sources]]\nname = "ci"\ntype = "github_actions"\nproject = "a/b"\n')
    assert "ci is stale: it is pulled only up to" in failmine("top").out


def test_a_mined_log_is_ranked_shown_and_healthy(failmine):
    log = 'Traceback (most recent call last):\n  File "train.py", line 3, in step\n    loss.backward()\nRuntimeError: HIP error: an illegal memory access was encountered\n'
    job = {"kind": "ci_job", "job_name": "unit", "created_at": dates.now().isoformat()}
    jobs = [job | {"id": 1, "conclusion": "failure", "body": log}, job | {"id": 2, "conclusion": "success"}]
    Path("jobs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in jobs))
    failmine("pull", "jobs.jsonl")
    assert "Run `failmine mine`" in failmine("status").out
    failmine("mine")
    (row,) = failmine("top", "--since", "24h", "--format", "jsonl").rows
    assert (row["backend"], row["rate"]) == ("rocm", 0.5)
    assert "step (train.py:3)" in failmine("show", row["family_id"][:4]).out
    assert "To do" not in failmine("status").out


def test_tops_headline_follows_its_filters_and_each_count_leads_to_a_list(run):
    headline, red, *_ = run("top", "--new").out.splitlines()
    assert headline == "3 failed jobs: 1 family, 1 new, 0 unexplained"
    assert red.startswith("In the last 7 days: 1 trunk job")
    assert run("top", "--platform", "ROCm").out.startswith("40 failed jobs: 1 family,")
    assert "No family is owned by nobody." in run("top", "--owner", "nobody").out
    assert "`failmine top --list unexplained`" in run("top").out
    assert [row["external_id"] for row in run("top", "--list", "unexplained", "--format", "jsonl").rows] == ["mystery"]
    assert "latest 2 of 3" in run("top", "--new", "--list", "failed", "--limit", "2").err


def test_ranks_have_no_gaps_where_families_are_left_out(run):
    rows = run("top", "--active", "--format", "jsonl").rows
    assert [row["rank"] for row in rows if row["backend"] == "cuda"] == [1, 2]
    assert " 2 dd-broken " in words(run("top", "--active").out)


def test_show_gathers_what_is_not_known_in_one_place(run):
    known, unknown = run("show", "hh").out.split("Not known yet")
    assert "Cannot tell" not in known + unknown
    assert "Whether it is flaky: no job that had it ran again on the same commit. Retry a failed job." in unknown
