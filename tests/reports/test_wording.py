"""What a week's report says, on its records."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from mining.analytics.connection import reading_views
from mining.analytics.jobs import JobChanges, breaks_of
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.pipeline.publish.report import default_week, other_weeks
from mining.present import gaps, phrases
from mining.present.family_words import FamilyWords
from mining.reports import actions, folder, gathering, pages, wording
from mining.reports.links import Explorer, as_served
from tests.analytics.history import History, monday

MONDAY = date(2026, 3, 2)


@pytest.fixture(scope="module")
def week(small):
    with reading_views(Lake.open(Location.parse(small))) as database:
        return gathering.gather(database, MONDAY)


def with_totals(week, **totals):
    return replace(week, totals=replace(week.totals, **totals))


def with_details(family, **topics):
    """With those columns changed in the first row of each topic."""
    changed = {topic: [family.first(topic) | columns] for topic, columns in topics.items()}
    return replace(family, details=family.details | changed)


def to_do(week):
    return [action.title[:7] for action in actions.chosen(week)]


def test_the_summary_gives_the_weeks_figures_and_leaves_what_is_unknown_to_one_place(week):
    assert wording.summary(week) == [
        "5 of 20 jobs failed (25%), against 1 of 10 the week before. The failed jobs ran for 2 hours. "
        "Users reported failures in 1 thread.",
        "The errors fall into 2 families, on CUDA. No cause was found for 1 failed job.",
        "CUDA: 5 of 20 failed (25%); last week 1 of 10 failed.",
        "Families since last week: 1 new. A new failure could be hidden in the 1 job that is not fully explained.",
        "No trunk job is red. 1 job recovered.",
    ]
    assert "Whether a runner is at fault: the jobs do not name their runners." in wording.unknowns(week)[-1]


def test_nothing_is_said_to_be_new_only_where_the_failures_are_explained(week):
    calm = with_totals(replace(week, changes=[]), unexplained_jobs=0, unaccounted_jobs=0)
    assert wording.summary(calm)[3].startswith("No family is new on the trunk")
    for hidden in ({"unexplained_jobs": 4}, {"unaccounted_jobs": 4}):
        assert wording.summary(with_totals(calm, **hidden))[3].startswith("A new failure could be hidden in the 4 jobs")


def test_no_percentage_rests_on_a_handful_of_jobs(week):
    (cuda,) = week.platforms
    assert wording.platform_move(week, cuda) == ""
    for failed, said in ((5, "up 20 points"), (4, "")):
        both = replace(cuda, total_jobs=20, failed_jobs=failed, previous_total_jobs=20, previous_failed_jobs=1)
        assert wording.platform_move(week, both) == said
    assert phrases.rate(week.ranking[0] | {"failed_jobs": 1, "total_jobs": 1, "rate": 1.0}) == "1 of 1"
    assert not any(chart.is_share for chart in pages.charts_of(week)), "only one week has enough jobs"
    enough = [row | {"total_jobs": 20} for row in week.platform_weeks]
    assert pages.charts_of(replace(week, platform_weeks=enough))[1].series == {"cuda": [5, 25]}


def test_the_summary_counts_a_family_that_is_new_only_off_the_trunk(week):
    off_trunk = week.ranking[0] | {"state": "new", "reason": "off_trunk"}
    said = wording.summary(replace(week, changes=[], ranking=[off_trunk]))[3]
    assert said.startswith("1 new family appeared only on pull requests or other branches.")


def test_jobs_where_a_family_began_at_the_same_commits_share_a_line(week):
    family = week.families[week.ranking[0]["family_id"]]
    known = {"is_current": True, "last_good_at": week.end, "last_good_commit": "aaa", "first_bad_commit": "bbb"}
    first = family.first("onsets") | known
    onsets = [first, first | {"job_name": "second"}, first | {"job_name": "third", "first_bad_commit": "ccc"}]
    family = replace(family, details=family.details | {"onsets": onsets})
    together, apart, *_ = FamilyWords(family, 5).onsets()
    assert " and 1 other job" in together.text
    assert apart.text.endswith("first bad ccc.")
    assert "second" in list(FamilyWords(family, None).onsets())[1].text


def test_accelerators_are_named_one_by_one():
    assert phrases.platforms(["other", "cuda"], "gaudi, tpu") == "CUDA, Gaudi and TPU"
    assert phrases.platform("other", "gaudi, tpu") == "Gaudi, TPU"


def test_what_is_resolved_is_nothing_to_do_and_what_never_reached_the_trunk_can_wait(week):
    memory, access = week.ranking
    assert to_do(week) == ["GPU out", "Illegal"]
    assert to_do(replace(week, ranking=[memory | {"reason": "off_trunk"}, access])) == ["Illegal", "GPU out"]
    assert to_do(replace(week, ranking=[memory | {"state": "resolved"}, access])) == ["Illegal"]
    since = with_details(week.families[memory["family_id"]], notes={"resolved_at": week.end + timedelta(days=1)})
    assert to_do(replace(week, families=week.families | {memory["family_id"]: since})) == ["Illegal"]


def test_a_long_title_is_cut_between_words(week):
    action = replace(week.actions[0], title="the tile does not fit " * 9)
    assert "fit the tile does not fit…”" in wording.action_line(action)


def test_an_onset_says_whether_the_family_came_back_and_what_had_it_first(week):
    family = week.families[week.ranking[1]["family_id"]]
    commits = {"last_good_commit": "aaa", "first_bad_commit": "bbb", "last_good_at": week.start}
    family = with_details(replace(family, summary=replace(family.summary, first_seen=week.start)), onsets=commits)
    began, earlier, _ = FamilyWords(family, None).onsets()
    assert began.text == "Began 2026-03-03 10:00 in unit on main: last good aaa, first bad bbb."
    assert earlier == "Before it reached the trunk, a report or another branch had it on 2026-03-02."
    assert next(FamilyWords(with_details(family, onsets={"came_back": True}), None).onsets()).text.startswith(
        "Came back"
    )
    assert not list(FamilyWords(with_details(family, onsets={"is_current": False}), None).onsets())


def test_a_fix_is_dated_by_its_last_failure(week):
    fix = replace(week.changes[0], trend="fixed", last_seen=datetime(2026, 2, 20, tzinfo=UTC), clean_jobs=12)
    assert wording.change_facts(week, [fix]).text == (
        "On CUDA: last seen on 2026-02-20, and absent from 12 later trunk jobs that could have had it."
    )


def test_a_fix_is_absent_only_from_the_jobs_that_are_accounted_for(tmp_path):
    history = History()
    history.week(0, 20, {"mended": 15})
    history.week(1, 20, {"unexplained": 2})
    with reading_views(history.write(tmp_path)) as database:
        report = gathering.gather(database, monday(1))
    assert [(change.trend, change.total_jobs) for change in report.changes] == [("fixed", 20)]
    assert "absent from 18 later trunk jobs" in wording.change_facts(report, report.changes).text


def test_a_family_that_is_new_only_to_the_trunk_says_when_it_was_first_seen(week):
    (new,) = week.changes
    family = week.families[new.family_id]
    known = replace(family, summary=replace(family.summary, first_seen=datetime(2026, 2, 20, tzinfo=UTC)))
    told = wording.change_facts(replace(week, families={new.family_id: known}), [new])
    assert "It was first seen elsewhere, on 2026-02-20." in told.text
    assert "elsewhere" not in wording.change_facts(week, [new]).text


def test_questions_that_one_thing_would_answer_share_a_line():
    asked = [gaps.Gap("how often it fails", "no_passes"), None, gaps.Gap("whether it is flaky", "no_passes")]
    (line,) = gaps.gathered(asked)
    assert line.startswith("How often it fails, and whether it is flaky: no passing job is stored. Pull or import")


def test_another_accelerator_is_named(week):
    rows = [row | {"platform": "other", "accelerator": "tpu"} for row in week.ranking]
    assert "2 families, on TPU." in wording.summary(replace(week, ranking=rows))[1]


def test_the_explorer_is_linked_by_its_address_or_by_serving_the_page(week):
    access = week.ranking[1]["family_id"]
    site = Explorer("https://failmine.example.com")
    plain = pages.html_page(week, [], None, Explorer())
    log = f"documents/{week.families[access].first('logs')['document_id']}?line=4"
    assert "../../" not in plain
    for root, text in (
        (site.url, pages.html_page(week, [], None, site)),
        (site.url, pages.markdown_page(week, None, site)),
        ("../..", as_served(plain.encode()).decode()),
    ):
        assert f"{root}/families/{access}" in text
        assert f"{root}/{log}" in text


def test_the_default_week_is_whole_and_a_partial_one_is_marked(week):
    ahead = {"week": date(2099, 1, 5), "is_partial": True}
    assert default_week([ahead, {"week": MONDAY, "is_partial": False}]) == MONDAY
    assert wording.cautions(with_totals(week, is_partial=True))[0].startswith("This week is partial")
    listed = [{"week": name, "period": "", "summary": [], "cautions": []} for name in ("2099-W02", "2026-W10")]
    index = pages.index_page(folder.latest_first(listed), "")
    assert index.index('id="2026-W10"') < index.index("Dated in the future") < index.index('id="2099-W02"')


def test_a_run_catches_up_on_a_few_weeks_since_the_first_that_was_written():
    weeks = {number: date.fromisocalendar(2026, number, 1) for number in range(2, 9)}
    stamps = dict.fromkeys(weeks.values(), "stamp")
    assert other_weeks(weeks[3], stamps, {}, "recent") == ([], 1)
    assert other_weeks(weeks[8], stamps, {weeks[3]: "stamp"}, "recent") == ([weeks[5], weeks[6], weeks[7]], 2)


def red_job(name, began_at, **columns):
    unset = "workflow shard family_id title owner url compare_url last_good_commit first_bad_commit accelerator branch"
    spell = {"break": 1, "is_red": True, "was_flaky": False, "passes_before": 3, "red_runs": 7, "began_at": began_at}
    return dict.fromkeys(unset.split()) | spell | {"project": "p", "job_name": name, "backend": "rocm"} | columns


def test_jobs_that_are_red_with_no_cause_are_in_the_summary_and_the_things_to_do(week):
    turned = [red_job(f"shard {number}", week.start, red_runs=2) for number in range(5)]
    staying = [red_job("silent", week.start - timedelta(days=1))]
    week = replace(week, jobs=JobChanges(breaks=breaks_of(turned), staying_red=staying, recovered=[]))
    week = replace(week, actions=actions.chosen(week))
    assert wording.summary(week)[-1].startswith("At the week's end: 6 trunk jobs are red")
    first, second, *_ = map(wording.action_line, week.actions)
    assert first.startswith("Find out why 5 jobs turned red on 2026-03-02 (ROCm).")
    assert (
        second == "Fix or retire 1 job on ROCm that stayed red. Red since 2026-03-01: silent. No cause found. No owner."
    )
    for page in (pages.html_page(week, [], None, Explorer()), pages.markdown_page(week, None, Explorer())):
        assert "silent stayed red" in page


def test_a_break_that_a_family_to_do_explains_is_not_listed_again(week):
    turned = [red_job("unit", week.start, family_id=week.ranking[0]["family_id"], title="GPU out of memory")]
    assert to_do(replace(week, jobs=replace(week.jobs, breaks=breaks_of(turned)))) == ["GPU out", "Illegal"]


def test_the_managers_table_has_the_trunks_figures_against_last_week(week):
    headings, table = wording.platform_table(week)
    assert headings == ["Trunk jobs", "Red to green (median)", "Red at the week's end", "Oldest with no owner"]
    assert table["cuda"][0] == ("5 of 20 failed (25%)", "last week: 1 of 10 failed")
    assert "Green trunk runs" in wording.platform_table(with_totals(week, total_jobs=21))[0]
