"""The data files hold together."""

import re
from dataclasses import fields

import pytest

from mining.patterns import compiled
from mining.records import Frame, Rules
from mining.signatures.identity import GPU_ERROR_PATTERNS, identify, kind_of
from mining.signatures.kinds import ErrorKind, kind_from
from mining.signatures.masks import masked_in, template_of, without_title_noise
from mining.signatures.origins import Sign, known_origins, origins_in, with_names
from mining.signatures.patterns import data_file, with_pieces
from tests.signatures.failures import trace

GPU_CATEGORIES = {
    "out_of_memory", "illegal_access", "device_assert", "launch", "hang", "graph_capture", "collective", "math_library",
    "unsupported_arch", "setup", "kernel_compile", "hardware", "device_mismatch", "unsupported_op", "internal_assert",
    "native_crash", "other",
}  # fmt: skip
GPU_RULES = data_file("gpu_errors")["before_codes"] + data_file("gpu_errors")["after_codes"]
RUNTIME_ERRORS = data_file("runtime_errors")["errors"]
LIBRARIES = data_file("statuses")["library"]
ORIGINS = data_file("origins")
SYMPTOMS = data_file("symptoms")["symptom"]


def entries(tables, *fields):
    return [(table, field, *entry) for table in tables for field in fields for entry in table.get(field, ())]


def read(example):
    """An example may end in a line "[FORMAT] FILE", as the text that patterns search does."""
    message, _, place = example.partition("\n[")
    format_name, _, file = place.partition("] ")
    frames = [Frame(file=file)] if file else []
    return kind_of(trace(message, *frames, format=format_name or "pytest"), Rules())


def is_found(pattern, text):
    return bool(compiled(with_names(with_pieces(pattern))).search(text))


def test_each_rules_examples_match_their_entries_and_reach_it():
    listed = entries(GPU_RULES + data_file("other_errors")["rule"], "lines", "patterns")
    assert len(listed) > 200
    assert [example for _, _, pattern, example in listed if not is_found(pattern, example)] == []
    assert [(example, read(example).name) for rule, *_, example in listed if read(example).name != rule["name"]] == []


def test_each_symptoms_examples_match_their_entries_and_reach_it():
    listed = [(symptom, *entry) for symptom in SYMPTOMS for signs in symptom["signs"].values() for entry in signs]
    assert [example for _, pattern, example in listed if not is_found(f"(?i){pattern}", example)] == []
    assert [(text, read(text).name) for symptom, _, text in listed if read(text).category != symptom["category"]] == []


def test_each_origins_examples_show_it():
    wrong = [
        example
        for name, table in ORIGINS["origin"].items()
        for _, sign, pattern, example in entries([table], "reports", "code", "words")
        if not is_found(pattern, example) or origins_in(example).get(known_origins()[name], 0) < Sign[sign.upper()]
    ]
    assert wrong == []


def test_each_shape_shows_an_origin_and_each_look_alike_hides_it():
    for _, sign, pattern, example in entries([ORIGINS["shapes"]], "reports", "code", "words"):
        assert is_found(pattern, example), example
        assert Sign[sign.upper()] in origins_in(example).values(), example
    for pattern, example in ORIGINS["look_alikes"]["signs"]:
        assert is_found(pattern, example), example
        assert not origins_in(f"CUDA error: {example}"), example


def test_whatever_a_stack_reports_is_a_gpu_error_that_needs_no_stack_trace():
    examples = [example for *_, example in entries([ORIGINS["shapes"], *ORIGINS["origin"].values()], "reports")]
    any_line = compiled("|".join(f"(?:{pattern})" for pattern in GPU_ERROR_PATTERNS))
    assert [example for example in examples if not (read(example).is_gpu and any_line.search(example))] == []


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda library: library["namespace"])
def test_each_librarys_examples_give_its_codes(library):
    for pattern, example in (*library["names"], *library.get("numbers", ()), *library.get("messages", {}).values()):
        assert is_found(pattern, example), example
        assert read(example).code.startswith(f"{library['namespace']}:"), example


def test_the_runtimes_wordings_and_numbers_are_read():
    data = data_file("runtime_errors")
    for pattern, example in data["gpu_wording"]:
        assert is_found(f"(?i){pattern}", example), example
        assert read(f"{example}misaligned address").code == "runtime:716", example
    for pattern, example in data["numbers"]:
        assert is_found(pattern, example), example
        assert read(example).code == "runtime:700", example


def test_rules_name_only_known_origins():
    assert {entry["origin"] for entry in (*GPU_RULES, *LIBRARIES) if "origin" in entry} <= set(known_origins())


@pytest.mark.parametrize("mask", data_file("masks")["mask"], ids=lambda mask: mask["name"])
def test_each_mask_does_what_its_samples_say(mask):
    for sample in mask["hides"]:
        text = f"at {sample}{mask.get('followed_by', '')}"
        assert mask["name"] in {masked.mask for masked in masked_in(text)}
        assert sample not in template_of(text)
    for sample in mask["keeps"]:
        assert mask["name"] not in {masked.mask for masked in masked_in(f"at {sample}")}


def test_each_piece_of_noise_is_left_out_of_titles():
    for pattern, example in data_file("masks")["title_noise"]:
        assert re.search(pattern, example), example
        assert without_title_noise(example) in ("it broke", "request broke"), example


@pytest.mark.parametrize("number", RUNTIME_ERRORS)
def test_names_and_numbers_of_a_runtime_error_agree(number):
    entry = RUNTIME_ERRORS[number]
    spellings = [f"{prefix}{name}" for prefix in ("cudaError", "hipError") for name in entry["names"]]
    spellings += [f"CUDA failure {code}" for code in {number, entry.get("old", number)}]
    # A message that is plain text is its own example.
    worded = [*entry.get("messages", ()), *(f"HIP error: {message}" for message in entry.get("vague", ()))]
    spellings += [text for text in worded if not set(text) & set("[(\\")]
    assert {identify(trace(text)).error_code for text in spellings} == {f"runtime:{number}"}


def test_gpu_errors_have_known_categories():
    special = [status for library in LIBRARIES for status in library.get("special", {}).values()]
    entries = [*GPU_RULES, *RUNTIME_ERRORS.values(), *LIBRARIES, *special, *SYMPTOMS]
    assert {entry.get("category", "other") for entry in entries if entry.get("is_gpu", True)} <= GPU_CATEGORIES


def test_rules_have_only_known_fields_and_one_group_in_each_subject():
    allowed = {field.name for field in fields(ErrorKind)} | {"lines", "patterns"}
    for rule in GPU_RULES + data_file("other_errors")["rule"]:
        assert set(rule) <= allowed, rule["name"]
        assert all(compiled(pattern).groups == 1 for pattern in kind_from(rule).subject), rule["name"]


def test_formats_lead_to_rules():
    data = data_file("other_errors")
    assert set(data["formats"]) <= {rule["name"] for rule in data["rule"]}
