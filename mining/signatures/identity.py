"""What an error is, whatever its spelling."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from mining.patterns import PatternSet
from mining.records import UNEXPLAINED, ErrorPattern, Frame, Identity, Rules, Trace
from mining.signatures.codes import code_clues
from mining.signatures.frames import place_of
from mining.signatures.kinds import Clue, ErrorKind, always, kind_from, worded_clues
from mining.signatures.masks import without_advice
from mining.signatures.origins import Origin, Origins, Sign, known_origins, origins_in, reporting_patterns
from mining.signatures.patterns import data_file
from mining.signatures.symptoms import symptom_in

_GPU_CLUES = (
    *worded_clues("gpu_errors", "before_codes", is_gpu=True),
    *code_clues(),
    *worded_clues("gpu_errors", "after_codes", is_gpu=True),
)

# RE2 and Hyperscan patterns for lines that state a GPU error, with or without a stack.
GPU_ERROR_PATTERNS: tuple[str, ...] = (
    *(clue.pattern for clue in _GPU_CLUES if clue.stands_alone),
    *reporting_patterns(),
)

_NO_RULES = Rules()
_NAME_CHARS = 300
_CRASH_FRAMES = 6
_ANY_GPU = "GPU"
_SAYS_MORE_THAN_A_CRASH = ("out_of_memory", "illegal_access", "hang", "internal_assert")
# The innermost frame of these is a caller, not the code that reports the error.
_INTERPRETED = (".py", ".pyx")
_UNEXPLAINED = ErrorKind(
    name=UNEXPLAINED, category=UNEXPLAINED, site="ignored", title="Failed with no error in its log"
)
_EXCEPTION = ErrorKind(name="exception", category="exception", keyed_by_type=True)


class _Catalogue:
    """Clues in the order in which they win."""

    def __init__(self, clues: Sequence[Clue]) -> None:
        self._clues = clues
        self._patterns = PatternSet([(clue.source, clue.pattern) for clue in clues])

    def read(self, text: str) -> ErrorKind | None:
        kinds = (self._clues[position].read(text) for position in self._patterns.matching(text))
        return next(filter(None, kinds), None)


@cache
def _built_in() -> _Catalogue:
    return _Catalogue([*_GPU_CLUES, *worded_clues("other_errors", "rule", is_gpu=False)])


@cache
def _users(errors: tuple[ErrorPattern, ...]) -> _Catalogue:
    def clue(rule: ErrorPattern) -> Clue:
        kind = ErrorKind(name=f"rule:{rule.name}", category=rule.category, is_gpu=rule.is_gpu, site="message")
        return Clue(f"error pattern {rule.name}", f"(?m){rule.pattern}", always(kind))

    return _Catalogue([clue(rule) for rule in errors])


@cache
def _kind_of_format(name: str) -> ErrorKind:
    data = data_file("other_errors")
    rules = [rule for rule in data["rule"] if name in data["formats"].get(rule["name"], ())]
    return kind_from(rules[-1]) if rules else _EXCEPTION


def _error_text(error_type: str | None, message: str, detail: str, format_name: str, file: str) -> str:
    stated = ": ".join(filter(None, (error_type and error_type[-_NAME_CHARS:], without_advice(message))))
    origin = f"[{format_name}] {'' if file.endswith(_INTERPRETED) else file[-_NAME_CHARS:]}"
    return "\n".join(filter(None, (stated, without_advice(detail), origin)))


def error_text(trace: Trace) -> str:
    """What patterns search: "TYPE: MESSAGE", the detail, and last "[FORMAT] FILE" with the reporting source file."""
    file = trace.frames[0].file if trace.frames else None
    return _error_text(trace.error_type, trace.message, trace.detail, trace.format, file or "")


# On the CuPy history, identifying takes 4 times as long without this cache, and 8 times without the next.
@lru_cache(maxsize=4096)
def _worded(text: str) -> ErrorKind | None:
    return _built_in().read(text)


@lru_cache(maxsize=4096)
def _read(text: str, format_name: str, frames: tuple[Frame, ...]) -> tuple[ErrorKind, Origin | None]:
    worded = _worded(text)
    kind = worded or _kind_of_format(format_name)
    places = "\n".join(map(place_of, frames))
    origins = origins_in(text, places)
    if not worded or worded.is_vague:
        kind = _by_origin(kind, f"{text}\n{places}", origins)
    if not kind.is_gpu:
        # Such a message may name any file, so only the code that raised it counts.
        return kind, _platform(origins and origins_in("", places))
    named = {origin: sign for origin, sign in origins.items() if origin.name != _ANY_GPU}
    sure = [origin for origin, sign in named.items() if sign >= Sign.CODE]
    fallback = [*named, *([known_origins()[kind.origin]] if kind.origin else ())]
    name = next((origin.name for origin in sure or fallback), None)
    return replace(kind, origin=name), _platform(sure) or _platform(fallback)


def _by_origin(vague: ErrorKind, text: str, origins: Origins) -> ErrorKind:
    symptom = symptom_in(text, origins)
    is_in_gpu_code = any(sign >= Sign.CODE for sign in origins.values())
    if vague.name == "crash" and is_in_gpu_code and (not symptom or symptom.category not in _SAYS_MORE_THAN_A_CRASH):
        return replace(vague, category="native_crash", is_gpu=True)
    return symptom or vague


def _platform(origins: Iterable[Origin]) -> Origin | None:
    """The origin that shows the backend. Other stacks borrow CUDA's names, so any of them beats it."""
    return min((each for each in origins if each.backend), key=lambda each: each.backend == "cuda", default=None)


def _kind_and_platform(trace: Trace, rules: Rules) -> tuple[ErrorKind, Origin | None]:
    if trace.format == UNEXPLAINED:
        return _UNEXPLAINED, None
    text = error_text(trace)
    # A user's pattern may be anchored at the start of the message.
    if rules.errors and (users := _users(rules.errors).read(f"{text}\n{without_advice(trace.message)}")):
        return users, None
    # A crash often ends in the C library. Any other error is its innermost frame's own.
    is_crash = (_worded(text) or _kind_of_format(trace.format)).name == "crash"
    return _read(text, trace.format, trace.frames[: _CRASH_FRAMES if is_crash else 1])


def kind_of(trace: Trace, rules: Rules) -> ErrorKind:
    return _kind_and_platform(trace, rules)[0]


def identify(trace: Trace, rules: Rules = _NO_RULES) -> Identity:
    """The error's category and decoded code. A user's rules win over the built-in ones."""
    kind, platform = _kind_and_platform(trace, rules)
    return Identity(
        category=kind.category,
        is_gpu=kind.is_gpu,
        error_code=kind.code,
        is_sticky=kind.sticky,
        backend=platform.backend if platform else None,
        accelerator=platform.accelerator if platform else None,
    )
