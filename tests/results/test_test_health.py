"""How tests stand, from mined logs and reports. One lake serves all, with a job for each topic."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from mining.analytics import tests as asking
from mining.analytics.connection import fetch, open_views
from mining.analytics.queue import Selection
from mining.cli.app import invoke
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.results import TEST_SETS
from mining.present import health, skip_lists
from tests.made_up import job, write_import
from tests.web.serving import serving

FLAKY, BROKEN, PASSING = ".X..X..X..", ".......XXX", ".........."
STEADY = [f"tests/test_many.py::test_{number}" for number in range(1000)]


def pytest_log(results, *, is_verbose=True):
    failed = [test for test, mark in results.items() if mark == "X"]
    words = {".": ["PASSED"], "X": ["FAILED"], "r": ["RERUN", "PASSED"], "-": []}
    files = dict.fromkeys(test.partition("::")[0] for test, mark in results.items() if mark != "-")
    progress = (
        [f"{test} {word} [ 50%]" for test, mark in results.items() for word in words[mark]]
        if is_verbose
        else [f"{file} {'F' if any(test.startswith(file) for test in failed) else '.'}. [100%]" for file in files]
    )
    summary = ["=== short test summary info ===", *(f"FAILED {test} - ValueError: no rows" for test in failed)]
    totals = f"=== {f'{len(failed)} failed, ' if failed else ''}2 passed in 1.00s ==="
    return "\n".join(["=== test session starts ===", *progress, *(summary if failed else []), totals, ""])


def junit(results):
    ends = {".": "/>", "X": '><failure message="no rows"/></testcase>'}
    cases = (f'<testcase classname="tests.test_ops" name="{name}"{ends[mark]}' for name, mark in results.items())
    return "\n".join(['<testsuite name="pytest">', *cases, "</testsuite>"])


def nights(name, tests, write=pytest_log, *, green_has_log=True, **fields):
    for day in range(max(map(len, tests.values()))):
        results = {test: marks[day] for test, marks in tests.items()}
        is_red = "X" in results.values()
        yield job(
            f"{name} {day} {fields.get('runner')}",
            job_name=name,
            commit=f"c{day}",
            created_at=(datetime(2026, 1, 5, tzinfo=UTC) + timedelta(days=day)).isoformat(),
            conclusion="failure" if is_red else "success",
            body=write(results) if is_red or green_has_log else None,
            **fields,
        )


def ops(**tests):
    return {f"tests/test_ops.py::test_{name}": marks for name, marks in tests.items()}


def history():
    listed = ops(add=FLAKY, add_scalar=BROKEN, both=FLAKY, rerun="..r..r.r..", gone="XXX-------", gaps="X-.-X-----")
    yield from nights("unit (MI355X)", listed | dict.fromkeys(STEADY, PASSING))
    yield from nights("unit (H100)", ops(add=PASSING, add_scalar=PASSING, both=BROKEN))
    yield from nights("unit (A100)", ops(add=PASSING), green_has_log=False)
    yield from nights("unit on a pull request", ops(add="X" * 10), pull_request=7)
    yield from nights("reports", {"test_xml": FLAKY, "test_other": "X" * 10}, junit)
    yield from nights("no green logs", ops(unlogged=BROKEN), green_has_log=False)
    quiet = ops(quiet=FLAKY, quiet_break=BROKEN, always="X" * 10)
    yield from nights("quiet", quiet, lambda results: pytest_log(results, is_verbose=False))
    yield from nights("shard 1", ops(moves="X-X-X-X-X-"), green_has_log=False)
    yield from nights("shard 2", ops(moves="-X-X-X-X-X"), green_has_log=False)
    yield from nights("fleet", ops(machine=BROKEN), runner="a")
    yield from nights("fleet", ops(machine=PASSING), runner="b")
    added = list(nights("added", ops(old=PASSING, added="-----XXX--")))
    yield from (run | {"body": None} if day in (1, 9) else run for day, run in enumerate(added))
    yield from nights("healed", ops(healed="X.X.X" + "." * 10), project="other")
    yield from nights("left", ops(stale=FLAKY, red="X" * 10), project="only red")
    yield job("later", job_name="later", project="only red", conclusion="failure", created_at="2026-03-01")


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    where = ["--lake", str(folder / "lake")]
    assert (
        invoke(["pull", str(write_import(history(), folder / "jobs.jsonl")), *where]) == invoke(["mine", *where]) == 0
    )
    return Lake.open(Location.parse(folder / "lake"))


@pytest.fixture(scope="module")
def database(lake):
    with open_views(lake) as opened:
        yield opened


@pytest.fixture(scope="module")
def rows(database):
    found = fetch(database, "select * from test_health")
    return {(row["job_name"], row["test_id"].rpartition("test_")[2]): row for row in found}


def test_each_test_has_its_results_and_state(rows):
    assert {key: (row["results"], row["state"]) for key, row in rows.items()} == {
        ("left", "stale"): (FLAKY, "flaky"),
        ("left", "red"): ("X" * 10, "unknown"),
        ("unit (MI355X)", "add"): (FLAKY, "flaky"),
        ("unit (MI355X)", "add_scalar"): (BROKEN, "broken"),
        ("unit (MI355X)", "both"): (FLAKY, "flaky"),
        ("unit (MI355X)", "rerun"): ("..r..r.r..", "flaky"),
        ("unit (MI355X)", "gone"): ("XXX-------", "retired"),
        ("unit (MI355X)", "gaps"): ("X-.-X-----", "failing"),
        ("unit (H100)", "both"): (BROKEN, "broken"),
        ("reports", "xml"): (FLAKY, "flaky"),
        ("reports", "other"): ("X" * 10, "broken"),
        ("no green logs", "unlogged"): (BROKEN, "broken"),
        ("quiet", "quiet"): (FLAKY, "flaky"),
        ("quiet", "quiet_break"): (BROKEN, "broken"),
        ("quiet", "always"): ("X" * 10, "broken"),
        ("shard 1", "moves"): ("X-X-X-X-X-", "broken"),
        ("shard 2", "moves"): ("-X-X-X-X-X", "broken"),
        ("fleet", "machine"): (BROKEN, "broken"),
        ("added", "added"): ("-----XXX-.", "passing"),
        ("healed", "healed"): ("X.X.X" + "." * 10, "passing"),
    }


def test_counts_and_commits_agree_with_the_results(rows):
    for row in rows.values():
        known = row["results"].replace("-", "")
        assert (row["runs"], row["failed_runs"], row["retried_runs"]) == (
            len(known) * (2 if row["job_name"] == "fleet" else 1),
            known.count("X"),
            known.count("r"),
        )
        assert row["red_streak"] == len(known) - len(known.rstrip("X"))
        if row["results"] == BROKEN:
            assert (row["last_good_commit"], row["first_bad_commit"]) == ("c6", "c7")
            assert "no rows" in row["title"]


def test_the_names_of_passing_tests_are_not_stored_for_each_run(lake):
    stored = sum(map(len, lake[TEST_SETS].read()["test_ids"].to_pylist()))
    assert len(STEADY) <= stored < 1.2 * len(STEADY)


def test_one_test_is_shown_on_each_gpu(database):
    table = asking.tests_side_by_side(database, Selection(test="add_scalar"))
    (row,) = table.rows
    cells = {kind: health.in_a_cell(row.cells[kind]) for kind in table.columns}
    assert cells == {"A100": "job passes", "H100": "passing", "MI355X": "broken"}


def test_real_pytest_skips_exactly_the_flaky_tests_and_says_why(failmine, lake, tmp_path):
    outcome = failmine("tests", "--skip-list", "pytest", "--lake", lake.location.uri)
    assert "Flaky in unit (MI355X): failed 3 of its last 10 runs (.X..X..X..), up to 2026-01-14." in outcome.err
    (tmp_path / "skip_flaky.py").write_text(outcome.out)
    (tmp_path / "tests").mkdir()
    names = ("add", "add_scalar", "both", "rerun", "xml", "quiet", "quiet_break", "moves", "healed", "stale")
    (tmp_path / "tests" / "test_ops.py").write_text("".join(f"def test_{name}(): pass\n" for name in names))
    command = [sys.executable, "-m", "pytest", "-v", "-rs", "-p", "skip_flaky"]
    ran = subprocess.run(
        command, capture_output=True, text=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, check=True
    )
    assert [name for name in names if f"::test_{name} SKIPPED" in ran.stdout] == ["add", "rerun", "xml", "quiet"]
    assert "needed a rerun in 3 of its last 10 runs" in ran.stdout


def test_the_explorer_has_the_same_rows_and_a_page_for_each_test(lake):
    test_id = "tests/test_ops.py::test_both"
    with serving(lake.location.uri) as site:
        broken = site.json("/tests", state="broken", job="H100")
        one = site.json("/test", id=test_id)
        jobs = site.json("/job-health", view="gpu")
        pages = [site.get(path).text for path in ("/job-health", "/tests", "/tests?view=gpu", f"/test?id={test_id}")]
        assert site.get("/test?id=<b>").status_code == 404
    assert [row["test_id"] for row in broken["rows"]] == [test_id]
    assert [(row["gpu_model"], row["state"]) for row in one["rows"]] == [("H100", "broken"), ("MI355X", "flaky")]
    assert [family["failed_runs"] for family in one["families"]] == [6]
    assert {"A100", "H100", "MI355X"} == set(jobs["hardware"])
    assert all("MI355X" in page for page in pages)
    assert pages[-1].count('<a class="fail"') == 6


def test_a_test_id_stays_text_in_the_plugin():
    hostile = "a.py::t[''' \"\"\" {x} \\ \n\x1b é]"
    plugin = {}
    exec(skip_lists.RUNNERS["pytest"].write({hostile: hostile}), plugin)
    assert plugin["FLAKY"] == {hostile: hostile}


def test_each_runner_gets_only_the_ids_that_it_could_have():
    ids = ("a.py::t", "tests/a.py", "Sizes/Gemm.Square/3", "test-grid", "Cast/pair<int, 2>.Rounds")
    taken = {name: [*filter(runner.ids.fullmatch, ids)] for name, runner in skip_lists.RUNNERS.items()}
    assert taken == {
        "pytest": ["a.py::t"],
        "gtest": ["Sizes/Gemm.Square/3", "Cast/pair<int, 2>.Rounds"],
        "ctest": ["tests/a.py", "Sizes/Gemm.Square/3", "test-grid", "Cast/pair<int, 2>.Rounds"],
    }
    gtest = skip_lists.RUNNERS["gtest"].write
    assert (gtest({}), gtest({"A.b": "", "C/e::f.d": ""})) == ("*", "*-A.b:C/e??f.d")


@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CTest")
@pytest.mark.parametrize("flaky", [[], ["grid", "c++.fill<int, 2> (2)"]])
def test_real_ctest_skips_exactly_those_named(tmp_path, flaky):
    names = ["grid", "grid-large", "c++.fill<int, 2> (2)"]
    (tmp_path / "CTestTestfile.cmake").write_text("".join(f'add_test("{name}" true)\n' for name in names))
    pattern = skip_lists.RUNNERS["ctest"].write(dict.fromkeys(flaky, ""))
    listed = subprocess.check_output(["ctest", "-N", "-E", pattern], cwd=tmp_path, text=True)
    assert [name for name in names if f": {name}\n" not in listed] == flaky


def test_the_command_lists_the_worst_first(failmine, lake):
    tests = ("tests", "--lake", lake.location.uri, "--job", "MI355X")
    lines = failmine(*tests, "--limit", "1").out.splitlines()
    assert lines[0].startswith("5 tests: 1 broken, 1 failing, 3 flaky (and 1 retired)")
    assert lines[3].split()[:4] == ["broken", BROKEN, "MI355X", "tests/test_ops.py::test_add_scalar"]
    assert lines[4].strip().startswith("Red in 3 runs since 2026-01-12; last good c6, first bad c7. Cause: ")
    assert [row["failed_runs"] for row in failmine(*tests, "--state", "retired", "--format", "jsonl").rows] == [3]
    assert "leave out" in failmine(*tests, "--skip-list", "gtest", "--format", "csv", code=2).err
