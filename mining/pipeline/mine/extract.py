"""Turns stored documents into failures, in batches that can run anywhere, in any order, any number of times."""

from collections import Counter

from mining.analytics.lessons import lessons_in_force
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake import rows
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.lake.schema.signatures import SIGNATURES
from mining.lake.schema.spec import TableSpec
from mining.pipeline.mine.batches import Batch, Extracted
from mining.pipeline.mine.outdated import stamp_of
from mining.pipeline.mine.pending import unmined_documents, with_texts
from mining.pipeline.mine.results import ResultWriter
from mining.pipeline.mine.signature_changes import record_signature_changes
from mining.pipeline.rules import rules_hash
from mining.records import Row, Signature
from mining.warehouse.database import reading

_FLUSH_FAILURES = 20_000


def extract_batch(config: Config, batch: Batch) -> Extracted:
    lake = Lake.open(config.location)
    first, last = (batch["first_time"], batch["first_id"]), (batch["last_time"], batch["last_id"])
    pending = unmined_documents(lake, redo=batch["redo"], first=first, last=last)
    documents = lake[DOCUMENTS].find("document_id", [document_id for (_, document_id), _ in pending]).to_pylist()
    miner = _Miner(lake, config, redo=batch["redo"])
    for document, text in with_texts(lake, documents):
        miner.add(document, text)
    miner.flush()
    return miner.extracted


class _Miner:
    """Diagnoses documents and writes the results, `diagnoses` last: that is what marks a document as mined."""

    def __init__(self, lake: Lake, config: Config, *, redo: bool) -> None:
        self.extracted = Extracted()
        self._redo = redo
        self._lake = lake
        self._config = config
        self._rules_hash = rules_hash(config)
        with reading(lake) as database:
            self._lessons = lessons_in_force(database)
        self._diagnoses: dict[str, Row] = {}
        self._failures: list[Row] = []
        self._signatures: dict[str, Signature] = {}
        self._textless: dict[str, Row] = {}
        self._results = ResultWriter(lake)

    def add(self, document: Row, text: bytes | None) -> None:
        name = f"{document['project']} {document['external_id']}"
        if document["text_dropped"]:
            self._textless[document["document_id"]] = document
        elif document["text_id"] and text is None:
            self.extracted.problems.append(f"{name}: its text is not in the lake. Run `failmine verify`")
        else:
            try:
                self._diagnose(document, text)
            except Exception as error:  # One odd document must not hold back the rest.
                self.extracted.problems.append(f"{name}: could not be mined: {type(error).__name__}: {error}")
        if len(self._failures) >= _FLUSH_FAILURES:
            self.flush()

    def flush(self) -> None:
        self._carry_over_textless()
        # New rules may give other terms to a signature that keeps its id.
        store_signatures = self._lake[SIGNATURES].upsert if self._redo else self._lake[SIGNATURES].insert_missing
        store_signatures([rows.signature_row(found) for found in self._signatures.values()])
        record_signature_changes(self._lake, self._diagnoses.values(), self._failures)
        self._results.flush()
        self._lake[FAILURES].replace("document_id", self._diagnoses, self._failures)
        self._lake[DIAGNOSES].upsert(list(self._diagnoses.values()))
        self.extracted.documents += len(self._diagnoses)
        self.extracted.failures += len(self._failures)
        self._diagnoses, self._failures, self._signatures, self._textless = {}, [], {}, {}

    def _diagnose(self, document: Row, text: bytes | None) -> None:
        config, lessons = self._config, self._lessons.get(document["project"], ())
        diagnosis = diagnose(rows.document_of(document), config.rules, config.limits, lessons=lessons, utf8=text)
        self._results.add(document, text, diagnosis)
        self.extracted.failures_left_out += diagnosis.failures_left_out
        self._failures += rows.failure_rows(document, diagnosis, self._rules_hash)
        self._diagnoses[document["document_id"]] = rows.diagnosis_row(document, diagnosis, self._rules_hash) | {
            "document_at": document["created_at"],
            "lessons": stamp_of(lessons),
        }
        self._signatures |= {failure.signature.signature_id: failure.signature for failure in diagnosis.failures}

    def _carry_over_textless(self) -> None:
        """A document whose text retention dropped keeps its failures when its other fields change."""
        failures = self._restamped(FAILURES)
        counts = Counter(failure["document_id"] for failure in failures)
        self._failures += failures
        for row in self._restamped(DIAGNOSES):
            self._diagnoses[row["document_id"]] = row | {
                "failure_count": counts[row["document_id"]],
                "document_at": row["created_at"],
                "lessons": stamp_of(self._lessons.get(row["project"], ())),
            }
        for document_id in self._textless.keys() - self._diagnoses.keys():
            # Its text was lost before it was ever mined.
            self._failures = [failure for failure in self._failures if failure["document_id"] != document_id]
            self._diagnose(self._textless[document_id], None)

    def _restamped(self, table: TableSpec) -> list[Row]:
        stored = self._lake[table].find("document_id", self._textless).to_pylist()
        pairs = ((row, self._textless[row["document_id"]]) for row in stored)
        return [
            row | rows.failure_context(document) | {"conclusion": document["conclusion"] or row["conclusion"]}
            for row, document in pairs
        ]
