"""Runs connectors in tests, without a lake or through the pipeline."""

import json
from collections import Counter
from dataclasses import dataclass, field, fields
from datetime import timedelta
from operator import itemgetter
from typing import NamedTuple

import pytest

from mining import dates
from mining.analytics.connection import reading_views
from mining.config import Config
from mining.errors import SourceError
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.pulls import PULLS
from mining.pipeline.pull.cursors import read_cursor
from mining.pipeline.pull.sources import pull
from mining.progress import Progress
from mining.records import Document, Limits
from mining.sources.base import Checkpoint, Context, Gap, Paused, Window
from mining.sources.http import pacing
from mining.sources.registry import connector_for
from mining.sources.settings import SourceSettings
from tests.sources.loopback import RECORDED, Response

TOKEN = "made-up-token-0123456789"
# Where a fake's clock starts. Tests move it on, by less than this.
NOW = (dates.now() - timedelta(days=90)).replace(microsecond=0)

needs_recordings = pytest.mark.skipif(not RECORDED.is_dir(), reason="the recorded replies are not here")


def ago(**span):
    return NOW - timedelta(**span)


def recorded(name):
    """A recorded reply, with its status and headers where they were kept."""
    path = RECORDED / name
    meta_path = path.with_name(path.name.split(".")[0] + ".meta.json")
    meta = json.loads(meta_path.read_text()) if meta_path.exists() else {}
    headers = {key.title(): value for key, value in meta.get("headers", {}).items()}
    for framing in ("Content-Length", "Content-Encoding", "Transfer-Encoding"):
        headers.pop(framing, None)
    return Response(meta.get("status", 200), b"" if path == meta_path else path.read_bytes(), headers)


def recorded_json(name):
    return json.loads((RECORDED / name).read_text())


class SkippingClock(pacing.Clock):
    """Notes each wait and jumps past it."""

    def __init__(self):
        self.waits = []

    def monotonic(self):
        return super().monotonic() + sum(self.waits)

    def sleep(self, seconds, stop):
        if not stop.is_set():
            self.waits.append(seconds)


@dataclass
class Notices(Progress):
    said: list = field(default_factory=list)

    def notice(self, message):
        self.said.append(message)


class Reading(NamedTuple):
    count: int
    gaps: dict
    error: str | None
    checkpoints: list


def _as_row(document):
    values = {each.name: getattr(document, each.name) for each in fields(document)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


class Puller:
    """One source, and a real lake to pull it into. `read` needs no lake, and is several times cheaper."""

    def __init__(self, folder, **settings):
        self.lake_path = str(folder / "lake")
        self.settings = {"name": "source", **settings}
        self.limits = Limits()
        self.notices = Notices()
        self._read = None

    @property
    def config(self):
        return Config(lake=self.lake_path, limits=self.limits, sources=(SourceSettings(**self.settings),))

    @property
    def lake(self):
        return Lake.open(self.config.location)

    @property
    def cursor(self):
        return read_cursor(self.lake, self.config.sources[0])

    def pull(self, outcome="done", **span):
        """Pull, and hold it to that outcome."""
        self._read = None
        (result,) = pull(self.config, progress=self.notices, **span).sources
        assert result.outcome == outcome, result.error
        return result

    def read(self, outcome="done"):
        """What the connector alone gives in a first pull, held to that outcome."""
        (source,), items, found, errors = self.config.sources, [], "done", []
        try:
            items.extend(connector_for(source, Context(self.limits, self.notices)).pull(Window(source.since)))
        except SourceError as error:
            found, errors = "paused" if isinstance(error, Paused) else "failed", [str(error)]
        gaps = [item for item in items if isinstance(item, Gap)]
        self.notices.said += [gap.message for gap in gaps]
        if found == "done" and (errors := [gap.message for gap in gaps if gap.is_error]):
            found = "failed"
        assert found == outcome, errors
        self._read = {item.external_id: _as_row(item) for item in items if isinstance(item, Document)}
        checkpoints = [item for item in items if isinstance(item, Checkpoint)]
        return Reading(len(self._read), Counter(gap.kind for gap in gaps), next(iter(errors), None), checkpoints)

    def documents(self):
        """The documents with their text, by external id."""
        if self._read is not None:
            return self._read
        texts = {row["text_id"]: row["text"] for row in self.lake[TEXTS].read().to_pylist()}
        rows = self.lake[DOCUMENTS].read().to_pylist()
        return {row["external_id"]: row | {"text": texts.get(row["text_id"])} for row in rows}

    def column(self, *names):
        """Those fields of each document, in the order of their external ids."""
        return [itemgetter(*names)(row) for _, row in sorted(self.documents().items())]

    def sql(self, query):
        with reading_views(self.lake) as database:
            return database.execute(query).fetchall()

    def pulls(self):
        return sorted(self.lake[PULLS].read().to_pylist(), key=lambda row: row["started_at"])


def configure(folder, *sources):
    tables = ("[[sources]]\n" + "".join(f"{k} = {json.dumps(v, default=str)}\n" for k, v in s.items()) for s in sources)
    (folder / "failmine.toml").write_text("".join(tables))
