"""How jobs stand, and which turned red together. One lake serves all, with a project for each topic."""

from datetime import timedelta

import pytest

from mining.analytics.connection import fetch, open_views
from mining.analytics.hardware_table import name_without_hardware, side_by_side
from mining.analytics.jobs import JobChanges, job_changes, job_rows
from mining.analytics.queue import Selection
from mining.analytics.trunk_weeks import PlatformWeeks, TrunkWeek, trunk_weeks
from mining.config import Config, OwnerRule
from mining.pipeline.building import build_answers
from mining.present import health
from mining.present.trunk_weeks import cells
from tests.analytics.history import History, at, monday

STATES = {
    "." * 14: "passing",
    ".............X": "failing",
    "............XX": "failing",
    "...........XXX": "broken",
    "XXXXXXXXXXXXXX": "broken",
    "....XXXXX.....": "passing",
    "..XX.....XX...": "passing",
    "......X..X..X.": "flaky",
    ".....X..X...XX": "flaky",
    "X.X.X.X....XXX": "broken",
    "X.X.X.........": "flaky",
    "..XXX         ": "retired",
    ".........XXX  ": "broken",
    "X      X      ": "failing",
}


def nights(history, name, results, project, *, cause="unexplained", first_day=0, **columns):
    """A run on each day that has an X or a dot."""
    for day, result in enumerate(results, first_day):
        if result != " ":
            faults = [cause] * (result == "X")
            own = {"name": name.format(day=day, hash=f"{7919 * (day + 1) ** 3:07x}f"), "commit": f"{day:02}abc"}
            history.job(at(day=day, hour=6), *faults, project=project, **own | columns)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    history = History()
    for results in STATES:
        nights(history, results, results, "states")
    nights(history, "before", "X", "states", first_day=-2)
    nights(history, "no passes", "XXXX", "red only")
    nights(history, "long ago", "XXXX", "two red")
    nights(history, "lately", "     X", "two red")
    nights(history, "stopped failing", "XXXX", "red only", first_day=-30)
    _add_names(history)
    _add_breaks(history)
    nights(history, "rerun", "..XXX", "order")
    history.job(at(day=5), name="rerun", commit="00abc", project="order")
    history.job(at(day=6), name="rerun", commit="06abc", project="order", conclusion="cancelled")
    history.job(at(day=6), name="rerun", commit="07abc", project="order", pull_request=7)
    for runner, results in (("a", "...XXX"), ("b", "......")):
        nights(history, "fleet", results, "order", runner=runner)
    folder = tmp_path_factory.mktemp("health") / "lake"
    written = history.write(folder)
    build_answers(Config(lake=str(folder)))
    return written


def _add_names(history):
    for name in (
        "build {hash}",
        "wheel 2.{day}.0 py3.10",
        "wheel 2.{day}.0 py3.11",
        "cuda 12.1",
        "cuda 12.4",
        "cuda 12.6",
    ):
        nights(history, name, "..XXX", "names", cause="aa-named")
    for day, pod in enumerate(("ant", "bee", "cat")):
        nights(history, f"lint on pod-{pod}", " " * day + "X", "pods")
    nights(history, "lint", "   .", "pods")
    for day in range(5):
        uuid = "-".join(str(day) * size for size in (8, 4, 4, 4, 12))
        for name in (f"e2e {uuid}", f"at 2026-01-0{day + 5}T02:0{day % 2}", f"on Jan {day + 5}", f"tag b700{day}"):
            nights(history, name, " " * day + ".", "stamps")
        nights(history, f"RTX {3090 + day // 2 * 1000}", " " * day + ".", "stamps")
    nights(history, "model 3.1", "..X", "names")
    nights(history, "model 3.2", "   ..", "names")


def _add_breaks(history):
    rocm = {"backend": "rocm", "shows": {"gpu_model": "MI300X"}, "url": "https://github.com/a/b/actions/runs/1"}
    for number in range(6):
        cause = "bb-oom" if number < 2 else "unexplained"
        nights(
            history,
            f"mi300_1: suite {number}",
            "." * 10 + ("XXXX" if number else "X..."),
            "breaks",
            cause=cause,
            **rocm,
        )
        nights(history, f"suite {number} (H100)", "." * 14, "breaks", shows={"gpu_model": "H100"})
    nights(history, "never", "X" * 14, "breaks", cause="cc-owned")
    nights(history, "mended", ".......XXXX...", "breaks")
    nights(history, "blip", "...........X..", "breaks")
    nights(history, "muted", "...........XXX", "breaks", cause="dd-muted")
    history.rule("note", "dd-muted", "dd-muted", is_muted=True)
    history.rule("note", "cc-owned", "cc-owned", owner="kernels")
    for hour in range(1, 6):
        for day, faults in enumerate(((), ["unexplained"], ())):
            history.job(at(day=day, hour=hour), *faults, name=f"at {hour}", commit=f"0{day}abc", project="one night")
    nights(history, "long green", "X" + "." * 50, "long ago", cause="ee-old", first_day=-40)
    for name in "abc":
        nights(history, name, "..X" if name != "c" else ".XX", "no commits", commit=None)


@pytest.fixture(scope="module")
def database(lake):
    with open_views(lake) as opened:
        yield opened


def health_of(database, project):
    rows = fetch(database, "select * from job_health where project = $project", project=project)
    return {row["job_name"]: row for row in rows}


def test_each_history_has_its_state(database):
    found = health_of(database, "states")
    expected = STATES | {"before": "retired"}
    assert {name: row["state"] for name, row in found.items()} == expected


def test_a_red_job_has_its_streak_commits_and_cause(database):
    row = health_of(database, "breaks")["mi300_1: suite 1"]
    assert (row["red_streak"], row["runs"], row["failed_runs"], row["red_since"]) == (4, 14, 4, at(day=10, hour=6))
    assert health.standing(row) == "Red in 4 runs since 2026-01-15; last good 09abc, first bad 10abc."
    assert health.cause(row) == "bb-oom Title of bb-oom"
    assert health.cause(health_of(database, "breaks")["mi300_1: suite 2"]) == "No cause found."


def test_nothing_is_called_broken_where_no_passes_are_stored(database):
    assert [row["state"] for row in health_of(database, "red only").values()] == ["unknown"] * 2
    assert not job_changes(database, Selection(project="red only"))


def test_where_no_passes_are_stored_the_latest_failure_comes_first(database):
    later, longer = job_rows(database, Selection(project="two red"))
    assert health.standing(later).startswith("Red in 1 stored run, 2026-01-10.")
    assert health.standing(longer).startswith("Red in 4 stored runs, 2026-01-05 to 2026-01-08.")


def test_an_old_commit_a_cancelled_run_and_a_pull_request_end_no_streak(database):
    assert health_of(database, "order")["rerun"]["results"] == "...XXX"


def test_a_pass_beside_a_failure_is_no_recovery(database):
    row = health_of(database, "order")["fleet"]
    assert (row["results"], row["state"], row["last_good_commit"]) == ("...XXX", "broken", "02abc")


def test_red_jobs_lists_no_retired_job(database):
    names = {row["job_name"] for row in database.rows("queries/red_jobs", project="states")}
    assert "...........XXX" in names
    assert "..XXX         " not in names


def test_a_changing_hash_or_version_is_one_job_and_a_matrix_or_one_upgrade_is_several(database):
    assert {name: row["results"] for name, row in health_of(database, "names").items()} == {
        **dict.fromkeys(("build 00f1ab3f", "wheel 2.4.0 py3.10", "wheel 2.4.0 py3.11"), "..XXX"),
        **dict.fromkeys(("cuda 12.1", "cuda 12.4", "cuda 12.6"), "..XXX"),
        "model 3.1": "..X",
        "model 3.2": "..",
    }


def test_a_changing_id_or_time_is_one_job_and_a_new_gpu_is_another(database):
    assert sorted(row["runs"] for row in health_of(database, "stamps").values()) == [1, 2, 2, 5, 5, 5, 5]


def test_a_users_rules_join_names_and_give_jobs_an_owner(database, lake):
    assert len(health_of(database, "pods")) == 4
    owners = (
        OwnerRule(owner="a", job="lint", category="build"),
        OwnerRule(owner="b", test="x"),
        OwnerRule(owner="it's us", job="^lint|never"),
    )
    with open_views(lake, Config(ignore_in_job_names=(r" on pod-\w+",), owners=owners).views) as own:
        assert [(row["results"], row["owner"]) for row in health_of(own, "pods").values()] == [("XXX.", "it's us")]
        assert health_of(own, "breaks")["never"]["owner"] == "kernels"


def test_families_see_the_same_jobs(database):
    onsets = fetch(database, "select last_good_commit, failed_jobs from family_onsets where family_id = 'aa-named'")
    assert onsets == [{"last_good_commit": "01abc", "failed_jobs": 3}] * 6
    weeks = fetch(database, "select failed_jobs, total_jobs from family_weeks where family_id = 'aa-named'")
    assert weeks == [{"failed_jobs": 18, "total_jobs": 30}]


def test_jobs_that_turn_red_at_one_commit_are_one_break(database):
    found = job_changes(database, Selection(project="breaks", since=at(day=10)))
    (one,) = found.breaks
    assert health.break_title(one) == "6 jobs turned red on 2026-01-15 (ROCm)"
    assert [sentence.in_terminal for sentence in health.break_facts(one)][:3] == [
        "Commits: last good 09abc, first bad 10abc. https://github.com/a/b/compare/09abc...10abc",
        "5 are still red.",
        "Cause: bb-oom Title of bb-oom (2 jobs). No cause found in 4 jobs.",
    ]
    assert health.staying_red(found.staying_red) == "never stayed red: 14 runs since 2026-01-05, with no known pass."
    assert health.recovered(found.recovered) == "1 job recovered: mended."
    assert health.changes(found).text == (
        "6 trunk jobs are red (5 turned red, 1 stayed red). No cause found for 4 of them. 1 other job recovered."
    )


def test_a_window_that_starts_in_the_middle_of_a_night_has_its_whole_break(database):
    found = job_changes(database, Selection(project="one night", since=at(day=1, hour=4)))
    assert [len(each.jobs) for each in found.breaks] == [5]
    assert not found.recovered


def test_the_default_window_is_the_explorers(database):
    week = Selection(project="breaks", since=at(day=13, hour=6) - timedelta(days=7))
    assert job_changes(database, Selection(project="breaks")) == job_changes(database, week)


def test_a_failure_too_old_to_be_looked_at_is_not_said_to_have_no_cause(database):
    row = health_of(database, "long ago")["long green"]
    assert (row["failed_runs"], health.cause_label(row)) == (1, "Recent cause:")
    assert health.cause(row) != health.NO_CAUSE


def test_a_total_of_jobs_is_as_long_as_their_list():
    assert (
        health.states({"retired": 3, "passing": 2, "broken": 1}, "job") == "3 jobs: 1 broken, 2 passing (and 3 retired)"
    )
    assert health.states({"retired": 3}, "job") == "3 retired jobs"


def test_without_commits_a_break_is_one_night(database):
    found = job_changes(database, Selection(project="no commits"))
    assert [[job["job_name"] for job in each.jobs] for each in found.breaks] == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("filters", "platform", "counts"),
    [
        ({"since": at(day=13)}, None, (0, 6, 0)),
        ({"since": at(day=10)}, "mi300x", (5, 0, 0)),
        ({"since": at(day=10), "job": "mend"}, None, (0, 0, 1)),
        ({"since": at(day=10), "until": at(day=11)}, None, (6, 2, 0)),
        ({"commit": "10abc"}, None, (6, 2, 0)),
        ({"branch": "other"}, None, (0, 0, 0)),
    ],
)
def test_changes_follow_the_selection(database, filters, platform, counts):
    found = job_changes(database, Selection(project="breaks", **filters), platform)
    assert (len(found.turned_red), len(found.staying_red), len(found.recovered)) == counts


def test_the_past_is_shown_as_it_was(lake):
    with open_views(lake, as_of=at(day=11)) as then:
        found = job_changes(then, Selection(project="breaks", since=at(day=10), until=at(day=11)))
    assert [job["red_runs"] for job in found.turned_red] == [1] * 6


def test_a_week_is_held_against_the_one_before(database):
    weeks = {week.backend: week for week in trunk_weeks(database, monday(1), "breaks")}
    assert cells(weeks["rocm"]) == [
        ("50% of 42", "100% of 42"),
        ("too few (1 job)", "none recovered"),
        ("5 jobs", "none"),
        ("3 days: mi300_1: suite 1", "none"),
    ]
    assert (weeks["cuda"].now.red_jobs, weeks["cuda"].now.oldest) == (2, None)
    assert weeks["cuda"].now.seconds_to_green == timedelta(days=2.5).total_seconds()
    (few,) = trunk_weeks(database, monday(0), "order")
    assert cells(few)[0] == ("12 of 18", "")


def test_one_job_is_shown_on_each_gpu(database):
    table = side_by_side(job_rows(database, Selection(project="breaks")), name_without_hardware)
    assert [*table.columns] == ["H100", "MI300X"]
    shown = [(row.name, *(health.in_a_cell(row.cells[kind]) for kind in table.columns)) for row in table.rows]
    assert shown == [*((f"suite {n}", "passing", "broken") for n in range(1, 6)), ("suite 0", "passing", "passing")]


def test_the_command_lists_the_worst_first(failmine, lake):
    jobs = ("jobs", "--lake", lake.location.uri, "--project", "breaks")
    lines = failmine(*jobs, "--limit", "1").out.splitlines()
    assert lines[0].startswith("16 jobs: 7 broken, 9 passing.")
    assert lines[3].split() == ["broken", "X" * 14, "CUDA", "never"]
    assert (
        lines[4].strip()
        == "No known pass: red in 14 runs since 2026-01-05. Owner: kernels. Cause: cc-owned Title of cc-owned"
    )
    assert lines[-1].startswith("And 15 more")
    rows = failmine(*jobs, "--state", "passing", "--job", "MI300*", "--format", "jsonl").rows
    assert [(row["job_name"], row["gpu_model"]) for row in rows] == [("mi300_1: suite 0", "MI300X")]
    assert "passing  broken   suite 1" in failmine(*jobs, "--by-gpu").out


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("test_kernels_h100", "test_kernels"),
        ("Kernels on A10G", "Kernels"),
        ("Intel HPU Kernels", "Kernels"),
        ("Kernels (NVIDIA H100 80GB)", "Kernels"),
        ("Kernels (1 H100)", "Kernels"),
        ("Kernels (2 B200s)", "Kernels (2 GPUs)"),
        ("Kernels (2 GPUs)(H100)", "Kernels (2 GPUs)"),
        ("mi300_2: Kernels (2xH100-2xMI300)", "Kernels (2 GPUs)"),
        ("Kernels (8x H200)", "Kernels (8 GPUs)"),
        ("L2 cache tests", "L2 cache tests"),
    ],
)
def test_a_name_loses_its_hardware_but_not_its_number_of_gpus(name, plain):
    assert name_without_hardware({"job_name": name, "backend": "cuda"}) == plain


def test_a_job_with_one_run_has_not_stayed_red():
    first = {"job_name": "new", "backend": "rocm", "family_id": None, "red_runs": 1, "passes_before": 0}
    old = first | {"red_runs": 2}
    said = [
        health.changes(JobChanges(breaks=[], staying_red=jobs, recovered=[])).text.removesuffix(" No cause found.")
        for jobs in ([first], [old], [old, first])
    ]
    assert said == [
        "1 trunk job failed its first known run.",
        "1 trunk job is still red.",
        "2 trunk jobs are red (1 stayed red, 1 failed its first known run).",
    ]
    old |= {"job_name": "old", "began_at": at()}
    assert health.staying_red([old, first]) == (
        "old stayed red: 2 runs since 2026-01-05, with no known pass. 1 job failed its first known run (ROCm): new."
    )
    assert health.how_long_red([old]) == "old: 2 runs since 2026-01-05, with no known pass."


def test_a_week_claims_no_more_than_is_known():
    oldest = {"job_name": "never", "passes_before": 0, "seconds": timedelta(days=19, hours=18).total_seconds()}
    counts = {"runs": 7, "green_runs": 1, "recoveries": 0, "first_passes": 1, "red_jobs": 1, "unowned_jobs": 1}
    week = TrunkWeek(**counts, seconds_to_green=None, oldest=oldest)
    _, to_green, _, longest = cells(PlatformWeeks("rocm", week, None))
    assert (to_green[0], longest[0]) == ("unknown (1 job)", "19 days or more: never")
