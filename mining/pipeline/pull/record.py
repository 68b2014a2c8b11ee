"""Stores what one pull of one window gives, and keeps its row in the pulls table."""

import json
import os
import time
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal

from mining import dates
from mining.config import Config
from mining.errors import LakeError, SourceError, UsageError
from mining.lake.lake import Lake
from mining.lake.schema.pulls import PULLS
from mining.pipeline.pull.store import DocumentWriter
from mining.progress import Progress
from mining.records import Document
from mining.sources.base import Checkpoint, Context, Gap, OutOfTime, Paused, Pulled, Source, Unchanged
from mining.sources.budget import Budget
from mining.sources.links import links_of
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings
from mining.text.decoding import well_formed
from mining.text.redaction import redact
from mining.warehouse.database import reading

Outcome = Literal["running", "done", "paused", "failed"]
# Only an `update` brings news. The `past` is what an earlier pull left, and a `request` is for single runs.
Purpose = Literal["first", "update", "past", "backfill", "request"]

# The work that a kill can lose. Where a save's three commits take longer than usual, saves are spaced out in step.
SAVE_EVERY_S = 3.0
_USUAL_SAVE_S = 0.3
_NOTICES_OF_A_KIND = 20
_LONGEST_RECOVERY = timedelta(days=60)


@dataclass(frozen=True, kw_only=True)
class SourcePull:
    """How the pull of one source, or of one window of it, went. A paused pull goes on next time."""

    source: str
    outcome: Outcome
    # That of its last window.
    purpose: Purpose = "update"
    seen: int = 0
    stored: int = 0
    gaps: Mapping[str, int] = field(default_factory=dict)
    error: str | None = None
    # Whether it paused at its task's deadline.
    is_out_of_time: bool = False
    is_tracker: bool = False

    @property
    def is_filling(self) -> bool:
        """Whether it paused as a long history must: a service's quota does not give that in one go."""
        return self.outcome == "paused" and self.purpose in ("first", "past")

    @property
    def ok(self) -> bool:
        has_filled = self.is_filling and (self.seen > 0 or self.purpose == "past")
        return self.outcome == "done" or self.is_out_of_time or has_filled

    def then(self, later: "SourcePull") -> "SourcePull":
        gaps = dict(Counter(self.gaps) + Counter(later.gaps))
        last = self if later.purpose == "request" else later
        return replace(last, seen=self.seen + later.seen, stored=self.stored + later.stored, gaps=gaps)


@dataclass(frozen=True)
class PullSummary:
    sources: tuple[SourcePull, ...]

    @property
    def ok(self) -> bool:
        # One source may have spent the quota that another shares.
        return all(source.ok or (source.is_filling and self.seen > 0) for source in self.sources)

    @property
    def seen(self) -> int:
        return sum(source.seen for source in self.sources)

    @property
    def stored(self) -> int:
        return sum(source.stored for source in self.sources)

    @property
    def gaps(self) -> dict[str, int]:
        return dict(sum((Counter(source.gaps) for source in self.sources), Counter[str]()))


@dataclass(frozen=True)
class Puller:
    """What the pulls of one command or task share."""

    lake: Lake
    config: Config
    progress: Progress
    budget: Budget
    on_stored: Callable[[], None] = lambda: None


class PullRecord:
    """Documents are always stored before the row that says so."""

    def __init__(self, puller: Puller, source: SourceSettings, columns: Mapping[str, Any]) -> None:
        self._is_service = source.type != "files"
        self.writer = DocumentWriter(
            puller.lake, source.name, puller.config.limits, keeps_text=self._is_service, on_stored=puller.on_stored
        )
        self.row: dict[str, Any] = dict.fromkeys(PULLS.columns) | {
            "pull_id": uuid.uuid4().hex,
            "source": presentable(source.name),
            "source_type": source.type,
            "is_ci": source.service.is_ci,
            "cursor_key": source.cursor_key,
            "outcome": "running",
            **columns,
        }
        self._puller = puller
        self._lake = puller.lake
        self._progress = puller.progress
        self._source = source
        self._projects = {source.project} if source.project and self._is_service else set()
        self._gaps: Counter[str] = Counter()
        self._first_bad = ""
        self._bad_count = 0
        self._checkpoint: Checkpoint | None = None
        self._save_at = 0.0

    @property
    def effort(self) -> float | None:
        return self._checkpoint.effort if self._checkpoint else None

    def run(
        self, items_of: Callable[[Source], Iterator[Pulled]], what_remains: Callable[[], str | None] = lambda: None
    ) -> SourcePull:
        """Store what the source's connector gives. Its failure is in the result, not raised."""
        self.save()
        try:
            self._drain(items_of(connector_for(self._source, self._context())))
            self._add_recoveries()
        except KeyboardInterrupt:
            self.finish("paused", "interrupted")
            raise
        except LakeError:
            raise
        except Paused as pause:
            self.row["is_out_of_time"] = isinstance(pause, OutOfTime)
            self.save()
            return self.finish("paused", ". ".join(filter(None, [str(pause), what_remains()])))
        except (SourceError, UsageError, OSError) as error:
            return self.finish("failed", str(error))
        except Exception as error:
            result = self.finish("failed", f"unexpected {type(error).__name__}: {error} (FAILMINE_DEBUG=1 shows where)")
            if os.environ.get("FAILMINE_DEBUG"):
                raise
            return result
        return self.finish("done")

    def _context(self) -> Context:
        config = self._puller.config
        return Context(
            config.limits,
            self._progress,
            self.writer.log_statuses,
            stored_runs=self._stored_runs,
            stored_files=self.writer.stored_files,
            passing_logs=self._passing_logs,
            trunk_branches=config.trunk_branches,
            budget=self._puller.budget,
        )

    def _stored_runs(self, origin: str, run_ids: Sequence[str], since: datetime) -> set[str]:
        with reading(self._lake) as database:
            rows = database.rows("pulls/stored_runs", origin=origin, run_ids=run_ids, since=since)
        return {row["run_id"] for row in rows}

    def _passing_logs(self, day: date) -> Sequence[Mapping[str, Any]]:
        with reading(self._lake) as database:
            return database.rows("pulls/passing_logs", day=day)

    def _drain(self, items: Iterator[Pulled]) -> None:
        deadline = self._puller.budget.deadline
        try:
            for item in items:
                self._take(item)
                if deadline and dates.now() >= deadline:
                    raise OutOfTime
        finally:
            if isinstance(items, Generator):
                items.close()

    def _add_recoveries(self) -> None:
        """Only the lake knows which runs are next to one that was red with no red job."""
        if not (self._source.service.is_ci and self.writer.seen):
            return
        self.writer.flush()
        since = (self.row["window_start"] or self.row["started_at"]) - _LONGEST_RECOVERY
        with reading(self._lake) as database:
            rows = database.rows("pulls/runs_that_recovered", source=self.row["source"], since=since)
        for row in rows:
            self.writer.add(
                Document(kind="ci_job", conclusion="success", is_whole_run=True, log_status="not_wanted", **row)
            )

    def _take(self, item: Pulled) -> None:
        if isinstance(item, Document):
            self._add(item)
        elif isinstance(item, Gap):
            self._count(item)
        elif isinstance(item, Unchanged):
            self.writer.seen += item.count
            self._projects.add(item.project)
        else:
            self._checkpoint = item
        # Files can be read again at no cost, so there the writer's own large batches are enough.
        if self._is_service and time.monotonic() >= self._save_at:
            self.save()

    def _add(self, document: Document) -> None:
        links = links_of(document)
        self.writer.add(replace(document, links=links) if links else document)
        self._projects.add(document.project)
        self._progress.advance()
        # Single runs have no window but their own time, of which the other jobs are then known to be missing.
        if self.row["purpose"] == "request" and (moment := document.created_at):
            after = moment + timedelta(seconds=1)
            self.row["window_start"] = min(moment, self.row["window_start"] or moment)
            self.row["window_end"] = max(after, self.row["window_end"] or after)

    def save(self) -> None:
        began = time.monotonic()
        self.writer.flush()
        if self._checkpoint:
            self._reach(self._checkpoint)
        self.row |= {
            "projects": sorted(map(presentable, self._projects)),
            "documents_seen": self.writer.seen,
            "documents_stored": self.writer.stored,
            "gaps": json.dumps(self._all_gaps(), sort_keys=True),
            "stored_at": dates.now(),
        }
        self._lake[PULLS].upsert([self.row])
        self._save_at = time.monotonic() + SAVE_EVERY_S * max(1, (time.monotonic() - began) / _USUAL_SAVE_S)

    def finish(self, outcome: Outcome, error: str | None = None) -> SourcePull:
        if outcome == "done" and not self._is_service:
            self.row["stored_through"] = self.row["started_at"]
        if outcome == "done" and self._bad_count:
            more = f" (and {self._bad_count - 1:,} more)" if self._bad_count > 1 else ""
            outcome, error = "failed", self._first_bad + more
        error = error and " ".join(presentable(error).split())
        self.row |= {"outcome": outcome, "error": error, "finished_at": dates.now()}
        self.save()
        seen, stored = self.writer.seen, self.writer.stored
        return SourcePull(
            source=self.row["source"],
            outcome=outcome,
            purpose=self.row["purpose"],
            seen=seen,
            stored=stored,
            gaps=self._all_gaps(),
            error=error,
            is_out_of_time=bool(self.row["is_out_of_time"]),
            is_tracker=self._is_service and not self._source.service.is_ci,
        )

    def _reach(self, checkpoint: Checkpoint) -> None:
        through = min(checkpoint.through, self.row["window_end"] or checkpoint.through)
        start = self.row["window_start"] or through
        through = max(through, start)
        self.row |= {
            "stored_from": checkpoint.since and min(max(checkpoint.since, start), through),
            "stored_through": through,
            "read_ahead": list(checkpoint.read_ahead),
            "resume_state": json.dumps(dict(checkpoint.state), sort_keys=True),
            "unfinished": sorted(checkpoint.unfinished),
        }

    def _count(self, gap: Gap) -> None:
        self._gaps[gap.kind] += 1
        if gap.is_error:
            self._bad_count += 1
            self._first_bad = self._first_bad or gap.message
        if self._gaps[gap.kind] <= _NOTICES_OF_A_KIND:
            self._progress.notice(presentable(gap.message))
        elif self._gaps[gap.kind] == _NOTICES_OF_A_KIND + 1:
            self._progress.notice(f"more of the kind {gap.kind} are counted, but not listed")

    def _all_gaps(self) -> dict[str, int]:
        return dict(self._gaps + Counter(log_cut=self.writer.cut))


def presentable(text: str) -> str:
    return redact(well_formed(text))
