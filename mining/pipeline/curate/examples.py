"""Signs a stored failure under today's rules, without its log."""

from collections import defaultdict
from collections.abc import Iterable

from mining.config import Config
from mining.families.corrections import Example
from mining.lake.lake import Lake
from mining.lake.rows import signature_row, trace_of
from mining.lake.schema.signatures import SIGNATURES
from mining.pipeline.grouping import group_signatures
from mining.records import Signature

EXAMPLE_COLUMNS = ("signature_id", "rules_hash", "format", "error_type", "message", "signed_from", "test_id", "detail")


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
    # The rules take a third of a second to load, and most nights sign nothing again.
    from mining.diagnosis.assessing import assessor

    return assessor(config.rules).assess(*trace_of(example))[1]
