"""What an error is, whatever its spelling."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

from mining.records import UNEXPLAINED, ErrorPattern, Identity, Rules, Trace
from mining.signatures.codes import code_clues
from mining.signatures.frames import place_of
from mining.signatures.kinds import Clue, ErrorKind, always, kind_from, worded_clues
from mining.signatures.masks import without_advice
from mining.signatures.patterns import PatternSet, data_file

_GPU_CLUES = (
    *worded_clues("gpu_errors", "before_codes", is_gpu=True),
    *code_clues(),
    *worded_clues("gpu_errors", "after_codes", is_gpu=True),
)

# RE2 and Hyperscan patterns for lines that state a GPU error, with or without a stack.
GPU_ERROR_PATTERNS: tuple[str, ...] = tuple(clue.pattern for clue in _GPU_CLUES if clue.stands_alone)

_NO_RULES = Rules()
_NAME_CHARS = 300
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


@cache
def _gpu_code() -> PatternSet:
    return PatternSet([("frames.toml, gpu", data_file("frames")["gpu"]["code"])])


def _crashed_in_gpu_code(trace: Trace) -> bool:
    innermost = trace.frames[: data_file("frames")["gpu"]["depth"]]
    return bool(_gpu_code().matching("\n".join([error_text(trace), *map(place_of, innermost)])))


@lru_cache(maxsize=4096)
def _read(text: str) -> ErrorKind | None:
    return _built_in().read(text)


@lru_cache(maxsize=256)
def _error_text(error_type: str | None, message: str, detail: str, format_name: str, file: str) -> str:
    stated = ": ".join(filter(None, (error_type and error_type[-_NAME_CHARS:], without_advice(message))))
    origin = f"[{format_name}] {'' if file.endswith(_INTERPRETED) else file[-_NAME_CHARS:]}"
    return "\n".join(filter(None, (stated, without_advice(detail), origin)))


def error_text(trace: Trace) -> str:
    """What patterns search: "TYPE: MESSAGE", the detail, and last "[FORMAT] FILE" with the reporting source file."""
    file = trace.frames[0].file if trace.frames else None
    return _error_text(trace.error_type, trace.message, trace.detail, trace.format, file or "")


def kind_of(trace: Trace, rules: Rules) -> ErrorKind:
    if trace.format == UNEXPLAINED:
        return _UNEXPLAINED
    text = error_text(trace)
    # A user's pattern may be anchored at the start of the message.
    if rules.errors and (users := _users(rules.errors).read(f"{text}\n{without_advice(trace.message)}")):
        return users
    kind = _read(text) or _kind_of_format(trace.format)
    if kind.name == "crash" and _crashed_in_gpu_code(trace):
        return replace(kind, category="native_crash", is_gpu=True)
    return kind


def identify(trace: Trace, rules: Rules = _NO_RULES) -> Identity:
    """The error's category and decoded code. A user's rules win over the built-in ones."""
    kind = kind_of(trace, rules)
    return Identity(category=kind.category, is_gpu=kind.is_gpu, error_code=kind.code, is_sticky=kind.sticky)
