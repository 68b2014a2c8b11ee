"""Builds traces and groups them, as the pipeline would."""

from collections import defaultdict

import pyarrow as pa

from mining.families.grouping import group
from mining.records import Frame, Rules, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import sign

SIGNATURES = pa.schema(
    [
        ("signature_id", pa.string()),
        ("title", pa.string()),
        ("signature_frames", pa.list_(pa.string())),
        ("terms", pa.list_(pa.string())),
        ("weights", pa.list_(pa.float64())),
    ]
)


def trace(text, *frames, format="python", **fields):
    """`text` is "Type: message" or a bare message; a frame is "file:function", a native function or a Frame."""
    head, _, rest = text.partition(": ")
    is_typed = " " not in head and head.endswith(("Error", "Exception"))
    fields = {"error_type": head if is_typed else None, "message": rest if is_typed else text} | fields
    return Trace(format=format, line_start=1, line_end=1, error_line=1, frames=tuple(map(_frame, frames)), **fields)


def _frame(frame):
    if isinstance(frame, Frame):
        return frame
    file, separator, function = frame.partition(".py:")
    return Frame(function, f"{file}.py") if separator else Frame(frame)


def signed(failure, **rules):
    return sign(failure, identify(failure, Rules(**rules)), Rules(**rules))


def table(signatures):
    rows = [(one.signature_id, one.title, one.frames, one.terms, one.weights) for one in signatures]
    return pa.Table.from_pylist([dict(zip(SIGNATURES.names, row, strict=True)) for row in rows], SIGNATURES)


def known(signatures=()):
    """The signatures, as they are stored once they have been grouped."""
    rows = table(signatures)
    members = group(known(), rows) if signatures else None
    for name in ("cluster_id", "nearest_signature_id"):
        rows = rows.append_column(name, members[name] if members else pa.array([], pa.string()))
    return rows.sort_by("signature_id")


def families(*traces):
    """For each trace, the position of the first trace of its family."""
    signatures = [signed(one) for one in traces]
    by_key = defaultdict(dict)
    for signature in signatures:
        by_key[signature.hard_key][signature.signature_id] = signature
    members = [member for key in by_key.values() for member in group(known(), table(key.values())).to_pylist()]
    cluster_of = {member["signature_id"]: member["cluster_id"] for member in members}
    clusters = [cluster_of[signature.signature_id] for signature in signatures]
    return [clusters.index(cluster) for cluster in clusters]
