import random

import numpy as np
import pytest

from mining.families import neighbours
from mining.families.grouping import THRESHOLD, group, nearest
from mining.families.plain_space import PlainSpace
from mining.families.sparse_space import SparseSpace
from tests.signatures.failures import known, signed, table, trace


def crash(*frames):
    return signed(trace("", *frames, format="gdb"))


def word(number):
    return "w" + "".join("ghijklmnop"[int(digit)] for digit in str(number))


def variants(count):
    """Signatures of one hard key, a few for each fault; some have no stack."""
    rng, found = random.Random(1), {}
    while len(found) < count:
        fault = rng.randrange(count // 3)
        words = [word((fault * step) % 97) for step in range(1, 4 + fault % 9)] + [word(100 + rng.randrange(30))]
        frames = [f"f{fault}x", *(f"g{rng.randrange(20)}x" for _ in range(3))] if rng.random() < 0.8 else []
        signature = signed(trace(f"ValueError: {' '.join(words)}", *frames))
        found[signature.signature_id] = signature
    return list(found.values())


def test_a_founder_names_its_cluster_and_a_member_says_why_it_joined():
    first, second, other = crash("take", "fill", "load"), crash("take", "fill", "save"), crash("lex", "parse")
    founder, member, loner = group(known(), table([first, second, other])).to_pylist()
    assert founder == {
        "signature_id": first.signature_id,
        "cluster_id": first.signature_id[:12],
        "title": "Crash in take",
        "nearest_signature_id": None,
        "score": None,
        "shared_terms": [],
    }
    assert (member["cluster_id"], member["nearest_signature_id"]) == (founder["cluster_id"], first.signature_id)
    assert THRESHOLD <= member["score"] < 1
    assert set(member["shared_terms"]) == {"site:take", "frame:take", "frame:fill"}
    assert loner["cluster_id"] == other.signature_id[:12]


def test_nothing_new_gives_no_rows():
    assert group(known([crash("take")]), table([])).num_rows == 0


@pytest.mark.parametrize("count", [12, 600, 1200])
def test_an_increment_gives_nearly_what_one_pass_does(count):
    signatures = variants(count)
    at_once = group(known(), table(signatures))["cluster_id"].to_pylist()[count // 2 :]
    later = group(known(signatures[: count // 2]), table(signatures[count // 2 :]))["cluster_id"].to_pylist()
    assert np.mean([one == other for one, other in zip(at_once, later, strict=True)]) > 0.95
    assert set(later) - {signature.signature_id[:12] for signature in signatures[count // 2 :]}


def test_the_result_does_not_depend_on_how_tables_are_chunked_or_batched(monkeypatch):
    rows = table(variants(1100))
    expected = group(known(), rows)
    monkeypatch.setattr(neighbours, "_PAIRS_AT_ONCE", 50)
    assert group(known(), type(rows).from_batches(rows.to_batches(max_chunksize=7))) == expected


def test_the_search_finds_what_comparing_all_pairs_does():
    signatures = variants(250)
    rows, has_stack = table(signatures), [bool(signature.frames) for signature in signatures]
    all_pairs, all_scores = PlainSpace(rows).nearest_earlier(40, THRESHOLD, has_stack)
    searched, scores = SparseSpace(rows).nearest_earlier(40, THRESHOLD, has_stack)
    assert searched == all_pairs
    assert scores == pytest.approx(all_scores, abs=0.0011)
    assert 50 < sum(row >= 0 for row in searched) < 200


def test_thousands_of_near_duplicates_are_one_cluster():
    signatures = [crash("take", "fill", "load", "read", "open", f"caller{n}x") for n in range(3000)]
    assert len(group(known(), table(signatures))["cluster_id"].unique()) == 1


@pytest.mark.parametrize("count", [200, 1100])
def test_hundreds_with_nothing_in_common_stay_apart(count):
    assert len(group(known(), table([crash(f"f{n}x") for n in range(count)]))["cluster_id"].unique()) == count


def test_families_with_one_title_are_told_apart():
    first, second, third = (crash("take", *(f"{caller}{n}x" for n in range(9))) for caller in "abc")
    assert group(known(), table([first, second]))["title"].to_pylist() == ["Crash in take", "Crash in take, via b0x"]
    assert group(known([first, second]), table([third]))["title"].to_pylist() == ["Crash in take, via c0x"]


@pytest.mark.parametrize("strangers", [0, 1100])
def test_nearest_ranks_clusters_and_agrees_with_grouping(strangers):
    close, twin, far = crash("take", "fill", "load"), crash("take", "fill", "load", "x"), crash("lex", "parse", "load")
    stored = known([close, twin, far, *(crash(f"f{n}x") for n in range(strangers))])
    wanted = crash("take", "fill", "load", "y")
    first, second = nearest(stored, wanted, 5)
    joined = group(stored, table([wanted])).to_pylist()[0]
    assert (first.cluster_id, first.score, first.would_join) == (joined["cluster_id"], joined["score"], True)
    assert (second.signature_id, second.shared_terms, second.would_join) == (far.signature_id, ("frame:load",), False)
    assert nearest(stored, wanted, 1) == [first]
    assert nearest(stored, twin, 1)[0].signature_id == twin.signature_id
    assert nearest(stored, crash("unheard"), 5) == []


def test_a_bare_gpu_error_is_near_its_families_with_a_stack_but_joins_none():
    stored = known([signed(trace("CUDA driver error: 700", "scan.py:fused"))])
    (found,) = nearest(stored, signed(trace("CUDA driver error: 700")), 3)
    assert (found.shared_terms, found.would_join) == (("error:runtime:700|PyTorch",), False)


def test_nearest_in_an_empty_key():
    assert nearest(known(), crash("take"), 3) == []
