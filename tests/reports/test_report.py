import csv
import json
import re
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from mining.config import load_config
from mining.pipeline.publish.report import report as write_reports
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, families, job, mine, report, traceback, write_import
from tests.reports.hostile import FORMULA, MARKUP, mine_hostile

WEEK = Path("lake/reports/2026-W10")


def content(folder=WEEK):
    return json.loads((folder / "report.json").read_text())


@pytest.fixture
def small_lake(failmine):
    mine(
        failmine,
        *(job(f"old {n}", OUT_OF_MEMORY if n == 0 else None, created_at="2026-02-24") for n in range(10)),
        *(job(f"memory {n}", OUT_OF_MEMORY, duration_s=1800) for n in range(3)),
        job("access", ILLEGAL_ACCESS, duration_s=1800),
        job("silent", conclusion="failure"),
        *(job(f"green {n}") for n in range(15)),
        report("thread", OUT_OF_MEMORY),
    )


def test_the_summary_gives_the_weeks_figures_in_five_lines(failmine, small_lake):
    assert failmine("report").out == f"{WEEK.resolve()}/report.html\n"
    volume, problems, platforms, changes, machines = content()["summary"]
    assert volume == (
        "5 of 20 jobs failed (25%), against 10% the week before, costing 2 job hours. Users reported failures in 1 thread."
    )
    assert problems == "That is 2 distinct problems, on CUDA. 1 failed job is unexplained."
    assert platforms == "CUDA: 5 of 20 failed (25%); last week 1 of 10 failed (10%)."
    assert changes == "Since last week: 1 new."
    assert machines == "Cannot tell whether a runner is at fault: the jobs do not name their runners."


def test_owners_and_tickets_are_in_the_things_to_do_the_markdown_and_the_csv(failmine, small_lake):
    memory = families(failmine)["memory 0"]
    failmine("family", "assign", memory, "allocator-team")
    failmine("family", "link", memory, "https://bugs.example.com/7")
    failmine("report")
    assert [(row["title"][:7], row["facts"], row["owner"]) for row in content()["actions"]] == [
        ("GPU out", "3 failed jobs and 1 report on CUDA, last on Wednesday.", "allocator-team"),
        ("Illegal", "New, 1 failed job on CUDA, last on Tuesday.", None),
    ]
    markdown = (WEEK / "report.md").read_text()
    assert "**Owner: allocator-team.** See [ticket](https://bugs.example.com/7)." in markdown
    assert "| allocator-team | [ticket](https://bugs.example.com/7) |" in markdown
    with (WEEK / "failmine-2026-W10.csv").open() as file:
        row = next(csv.DictReader(file))
    assert (row["week"], row["owner"], row["tickets"]) == ("2026-W10", "allocator-team", "https://bugs.example.com/7")


def test_what_is_resolved_is_nothing_to_do_and_what_never_reached_the_trunk_can_wait(failmine):
    proposed = (job(f"try {n}", OUT_OF_MEMORY, branch="try", pull_request=7) for n in range(3))
    mine(failmine, *proposed, job("trunk", ILLEGAL_ACCESS, branch="main"), job("done", NO_DEVICE, branch="main"))
    failmine("family", "resolve", families(failmine)["done"])
    failmine("report")
    ids = families(failmine)
    assert [row["family_id"] for row in content()["actions"]] == [ids["trunk"], ids["try 0"]]


def test_a_log_without_an_address_is_given_by_its_path_and_line(failmine):
    Path("unit.log").write_text("2026-03-03T10:00:00Z starting\n" + traceback(OUT_OF_MEMORY))
    page = Path(failmine("run", "unit.log").out.split("Report: ")[1].strip())
    assert f"{Path('unit.log').resolve()}:5<" in page.read_text()
    assert "unit.log:5 |" in page.with_suffix(".md").read_text()


def test_a_first_sighting_before_the_onset_is_explained(failmine):
    mine(
        failmine,
        job("try", ILLEGAL_ACCESS, branch="try", pull_request=7, created_at="2026-03-02"),
        job("good", branch="main", commit="aaa"),
        job("bad", ILLEGAL_ACCESS, branch="main", commit="bbb", created_at="2026-03-04"),
    )
    failmine("report")
    assert (
        "Began 2026-03-04 00:00 in unit on main: last good aaa, first bad bbb. "
        "Before that, from 2026-03-02, it was seen only in reports or off the trunk."
    ) in (WEEK / "report.html").read_text()


def test_the_explorer_is_linked_once_its_address_is_set(failmine, small_lake):
    Path("failmine.toml").write_text('[serve]\nurl = "https://failmine.example.com"')
    failmine("report")
    for name in ("report.html", "report.md"):
        text = (WEEK / name).read_text()
        assert f"https://failmine.example.com/families/{families(failmine)['access']}" in text
        assert re.search(r"https://failmine.example.com/documents/\w+\?line=4", text)


class TestOtherWeeks:
    def written(self):
        return sorted(path.parent.name[-3:] for path in Path("lake/reports").glob("*/report.html"))

    def test_all_writes_those_that_are_missing_or_out_of_date(self, failmine, small_lake):
        failmine("report")
        assert 'href="../index.html#2026-W09"' in (WEEK / "report.html").read_text()
        assert "failmine report --week 2026-W09" in Path("lake/reports/index.html").read_text()
        assert "Wrote 2 weeks." in failmine("report", "--all").err
        assert 'href="../2026-W09/report.html"' in (WEEK / "report.html").read_text()
        failmine("family", "assign", families(failmine)["access"], "kernels")
        assert "Wrote 1 week." in failmine("report", "--all").err
        failmine("family", "assign", families(failmine)["old 0"], "kernels")
        assert "Wrote 2 weeks." in failmine("report", "--all").err

    def test_a_run_catches_up_on_a_few_since_the_first_that_was_written(self, failmine):
        mine(
            failmine,
            *(job(str(n), OUT_OF_MEMORY, created_at=str(date.fromisocalendar(2026, n, 1))) for n in range(2, 9)),
        )
        config = load_config()
        assert write_reports(config, date(2026, 1, 12), others="recent").weeks_left == 1
        assert write_reports(config, others="recent").weeks_left == 2
        assert self.written() == ["W03", "W05", "W06", "W07", "W08"]


def test_every_format_agrees_with_top(failmine, small_lake):
    failmine("report", "--week", "2026-03-05")
    top = failmine("top", "--since", "2026-W10", "--until", "2026-W11", "--all", "--format", "jsonl").rows
    expected = [(row["family_id"], row["incidents"], row["rate"]) for row in top]
    assert [row[1:] for row in expected] == [(4, 0.15), (1, 0.05)]
    with (WEEK / "report.csv").open() as file:
        assert [(r["family_id"], int(r["incidents"]), float(r["rate"])) for r in csv.DictReader(file)] == expected
    assert [(row["family_id"], row["incidents"], row["rate"]) for row in content()["families"]] == expected
    heading, *rows = openpyxl.load_workbook(WEEK / "report.xlsx")["families"].values
    assert [tuple(row[heading.index(name)] for name in ("family_id", "incidents", "rate")) for row in rows] == expected
    assert f"| `{expected[0][0]}` | {top[0]['title']} | 3 | 1 | 15% |" in (WEEK / "report.md").read_text()
    assert (WEEK / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_the_same_lake_and_week_give_the_same_bytes(failmine, small_lake):
    failmine("report", "--out", "a")
    failmine("report", "--out", "b")
    files = [path.relative_to("a") for path in Path("a").rglob("*.*")]
    assert len(files) == 12
    assert [name for name in files if Path("a", name).read_bytes() != Path("b", name).read_bytes()] == []


def test_a_week_with_no_data_says_so_and_the_index_lists_every_week(failmine, small_lake):
    failmine("report")
    failmine("report", "--week", "2020w2")
    assert "no job and no reported failure in 2020-W02" in Path("lake/reports/2020-W02/report.html").read_text()
    index = Path("lake/reports/index.html").read_text()
    assert index.index("2026-W10/report.html") < index.index("2020-W02/report.html")


def test_the_default_week_is_whole_and_a_partial_one_is_marked(failmine, small_lake):
    mine(failmine, job("ahead", NO_DEVICE, created_at="2099-01-06"))
    assert "2026-W10" in failmine("report").out
    assert "This week is partial" in failmine("report", "--week", "2099-01-06").err
    index = Path("lake/reports/index.html").read_text()
    assert index.index('id="2026-W10"') < index.index("Dated in the future") < index.index('id="2099-W02"')


@pytest.mark.parametrize("document", [job("1", OUT_OF_MEMORY), report("1", OUT_OF_MEMORY)])
def test_a_lake_without_passing_jobs_ranks_and_says_that_it_has_no_rates(failmine, document):
    failmine("run", write_import([document]))
    assert [(row["incidents"], row["rate"]) for row in content()["families"]] == [(1, None)]
    assert "no failure rates" in content()["cautions"][0]


def test_documents_with_no_date_show_in_the_longer_view(failmine):
    page = failmine("run", write_import([job("1", OUT_OF_MEMORY, created_at=None)])).out.split("Report: ")[1]
    assert [row["incidents"] for row in content(Path(page.strip()).parent)["recurring"]] == [1]


def test_a_muted_family_is_counted_but_not_shown(failmine, small_lake):
    failmine("family", "mute", families(failmine)["access"])
    failmine("report")
    assert "besides 1 muted" in content()["summary"][1]
    assert "Illegal" not in (WEEK / "report.html").read_text()


def test_a_report_is_not_read_back_as_input(failmine):
    Path("logs").mkdir()
    write_import([job("1", OUT_OF_MEMORY)], "logs/jobs.jsonl")
    failmine("run", "logs")
    failmine("report", "--out", "logs/weekly")
    assert "1 document, 0 new or changed" in failmine("pull", "logs").err


def test_someone_elses_index_is_never_overwritten(failmine, small_lake):
    Path("index.html").write_text("<h1>Ours</h1>")
    assert "is not failmine's" in failmine("report", "--out", ".", code=2).err
    assert Path("index.html").read_text() == "<h1>Ours</h1>"


def test_text_stays_text_in_markdown_and_spreadsheets(failmine):
    mine_hostile(failmine)
    failmine("report")
    markdown = (WEEK / "report.md").read_text()
    assert "\\</pre\\>\\<img" in markdown
    assert "\\| \\[a\\](javascript:b)" in markdown
    assert "(https://ci.example.com/a%29b%22onclick=%22x)" in markdown
    with (WEEK / "report.csv").open() as file:
        assert next(csv.DictReader(file))["title"] == f"'{FORMULA} {MARKUP}"
    cells = [cell for sheet in openpyxl.load_workbook(WEEK / "report.xlsx") for row in sheet for cell in row]
    assert {f"{FORMULA} {MARKUP}", "{=1+1}"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


class TestSending:
    @pytest.fixture(autouse=True)
    def _webhook(self, failmine, httpserver, monkeypatch):
        Path("failmine.toml").write_text('[report]\nwebhook_env = "HOOK"')
        monkeypatch.setenv("HOOK", httpserver.url_for("/hush"))

    def test_a_week_is_sent_once_and_mentions_nobody(self, failmine, httpserver):
        mine_hostile(failmine)
        httpserver.expect_request("/hush", method="POST").respond_with_data("ok")
        failmine("report")
        assert "Sent the summary" in failmine("report", "--send").err
        assert "was sent before" in failmine("report", "--send").err
        ((request, _),) = httpserver.log
        text = request.json["text"]
        assert "2 of 3 jobs failed" in text
        assert "\n1. " in text
        assert "&lt;!channel&gt;" in text
        assert "@here" not in text

    def test_a_refusal_is_named_without_the_url_and_can_be_tried_again(self, failmine, httpserver, small_lake):
        httpserver.expect_oneshot_request("/hush").respond_with_data("", status=307, headers={"Location": "/other"})
        httpserver.expect_request("/hush").respond_with_data("ok")
        error = failmine("report", "--send", code=1).err
        assert "HOOK answered 307" in error
        assert "hush" not in error
        assert "Sent the summary" in failmine("report", "--send").err
        assert [request.path for request, _ in httpserver.log] == ["/hush", "/hush"]

    def test_a_missing_variable_is_named(self, failmine, monkeypatch, small_lake):
        monkeypatch.delenv("HOOK")
        assert "set HOOK" in failmine("report", "--send", code=2).err


def test_the_summary_of_a_few_reports_claims_no_ci(failmine):
    both = report("thread", OUT_OF_MEMORY)
    both["body"] += "\nOn another machine:\n\n" + traceback("ValueError: the tile does not fit", "tile")
    mine(failmine, both)
    failmine("report")
    _, problems, platforms, *_ = content()["summary"]
    assert problems.startswith("Their logs show 2 distinct problems")
    assert platforms.startswith("CUDA: 1 report; last week 0 reports.")
    assert (WEEK / "report.md").read_text().startswith("# Reported failures, ")


def test_a_long_title_is_cut_between_words(failmine):
    mine(failmine, job("1", OUT_OF_MEMORY))
    failmine("family", "rename", families(failmine)["1"], "the tile does not fit " * 9)
    assert "fit the tile does not fit…”" in failmine("report").err
