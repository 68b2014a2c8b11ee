"""The report as data: CSV, JSON and a workbook, all from the same tables."""

import csv
import dataclasses
import io
import json
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from mining import dates
from mining.analytics.jobs import Break
from mining.present import phrases
from mining.records import Row
from mining.reports import wording
from mining.reports.model import Change, PlatformWeek, WeeklyReport
from mining.text.cells import cell_text, json_ready, spreadsheet_text

_RANKED = """backend rank family_id title incidents failed_jobs reports total_jobs rate rate_low rate_high hours_lost
    trend previous_incidents is_gpu scope first_seen last_seen state outbreak_id week owner tickets accelerator"""
_SUSPECTS = "project runner family_id failed_jobs total_jobs rate peer_rate p_value first_seen last_seen"
_COVERAGE = (
    "project is_partial total_jobs failed_jobs unexplained_jobs hours_lost reports status_only_jobs unaccounted_jobs"
)
_SOURCES = "source source_type outcome last_success_at newest_document_at documents gaps error"
_DETAILS = """family_id title category error_code owner tickets tests logs onset flakiness repro_command seed excerpt
    state"""
_ACTIONS = "family_id action title facts owner tickets"
_UNEXPLAINED = "project workflow job_name shard gap jobs created_at external_id url"
_TRUNK = "backend week runs green_runs recoveries seconds_to_green red_jobs unowned_jobs"
_BREAKS = "project branch began_at jobs red_jobs last_good_commit first_bad_commit compare_url family_ids"
_RED_JOBS = """project workflow job_name shard backend began_at red_runs last_good_commit first_bad_commit family_id
    title owner url"""
_TESTS = 5
_WIDEST_COLUMN = 70


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


def tables_of(report: WeeklyReport) -> dict[str, Table]:
    titles = {row["family_id"]: row["title"] for row in report.ranking}
    titles |= {family_id: family.summary.title for family_id, family in report.families.items()}
    changes = (dataclasses.asdict(change) | {"title": titles.get(change.family_id)} for change in report.changes)
    trend, family_id, *sizes = (field.name for field in dataclasses.fields(Change))
    return {
        "families": _table(_RANKED.split(), _ranked(report, report.ranking)),
        "changes": _table([trend, family_id, "title", *sizes], changes),
        "recurring": _table(_RANKED.split(), _ranked(report, report.recurring)),
        "details": _table(_DETAILS.split(), _details(report)),
        "suspect_runners": _table(_SUSPECTS.split(), report.suspect_runners),
        "coverage": _table(_COVERAGE.split(), report.project_totals),
        "sources": _table(_SOURCES.split(), (row | {"gaps": phrases.counts(row["gaps"])} for row in report.sources)),
        "actions": _table(_ACTIONS.split(), (vars(each) | {"action": each.verb} for each in report.actions)),
        "platforms": _table([field.name for field in dataclasses.fields(PlatformWeek)], map(vars, report.platforms)),
        "trunk": _table(_TRUNK.split(), _trunk(report)),
        "breaks": _table(_BREAKS.split(), map(_break, report.jobs.breaks)),
        "red_jobs": _table(_RED_JOBS.split(), report.red_jobs),
        "unexplained": _table(_UNEXPLAINED.split(), (row | row["latest"] for row in report.unexplained)),
    }


def heading_of(report: WeeklyReport) -> Row:
    """All that the index of weeks shows."""
    return {
        "week": report.name,
        "period": wording.period(report),
        "summary": wording.summary(report),
        "cautions": wording.cautions(report),
    }


def as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([table.columns, *(map(_csv_cell, row) for row in table.rows)])
    return text.getvalue().encode()


def as_json(report: WeeklyReport, tables: dict[str, Table]) -> bytes:
    content = heading_of(report) | {"unknowns": wording.unknowns(report), "totals": dataclasses.asdict(report.totals)}
    content |= {
        name: [dict(zip(columns, row, strict=True)) for row in rows] for name, (columns, rows) in tables.items()
    }
    return json.dumps(json_ready(content), indent=1, ensure_ascii=False).encode() + b"\n"


def as_workbook(report: WeeklyReport, tables: dict[str, Table]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    with xlsxwriter.Workbook(data, options | {"default_date_format": "yyyy-mm-dd hh:mm"}) as workbook:
        workbook.set_properties({"title": f"failmine {report.name}", "created": dates.parse_time(report.monday)})
        actions = (f"To do: {wording.action_line(action)}" for action in report.actions)
        lines = [[line] for line in (*wording.summary(report), *wording.cautions(report), *actions)]
        for name, table in {"summary": Table([f"{report.name}: {wording.period(report)}"], lines), **tables}.items():
            _add_sheet(workbook, name, table)
    return data.getvalue()


def _csv_cell(value: Any) -> str:
    return spreadsheet_text(cell_text(value) if isinstance(value, list) else value)


def _add_sheet(workbook: Any, name: str, table: Table) -> None:
    sheet = workbook.add_worksheet(name)
    bold, share = workbook.add_format({"bold": True}), workbook.add_format({"num_format": "0.0%"})
    for index, column in enumerate(table.columns):
        values = [row[index] for row in table.rows]
        width = min(max(len(cell_text(value)) for value in [column, *values]) + 3, _WIDEST_COLUMN)
        sheet.set_column(index, index, width, share if "rate" in column.split("_") else None)
        sheet.write_string(0, index, column, bold)
        for number, value in enumerate(values, 1):
            if isinstance(value, int | float | date | datetime):
                sheet.write(number, index, value)
            elif value:
                # `write` would still take "{=...}" for a formula.
                sheet.write_string(number, index, cell_text(value))
    sheet.freeze_panes(1, 0)
    if len(table.columns) > 1:
        sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)


def _table(columns: Sequence[str], rows: Iterable[Row]) -> Table:
    return Table(list(columns), [[row[column] for column in columns] for row in rows])


def _ranked(report: WeeklyReport, rows: list[Row]) -> Iterable[Row]:
    for row in rows:
        yield row | {"backend": row["platform"], "week": report.name}


def _trunk(report: WeeklyReport) -> Iterable[Row]:
    for weeks in report.trunk_weeks:
        for monday, week in ((report.monday, weeks.now), (report.weeks[-2], weeks.before)):
            if week:
                yield vars(week) | {"backend": weeks.backend, "week": dates.week_name(monday)}


def _break(found: Break) -> Row:
    causes = [cause.family_id for cause in found.causes]
    return vars(found) | {"jobs": len(found.jobs), "red_jobs": len(found.red_jobs), "family_ids": causes}


def _details(report: WeeklyReport) -> Iterable[Row]:
    """With the evidence from each family's leading platform."""
    for family in report.families.values():
        onset, flakiness, reproduction = map(family.first, ("onsets", "flakiness", "reproductions"))
        logs = (log for log in family.details["logs"] if log["kind"] == "ci_job")
        yield vars(family.summary) | {
            "tests": [test["test_id"] for test in family.details["tests"][:_TESTS]],
            "logs": [log["url"] or wording.place(log) for log in logs],
            "onset": onset and phrases.onset(onset),
            "flakiness": flakiness and phrases.flakiness(flakiness),
            "repro_command": reproduction and reproduction["repro_command"],
            "seed": reproduction and reproduction["seed"],
            "excerpt": family.details["examples"][0]["excerpt"] or "",
            "state": phrases.state(family.details["states"][0]),
        }
