"""What a line's grammar shows, whatever it is about: whether it states something, narrates, or leads up to more."""

import re

_READ_CHARS = 300
_HAS_WORDS = re.compile(r"(?:[\W\d_]*+[^\W\d_]){4}")
_PLAIN_WORD = re.compile(r"(?<![\w/\\.=-])[A-Za-z][a-z]++(?![\w/\\=(-]|\.\w)")
# Progress is told in headlines. These small words make a sentence, which is how a program says what is wrong.
_STATES = re.compile(
    r"\b(?:is|are|was|were|has|have|had|does|did|no|not|nothing|but|only|too|must|needs?|should|already|still|never|without)\b"
    r"|\b(?:wants|requires)\b|^No |n't\b|\bsays\b|\w\.\w+:\d+\W*!$"
)
_NARRATES = re.compile(r"\W*(?![Nn]othing|[Mm]issing|[Ss]omething|[Ff]ailing|[Ss]tring|[Rr]ing)[A-Za-z][a-z]+ing\b")
_RECOUNTS = re.compile(r"\W*(?!Un|Fail|Exp|Exce|Reach|Detect|Receiv|Enc|Attempt|Tried|Corr|Refus)[A-Z][a-z]+ed\b|End ")
_INSTRUCTS = re.compile(
    r"\W*(?:Please|To (?:fix|resolve|solve|update|reproduce)|(?:Re-?r|R)un|Try|Add|Make sure"
    r"|Consider|You (?:can|may|should))\b[^:=]"
)
_RULE = re.compile(r"\s*([-=*#~%!])\1\1")
_SUCCESS = re.compile(
    r"(?i)^(?!.*(?:fail|\bnot\b|\bno\b|n't\b|before)).*\b(?:succe\w+|passed|done|complete[d.!]|finished|ok)\b"
)
_FRAMED = re.compile(r"(?:^| )([-=*#~])\1{2,} ?(?:\w+ ){0,2}\w+ ?\1{3,}$")
_CIRCUMSTANCE = re.compile(r"(?:^|[:\]] )(?:While|When|During) [^:,]*:?$")


def has_words(text: str) -> bool:
    return bool(_HAS_WORDS.match(text, 0, _READ_CHARS))


def is_phrase(text: str) -> bool:
    """Mostly words, and not settings, figures or a command."""
    words = len(_PLAIN_WORD.findall(text, 0, _READ_CHARS))
    return words >= 3 and 2 * words >= len(text[:_READ_CHARS].split()) and not tells_of_success(text)


def is_statement(text: str) -> bool:
    words = len(_PLAIN_WORD.findall(text, 0, _READ_CHARS))
    return words >= 2 and bool(_STATES.search(text, 0, _READ_CHARS)) and not tells_of_success(text)


def narrates(text: str) -> bool:
    """As "Preparing the workspace" does, it says what a program is doing, and not what went wrong."""
    return bool(_NARRATES.match(text))


def recounts(text: str) -> bool:
    """As "Loaded 12 kernels" does, it says what a program has done."""
    return bool(_RECOUNTS.match(text))


def instructs(text: str) -> bool:
    """It tells the reader what to do."""
    return bool(_INSTRUCTS.match(text))


def is_rule(text: str) -> bool:
    """It opens with a row of dashes or stars, as the frame around a report does."""
    return bool(_RULE.match(text))


def tells_of_success(text: str) -> bool:
    return bool(_SUCCESS.search(text[:_READ_CHARS]))


def sets_the_scene(text: str) -> bool:
    """A title between rules, or what a program was doing when something went wrong."""
    return bool(_FRAMED.search(text[-_READ_CHARS:]) or _CIRCUMSTANCE.search(text, 0, _READ_CHARS))


def opening(text: str) -> list[str]:
    return _PLAIN_WORD.findall(text, 0, _READ_CHARS)[:2]
