"""Builds traces and groups them, as the pipeline would."""

import pyarrow as pa

from mining.families.grouping import COMPARED, group
from mining.lake.rows import signature_row
from mining.records import Frame, Rules, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import sign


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
    return pa.Table.from_pylist([signature_row(signature) for signature in signatures], COMPARED)


def known(signatures=()):
    """The signatures, as they are stored once they have been grouped."""
    rows = table(signatures)
    clusters = group(known(), rows)["cluster_id"] if signatures else pa.array([], pa.string())
    return rows.append_column("cluster_id", clusters).sort_by("signature_id")


def families(*traces):
    """For each trace, the position of the first trace of its family."""
    signatures = [signed(one) for one in traces]
    members = group(known(), table(dict.fromkeys(signatures))).to_pylist()
    cluster_of = {member["signature_id"]: member["cluster_id"] for member in members}
    clusters = [cluster_of[signature.signature_id] for signature in signatures]
    return [clusters.index(cluster) for cluster in clusters]
