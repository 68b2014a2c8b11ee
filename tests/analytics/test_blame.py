"""Flaky or broken, onsets and suspect runners. Each case is a project of its own."""

import pytest

from tests.analytics.history import History, at, fault


def commits(history, project, outcomes, **columns):
    """A commit for each letter: a dot passes, and any other letter fails with that family."""
    for number, outcome in enumerate(outcomes):
        history.job(at(hour=number), *outcome.strip("."), project=project, commit=f"c{number}", **columns)


def fleet(history, project, runners, *, week=0, **columns):
    """Each runner makes 30 attempts, of which so many fail."""
    for runner, failures in runners.items():
        history.week(week, 30, {"a": failures}, project=project, runner=runner, **columns)


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    history = History()
    commits(history, "retry", ".a..b.c.d")
    history.job(at(day=1), project="retry", commit="c1")
    history.job(at(day=1), "b", project="retry", commit="c4")
    history.job(at(day=1), project="retry", commit="c6", name="another")
    history.job(at(day=1), project="retry", commit="c6", labels=["amd"], backend="rocm")
    history.job(at(day=-1), project="retry", commit="c8")
    history.job(at(), fault("e", role="survived", test_id="test_rerun"), project="retry", conclusion="success")

    commits(history, "break", "...bbaaaa")
    history.job(at(hour=4.5), project="break", commit="c0")
    history.job(at(hour=1), "a", project="break", commit="proposal", event="pull_request")
    commits(history, "flapping", "..a..a.a...")
    commits(history, "two-breaks", "..aa....aa..")
    commits(history, "short-spells", "...aaa...aaa...aaa..")
    commits(history, "long-spells", "..aaaaa.....aaaaa.....aaaaa..")
    for project, outcomes, retries in (
        ("failed-a-retry", "..a..a..a..", {5: "a"}),
        ("fails-retries", "..a..a..a..", {2: "a", 5: "a", 8: "a"}),
        ("flake-broke", "..a..a..a..aaaa", {2: "", 5: "", 8: ""}),
        ("flake-unlucky", "..a..a..a..aaa", {2: "", 5: "", 8: ""}),
    ):
        commits(history, project, outcomes)
        for number, faults in retries.items():
            history.job(at(hour=number + 0.5), *faults, project=project, commit=f"c{number}")
    commits(history, "hidden", "ababab")
    for number in range(9):
        runner = "ab"[number % 2]
        history.job(at(hour=number), *runner.strip("b"), project="one-machine", commit=f"c{number}", runner=runner)
    commits(history, "always-red", "bbbaaa")
    commits(history, "from-the-start", "aa..")
    commits(history, "again", ".a" + "." * 40 + "aaaaa")
    for number, (driver, faults) in enumerate([("550", ()), ("560", ()), ("570", "a"), ("580", "a")]):
        history.job(
            at(hour=number), *faults, project="driver", shows={"driver_version": driver, "toolkit_version": "12.4"}
        )

    healthy = {f"good-{number}": 1 for number in range(5)}
    fleet(history, "bad", {"bad": 15} | healthy)
    fleet(history, "even", dict.fromkeys("vwxyz", 15))
    fleet(history, "own-job", {"only": 15}, name="special")
    fleet(history, "own-job", healthy)
    fleet(history, "outage", {"on-duty": 15, "also": 15}, week=1)
    fleet(history, "outage", healthy)
    fleet(history, "hardware", {"amd": 15}, labels=["amd"], backend="rocm")
    fleet(history, "hardware", healthy)
    fleet(history, "one-commit", {"unlucky": 15}, commit="bad")
    fleet(history, "one-commit", healthy)
    for runner, failures in ({"bad": 15} | healthy).items():
        fleet(history, "own-label", {runner: failures}, labels=[runner])
    query = history.views(tmp_path_factory.mktemp("lake"), "family_flakiness", "family_onsets", "suspect_runners")
    query("create table flakiness as from family_flakiness; create table onsets as from family_onsets")
    return query


def test_flaky_needs_a_later_pass_of_the_same_job_and_commit_or_a_survival(query):
    rows = query(
        "select family_id, verdict, retried, passed_on_retry from flakiness where project = 'retry' order by 1"
    )
    assert [tuple(row.values()) for row in rows] == [
        ("a", "flaky", 1, 1),
        ("b", "broken", 1, 0),
        ("c", "unknown", 0, 0),
        ("d", "unknown", 0, 0),
        ("e", "flaky", 0, 0),
    ]


def test_a_family_that_keeps_coming_and_going_is_flaky_without_a_retry(query):
    flapping = {row["project"] for row in query("from flakiness where reason = 'flapping' and verdict = 'flaky'")}
    assert flapping & {"flapping", "two-breaks", "hidden", "one-machine"} == {"flapping"}


@pytest.mark.parametrize(
    ("project", "verdict"),
    [
        ("short-spells", "flaky"),
        ("long-spells", "broken"),
        ("failed-a-retry", "flaky"),
        ("fails-retries", "broken"),
        ("flake-broke", "broken"),
        ("flake-unlucky", "flaky"),
    ],
)
def test_only_what_chance_does_not_explain_makes_a_flake_broken(query, project, verdict):
    assert query(f"select verdict from flakiness where project = '{project}'") == [{"verdict": verdict}]


def test_failing_commit_after_commit_is_broken_without_a_retry(query):
    rows = query("select verdict, longest_streak from flakiness where project = 'break' order by family_id")
    assert [tuple(row.values()) for row in rows] == [("broken", 4), ("unknown", 2)]


@pytest.mark.parametrize(
    ("project", "good", "bad", "failed_jobs"),
    [
        ("break", "c2", "c5", 4),
        ("always-red", None, "c3", 3),
        ("from-the-start", None, "c0", 2),
        ("again", "c41", "c42", 5),
    ],
)
def test_the_onset_lies_between_the_last_good_and_the_first_bad_commit(query, project, good, bad, failed_jobs):
    (onset,) = query(f"from onsets where project = '{project}' and family_id = 'a'")
    assert (onset["last_good_commit"], onset["first_bad_commit"], onset["failed_jobs"]) == (good, bad, failed_jobs)


def test_an_onset_has_the_versions_on_both_sides_also_without_commits(query):
    (onset,) = query("from onsets where project = 'driver'")
    assert (onset["driver_before"], onset["driver_after"]) == ("560", "570")
    assert (onset["toolkit_before"], onset["toolkit_after"]) == ("12.4", "12.4")
    assert (onset["onset_at"], onset["first_bad_commit"], onset["last_good_commit"]) == (at(hour=2), None, None)


def test_a_runner_is_held_only_against_peers_with_the_same_job_hardware_and_week(query):
    rows = query("select project, runner, failed_jobs, total_jobs, rate, peer_rate from suspect_runners order by 1")
    peer_rate = pytest.approx(1 / 30)
    assert [tuple(row.values()) for row in rows] == [
        (name, "bad", 15, 30, 0.5, peer_rate) for name in ("bad", "own-label")
    ]


def test_a_suspect_runner_was_last_seen_when_it_last_failed(query):
    (row,) = query("select last_seen from suspect_runners where project = 'bad'")
    assert row["last_seen"] == at(day=7 * 14 / 30)
