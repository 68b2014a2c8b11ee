"""How the trunk's jobs and tests stand: as lists, side by side on each GPU, and one test in all its jobs."""

from collections import Counter
from urllib.parse import urlencode

from mining.analytics import tests
from mining.analytics.connection import Database
from mining.analytics.hardware_table import HardwareTable, name_without_hardware, side_by_side
from mining.analytics.jobs import job_rows, latest_runs
from mining.analytics.queue import Selection
from mining.errors import UsageError
from mining.present.health import STATES
from mining.records import Row
from mining.web.rendering import NotFound, Suggestion
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Page, Visit, page_of

_PAGE_SIZE = 100
_VIEWS = {"list": "List", "gpu": "By GPU"}


class _Asked:
    def __init__(self, fields: Fields) -> None:
        self.selection = Selection(
            project=fields.text("project"),
            branch=fields.text("branch"),
            job=fields.text("job"),
            test=fields.text("test"),
        )
        self.platform, self.page = fields.text("platform"), page_of(fields, _PAGE_SIZE)
        self.state, self.view = fields.choice("state", ("all", *STATES)), fields.choice("view", _VIEWS)
        self.states = [] if self.state == "all" else [self.state]

    def for_page(self, snapshot: Snapshot) -> Data:
        return {"_asked": self, "_views": _VIEWS, "_projects": snapshot.projects}


def jobs_screen(visit: Visit) -> Data:
    asked = _Asked(visit.fields)

    def screen(snapshot: Snapshot) -> Data:
        every = job_rows(snapshot.database, asked.selection, list(STATES), asked.platform)
        live = [row for row in every if row["state"] != "retired"]
        counts = {"counts": Counter(row["state"] for row in every)} | asked.for_page(snapshot)
        if asked.view == "gpu":
            return counts | _by_gpu(side_by_side(live, name_without_hardware, asked.states), asked.page)
        rows = [row for row in every if row["state"] == asked.state] if asked.states else live
        return counts | _listed(snapshot.database, rows[asked.page.offset :][: asked.page.size], len(rows))

    return visit.snapshots.read(screen)


def tests_screen(visit: Visit) -> Data:
    asked = _Asked(visit.fields)

    def screen(snapshot: Snapshot) -> Data:
        database, page, filters = snapshot.database, asked.page, (asked.selection, asked.states, asked.platform)
        found = tests.test_list(database, *filters, limit=0 if asked.view == "gpu" else page.size, offset=page.offset)
        counts = {"counts": found.counts} | asked.for_page(snapshot)
        if asked.view == "gpu":
            return counts | _by_gpu(tests.tests_side_by_side(database, *filters), page)
        return counts | _listed(database, found.rows, found.total)

    return visit.snapshots.read(screen)


def test_screen(visit: Visit) -> Data:
    test_id, project = visit.fields.text("id"), visit.fields.text("project")
    if test_id is None:
        raise UsageError("id must name a test")

    def screen(snapshot: Snapshot) -> Data:
        database = snapshot.database
        rows = database.rows("health/one_test", id=test_id, project=project)
        if not rows:
            elsewhere = Suggestion(f"/?{urlencode({'test': test_id, 'days': 'all'})}", "Its families on any branch")
            raise NotFound(f"No test {test_id[:200]} is known to have failed on a trunk.", [elsewhere])
        live = [row for row in rows if row["state"] != "retired"]
        table = tests.on_each_gpu(live, job_rows(database, Selection(project=project)))
        families = database.rows("health/test_families", id=test_id, project=project)
        found = {"test_id": rows[0]["test_id"], "counts": Counter(row["state"] for row in rows), "families": families}
        return found | _by_gpu(table, Page(1, _PAGE_SIZE)) | _listed(database, rows, len(rows))

    return visit.snapshots.read(screen)


def _listed(database: Database, rows: list[Row], total: int) -> Data:
    return {"total": total, "rows": rows, "_runs": latest_runs(database, rows)}


def _by_gpu(table: HardwareTable, page: Page) -> Data:
    rows = table.rows[page.offset :][: page.size]
    columns = {kind: backend for kind, backend in table.columns.items() if any(kind in row.cells for row in rows)}
    return {"total": len(table.rows), "hardware": columns, "comparisons": rows}
