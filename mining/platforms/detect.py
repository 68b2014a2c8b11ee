"""Says where a document's failures ran, and on what evidence."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from mining.platforms.facts import Fact, Strength
from mining.platforms.names import apply_rules, read_name
from mining.platforms.scanning import TextScan
from mining.platforms.weighing import MOST_SUPPORTERS, Weighed, best_of, decide
from mining.records import Backend, Document, Identity, Platform, Rules, Trace

# Raise it when a change here or in data/ can change a result, so that stored documents are mined again.
PLATFORM_VERSION = 1

_NO_RULES = Rules()
# Lines around a trace, and what a fact among them counts for against one elsewhere on the page.
_BESIDE_LINES, _BESIDE_WEIGHT = 2, 2.2
# A library in the trace beats another post's error, but not a device report: the wrong vendor's build may be the fault.
_BESIDE_BACKEND_WEIGHT = 1.6
_NEARBY_LINES, _NEARBY_WEIGHT = 25, 1.05
_TITLE_WEIGHT = 1.3
# The namespaces of error codes that say whose stack raised the error. ROCm shares most of CUDA's, so those are weak.
_BACKEND_OF_NAMESPACE: dict[str, Backend] = {
    **dict.fromkeys(("runtime", "cudnn", "cublas", "cufft", "cusolver", "cusparse", "curand", "cutensor"), "cuda"),
    **dict.fromkeys(("nccl", "nvrtc", "nvml", "xid"), "cuda"),
    **dict.fromkeys(("miopen", "hsa"), "rocm"),
    **dict.fromkeys(("opencl", "vulkan"), "other"),
    "ur": "xpu",
    "metal": "mps",
}


class PlatformReader:
    """Reads a document's evidence once, and answers for the whole of it or for one trace."""

    def __init__(self, document: Document, rules: Rules = _NO_RULES) -> None:
        self._is_one_machine = document.kind == "ci_job"
        self._in_fields = tuple(_field_facts(document, rules))
        # Where a rule fits the job's own fields, no name in its log may contest it.
        for_text = () if any(fact.strength is Strength.RULE for fact in self._in_fields) else rules.runners
        self._in_text = TextScan(document.text, document.kind, for_text).facts() if document.text else []
        self._lines = [fact.line for fact in self._in_text]
        self._page_wide = _first_of_each(self._in_text)
        self._overall = decide(self._weighed()) if self._in_text else _by_fields(self._in_fields)
        self._by_neighbourhood: dict[tuple[range, range], Platform] = {}

    def overall(self) -> Platform:
        return self._overall

    def near(self, trace: Trace, identity: Identity) -> Platform:
        """The platform of one failure. In a report, evidence beside the trace beats evidence elsewhere."""
        platform = self._overall if self._is_one_machine else self._around(trace)
        if platform.backend == "unknown" and identity.error_code:
            return _by_error_code(platform, identity.error_code, trace.error_line)
        return platform

    def _around(self, trace: Trace) -> Platform:
        beside, nearby = key = self._within(trace, _BESIDE_LINES), self._within(trace, _NEARBY_LINES)
        if key not in self._by_neighbourhood:
            self._by_neighbourhood[key] = decide(self._without_later_machines(self._weighed(beside, nearby), nearby))
        return self._by_neighbourhood[key]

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
        *(("label", label) for label in document.labels),
    )
    given = [(field, name) for field, name in names if name]
    yield from apply_rules(given, rules.runners)
    for field, name in given:
        yield from read_name(field, name)
    if document.title and not is_job:
        for fact in TextScan(document.title, "report", ()).facts():
            is_named = fact.strength is Strength.MENTION and fact.aspect.startswith("gpu_")
            yield fact._replace(field="title", line=0, strength=Strength.NAME if is_named else fact.strength)


def _weigh_fields(facts: tuple[Fact, ...]) -> list[Weighed]:
    return [Weighed(fact, fact.strength * (_TITLE_WEIGHT if fact.field == "title" else 1.0)) for fact in facts]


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


def _by_error_code(platform: Platform, error_code: str, line: int) -> Platform:
    backend = _BACKEND_OF_NAMESPACE.get(error_code.partition(":")[0])
    if backend is None:
        return platform
    evidence = (f"line {line}: error {error_code}", *platform.evidence)
    return replace(platform, backend=backend, is_weak=backend == "cuda", evidence=evidence)
