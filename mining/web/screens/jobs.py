"""The red jobs that the queue counts under the same filters, each with the failure that best explains it."""

from mining.analytics.queue import ranked_rows, red_jobs, totals_of
from mining.present import phrases
from mining.web.filters import filters_of
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of

_TABS = {
    "all": "All",
    "unexplained": "Unexplained",
    "status_only": phrases.STATUS_ONLY.capitalize(),
    "unaccounted": "Partly explained",
}
_PAGE_SIZE = 100


def jobs_screen(visit: Visit) -> Data:
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit.fields), as_of=visit.fields.moment("until"))


def _screen(snapshot: Snapshot, fields: Fields) -> Data:
    database, filters = snapshot.database, filters_of(snapshot, fields)
    tab, page = fields.choice("only", _TABS), page_of(fields, _PAGE_SIZE)
    families = ranked_rows(database, filters.selection, filters.choice.dimension) if filters.needs_rows else []
    counted = filters.counted(families) | {"runner": fields.text("runner")}
    totals = totals_of(database, counted)
    counts = totals.red_job_counts
    return filters.for_page(snapshot) | {
        "total": counts[tab],
        "tabs": counts,
        "unmined_jobs": 0 if fields.text("runner") else totals.failed_jobs - totals.mined_jobs,
        "jobs": red_jobs(database, counted, tab, page.size, page.offset),
        "_tab": tab,
        "_tabs": _TABS,
        "_page": page,
    }
