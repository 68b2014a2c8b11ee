"""Records, as documents are mined again, which signature each failure went to. A family's id follows that trail."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from mining.families.anchors import ANCHOR_COLUMNS, WORDING_COLUMNS, Anchor, FailureFinder, wording_of
from mining.lake.lake import Lake
from mining.lake.schema.corrections import SIGNATURE_CHANGES
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.records import Row


def record_signature_changes(lake: Lake, diagnoses: Iterable[Row], failures: Sequence[Row]) -> None:
    """Call it with the new rows of both tables, before they replace the old ones."""
    now = {row["document_id"]: row for row in diagnoses}
    stored = lake[DIAGNOSES].find("document_id", now, ["document_id", "text_id", "rules_hash", "lessons"]).to_pylist()
    # Under the same rules an edit or a lesson changes no error's signature, only which errors there are.
    before = {
        row["document_id"]: row
        for row in stored
        if (row["text_id"], row["lessons"]) == (now[row["document_id"]]["text_id"], now[row["document_id"]]["lessons"])
        or row["rules_hash"] != now[row["document_id"]]["rules_hash"]
    }
    if not before:
        return
    edited = {key for key, row in before.items() if row["text_id"] != now[key]["text_id"]}
    columns = (*ANCHOR_COLUMNS, *(WORDING_COLUMNS if edited else ()))
    old = [_anchor(row, before, edited) for row in lake[FAILURES].find("document_id", before, columns).to_pylist()]
    new = [_anchor(row, now, edited) for row in failures if row["document_id"] in before]
    primaries = {row["document_id"]: row["signature_id"] for row in failures if row["is_primary"]}
    changes: dict[tuple[str, str, str], bool] = {}
    for failure, heir, is_same_error in _followed(old, new):
        # What an edit took out is gone for good: nothing stands in for it.
        stand_in = None if failure.document_id in edited else primaries.get(failure.document_id)
        signature_id = heir.signature_id if heir else stand_in
        if signature_id and signature_id != failure.signature_id:
            key = (failure.document_id, failure.signature_id, signature_id)
            changes[key] = changes.get(key, False) or is_same_error
    batch_id = uuid.uuid4().hex
    names = SIGNATURE_CHANGES.columns
    lake[SIGNATURE_CHANGES].append(
        [dict(zip(names, (batch_id, *key, same), strict=True)) for key, same in changes.items()]
    )


def _anchor(failure: Row, diagnoses: Mapping[str, Row], edited: Collection[str]) -> Anchor:
    document_id = failure["document_id"]
    return Anchor.of(failure, diagnoses[document_id]["text_id"], wording_of(failure) if document_id in edited else "")


def _followed(old: Sequence[Anchor], new: Sequence[Anchor]) -> Iterator[tuple[Anchor, Anchor | None, bool]]:
    """Each old failure, the new one in its place, and whether that is the same error."""
    finder = FailureFinder(new)
    found = [finder.find(failure) for failure in old]
    taken = set(found)
    for failure, same in zip(old, found, strict=True):
        heir = same or finder.overlapping(failure)
        yield failure, heir, same is not None or (heir is not None and heir not in taken)
