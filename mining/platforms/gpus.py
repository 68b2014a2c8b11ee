"""Finds GPU models and architectures however they are spelled, and judges whether one is the machine's own."""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from mining.assets import knowledge
from mining.platforms.clues import compile_pattern, shorten
from mining.platforms.facts import Fact, Strength
from mining.platforms.words import Word, parse_word, word_then

_WORD = re.compile(r"[A-Za-z0-9]+")
_TRADEMARK = frozenset(("r", "tm"))
_TRADEMARKED = ("radeon(tm", "arc(tm", "iris(r")
_NEXT_WORD = re.compile(r"[ _()®™-]{0,3}([A-Za-z0-9]+)")
_MOST_WORDS = 6
# What people type straight after a name: "H100x8", "V100SXM2", "A10080GB".
_GLUED_SUFFIX = re.compile(r"(?:x\d|sxm\d?|pcie|nvl|(?:16|24|32|40|80)gb?)$")
_NAME_START = re.compile(r"(?:\d{1,2}x(?=[a-z]))?([a-z0-9]+)", re.IGNORECASE)
_ARCH = re.compile(
    r"gfx(?:9[0-5][0-9ac]|[678][01]\d|1[0-3]\d\d)(?![a-z0-9])|sm_?([2-9]\d|1[0-2]\d)[af]?(?![a-z0-9])", re.I
)


class Gpu(NamedTuple):
    backend: str
    arch: str | None
    model: str | None
    # The spelling is also an ordinary word or number, such as "T4" or "3090".
    is_terse: bool = False
    # A series, or the GPU inside a processor: it is the model only where no other is named.
    is_last_resort: bool = False


class Mention(NamedTuple):
    gpu: Gpu
    start: int
    end: int


def _key(spelling: str) -> str:
    return "".join(_WORD.findall(spelling)).lower()


@cache
def _contexts() -> dict[str, list[dict[str, str]]]:
    return knowledge("platforms/data/mentions.toml")


@cache
def _context(name: str) -> re.Pattern[str]:
    return compile_pattern("|".join(entry["pattern"] for entry in _contexts()[name]), f"mentions.toml, {name}")


class Catalogue:
    """The GPUs of `data/gpus.toml`, and the contexts of `data/mentions.toml`."""

    def __init__(self) -> None:
        self._by_key: dict[str, Gpu] = {}
        self._spellings: list[list[str]] = []
        for backend, by_arch in knowledge("platforms/data/gpus.toml").items():
            for arch, entries in by_arch.items():
                for entry in entries:
                    self._add(backend, None if arch == "unknown" else arch, entry)

    def _add(self, backend: str, arch: str | None, entry: str) -> None:
        spellings = [spelling.strip() for spelling in entry.split("|")]
        model = spellings[0].rstrip("?*") or None
        for spelling in filter(None, spellings):
            self._by_key[_key(spelling)] = Gpu(backend, arch, model, spelling.endswith("?"), "*" in spellings[0])
            self._spellings.append(_WORD.findall(spelling.lower()))

    def words(self, *, with_numbers: bool) -> list[Word]:
        """How the names start. People write a bare "3090"; a machine prints "RTX 3090"."""
        alone = {first for first, *others in self._spellings if not others or not first.isalpha()}
        alone = {word for word in alone if with_numbers or not word.isdigit()}
        # One word stands for all that it starts, unless it is so short that it must end there.
        stems = {word for word in alone if not any(word[:length] in alone for length in range(3, len(word)))}
        initials: dict[str, set[str]] = defaultdict(set, sm=set(string.digits), gfx=set(string.digits))
        for first, *others in self._spellings:
            if others and first.isalpha():
                initials[first].add(others[0][0])
        return [
            *(parse_word(f" {stem} " if len(stem) < 3 else f" {stem}") for stem in sorted(stems)),
            *(word_then(first, "", "".join(sorted(after))) for first, after in initials.items() if len(first) <= 5),
            *(word_then(first, " _-", "".join(sorted(after))) for first, after in initials.items()),
            *(parse_word(f" {first}") for first in _TRADEMARKED),
        ]

    def mention_at(self, text: str, start: int) -> Mention | None:
        """The longest name of a GPU that starts here."""
        if arch := _ARCH.match(text, start):
            backend, name = ("cuda", f"sm_{arch[1]}") if arch[1] else ("rocm", arch[0].lower())
            return Mention(Gpu(backend, name, None), start, arch.end())
        found, key, end = None, "", start
        for _ in range(_MOST_WORDS):
            if not (word := _NEXT_WORD.match(text, end)):
                break
            end = word.end()
            if word[1].lower() not in _TRADEMARK:
                key += word[1].lower()
                if gpu := self._by_key.get(key) or self._by_key.get(_GLUED_SUFFIX.sub("", key)):
                    found = Mention(gpu, start, end) if not found or gpu != found.gpu else found
        if not found and text.startswith("...", end) and (gpu := self._cut_short(key)):
            return Mention(gpu, start, end)
        return found

    def _cut_short(self, key: str) -> Gpu | None:
        """nvidia-smi cuts names to its column: "RTX 208..." still gives the architecture."""
        kinds = {(gpu.backend, gpu.arch) for known, gpu in self._by_key.items() if known.startswith(key)}
        return Gpu(*kinds.pop(), None) if len(kinds) == 1 else None

    def mentions(self, text: str) -> Iterator[Mention]:
        end = 0
        for word in _NAME_START.finditer(text):
            if word.start(1) >= end and (mention := self.mention_at(text, word.start(1))):
                end = mention.end
                yield mention

    def says(self, context: str, text: str) -> bool:
        return _context(context).search(text) is not None

    def strength(self, mention: Mention, line: str, heading: str, *, is_log: bool) -> Strength | None:
        """How well a mention shows the machine's own GPU; None if it does not. `heading` is the line above."""
        before, after = line[: mention.start], line[mention.end :]
        is_branded = self.says("brand", before[-24:])
        is_stated = self.says("form_field", before) or (len(before) < 60 and self.says("form_heading", heading))
        is_reported = self.says("device_report", before)
        if mention.gpu.is_terse and not (is_branded or self._is_terse_name(before, after, is_stated, is_log)):
            return None
        if self.says("not_a_name_before", before[-12:]) or self.says("not_a_name_after", after):
            return None
        if is_reported:
            return Strength.DEVICE
        if self.says("compiled_for", before) or self.says("list_goes_on", after) or self.says("other_machine", before):
            return None
        if is_stated:
            return Strength.NAME
        if is_log:
            # Test names, skip reasons and build steps name GPUs that the runner does not have.
            if is_branded and mention.gpu.model:
                return Strength.HINT
            return None if self.says("ordinary_in_name", line[mention.start :]) else Strength.WORD
        return Strength.MENTION

    def _is_terse_name(self, before: str, after: str, is_stated: bool, is_log: bool) -> bool:
        if before[-1:] in (".", "/") or self.says("not_terse_after", after):
            return False
        return is_stated or (not is_log and (self.says("gpu_before", before[-24:]) or self.says("gpu_after", after)))


@cache
def catalogue() -> Catalogue:
    return Catalogue()


def gpu_facts(gpu: Gpu, strength: Strength, seen: str) -> Iterator[Fact]:
    seen = shorten(seen)
    # Every Mac has an Apple GPU, and most laptops an Intel one, whether or not the program used it.
    if gpu.backend != "mps" and (gpu.backend != "xpu" or gpu.arch):
        yield Fact("backend", gpu.backend, strength, seen)
    if strength is Strength.WORD:
        return
    if gpu.arch:
        yield Fact("gpu_arch", gpu.arch, strength, seen, needs_backend=gpu.backend)
    if gpu.model:
        strength = Strength.WORDING if gpu.is_last_resort else strength
        yield Fact("gpu_model", gpu.model, strength, seen, needs_backend=gpu.backend)


def gpu_named(model: str) -> Gpu | None:
    return next((mention.gpu for mention in catalogue().mentions(model)), None)
