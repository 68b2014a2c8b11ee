from dataclasses import replace

from mining import dates
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.rows import signature_row
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from mining.matching.lookup import joins_of
from mining.pipeline.upgrade.old_signatures import migrate_signatures
from tests.signatures.failures import signed, trace

FORMAT_1_KEYS = {
    "TypeError: cannot unpack non-iterable Plan object": "TypeError",
    "IndexError: list index out of range": "IndexError",
    "KeyError: 'glaze'": "KeyError",
    "AssertionError: assert 3 == 0": "AssertionError",
    "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory": "runtime:2|JAX",
}


def test_new_failures_join_the_families_of_format_1(tmp_path):
    lake = Lake.open_or_create(Location.parse(tmp_path / "lake"))
    today = [signed(trace(text, "plan.py:read")) for text in FORMAT_1_KEYS]
    stored = [
        signature_row(replace(signature, signature_id=f"old{number}", hard_key=key, headline=None))
        for number, (signature, key) in enumerate(zip(today, FORMAT_1_KEYS.values(), strict=True))
    ]
    stored[-1]["terms"] = ["error:runtime:2|JAX"]
    founder = dict.fromkeys(MEMBERS.columns) | {"stored_at": dates.now()}
    lake[SIGNATURES].append(stored)
    lake[MEMBERS].append([founder | row | {"cluster_id": row["signature_id"]} for row in stored])
    migrate_signatures(lake)
    migrate_signatures(lake)
    found = joins_of(lake, today)
    assert [found[one.signature_id].signature_id for one in today] == [row["signature_id"] for row in stored]
