"""Reads short names: runner labels, runners, jobs, workflows and issue labels."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, get_args

from mining.errors import UsageError
from mining.patterns import PatternError, compiled
from mining.platforms.clues import Clue, load_clues, shorten
from mining.platforms.facts import SOME_GPU, Aspect, Fact, Strength
from mining.platforms.gpus import catalogue, gpu_facts, gpu_named
from mining.records import RunnerLabel

_LONGEST_NAME = 300
# As in "mi300_1: Platform Tests" and "[h100] unit".
_POOL = re.compile(r"\[?([\w.-]+)[]:] ")
_HARDWARE = ("backend", "gpu_model", "gpu_arch")
_RULED_FIELDS = ("runner label", "runner", "job name")
# The most that a name in each field counts for. A workflow's jobs can run on several platforms.
_CEILING = {
    "runner label": Strength.RUNNER,
    "runner": Strength.RUNNER,
    "job name": Strength.NAME,
    "label": Strength.NAME,
    "system": Strength.NAME,
    "image": Strength.BUILD,
    "workflow": Strength.HINT,
}


@cache
def name_clues() -> tuple[Clue, ...]:
    return load_clues("runners.toml")


# Reading a job's names takes 4 times as long without this cache.
@lru_cache(maxsize=8192)
def read_name(field: str, name: str) -> tuple[Fact, ...]:
    """What one name shows. `field` is a key of `_CEILING`."""
    name = name[:_LONGEST_NAME]
    seen, ceiling = shorten(name), _CEILING[field]
    return tuple(fact.at_most(ceiling)._replace(seen=seen, field=field) for fact in _agreeing(field, name))


def apply_rules(names: Sequence[tuple[str, str]], rules: tuple[RunnerLabel, ...]) -> list[Fact]:
    """For each aspect, the first rule that states it for any field and name; else the first that implies it."""
    stated = [
        Fact(aspect, value, Strength.RULE, shorten(name), field)
        for rule in rules
        for field, name in names
        if field in _RULED_FIELDS and _compiled(rule.pattern).search(name.encode(errors="replace").decode())
        for aspect in get_args(Aspect)
        if (value := getattr(rule, aspect, None))
    ]
    implied = [other._replace(field=fact.field) for fact in stated for other in _with_implied(fact)]
    chosen: dict[Aspect, Fact] = {}
    for fact in (*stated, *implied):
        chosen.setdefault(fact.aspect, fact)
    return list(chosen.values())


def _agreeing(field: str, name: str) -> list[Fact]:
    """A job that was ported to other hardware keeps its old name, and gains a word or its pool's name in front."""
    facts = list(_built_in(field, name))
    pool = _POOL.match(name)
    if pool and any(fact.aspect.startswith("gpu_") for fact in _built_in(field, pool[1])):
        return [*_built_in(field, pool[1]), *(fact for fact in facts if fact.aspect not in _HARDWARE)]
    named = {fact.value for fact in facts if fact.aspect == "backend" and fact.strength is Strength.RUNNER}
    is_ported = named - {"cuda", SOME_GPU}
    return [fact for fact in facts if not (is_ported and fact[:2] == ("backend", "cuda"))]


def _built_in(field: str, name: str) -> Iterator[Fact]:
    kind = "report" if field in ("label", "system") else "ci_job"
    for clue in name_clues():
        matches = list(clue.pattern.finditer(name)) if clue.only_in in (None, kind, field) else []
        if matches and not (clue.unless and clue.unless.search(name)):
            yield from (each for match in matches for fact in clue.facts(match) for each in _with_implied(fact))
    for mention in catalogue().mentions(name):
        is_doubtful = mention.gpu.is_terse and catalogue().says("not_terse_in_name", name[mention.start :])
        is_serial = field == "runner" and name[mention.start : mention.end].isdigit()
        if not (is_doubtful or is_serial) and not catalogue().says("not_a_name_before", name[: mention.start]):
            yield from gpu_facts(mention.gpu, Strength.RUNNER, name)


def _with_implied(fact: Fact) -> Iterator[Fact]:
    """A fact, and what follows from it: a model's architecture, and the vendor of either."""
    yield fact
    if fact.aspect in ("gpu_model", "gpu_arch") and (gpu := gpu_named(fact.value)):
        implied = gpu_facts(gpu._replace(model=None), fact.strength, fact.seen)
        yield from (other for other in implied if other.aspect != fact.aspect)


@cache
def _compiled(pattern: str) -> Any:
    try:
        return compiled(pattern)
    except PatternError as error:
        raise UsageError(f"The runner pattern {pattern!r} is not valid RE2: {error}") from error
