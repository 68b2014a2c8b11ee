"""The filters that the queue and the list of red jobs share, so that a count on one is the length of the other."""

from collections.abc import Callable
from dataclasses import dataclass

from mining.analytics.queue import OPEN_STATES, Choice, Selection, counting
from mining.present import phrases
from mining.records import Row
from mining.web.snapshots import Snapshot
from mining.web.visits import Data, Fields, Window, window_of

TABS: dict[str, Callable[[Row], bool]] = {
    "all": lambda row: True,
    "new": lambda row: row["is_new"],
    "returned": lambda row: row["state"] == "returned",
    "active": lambda row: row["state"] in OPEN_STATES,
    "unowned": lambda row: row["state"] in OPEN_STATES and not row["owner"],
    "muted": lambda row: True,
}
ORDERS = {"news": "New first", "incidents": "Most incidents", "rate": "Highest rate", "hours": "Most hours lost"}
DIMENSIONS = {"backend": "Backend", "gpu_arch": "Architecture", "gpu_model": "GPU", "os": "OS", "project": "Project"}


@dataclass(frozen=True, kw_only=True)
class Filters:
    window: Window
    selection: Selection
    choice: Choice
    tab: str
    order: str
    # The values that `choice.platform` can take, each with its name.
    platforms: dict[str, str]

    @property
    def chooses_families(self) -> bool:
        """Whether a job counts only if one of the chosen families caused it."""
        return self.tab != "all" or self.choice.owner is not None

    @property
    def needs_rows(self) -> bool:
        return self.chooses_families or not self.choice.with_non_gpu

    def concerned(self, rows: list[Row]) -> list[Row]:
        """Those that pass every filter but the tab, muted ones too."""
        return [row for row in rows if self.choice.concerns(row) and (row["is_gpu"] or self.choice.with_non_gpu)]

    def by_tab(self, rows: list[Row]) -> dict[str, list[Row]]:
        concerned = self.concerned(rows)
        heard = [row for row in concerned if not row["is_muted"]]
        muted = [row for row in concerned if row["is_muted"]]
        return {tab: list(filter(takes, muted if tab == "muted" else heard)) for tab, takes in TABS.items()}

    def counted(self, rows: list[Row]) -> Row:
        """The parameters that select the jobs to count. `rows` are the selection's families, if `needs_rows`."""
        # A muted family's jobs are still failed jobs.
        chosen = self.concerned(rows) if self.tab == "all" else self.by_tab(rows)[self.tab]
        return counting(
            self.selection, self.choice, chosen if self.needs_rows else None, with_unexplained=not self.chooses_families
        )

    def for_page(self, snapshot: Snapshot) -> Data:
        return {"window": self.window, "_filters": self, "_projects": snapshot.projects}


def filters_of(snapshot: Snapshot, fields: Fields) -> Filters:
    window, order = window_of(fields, snapshot.projects), fields.choice("sort", ORDERS)
    selection, dimension = selection_of(fields, window), fields.choice("by", DIMENSIONS)
    known = snapshot.database.rows("queue/platforms", dimension=dimension, project=selection.project)
    platforms = phrases.platform_names(known)
    typed = fields.text("platform")
    choice = Choice(
        dimension=dimension,
        measure="incidents" if order == "news" else order,
        platform=typed and (phrases.platform_meant(typed, platforms) or typed),
        owner=fields.text("owner"),
        with_non_gpu=not fields.flag("gpu"),
    )
    tab = fields.choice("show", TABS)
    return Filters(window=window, selection=selection, choice=choice, tab=tab, order=order, platforms=platforms)


def selection_of(fields: Fields, window: Window) -> Selection:
    filters = {name: fields.text(name) for name in ("project", "branch", "commit", "run", "job", "test")}
    return Selection(since=window.since, until=window.until, **filters)
