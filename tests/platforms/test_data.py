"""Every entry of the data files does what it says."""

import re

import pytest

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.platforms.asides import is_aside, is_inventory
from mining.platforms.clues import parse_clues
from mining.platforms.facts import Strength
from mining.platforms.names import name_clues
from mining.platforms.scanning import TextScan, text_clues
from mining.platforms.words import WordFinder, parse_word
from tests.platforms.support import job, report

SPELLINGS = [
    (backend, None if arch == "unknown" else arch, entry.split("|")[0].strip(" ?*") or None, spelling.strip(" ?*"))
    for backend, by_arch in knowledge("platforms/data/gpus.toml").items()
    for arch, entries in by_arch.items()
    for entry in entries
    for spelling in entry.split("|")
    if spelling
]


def is_shown(clue):
    if clue.holds_name:
        match = clue.pattern.search(clue.example)
        places = WordFinder([parse_word(word) for word in clue.words]).find(clue.example.encode(), 10)
        return any(match.start() <= position < match.end() for position, _ in places)
    facts = TextScan(clue.example.encode(), clue.only_in or "ci_job", ()).facts()
    expected = {fact[:3] for fact in clue.facts(clue.pattern.search(clue.example))}
    # A stronger sign in the same example may make this one needless.
    return bool(expected) and all(
        any(fact[:2] == (aspect, value) and fact.strength >= strength for fact in facts)
        for aspect, value, strength in expected
    )


def test_each_text_clues_example_shows_what_the_clue_says():
    assert len(text_clues()) > 300
    assert [clue.example for clue in text_clues() if not is_shown(clue)] == []


def test_each_name_clue_matches_its_example():
    for clue in name_clues():
        assert clue.pattern.search(clue.example), clue.example
        assert not (clue.unless and clue.unless.search(clue.example)), clue.example


@pytest.mark.parametrize("listing", knowledge("platforms/data/packages.toml").items(), ids=lambda listing: listing[0])
def test_each_listings_example_gives_its_package(listing):
    assert "tiles==1.2.0" in job(listing[1]["example"]).packages


def test_every_spelling_of_every_gpu_is_found_with_its_architecture():
    wrong = []
    for backend, arch, model, spelling in SPELLINGS:
        found = report(f"GPU: {spelling}", labels=(backend,))
        if (found.accelerator or found.backend, found.gpu_arch, found.gpu_model) != (backend, arch, model):
            wrong.append((spelling, found))
    assert len(SPELLINGS) > 500
    assert wrong == []


def test_every_instance_type_gives_a_vendor_and_an_architecture():
    labels = [clue.example for clue in name_clues() if clue.name.startswith("instance-")]
    assert labels
    assert [label for label in labels if not job(runner_labels=(label,)).gpu_arch] == []


@pytest.mark.parametrize(
    "entry",
    [{"signs": [["(", "("]], "strength": "hint"}, {"signs": [["x", "x"]], "strength": "mighty"}, {"strength": "hint"}],
)
def test_a_bad_entry_is_refused_by_name(entry):
    with pytest.raises(FailmineError, match=r"backends\.toml, clue my-clue"):
        parse_clues("backends.toml", "my-clue", entry)[0].pattern.search("")


def test_each_pattern_for_the_words_around_a_name_matches_its_example():
    for context, entries in knowledge("platforms/data/mentions.toml").items():
        for entry in entries:
            before, name, after = re.split("[«»]", entry["example"])
            side = after if context.endswith(("_after", "_on")) else before.rstrip("\n")
            searched = name + after if context.endswith("_in_name") else side
            assert re.search(entry["pattern"], searched, re.IGNORECASE), entry["example"]


def test_each_asides_example_is_one():
    for kind, entries in knowledge("platforms/data/asides.toml").items():
        for pattern, example in entries:
            assert re.search(pattern, example, re.IGNORECASE), example
            assert is_inventory(example, len(example)), example
            assert is_aside(example, len(example), Strength.BUILD) == (kind != "inventories"), example
