"""What the alert says, night by night. Each story is a project, and all share the lake of each night."""

import html
from dataclasses import replace
from datetime import timedelta

import pytest

from mining.analytics.connection import reading_views
from mining.lake.schema.signatures import MEMBERS
from mining.reports import messages
from mining.reports.alert import Memory, find, unsaid
from mining.reports.chats import DISCORD
from mining.reports.links import Explorer
from tests.analytics.history import History, at, fault
from tests.reports.hostile import MARKUP

NIGHTS = 3
TEXT = f"{MARKUP} https://evil.example.com/x"


def pulled_at(night):
    return at(30, night)


class Story:
    """One project's jobs, as far as the nights up to `last` have brought them. Night 0 is the first pull."""

    def __init__(self, history, name, last):
        self.history, self.name, self.last = history, name, last
        for night in range(last + 1):
            history.pull(name, pulled_at(night), purpose="update" if night else "first", window_start=at(day=3))

    def job(self, night, day, *faults, **columns):
        usual = {"project": self.name, "source": self.name, "commit": f"c{day}", "url": f"https://ci.example.com/{day}"}
        # An attempt keeps its id from night to night.
        own = f"{self.name} {day} {columns.get('name')} {columns.get('branch')}"
        if night <= self.last:
            self.history.job(at(day=day), *faults, stored_at=pulled_at(night), document_id=own, **usual | columns)

    def results(self, name, *nights, cause="unexplained", **columns):
        marks = [(night, mark) for night, each in enumerate(nights) for mark in each]
        for day, (night, mark) in enumerate(marks):
            self.job(night, day, *[cause] * (mark == "X"), name=name, **columns)


def new(story):
    story.results("unit", ".........")
    story.job(0, 9, "new-old", name="unit")
    story.job(1, 10, "new-old", name="old")
    story.job(1, 11, "new-access", name="unit")
    story.job(1, 11, "new-device", name="unit", branch="try", pull_request=7)
    story.job(2, 12, "new-access", name="other")
    story.job(3, 15, "new-device", name="unit 2")
    story.history.rule("note", "new-access", "new-access", owner="kernels")


def past(story):
    story.results("unit", ".", ".")
    story.history.pull("past", pulled_at(1) + timedelta(hours=1), purpose="past")
    for day, family in ((2, "past-backfilled"), (4, "past-left")):
        when = pulled_at(1) + timedelta(hours=2)
        story.history.job(at(day=day), family, name=family, project="past", source="past", stored_at=when)


def resolved(story):
    story.job(0, 0, "resolved-loud", "resolved-muted")
    story.job(0, 2)
    for night, day in ((1, 6), (2, 12)):
        story.job(night, day, commit=f"abcdef{night}")
        story.job(night, day + 1, "resolved-loud", "resolved-muted")
    story.job(3, 14, "resolved-loud")
    for family in ("resolved-loud", "resolved-muted"):
        fix = {"resolved_at": at(30), "resolved_commit": f"abcdef{min(story.last, 2)}"}
        story.history.rule("note", family, family, is_muted="muted" in family, **fix)


def fixed(story):
    for half_day in range(100):
        story.job(0, half_day / 2, *["fixed-back"] * (half_day < 28))
    story.job(1, 50, "fixed-back")
    for day in range(51, 55):
        story.job(2, day, "fixed-back")


def broken(story):
    story.results("rare", ".X......" * 2 + ".X..", "XX", "X", cause="broken-rare")
    story.results("flaky", "X." * 10, "XX", "X", cause="broken-common")
    story.results("always", "X" * 20, "XX", "X", cause="broken-always")
    story.job(3, 23, "unexplained", name="rare")
    for day in range(24, 30):
        story.job(3, day, "broken-rare", name="rare")


def merged(story):
    story.results("unit", "..", "X", cause="merged-first")
    for name in "ab":
        story.job(2, 3, "merged-second", name=name)
    if story.last >= 2:
        story.history.rule("cluster", "merged-first", "merged-second")
        story.history.rule("alias", "merged-first", "merged-second")


def outbreak(story):
    story.results("unit", "..")
    story.job(1, 2, *(fault(f"outbreak-{name}", test_id=name) for name in ("key", "value", "type")), name="unit")


def runner(story):
    for number in range(48):
        night = (number >= 4) + (number >= 40)
        story.job(night, number / 10, *["runner-device"] * (number % 4 == 0), runner=f"gpu-{number % 4}")


def jobs(story):
    for number in range(6):
        cause = {0: "jobs-new", 1: "jobs-known"}.get(number, "unexplained")
        story.results(f"suite {number}", "...", "X", "XX" if number == 5 else "..", ".", cause=cause, backend="rocm")
    story.results("first to have it", "X..", cause="jobs-known")
    story.results("never", "XXX", "X", "XX", "X")
    story.results("muted", "...", "X", "XX", ".", cause="jobs-muted")
    story.history.rule("note", "jobs-muted", "jobs-muted", is_muted=True)


def moved(story):
    """A red job moves to another pool, where it fails once more."""
    story.results("steady", "......", ".", "......", "..")
    story.results("old pool", "......", "X")
    story.job(2, 12, "unexplained", name="new pool")
    story.job(3, 14, name="new pool")


def flaky(story):
    story.results("unit", ".X..X..X.", "X", ".")


def many(story):
    story.job(0, 0)
    for number in range(31):
        story.job(1, 1, f"many-{number}", name=f"job {number}", url="https://x.example.com/<!here>")
        story.history.add(MEMBERS, signature_id=f"sig-many-{number}", cluster_id=f"many-{number}", title=TEXT)
    for number in range(5):
        story.results(f"{number} {TEXT}", ".", "X", commit=TEXT)


STORIES = (new, past, resolved, fixed, broken, merged, outbreak, runner, jobs, moved, flaky, many)


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """Of each night after the first pull."""
    found, memory = [], Memory(began_at=pulled_at(0), checked_at=pulled_at(0))
    for night in range(1, NIGHTS + 1):
        history = History()
        for story in STORIES:
            story(Story(history, story.__name__, night))
        history.pull("bugs", at(0), source_type="bugzilla")
        with reading_views(history.write(tmp_path_factory.mktemp("night") / "lake")) as database:
            found.append(find(database, memory, ["bugs"]))
        memory = replace(unsaid(found[-1], memory, pulled_at(night))[1], checked_at=pulled_at(0))
    return found


def alerts(nights):
    memory = Memory(began_at=pulled_at(0), checked_at=pulled_at(0))
    for found in nights:
        alert, memory = unsaid(found, Memory.from_json(memory.as_json()), pulled_at(0))
        yield alert


def only(project, found):
    kinds = ("families", "jobs", "runners")
    own = {kind: [row for row in getattr(found, kind) if row["project"] == project] for kind in kinds}
    return replace(found, **own, stale_sources=found.stale_sources * (project is None))


@pytest.fixture
def told(findings):
    """A story's message of each night, or None."""

    def messages_of(project, url=None):
        nights = alerts(only(project, found) for found in findings)
        return [html.unescape(messages.morning_alert(each, Explorer(url))) if each else None for each in nights]

    return messages_of


def test_a_new_family_is_sent_once_with_its_id_owner_and_link(told):
    first, second, _ = told("new")
    assert first.startswith("failmine: 1 new job failed, 1 new family\n")
    assert "(CUDA): old.\n   Cause: new-old Title of new-old." in first
    assert "New families\n• new-access Title of new-access\n" in first
    assert "on CUDA since 2026-01-16 00:00 UTC. Job: unit.\n   Owner: kernels. https://ci.example.com/11" in first
    assert second.startswith("failmine: 1 new job failed\n")


def test_a_family_that_pull_requests_had_is_new_when_the_trunk_has_it(told):
    *_, last = told("new", "https://failmine.example.com")
    assert "No owner. https://failmine.example.com/families/new-device" in last
    assert "It was first seen elsewhere, on " in last


def test_a_pull_of_the_past_is_news_only_for_hours_that_a_night_left(told):
    assert told("past")[0].startswith("failmine: 1 new family\n\nNew families\n• past-left ")


def test_a_resolved_family_that_returns_is_sent_each_time_and_a_muted_one_never(told):
    *both, last = told("resolved")
    for message in both:
        assert message.startswith("failmine: 1 family returned\n\nReturned\n• resolved-loud ")
        assert "it was marked as resolved" in message
    assert last is None


def test_a_fixed_family_that_comes_back_is_sent_once(told):
    first, *later = told("fixed")
    assert "Returned: it had been fixed, and came back." in first
    assert later == [None, None]


def test_a_rare_failure_that_now_fails_every_commit_is_broken_but_a_common_or_a_constant_one_is_not(told):
    first, second, last = told("broken")
    assert "newly broken" not in first
    assert second.startswith("failmine: 1 family newly broken")
    assert "• broken-rare " in second
    assert "It failed the last 3 commits in a row." in second
    assert "broken-rare" not in last


def test_a_merge_does_not_send_a_family_again(told):
    first, second, _ = told("merged")
    assert first.startswith("failmine: 1 new family")
    assert second.startswith("failmine: 2 new jobs failed\n")


def test_an_outbreak_is_one_item(told):
    message = told("outbreak")[0]
    assert message.count("•") == 1
    assert "Outbreak: 3 families began together" in message


def test_a_suspect_runner_is_sent_once(told):
    first, second, _ = told("runner")
    assert first.startswith("failmine: 1 suspect runner\n")
    assert "Suspect runner gpu-0: it had this failure in 10 of 10 attempts, against 0% on other runners" in first
    assert second is None


def test_a_stale_source_is_sent_once_each_time_that_it_falls_behind(findings):
    stale = only(None, findings[0])
    caught_up = replace(stale, stale_sources=[])
    sent = list(alerts([caught_up, stale, stale, caught_up, stale, stale]))
    assert list(map(len, sent)) == [0, 1, 0, 0, 1, 0]
    assert "Stale sources\n• bugs has been pulled only up to" in messages.morning_alert(sent[1], Explorer())


def test_jobs_are_told_when_they_turn_red_together_stay_red_and_recover(told):
    first, second, last = (message.split("\n\n")[:-1] for message in told("jobs"))
    assert first == [
        "failmine: 6 jobs turned red, 1 new family, 1 job reached 3 red runs in a row",
        """Turned red
• jobs: 6 jobs turned red on 2026-01-08 (ROCm).
   Commits: last good c2, first bad c3.
   New: jobs-new Title of jobs-new (1 job)
   Other cause: jobs-known Title of jobs-known (1 job). No cause found in 4 jobs.
   Jobs: suite 0; suite 1; suite 2; and 3 more.
   No owner. https://ci.example.com/3""",
        "Jobs that were red before\n• never stayed red: 4 runs since 2026-01-05, with no known pass.",
    ]
    assert second[1].splitlines()[1:] == [
        "• suite 5 stayed red: 3 runs since 2026-01-08, last good c2, first bad c3.",
        "• 5 jobs recovered: suite 0; suite 1; suite 2; and 2 more.",
    ]
    assert last[1].splitlines()[1:] == ["• 1 job recovered: suite 5."]


def test_a_job_is_told_when_its_first_run_fails_and_when_it_stops_while_red(told):
    _, second, last = told("moved")
    assert second.startswith("failmine: 1 new job failed, 1 red job stopped running\n")
    assert "• moved: 1 job failed its first known run (CUDA): new pool.\n   No cause found. https://" in second
    assert "• 1 job stopped running while red: old pool." in second
    assert last.startswith("failmine: 1 job recovered\n")


def test_a_flaky_job_that_fails_once_more_is_no_news(told):
    assert told("flaky") == [None] * NIGHTS


@pytest.mark.parametrize(
    ("red", "unexplained", "said"),
    [(0, 0, ""), (20, 2, ""), (20, 15, "No cause was found for 15,"), (3, 3, "No cause was found for any of them,")],
)
def test_it_says_what_could_not_be_seen_where_much_is_unexplained(findings, red, unexplained, said):
    (alert,) = alerts([replace(only("new", findings[0]), unseen={"red_jobs": red, "unexplained_jobs": unexplained})])
    message = messages.morning_alert(alert, Explorer())
    assert said in message
    assert ("would go unseen" in message) == bool(said)


def test_many_items_make_one_bounded_message_in_which_text_stays_text(findings):
    first, *later = alerts(only("many", found) for found in findings)
    assert 1500 < len(DISCORD.body(messages.morning_alert(first, Explorer(), DISCORD))["content"]) <= 2000
    message = messages.morning_alert(first, Explorer())
    assert message.startswith("failmine: 5 jobs turned red, 31 new families\n")
    assert f"• And {31 - message.count('• many-')} more." in message
    assert message.endswith("failmine alert --sent")
    assert messages.whole_alert(first, Explorer()).count("• many-") == 31
    assert len(message) < 4000
    assert not [live for live in ("<", ">", "@here", "](", "://evil") if live in message]
    assert not any(later)


def test_the_first_alert_tells_of_an_export_that_continued_the_project_under_a_new_name(tmp_path):
    history = History()
    for day in range(9):
        history.job(at(day=day), source="earlier", commit=f"c{day}", stored_at=pulled_at(0))
    history.job(at(day=9), "tonight", source="later", commit="c9", stored_at=pulled_at(2))
    for source, night in (("earlier", 0), ("later", 2)):
        history.pull(source, pulled_at(night), purpose="first")
    morning = pulled_at(2) + timedelta(hours=6)
    memory = Memory(began_at=morning, checked_at=morning)
    with reading_views(history.write(tmp_path)) as database:
        alert, _ = unsaid(find(database, memory, set()), memory, morning)
    assert "Title of tonight" in str(alert)


def test_items_shrink_to_a_line_before_any_is_left_out(findings):
    (alert,) = alerts([only("many", findings[0])])
    alert = replace(alert, problems={news: found[:20] for news, found in alert.problems.items()})
    assert len(messages.whole_alert(alert, Explorer())) > 4000
    message = messages.morning_alert(alert, Explorer())
    assert message.count("• many-") == 20
    assert "• And" not in message
