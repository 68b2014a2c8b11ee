"""Signs a stored failure under today's rules, without its log."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.families.corrections import Example
from mining.lake.lake import Lake
from mining.lake.rows import signature_row
from mining.lake.schema.signatures import SIGNATURES
from mining.pipeline.grouping import group_signatures
from mining.records import Document, Frame, Signature, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import sign

EXAMPLE_COLUMNS = (
    "signature_id",
    "rules_hash",
    "format",
    "error_type",
    "message",
    "frames",
    "test_id",
    "detail",
    "excerpt",
)
_FRAME = re.compile(r"(?:(?P<function>.*) \((?=[^()]*\)$))?(?P<place>.*?)(?::(?P<line>\d+))?(?(function)\))", re.DOTALL)
_LIBRARY = re.compile(r"\.(?:so|dll|dylib)\b")


def sign_again(config: Config, lake: Lake, examples: Iterable[Example]) -> dict[str, str]:
    """The signature that each example's signature would be today. These are stored and grouped, with no failures."""
    signed = {example["signature_id"]: signature_of(example, config) for example in examples}
    distinct = {signature.signature_id: signature for signature in signed.values()}
    lake[SIGNATURES].insert_missing([signature_row(signature) for signature in distinct.values()])
    by_key = defaultdict(list)
    for signature_id in sorted(distinct):
        by_key[distinct[signature_id].hard_key].append(signature_id)
    group_signatures(lake, by_key)
    return {old: signature.signature_id for old, signature in signed.items()}


def signature_of(example: Example, config: Config) -> Signature:
    trace = Trace(
        format=example["format"],
        line_start=1,
        line_end=1,
        error_line=1,
        error_type=example["error_type"],
        message=example["message"] or "",
        frames=tuple(map(_frame, example["frames"] or ())),
    )
    trace = replace(trace, detail=example.get("detail") or _detail(trace, example["excerpt"], config))
    identity = identify(trace, config.rules)
    signature = sign(trace, identity, config.rules)
    # As in a diagnosis, the test's name counts only where no frame does.
    return signature if signature.frames else sign(replace(trace, test_id=example["test_id"]), identity, config.rules)


def _detail(trace: Trace, excerpt: str | None, config: Config) -> str:
    """The lines that state the fault more exactly were not stored in format 1, but the excerpt often has them."""
    document = Document(origin="", external_id="", kind="ci_job", project="", conclusion="failure", text=excerpt)
    found = (failure.trace for failure in diagnose(document, config.rules, config.limits).failures)
    return next((other.detail for other in found if other.error_type == trace.error_type), "")


def _frame(text: str) -> Frame:
    """The reverse of how the failures table spells a frame."""
    parts = _FRAME.fullmatch(text)
    assert parts
    function, place, line = parts["function"], parts["place"], parts["line"]
    if _LIBRARY.search(place) and not line:
        return Frame(function, module=place)
    if function or line or "/" in place:
        return Frame(function, place, int(line) if line else None)
    return Frame(None if place == "?" else place)
