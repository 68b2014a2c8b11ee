"""Decides between facts that disagree."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, cast

from mining.platforms.facts import BACKENDS, PORTABLE_APIS, SOME_GPU, Aspect, Fact, Strength
from mining.platforms.gpus import gpu_named
from mining.records import Backend, OperatingSystem, Platform

# What each further fact adds to a value's best one, and how many count. Repetition adds a quarter at most.
_SUPPORT = 0.04
MOST_SUPPORTERS = 6
# Of several GPUs, one is named only if it leads by this factor: two cards in one list are no answer.
_CLEAR_LEAD = 1.1


class Weighed(NamedTuple):
    fact: Fact
    weight: float


def _ranked(candidates: Iterable[Weighed]) -> list[Weighed]:
    """Each value's best fact with the value's whole weight, best first; ties keep their order."""
    by_value: dict[str, list[Weighed]] = defaultdict(list)
    for candidate in candidates:
        by_value[candidate.fact.value].append(candidate)
    totals = []
    for group in by_value.values():
        best, *others = sorted(group, key=lambda candidate: -candidate.weight)
        totals.append(Weighed(best.fact, best.weight + _SUPPORT * sum(o.weight for o in others[:MOST_SUPPORTERS])))
    return sorted(totals, key=lambda total: -total.weight)


def _best(candidates: Iterable[Weighed], lead: float = 1.0) -> Fact | None:
    ranked = _ranked(candidates)
    if not ranked or (len(ranked) > 1 and ranked[0].weight < lead * ranked[1].weight):
        return None
    return ranked[0].fact


def best_of(weighed: Iterable[Weighed], aspect: Aspect) -> Fact | None:
    # A bare tie, as in a job named "linux-windows" or labels for two vendors, is no answer.
    return _best((candidate for candidate in weighed if candidate.fact.aspect == aspect), lead=1.001)


def _has_arch(model: str, arch: Fact | None) -> bool:
    gpu = gpu_named(model)
    return gpu is None or gpu.arch is None or (arch is not None and gpu.arch == arch.value)


def _named_among_several(candidates: list[Weighed]) -> Fact | None:
    """A machine lists all its GPUs, the one in its processor too. The title or form says which is meant."""
    leading = {total.fact.value for total in _ranked(candidates)[:2]}
    named = _ranked(candidate for candidate in candidates if candidate.fact.strength is Strength.NAME)
    return named[0].fact if len(named) == 1 and named[0].fact.value in leading else None


def _hardware(by_aspect: dict[Aspect, list[Weighed]]) -> tuple[Fact | None, Fact | None]:
    """The model and the architecture, which never contradict each other."""
    arch = _best(by_aspect["gpu_arch"], _CLEAR_LEAD) or _named_among_several(by_aspect["gpu_arch"])
    models = (m for m in by_aspect["gpu_model"] if m.fact.strength is Strength.RULE or _has_arch(m.fact.value, arch))
    return _best(models, _CLEAR_LEAD), arch


def _backend(weighed: list[Weighed], system: Fact | None) -> Fact | None:
    candidates = [candidate for candidate in weighed if candidate.fact.aspect == "backend"]
    # A sign of some GPU names no backend, but no weaker sign may then call the job CPU work.
    some_gpu = max((fact.strength for fact, _ in candidates if fact.value == SOME_GPU), default=0)
    backend = _best(
        each
        for each in candidates
        if each.fact.value != SOME_GPU and (each.fact.value != "cpu" or each.fact.strength > some_gpu)
    )
    if backend and backend.value == "other":
        named = _best(each for each in candidates if each.fact.value not in (*BACKENDS, SOME_GPU))
        return backend._replace(value=named.value) if named else backend
    if not backend or backend.value == "unknown" or (system and _cannot_run_on(backend, system.value)):
        return None
    return backend


def _cannot_run_on(backend: Fact, system: str) -> bool:
    if backend.value == "mps":
        return system != "macos" and backend.strength <= Strength.WORD
    return system == "macos" and backend.strength <= Strength.CUDA_ERROR


def _holds_on(fact: Fact, backend: Fact | None) -> bool:
    name = backend.value if backend else None
    return fact.needs_backend in (None, name) or (name in ("other", *PORTABLE_APIS) and fact.aspect.startswith("gpu_"))


def image_of(weighed: list[Weighed]) -> str | None:
    image = _best(candidate for candidate in weighed if candidate.fact.aspect == "image")
    return image.value if image else None


def decide(weighed: list[Weighed]) -> Platform:
    system = best_of(weighed, "os")
    backend = _backend(weighed, system)
    if backend and backend.value == "mps" and (not system or system.strength < min(backend.strength, Strength.BUILD)):
        system = backend._replace(aspect="os", value="macos")
    by_aspect: dict[Aspect, list[Weighed]] = defaultdict(list)
    for candidate in weighed:
        if _holds_on(candidate.fact, backend):
            by_aspect[candidate.fact.aspect].append(candidate)
    model, arch = _hardware(by_aspect)
    # A job that installs a driver prints the old version first, so the last one wins a tie.
    driver = _best(reversed(by_aspect["driver_version"]))
    toolkit, framework = _best(by_aspect["toolkit_version"]), _best(by_aspect["framework_version"])
    deciding = filter(None, (backend, model, arch, system, driver, toolkit, framework))
    name = backend.value if backend else "unknown"
    return Platform(
        backend=cast(Backend, name) if name in BACKENDS else "other",
        accelerator=None if name in BACKENDS else name,
        is_weak=backend is not None and backend.strength < Strength.MENTION,
        os=cast(OperatingSystem, system.value) if system else "unknown",
        gpu_model=model.value if model else None,
        gpu_arch=arch.value if arch else None,
        driver_version=driver.value if driver else None,
        toolkit_version=toolkit.value if toolkit else None,
        framework_version=framework.value if framework else None,
        evidence=tuple(dict.fromkeys(fact.describe() for fact in deciding)),
    )
