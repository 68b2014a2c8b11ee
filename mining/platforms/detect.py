"""Says where a document's failures ran, and on what evidence."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from mining.platforms.facts import PORTABLE_APIS, Fact, Strength
from mining.platforms.names import apply_rules, read_name
from mining.platforms.scanning import TextScan
from mining.platforms.vocabulary import Vocabulary
from mining.platforms.weighing import MOST_SUPPORTERS, Weighed, best_of, decide, image_of
from mining.records import Document, Identity, Platform, Rules, Trace

_NO_RULES = Rules()
# Lines around a trace, and what a fact among them counts for against one elsewhere on the page.
_BESIDE_LINES, _BESIDE_WEIGHT = 2, 2.2
# A library in the trace beats another post's error, but not a device report: the wrong vendor's build may be the fault.
_BESIDE_BACKEND_WEIGHT = 1.6
_NEARBY_LINES, _NEARBY_WEIGHT = 25, 1.05
_TITLE_WEIGHT = 1.3


class PlatformReader:
    """Reads a document's evidence once, and answers for the whole of it or for one trace."""

    def __init__(self, document: Document, rules: Rules = _NO_RULES, text: bytes | None = None) -> None:
        """`text`, in UTF-8, is read in place of the document's own."""
        text = (document.text or "").encode(errors="replace") if text is None else text
        self._is_one_machine = document.kind == "ci_job"
        self._in_fields = tuple(_field_facts(document, rules))
        # Where a rule fits the job's own fields, no name in its log may contest it.
        for_text = () if any(fact.strength is Strength.RULE for fact in self._in_fields) else rules.runners
        scan = TextScan(text, document.kind, for_text) if text else None
        self._in_text = scan.facts() if scan else []
        self._lines = [fact.line for fact in self._in_text]
        self._page_wide = _first_of_each(self._in_text)
        self._overall = decide(self._weighed()) if self._in_text else _by_fields(self._in_fields)
        self._image = document.image or image_of(self._weighed())
        self._packages = scan.packages() if scan else ()
        self._vocabulary = Vocabulary(text)
        self._decided: dict[tuple[object, ...], Platform] = {}

    def overall(self) -> Platform:
        return replace(self._overall, image=self._image, packages=self._packages)

    def near(self, trace: Trace, identity: Identity) -> Platform:
        """The platform of one failure. In a report, evidence beside the trace beats evidence elsewhere."""
        origin = _origin_fact(identity, trace.error_line)
        if not self._is_one_machine:
            return self._around(trace, origin)
        # A job's failures share its backend, which rates depend on. An error only fills what the log leaves open.
        if not origin and self._overall.backend == "unknown":
            origin = self._vocabulary.stack_of(trace)
        if not origin or not (self._overall.backend == "unknown" or self._overall.is_weak):
            return self._overall
        return self._decide(range(0), range(0), origin)

    def _around(self, trace: Trace, origin: Fact | None) -> Platform:
        return self._decide(self._within(trace, _BESIDE_LINES), self._within(trace, _NEARBY_LINES), origin)

    def _decide(self, beside: range, nearby: range, origin: Fact | None) -> Platform:
        key = beside, nearby, origin and origin[:3]
        if key not in self._decided:
            weighed = self._weighed(beside, nearby)
            if not self._is_one_machine:
                weighed = self._without_later_machines(weighed, nearby)
            if origin:
                closeness = _BESIDE_BACKEND_WEIGHT if origin.strength is Strength.PORTABLE else 1.0
                weighed.append(Weighed(origin, origin.strength * closeness))
            self._decided[key] = decide(weighed)
        return self._decided[key]

    def _without_later_machines(self, weighed: list[Weighed], nearby: range) -> list[Weighed]:
        """Drops the page from where, well after the trace, a path shows another system: someone else's post."""
        if nearby.stop == len(self._lines):
            return weighed
        own = best_of(_before(weighed, self._lines[nearby.stop]), "os")
        if own and own.strength >= Strength.BUILD:
            for fact in self._in_text[nearby.stop :]:
                if fact.aspect == "os" and fact.value != own.value and fact.strength >= Strength.BUILD:
                    return _before(weighed, fact.line)
        return weighed

    def _within(self, trace: Trace, lines: int) -> range:
        """The positions of the facts that lie at most so many lines from the trace."""
        return range(
            bisect_left(self._lines, trace.line_start - lines), bisect_right(self._lines, trace.line_end + lines)
        )

    def _weighed(self, beside: range = range(0), nearby: range = range(0)) -> list[Weighed]:
        weighed = _weigh_fields(self._in_fields)
        for position in sorted(self._page_wide.union(nearby)):
            fact = self._in_text[position]
            closeness = _NEARBY_WEIGHT if position in nearby else 1.0
            # Mere words gain little by being close: a ROCm trace is full of "CUDA".
            if position in beside and fact.strength > Strength.MENTION:
                closeness = _BESIDE_BACKEND_WEIGHT if fact.aspect == "backend" else _BESIDE_WEIGHT
            weighed.append(Weighed(fact, fact.strength * closeness))
        return weighed


def _field_facts(document: Document, rules: Rules) -> Iterator[Fact]:
    is_job = document.kind == "ci_job"
    names = (
        *(("runner label", label) for label in document.runner_labels),
        ("runner", document.runner),
        # A named job's title is its commit's or pull request's, which says nothing of the machine.
        ("job name", document.job_name or (document.title if is_job else None)),
        ("workflow", document.workflow),
        ("image", document.image),
        *(("label", label) for label in document.labels),
    )
    given = [(field, name) for field, name in names if name]
    yield from apply_rules(given, rules.runners)
    for field, name in given:
        yield from read_name(field, name)
    if document.title and not is_job:
        for fact in TextScan(document.title.encode(errors="replace"), "report", ()).facts():
            is_named = fact.strength is Strength.MENTION and fact.aspect.startswith("gpu_")
            yield fact._replace(field="title", line=0, strength=Strength.NAME if is_named else fact.strength)


def _weigh_fields(facts: tuple[Fact, ...]) -> list[Weighed]:
    return [Weighed(fact, fact.strength * (_TITLE_WEIGHT if fact.field == "title" else 1.0)) for fact in facts]


# Passing jobs share a few names: reading them takes 2.5 times as long without this cache.
@lru_cache(maxsize=4096)
def _by_fields(facts: tuple[Fact, ...]) -> Platform:
    return decide(_weigh_fields(facts))


def _first_of_each(facts: list[Fact]) -> set[int]:
    """The positions of the facts that can count from afar. Further repeats matter only beside a trace."""
    positions: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for position, fact in enumerate(facts):
        positions[fact[:3]].append(position)
    return {position for repeats in positions.values() for position in repeats[: 1 + MOST_SUPPORTERS]}


def _before(weighed: list[Weighed], line: int) -> list[Weighed]:
    return [candidate for candidate in weighed if candidate.fact.line < line]


def _origin_fact(identity: Identity, line: int) -> Fact | None:
    """ROCm builds say "CUDA", so an error from CUDA's code counts for no more than its wording."""
    if not identity.backend:
        return None
    backend = identity.accelerator or identity.backend
    if backend in PORTABLE_APIS:
        strength = Strength.PORTABLE
    elif backend == "cuda":
        strength = Strength.CUDA_ERROR if identity.is_gpu else Strength.WORDING
    else:
        strength = Strength.VENDOR if identity.is_gpu else Strength.HINT
    seen = f"error {identity.error_code}" if identity.error_code else "where the error comes from"
    return Fact("backend", backend, strength, seen, line=line)
