"""The same job or test on each kind of hardware, side by side."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mining.analytics.jobs import hardware_of
from mining.records import Row

RED_STATES = ("broken", "failing", "unknown")
_WORD = re.compile(r"[^\W_](?:[^\W_]|\.|_(?=\d+(?![^\W_])))*")
# As in "2xH100", "8x H200", "(2 B200s)" and "H100x8".
_COUNT = re.compile(r"(?<![^\W_])(\d\d?)x ?(?=[A-Za-z]+\d)|\((\d\d?) (?=[A-Za-z]+\d)|[A-Za-z]\d+[A-Z]?x(\d)\b")
# The next two are for a name in which each word for hardware has become a NUL.
_SPACED_COUNT = re.compile(r"(?:\b\d\d?x|(?<=\()\d\d?) (?=\0)")
# Words that say more of the hardware beside them.
_QUALIFIER = re.compile(r"\b(?:intel|apple|on)[ -](?=\0)|(?<=\0)[ -](?:\d+gb|sxm\d?|pcie|dcgpu|m\d)\b", re.IGNORECASE)
# What is left of a name's punctuation where a word is gone.
_LEFT_OVER = re.compile(
    r"\s*[(\[][\s,/+-]*[)\]]|(?<=[(\[])[\s,/+-]+|[\s,/+-]+(?=[)\]])|^[\s:/_-]+|[\s:/_-]+$|(?<= ) |(?<=-)-|(?<=_)_"
)


@dataclass(frozen=True)
class Comparison:
    project: str
    name: str
    # For each kind of hardware, the rows of the jobs there; the worst first.
    cells: dict[str, list[Row]]

    @property
    def states(self) -> set[str]:
        return {rows[0]["state"] for rows in self.cells.values()}

    @property
    def differs(self) -> bool:
        """Whether it is red on one kind and passes on another."""
        return "passing" in self.states and not self.states.isdisjoint(RED_STATES)


@dataclass(frozen=True)
class HardwareTable:
    # The backend of each kind of hardware. Those of one backend stand together.
    columns: dict[str, str]
    rows: list[Comparison]


def side_by_side(rows: Iterable[Row], name_of: Callable[[Row], str], states: Sequence[str] = ()) -> HardwareTable:
    """Of rows that come worst first. It has what ran on two kinds or more, and is in one of `states` on any.

    What is red on one kind and passes on another comes first.
    """
    found: dict[tuple[str, ...], Comparison] = {}
    for row in rows:
        name = name_of(row)
        key = (row["project"], row["branch"], name)
        found.setdefault(key, Comparison(row["project"], name, {})).cells.setdefault(hardware_of(row), []).append(row)
    shown = [each for each in found.values() if len(each.cells) > 1 and (not states or each.states & set(states))]
    backends = {kind: rows[0]["backend"] for each in shown for kind, rows in each.cells.items()}
    sizes = Counter(backends.values())

    def place(kind: str) -> tuple[bool, int, str, bool, str]:
        backend = backends[kind]
        return backend in ("cpu", "unknown"), -sizes[backend], backend, kind == backend, kind

    columns = {kind: backends[kind] for kind in sorted(backends, key=place)}
    return HardwareTable(columns, sorted(shown, key=lambda each: not each.differs))


def name_without_hardware(row: Row) -> str:
    """`mi300_1: Kernels`, `Kernels (H100)` and `linux-cuda12.8 / Kernels` are all `Kernels`."""
    return _without_hardware(row["job_name"] or "", row["backend"] == "cpu")


# Every test repeats its job's name: 0.1 µs each in place of 44.
@lru_cache(maxsize=8192)
def _without_hardware(name: str, is_on_cpu: bool) -> str:
    from mining.platforms.gpus import catalogue
    from mining.platforms.names import read_name

    def kept(word: re.Match[str]) -> str:
        # On a GPU's machine, "CPU" says what is tested.
        shown = {fact.value for fact in read_name("job name", word[0]) if fact.aspect in ("backend", "os")}
        is_model = any(each.start <= word.start() < each.end for each in models)
        return "\0" if is_model or shown - {"gpu", "" if is_on_cpu else "cpu"} else word[0]

    # "L2 cache" is no GPU.
    has_gpu = any(fact.aspect.startswith("gpu_") for fact in read_name("job name", name))
    models = list(catalogue().mentions(name)) if has_gpu else []
    left = _WORD.sub(kept, name)
    if left == name:
        return name
    left = _LEFT_OVER.sub("", _QUALIFIER.sub("", _SPACED_COUNT.sub("", left)).replace("\0", ""))
    # A test of two GPUs is not that of eight, however the name says so.
    count = max((int(each[each.lastindex or 0]) for each in _COUNT.finditer(name) if has_gpu), default=1)
    return (left or name) + f" ({count} GPUs)" * (count > 1 and "GPU" not in left)
