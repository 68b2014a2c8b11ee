"""One line that says what broke and where."""

import re
from functools import lru_cache

from mining.signatures.masks import without_title_noise

_WHAT_CHARS = 130
_WHERE_CHARS = 60
_LEAST_CHARS = 24
_NUMBER = re.compile(r"<(?:n|size)>")
_PLACEHOLDER = re.compile(r"<(?:id|address|host|shape|bytes|device)>")
_EMPTY_ENDING = re.compile(r"(?:: \w+)?: …$")
# Of a test's case, as in ADD(type=f32,ne=[1,8]): [ADD]
_ARGUMENTS = re.compile(r"^(\w+)\(\w+=\S*\):(?: \[\1\])?")
_RUN = re.compile(r"(?<!\w)[N…](?:[^\w()\[\]]{1,3}[N…]){2,}(?!\w)")
_SENTENCE_END = re.compile(r"(?<=[\w)'\"`]{2})[.!] (?=[A-Z])|(?<=\w\?) (?=[A-Z])|\n")
_VALUE_AND_LIMIT = re.compile(
    r"(?<= )-?\d[\d.e+-]*%?,? (?:[\w.%]+ ){0,4}?"
    r"(?:\(?(?:limit|threshold|tolerance|max(?:imum)?|min(?:imum)?|expected|than|at (?:least|most)|below|above|exceeds)"
    r"\b[a-z :=]{1,16}|[<>]=? )-?\d[\w.%+-]*(?<!\.)\)?",
    re.IGNORECASE,
)
_MISSING_NAME = re.compile(
    r"""\b(?:no|missing|unknown|undefined|(?:not|to) (?:find|load|import))(?: \w+){0,3}:? (['"`])[\w.:-]{2,50}\1""",
    re.IGNORECASE,
)


def _clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    cut = text.rfind(" ", most * 2 // 3, most)
    return text[: cut if cut > 0 else most].rstrip(" ,;:(…") + "…"


def _with_what_tells(kept: str, whole: str, *telling: re.Pattern[str]) -> str:
    """A cut must not lose the limit that a value missed, or the name that is missing."""
    found = next(filter(None, (pattern.search(whole) for pattern in telling)), None)
    if not found or found.end() <= len(kept):
        return kept
    start = _clipped(whole[: min(len(kept.rstrip("…")), found.start())], _WHAT_CHARS - len(found[0]) - 2)
    return f"{start.rstrip('… ,.')}… {found[0]}"


# Many tests fail in the same words: this saves 2% of diagnosing the CuPy history.
@lru_cache(maxsize=4096)
def readable(template: str) -> str:
    """The first sentence that says enough, with short signs for the placeholders."""
    text = without_title_noise(_ARGUMENTS.sub(r"\1:", template))
    text = _RUN.sub("…", _PLACEHOLDER.sub("…", _NUMBER.sub("N", text)))
    end = _SENTENCE_END.search(text, _LEAST_CHARS)
    sentence = _with_what_tells(text[: end.start()], text.partition("\n")[0], _VALUE_AND_LIMIT) if end else text
    return _EMPTY_ENDING.sub("", sentence).strip(" .:")


def filled(title: str, subject: str) -> str | None:
    """A rule's title with its subject; None if it needs one and there is none."""
    if "{subject}" in title:
        return title.replace("{subject}", readable(subject)) if subject else None
    return f"{title}: {readable(subject)}" if subject else title


def stated(error_type: str, template: str) -> str:
    """The error in its own words. A type that the message repeats is not said twice."""
    message = readable(template)
    return message if error_type in message[:40] else ": ".join(filter(None, (error_type, message)))


def title_of(what: str, where: str | None, layer: str | None) -> str:
    title = _with_what_tells(_clipped(what, _WHAT_CHARS), what, _VALUE_AND_LIMIT, _MISSING_NAME)
    if where and where not in title and not where.isdigit():
        title += f" in {_clipped('::'.join(where.split('::')[-2:]), _WHERE_CHARS)}"
    return " ".join((f"{title} ({layer})" if layer and not title.startswith(f"{layer} ") else title).split())
