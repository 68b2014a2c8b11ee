"""Places the failures that a split must judge one by one: by job, test, time, nearby text or wording."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from mining.digests import digest
from mining.families.anchors import WORDING_COLUMNS, wording_of
from mining.families.conditions import CONDITION_COLUMNS, LINES_AFTER, LINES_BEFORE, plain
from mining.families.replay import Replay, Split
from mining.families.sides import Member
from mining.lake.bookmarks import Bookmark, mark_read, unread
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema.corrections import SPLIT_FAILURES
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import FAILURES
from mining.lake.table import Change
from mining.pipeline.curate.overrides import current_replay, members_with
from mining.records import Row
from mining.text.lines import Lines, read_log
from mining.warehouse.database import reading

_STEP = "split_failures"
_PLACE_COLUMNS = ("failure_id", "document_id", "content_hash", "signature_id", "error_line", "line_start", "line_end")
JUDGED_COLUMNS = (*_PLACE_COLUMNS, *CONDITION_COLUMNS, *WORDING_COLUMNS, "step", "excerpt")


def place_split_failures(lake: Lake) -> None:
    """Only new failures are judged, unless a merge, a split or the rules have changed."""
    table = lake[SPLIT_FAILURES]
    files = lake[FAILURES].snapshot().files
    inputs = ""

    def plan(snapshot: Snapshot) -> Change:
        nonlocal inputs
        replay = current_replay(lake)
        members = _watched(lake, replay)
        if not members:
            return (), snapshot.files
        splits_hash = replay.digest()
        inputs = digest(splits_hash, *sorted(members))
        with reading(lake) as database:
            # The table's size is an input too, so that a lost file is noticed.
            database.narrow(FAILURES, unread(lake, Bookmark(_STEP, f"{inputs} {snapshot.rows}"), files))
            given = {"signatures": list(members), "splits_hash": splits_hash}
            due = database.arrow("families/unjudged_failures", **given)["failure_id"].to_pylist()
            outdated = database.arrow("families/outdated_judgements", **given)["failure_id"].to_pylist()
        failures = lake[FAILURES].find("failure_id", due, JUDGED_COLUMNS).to_pylist()
        texts = _texts_sought(replay)
        near = find_near(lake, failures, texts, table.find("failure_id", due, at=snapshot).to_pylist())
        stamp = {"splits_hash": splits_hash, "texts_sought": texts}
        rows = [_judged(replay, members[row["signature_id"]], row, near.get(row["failure_id"], [])) for row in failures]
        return table.replacing(snapshot, "failure_id", {*due, *outdated}, [row | stamp for row in rows])

    table.transact(plan)
    if inputs:
        mark_read(lake, Bookmark(_STEP, f"{inputs} {table.snapshot().rows}"), files)


def _judged(replay: Replay, member: Member, failure: Row, texts_near: list[str]) -> Row:
    family_id = replay.family_of(member, partial(_takes, failure, texts_near))
    return failure | {
        "family_id": None if family_id == replay.family_of(member) else family_id,
        "texts_near": texts_near,
    }


def families_of(lake: Lake, failures: Sequence[Row], text: str | None) -> list[str | None]:
    """The family of each failure of one log that is not in the lake, as mining would place it.

    The rows are those of the failures table, with `signature_id` set to the known signature that each would join.
    """
    replay = current_replay(lake)
    signatures = {failure["signature_id"] for failure in failures}
    members = {member.signature_id: member for member in members_with(lake, "signature_id", signatures)}
    texts = _texts_sought(replay)
    lines = read_log(text) if text and texts else None
    return [
        replay.family_of(member, partial(_takes, failure, _near(failure, lines, texts)))
        if (member := members.get(failure["signature_id"]))
        else None
        for failure in failures
    ]


def find_near(
    lake: Lake, failures: Sequence[Row], texts: Sequence[str], earlier: Sequence[Row] = ()
) -> dict[str, list[str]]:
    """Those of the texts that are near each failure. Without its log, the excerpt and `earlier` findings decide."""
    if not texts:
        return {}
    before = {(row["failure_id"], row["signature_id"]): row for row in earlier}
    found: dict[str, list[str]] = {}
    waiting: dict[str, list[Row]] = defaultdict(list)
    for failure in failures:
        known = before.get((failure["failure_id"], failure["signature_id"]), {})
        found[failure["failure_id"]] = sorted({*_near(failure, None, texts), *(known.get("texts_near") or ())})
        if known.get("content_hash") != failure["content_hash"] or not set(texts) <= set(known["texts_sought"]):
            waiting[failure["document_id"]].append(failure)
    for document_id, lines in _logs(lake, waiting):
        found |= {failure["failure_id"]: _near(failure, lines, texts) for failure in waiting[document_id]}
    return found


def _logs(lake: Lake, document_ids: Collection[str]) -> Iterator[tuple[str, Lines]]:
    text_ids = lake[DOCUMENTS].find("document_id", document_ids, ["text_id"])["text_id"].drop_null()
    for part in lake[TEXTS].stream("text_id", text_ids, ["document_id", "text"]):
        for document_id, text in zip(part["document_id"], part["text"], strict=True):
            yield document_id.as_py(), read_log(text.as_py())


def _near(failure: Row, lines: Lines | None, texts: Sequence[str]) -> list[str]:
    passages = [failure["step"], failure["excerpt"]]
    if lines and failure["error_line"]:
        first, last = max(failure["line_start"] - LINES_BEFORE, 1), failure["line_end"] + LINES_AFTER
        passages.append(lines.source_passage(first, last))
    around = plain("\n".join(filter(None, passages))) if texts else ""
    return [text for text in texts if text in around]


def _takes(failure: Row, texts_near: Collection[str], split: Split) -> bool:
    if condition := split.correction.condition:
        return condition.holds(failure, texts_near)
    return split.takes_marked(failure["failure_id"], wording_of(failure))


def _texts_sought(replay: Replay) -> list[str]:
    conditions = filter(None, (split.correction.condition for split in replay.splits))
    return sorted({condition.near for condition in conditions if condition.near})


def _watched(lake: Lake, replay: Replay) -> dict[str, Member]:
    """The signatures whose failures may be in different families."""
    sources = {replay.live_id(split.source) for split in replay.splits if split.correction.condition}
    clusters = sources | {each for each, family_id in replay.moved_clusters().items() if family_id in sources}
    members = (*replay.clusters.members.values(), *members_with(lake, "cluster_id", clusters))
    return {member.signature_id: member for member in members if replay.goes_by_failure(member)}
