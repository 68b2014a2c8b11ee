"""One family: its error, where and when it fails, and what people have done about it."""

from datetime import timedelta
from itertools import pairwise

from starlette.responses import RedirectResponse, Response

from mining.analytics import ids
from mining.analytics.connection import Database
from mining.analytics.details import Family, read_family
from mining.analytics.occurrences import occurrences
from mining.analytics.queue import Selection
from mining.analytics.summaries import FamilySummary
from mining.lake.schema.corrections import CORRECTIONS
from mining.pipeline.curate import correct
from mining.present import charts, phrases, tickets
from mining.present.family_words import FamilyWords
from mining.records import Row
from mining.text.figures import day
from mining.web.rendering import NotFound, Suggestion
from mining.web.screens.corrections import described
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Visit, page_of

_FIRST_FEW = 6
_PAGE_SIZE = 25
_CHART_PERIODS = 120
# A chart starts this long before the family did, to show that it was not there.
_LEAD_IN = timedelta(days=14)


def family_screen(visit: Visit) -> Data | Response:
    return visit.snapshots.read(lambda snapshot: _screen(snapshot, visit))


def _screen(snapshot: Snapshot, visit: Visit) -> Data | Response:
    database, fields, typed = snapshot.database, visit.fields, visit.path["id"]
    family_id = _live_id(database, typed)
    if family_id != typed:
        retired = None if family_id.startswith(typed.strip().lower()) else typed
        return RedirectResponse(f"/families/{family_id}{fields.changed(was=retired)}".rstrip("?"), 302)
    made = correct.corrections(visit.config, family_id) if database.snapshot(CORRECTIONS).files else []
    family = read_family(database, family_id)
    data = {"family_id": family_id, "family": None, "corrections": [described(one) for one in reversed(made)]}
    if family is None:
        return data
    limit = None if fields.flag("all") else _FIRST_FEW
    history = _history(snapshot, family.summary)
    return data | {
        "family": family.summary,
        "details": family.details,
        "history": history,
        **(_chart(history, family, fields) if history else {}),
        "ticket": tickets.ticket(family),
        **_occurrences(database, family_id, fields),
        "_words": FamilyWords(family, limit),
        "_limit": limit,
    }


def _live_id(database: Database, typed: str) -> str:
    try:
        return ids.resolve_family(database, typed)
    except ids.UnknownFamilyError as error:
        suggestions = [Suggestion(f"/families/{name}", f"{name} {title}") for name, title in error.candidates]
        suggestions.append(Suggestion("/search" + Fields([]).changed(q=typed), f"Search for {typed}"))
        raise NotFound(error.problem, suggestions) from None


def _history(snapshot: Snapshot, family: FamilySummary) -> Row | None:
    if not family.incidents or not family.first_seen or not family.last_seen:
        return None
    dated = [row for row in snapshot.projects if row["newest"]]
    first = max(min((row["oldest"] for row in dated), default=family.first_seen), family.first_seen - _LEAD_IN)
    last = max([family.last_seen, *(row["newest"] for row in dated)])
    over = charts.periods(min(first, last - _LEAD_IN), last, _CHART_PERIODS)
    filters = vars(Selection(since=over.start, until=over.starts[-1]))
    rows = snapshot.database.rows("web/history", ids=[family.family_id], dimension="backend", days=over.days, **filters)
    series = charts.series(rows, over)
    incidents = {name: series[name][family.family_id] for name in family.platforms if name in series}
    return {"periods": over, "incidents": incidents} if incidents else None


def _chart(history: Row, family: Family, fields: Fields) -> Data:
    """Each bar links to its own occurrences."""
    accelerator = phrases.accelerators(family.details["rankings"])
    days = [day(start) for start in history["periods"].starts]
    return {
        "_chart": charts.Chart(
            f"Incidents in each {history['periods'].unit}", days[:-1], history["incidents"], accelerator=accelerator
        ),
        "_chart_links": [f"{fields.changed(since=start, until=end)}#occurrences" for start, end in pairwise(days)],
    }


def _occurrences(database: Database, family_id: str, fields: Fields) -> Data:
    page = page_of(fields, _PAGE_SIZE)
    found = occurrences(
        database,
        family_id,
        context=None,
        since=fields.moment("since"),
        until=fields.moment("until"),
        job=fields.text("job"),
        limit=page.size,
        offset=page.offset,
    )
    return {"occurrences": found.page, "total_occurrences": found.total, "_page": page}
