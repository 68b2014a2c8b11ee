"""The report's files, as the command writes them."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tests.families.stored import families
from tests.made_up import OUT_OF_MEMORY, job, mine, report, traceback, write_import
from tests.reports.hostile import FORMULA, MARKUP
from tests.web.serving import serving

WEEK = Path("lake/reports/2026-W10")


def content(folder=WEEK):
    return json.loads((folder / "report.json").read_text())


def test_owners_and_tickets_are_in_the_things_to_do_the_markdown_and_the_csv(failmine, small_lake):
    memory = families()["memory 0"]
    failmine("family", "assign", memory, "allocator-team")
    failmine("family", "link", memory, "https://bugs.example.com/7")
    Path("failmine.toml").write_text('[serve]\nurl = "https://failmine.example.com"')
    assert failmine("report").out == f"{WEEK.resolve()}/report.html\n"
    assert [(row["title"][:7], row["facts"], row["owner"]) for row in content()["actions"]] == [
        ("GPU out", "3 failed jobs and 1 report on CUDA, last on Wednesday.", "allocator-team"),
        ("Illegal", "New, 1 failed job on CUDA, last on Tuesday.", None),
    ]
    markdown = (WEEK / "report.md").read_text()
    assert "**Owner: allocator-team.** See [ticket](https://bugs.example.com/7)." in markdown
    assert "| allocator-team | [ticket](https://bugs.example.com/7) |" in markdown
    assert f"https://failmine.example.com/families/{memory}" in markdown
    with (WEEK / "failmine-2026-W10.csv").open() as file:
        row = next(csv.DictReader(file))
    assert (row["week"], row["owner"], row["tickets"]) == ("2026-W10", "allocator-team", "https://bugs.example.com/7")


def test_every_format_agrees_with_top_and_the_same_week_gives_the_same_bytes(failmine, small_lake):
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
    assert [(row["external_id"], row["gap"]) for row in content()["unexplained"]] == [("silent", "unexplained")]

    failmine("report", "--out", "b")
    files = [path.relative_to("b") for path in Path("b").rglob("*.*")]
    assert len(files) == 12
    assert [name for name in files if (WEEK.parent / name).read_bytes() != Path("b", name).read_bytes()] == []


def test_all_writes_the_weeks_that_are_missing_or_out_of_date(failmine, small_lake):
    ids = families()
    failmine("report")
    assert 'href="../index.html#2026-W09"' in (WEEK / "report.html").read_text()
    assert "No report has been written for this week" in Path("lake/reports/index.html").read_text()
    assert "Wrote 2 weeks." in failmine("report", "--all").err
    assert 'href="../2026-W09/report.html"' in (WEEK / "report.html").read_text()
    failmine("family", "mute", ids["access"])
    assert "Wrote 1 week." in failmine("report", "--all").err
    assert "besides 1 muted" in content()["summary"][1]
    assert "Illegal" not in (WEEK / "report.html").read_text()
    failmine("family", "assign", ids["old 0"], "kernels")
    assert "Wrote 2 weeks." in failmine("report", "--all").err


def test_a_week_with_no_data_says_so_and_the_index_lists_every_week(failmine, hostile_lake):
    shutil.copytree(hostile_lake, "lake")
    failmine("report", "--week", "2020w2")
    assert "no job and no reported failure in 2020-W02" in Path("lake/reports/2020-W02/report.html").read_text()
    index = Path("lake/reports/index.html").read_text()
    assert index.index("2026-W10/report.html") < index.index("2020-W02/report.html")


def test_a_run_on_a_folder_of_failed_logs(failmine):
    Path("logs").mkdir()
    Path("logs/unit.log").write_text("2026-03-03T10:00:00Z starting\n" + traceback(OUT_OF_MEMORY))
    write_import([job("undated", "RuntimeError: CUDA error: misaligned address", created_at=None)], "logs/jobs.jsonl")
    Path("failmine.toml").write_text('[report]\nout = "logs/weekly"')
    page = Path(failmine("run", "logs").out.split("Report: ")[1].strip())
    written = content(page.parent)
    assert [(row["incidents"], row["rate"]) for row in written["families"]] == [(1, None)]
    assert "no failure rates" in written["cautions"][0]
    # Only the longer view has documents with no date.
    assert [(row["rank"], row["incidents"]) for row in written["recurring"]] == [(1, 1), (2, 1)]
    # A log with no address is given by its path and line.
    assert f"{Path('logs/unit.log').resolve()}:5<" in page.read_text()
    assert "unit.log:5 |" in page.with_suffix(".md").read_text()
    # The report is not read back as input.
    assert "2 documents, 0 new or changed" in failmine("pull", "logs").err


def test_a_report_that_is_up_to_date_loads_no_library_to_write_one(hostile_lake):
    code = "import sys, mining.cli.report as cli, mining.config as c; cli.report_and_tell(c.load_config()); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=hostile_lake.parent, capture_output=True, text=True, check=True
    )
    assert "Report: " in done.stdout
    assert not {"jinja2", "PIL", "xlsxwriter"} & set(done.stdout.split())


def test_the_summary_of_a_few_reports_claims_no_ci(failmine):
    both = report("thread", OUT_OF_MEMORY)
    both["body"] += "\nOn another machine:\n\n" + traceback("ValueError: the tile does not fit", "tile")
    mine(failmine, both)
    failmine("report")
    _, found, platforms, *_ = content()["summary"]
    assert found.startswith("The errors fall into 2 families")
    assert platforms.startswith("CUDA: 1 report; last week 0 reports.")
    assert (WEEK / "report.md").read_text().startswith("# Reported failures, ")
    assert [(row["incidents"], row["rate"]) for row in content()["families"]] == [(1, None)] * 2
    assert "no failure rates" in content()["cautions"][0]


def test_someone_elses_index_is_never_overwritten(failmine, small_lake):
    Path("index.html").write_text("<h1>Ours</h1>")
    assert "is not failmine's" in failmine("report", "--out", ".", code=2).err
    assert Path("index.html").read_text() == "<h1>Ours</h1>"


def test_text_stays_text_in_markdown_and_spreadsheets(hostile_lake):
    week = hostile_lake / "reports/2026-W10"
    markdown = (week / "report.md").read_text()
    assert "\\</pre\\>\\<img" in markdown
    assert "\\| \\[a\\](javascript:b)" in markdown
    assert "(https://ci.example.com/a%29b%22onclick=%22x)" in markdown
    with (week / "report.csv").open() as file:
        assert next(csv.DictReader(file))["title"] == f"'{FORMULA} {MARKUP}"
    cells = [cell for sheet in openpyxl.load_workbook(week / "report.xlsx") for row in sheet for cell in row]
    assert {f"{FORMULA} {MARKUP}", "{=1+1}"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


class TestSending:
    @pytest.fixture(autouse=True)
    def _webhook(self, failmine, hostile_lake, httpserver, monkeypatch):
        shutil.copytree(hostile_lake, "lake")
        Path("failmine.toml").write_text('[report]\nwebhook_env = "HOOK"')
        monkeypatch.setenv("HOOK", httpserver.url_for("/hush"))

    def test_a_refusal_is_named_without_the_url_and_then_the_week_is_sent_once(self, failmine, httpserver):
        httpserver.expect_oneshot_request("/hush").respond_with_data("", status=307, headers={"Location": "/other"})
        httpserver.expect_request("/hush", method="POST").respond_with_data("ok")
        failmine("report")
        error = failmine("report", "--send", code=1).err
        assert "HOOK answered 307" in error
        assert "hush" not in error
        assert "Sent the summary" in failmine("report", "--send").err
        assert "was sent before" in failmine("report", "--send").err
        assert [request.path for request, _ in httpserver.log] == ["/hush", "/hush"]
        text = httpserver.log[-1][0].json["text"]
        assert "2 of 3 jobs failed" in text
        assert "\n1. " in text
        assert "&lt;!channel&gt;" in text
        assert "@here" not in text

    def test_a_missing_variable_is_named(self, failmine, monkeypatch):
        monkeypatch.delenv("HOOK")
        assert "set HOOK" in failmine("report", "--send", code=2).err


def test_the_explorers_list_of_weeks_shows_their_cautions(failmine, hostile_lake):
    marker = shutil.copytree(hostile_lake, Path("lake")) / "reports/2026-W10/failmine-week.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"cautions": ["The last pull did not finish."]}))
    with serving(Path("lake").resolve()) as site:
        assert "The last pull did not finish." in site.get("/reports").text
