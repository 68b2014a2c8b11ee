"""Where mining would put the failures of a log that is not in the lake."""

from collections.abc import Sequence

from mining.analytics.connection import Database
from mining.records import Row, Signature


def families_in(database: Database, failures: Sequence[tuple[Signature, Row]], text: str | None) -> list[str | None]:
    """For each signature and its row of the failures table: its family, or None if it would found one."""
    signatures = {signature.signature_id: signature for signature, _ in failures}
    keys = sorted({signature.hard_key for signature in signatures.values()})
    (known,) = database.rows("match/grouped", ids=list(signatures), keys=keys)
    family_of = dict(known["families"])
    may_join = any(
        one.hard_key in known["hard_keys"] for one in signatures.values() if one.signature_id not in family_of
    )
    if not may_join and not known["has_splits"]:
        return [family_of.get(signature.signature_id) for signature, _ in failures]
    # Imported here because they load pyarrow, and most logs hold only errors that are known to the letter.
    from mining.matching.lookup import joins_of
    from mining.pipeline.curate.splits import families_of

    joins = joins_of(database.lake, signatures.values())
    rows = [
        row | {"signature_id": (lead := joins.get(row["signature_id"])) and lead.signature_id} for _, row in failures
    ]
    return families_of(database.lake, rows, text)
