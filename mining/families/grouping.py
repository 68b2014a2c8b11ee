"""Puts the new signatures of one hard key into clusters. Known signatures never move."""

from dataclasses import dataclass

import pyarrow as pa

from mining.families.links import Link, links_from_last, links_to_earlier
from mining.families.naming import distinct_titles
from mining.records import Signature

THRESHOLD = 0.65
_CLUSTER_ID_DIGITS = 12
_TERMS = pa.schema([("terms", pa.list_(pa.string())), ("weights", pa.list_(pa.float64()))])
_MEMBERS = pa.schema(
    [
        ("signature_id", pa.string()),
        ("cluster_id", pa.string()),
        ("title", pa.string()),
        ("nearest_signature_id", pa.string()),
        ("score", pa.float64()),
        ("shared_terms", pa.list_(pa.string())),
    ]
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    """A cluster, by its member that is most like a given signature."""

    cluster_id: str
    signature_id: str
    score: float
    shared_terms: tuple[str, ...]
    would_join: bool


def group(known: pa.Table, new: pa.Table) -> pa.Table:
    """One row for each new signature: it joins the cluster of the most similar signature before it, or founds one.

    Both tables have the columns of `signatures`; `known` also has `cluster_id` and `nearest_signature_id`.
    IDF is taken over both, once.
    """
    links: list[Link | None] = [None] * len(new)
    if len(new) and len(known) + len(new) > 1:
        links = links_to_earlier(_terms_of(known, new), len(known), THRESHOLD)
    new_ids = new["signature_id"].to_pylist()
    ids, clusters = _linked_known(known, links)
    for row, (signature_id, link) in enumerate(zip(new_ids, links, strict=True), start=len(known)):
        ids[row], clusters[row] = signature_id, clusters[link.row] if link else signature_id[:_CLUSTER_ID_DIGITS]
    columns = [
        new_ids,
        [clusters[row] for row in range(len(known), len(known) + len(new))],
        distinct_titles(known, new, [link is None for link in links]),
        [ids[link.row] if link else None for link in links],
        [link.score if link else None for link in links],
        [link.shared_terms if link else [] for link in links],
    ]
    return pa.table(columns, schema=_MEMBERS)


def nearest(known: pa.Table, signature: Signature, limit: int) -> list[Neighbour]:
    """The clusters most like the signature, the nearest first. `known` holds the signatures of its hard key."""
    wanted = pa.table([[signature.terms], [signature.weights]], schema=_TERMS)
    ids, clusters = known["signature_id"].to_pylist(), known["cluster_id"].to_pylist()
    links = links_from_last(_terms_of(known, wanted))
    # Others may score as high as the signature itself, but it has its cluster already.
    links.sort(key=lambda link: ids[link.row] != signature.signature_id)
    found: dict[str, Neighbour] = {}
    for link in links:
        if len(found) < limit and clusters[link.row] not in found:
            found[clusters[link.row]] = Neighbour(
                cluster_id=clusters[link.row],
                signature_id=ids[link.row],
                score=link.score,
                shared_terms=tuple(link.shared_terms),
                would_join=not found and link.score >= THRESHOLD,
            )
    return list(found.values())


def _terms_of(*tables: pa.Table) -> pa.Table:
    parts = [table.select(_TERMS.names) for table in tables]
    return pa.concat_tables(part if part.schema == _TERMS else part.cast(_TERMS) for part in parts)


def _linked_known(known: pa.Table, links: list[Link | None]) -> tuple[dict[int, str], dict[int, str]]:
    """The signature and cluster ids of just those known rows that a link leads to."""
    rows = {link.row for link in links if link and link.row < len(known)}
    ids, clusters = known["signature_id"], known["cluster_id"]
    return {row: ids[row].as_py() for row in rows}, {row: clusters[row].as_py() for row in rows}
