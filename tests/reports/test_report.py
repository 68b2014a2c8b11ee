import csv
import json
from pathlib import Path

import openpyxl
import pytest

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
    volume, problems, largest, changes, machines = content()["summary"]
    assert volume == (
        "5 of 20 jobs failed (25%), against 10% the week before, costing 2 job hours. Users reported failures in 1 thread."
    )
    assert problems == "That is 2 distinct problems, on CUDA. 1 failed job is unexplained."
    assert largest.startswith("The largest, with 4 incidents, is “GPU out of memory")
    assert changes.startswith("Since last week: 1 new. Look first at “Illegal memory access")
    assert machines == "No runner stands out from its peers."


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
    assert len(files) == 8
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


def test_the_summary_of_a_few_reports_claims_no_ci_and_no_largest_family(failmine):
    both = report("thread", OUT_OF_MEMORY)
    both["body"] += "\nOn another machine:\n\n" + traceback("ValueError: the tile does not fit", "tile")
    mine(failmine, both)
    failmine("report")
    _, problems, largest, *_ = content()["summary"]
    assert problems.startswith("Their logs show 2 distinct problems")
    assert largest == "None of them was seen more than once this week."
    assert (WEEK / "report.md").read_text().startswith("# Reported failures, ")


def test_the_summary_admits_a_tie_and_cuts_a_long_title_between_words(failmine):
    errors = ["ValueError: " + "the tile does not fit, " * 9, "KeyError: " + "no such precision here, " * 9]
    mine(failmine, *(job(f"{error} {n}", error, "a_function_with_a_long_name") for error in errors for n in range(2)))
    failmine("report")
    largest = content()["summary"][2]
    assert largest.startswith("One of the 2 largest, with 2 incidents, is “")
    assert largest.split("…”")[0].split()[-1].strip(",") in " ".join(errors).replace(",", "").split()
