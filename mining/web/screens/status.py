"""The runners, and the sources with their gaps."""

import dataclasses

from mining.analytics import health
from mining.present import phrases
from mining.present import status as status_sections
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Visit, page_of, window_of

_PAGE_SIZE = 100


def runners_screen(visit: Visit) -> Data:
    fields = visit.fields
    page, project = page_of(fields, _PAGE_SIZE), fields.text("project")

    def screen(snapshot: Snapshot) -> Data:
        database, window = snapshot.database, window_of(fields, snapshot.projects, "30")
        within = {"since": window.since, "until": window.until, "project": project}
        suspects = database.rows("web/suspect_runners", **within)
        lacks = [] if suspects else [row["lacks"] for row in database.rows("web/runner_evidence", project=project)]
        runners = database.rows("web/runners", limit=page.size, offset=page.offset, **within)
        return {
            "window": window,
            "suspects": suspects,
            "no_suspects": None if suspects else phrases.no_suspect_runner(lacks),
            "runners": runners,
            "total": runners[0]["total"] if runners else 0,
            "_page": page,
            "_projects": snapshot.projects,
        }

    return visit.snapshots.read(screen)


def sources_screen(visit: Visit) -> Data:
    config = visit.config

    def screen(snapshot: Snapshot) -> Data:
        found = dataclasses.replace(snapshot.health, stale=health.stale_sources(snapshot.database))
        unused = health.unused_rules(snapshot.database, config.rules, [vars(rule) for rule in config.owners])
        advice = [line.text for line in status_sections.advice(found, unused, config)]
        return vars(found) | {"advice": advice, "_sections": status_sections.sections(found, config)}

    return visit.snapshots.read(screen)
