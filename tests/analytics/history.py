"""Writes jobs and reports straight into a lake's tables, as if they had been pulled and mined."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

from mining.analytics.connection import connect, fetch
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES, JOB_LABELS
from mining.lake.schema.pulls import PULLS
from mining.lake.schema.signatures import MEMBERS
from mining.warehouse.settings import ViewSettings
from tests.families.stored import override

# A Monday.
START = datetime(2026, 1, 5, tzinfo=UTC)
PROJECT = "example/app"


def at(week=0, day=0, hour=0):
    return START + timedelta(weeks=week, days=day, hours=hour)


def monday(week):
    return at(week).date()


def fault(family, **columns):
    """A failure of that family, whose id, signature and title all derive from the name. `columns` overrule."""
    return {"family": family, **columns}


class History:
    def __init__(self):
        self._rows = defaultdict(dict)

    def job(self, when, *faults, name="test-cuda", backend="cuda", labels=(), shows=None, mined=True, **columns):
        """It fails if it has faults. `backend` is what its name and labels show, and `shows` what its log does."""
        project = columns.setdefault("project", PROJECT)
        parts = [project, columns.get("workflow", ""), name, columns.get("shard", ""), *labels]
        job_key = "/".join(parts) if name else None
        conclusion = "failure" if faults else "success"
        defaults = {"conclusion": conclusion, "branch": "main", "event": "push", "source": "ci"}
        document = self._document(when, "ci_job", defaults | {"job_name": name, "job_key": job_key} | columns, faults)
        if job_key:
            self.add(JOB_LABELS, job_key=job_key, backend=backend, backend_is_weak=False, os="unknown")
        if mined and (faults or shows):
            self._mine(document, faults, {"backend": backend} | (shows or {}))
        return document["document_id"]

    def passes(self, count, when, **columns):
        for number in range(count):
            self.job(when + timedelta(seconds=number), **columns)

    def week(self, week, attempts, failing, **columns):
        """That many attempts, spread over the week; `failing` says how many of them fail with each family."""
        faults = [family for family, count in failing.items() for _ in range(count)]
        for number in range(attempts):
            self.job(at(week) + timedelta(days=7 * number / attempts), *faults[number : number + 1], **columns)

    def report(self, when, *faults, backend="cuda", **columns):
        document = self._document(when, "report", {"project": PROJECT, "source": "tracker"} | columns, True)
        self._mine(document, faults, {"backend": backend})
        return document["document_id"]

    def pull(self, source, through, **columns):
        times = dict.fromkeys(("started_at", "finished_at", "stored_through", "stored_at"), through)
        usual = {"source_type": "files", "outcome": "done", "projects": [PROJECT], "moves_cursor": False, "gaps": "{}"}
        usual["purpose"] = "backfill"
        self.add(PULLS, pull_id=str(len(self._rows[PULLS])), source=source, **times | usual | columns)

    def rule(self, kind, subject, family=None, **columns):
        table, row = override(kind, subject, family, **columns)
        self.add(table, **row)

    def add(self, spec, **columns):
        self._rows[spec][tuple(columns[name] for name in spec.key)] = columns

    def write(self, folder):
        """A source with no pull of its own was pulled long after its last document."""
        pulled = {row["source"] for row in self._rows[PULLS].values()}
        for source in sorted({row["source"] for row in self._rows[DOCUMENTS].values()} - pulled):
            self.pull(source, at(40))
        lake = Lake.open_or_create(Location.parse(folder))
        for spec, rows in self._rows.items():
            table = lake[spec]
            files = table.write_files([dict.fromkeys(spec.columns) | row for row in rows.values()])
            table.transact(lambda _, files=files: (files, []))
        return lake

    def views(self, folder, *names, trunk_branches=()):
        """A function from SQL to rows, over those views."""
        connection = connect(self.write(folder), ViewSettings(trunk_branches=tuple(trunk_branches)), names)
        return lambda query: fetch(connection, query)

    def _document(self, when, kind, columns, has_text):
        name = f"d{len(self._rows[DOCUMENTS]):06}"
        text = columns.pop("text", None)
        document = {
            **dict.fromkeys(("document_id", "external_id", "thread_id", "content_hash"), name),
            "document_at": when,
            "kind": kind,
            "created_at": when,
            "stored_at": at(40),
            "text_dropped": False,
            "text_id": name if has_text else None,
            "text_bytes": 100 if has_text else 0,
            "log_status": "stored" if has_text else "not_wanted",
            **columns,
        }
        self.add(DOCUMENTS, **document)
        if text:
            self.add(TEXTS, text_id=name, document_id=name, text=text)
        return document

    def _mine(self, document, faults, platform):
        found = document | {"backend_is_weak": False, "os": "linux", "rules_hash": "rules"} | platform
        found.setdefault("is_accounted_for", "unexplained" not in faults)
        self.add(DIAGNOSES, **found, failure_count=len(faults), failures_left_out=0)
        for number, given in enumerate(faults):
            columns = dict(fault(given) if isinstance(given, str) else given)
            family = columns.pop("family")
            signature = columns.setdefault("signature_id", f"sig-{family}")
            usual = {
                "failure_id": f"{document['document_id']}-{number}",
                "role": "cause",
                "is_primary": number == 0 and found.get("conclusion") != "success",
                "is_gpu": family != "unexplained",
                "category": "unexplained" if family == "unexplained" else "other",
                "message": f"{family} happened",
                "platform_evidence": [],
            }
            self.add(FAILURES, **found | usual | columns)
            if family and (signature,) not in self._rows[MEMBERS]:
                self.add(
                    MEMBERS,
                    signature_id=signature,
                    cluster_id=family,
                    hard_key=f"key-{family}",
                    title=f"Title of {family}",
                    stored_at=START,
                )
