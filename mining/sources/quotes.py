"""Blanks the text that a post quotes from another, which is no new incident. No line moves.

A bare `>` outside mail stays, because people paste their own logs that way.
"""

import re

# Three marks and a space are Python's prompt, unless quoted lines stand around them.
_MAIL_QUOTE = re.compile(r"(?:^>.*(?:\n|\Z))+", re.MULTILINE)
_PROMPTS = re.compile(r"(?:>>> [^>\n].*\n?|>>> ?\n)+")
# pytest marks the failing line with `>` and an indent, and a line of `E` follows.
_PYTEST_MARK = re.compile(r">  +\S.*\n(?:[ ^~].*\n)*E  ")
_QUOTED_BELOW = re.compile(
    r"^(?:-{2,} ?Original Message ?-{2,}|\*?From:.*\n\*?(?:Sent|Date):.*\n(?:.+\n){0,6}?\*?Subject:)",
    re.MULTILINE | re.IGNORECASE,
)
_FORWARDED = re.compile(r"-{2,} ?Forwarded message|^Begin forwarded message", re.MULTILINE | re.IGNORECASE)
_FORUM_TAG = re.compile(r"\[quote(=[^\]\n]*)?\]|\[/quote\]", re.IGNORECASE)
_BUGZILLA_REPLY = re.compile(r"^(\(In reply to [^\n]*\)\n)((?:>.*(?:\n|\Z))+)", re.MULTILINE)


def without_mail_quotes(text: str) -> str:
    if (below := _QUOTED_BELOW.search(text)) and not _FORWARDED.search(text, 0, below.end()):
        text = text[: below.start()]

    def blanked(quote: re.Match[str]) -> str:
        is_own = _PROMPTS.fullmatch(quote[0]) or _PYTEST_MARK.match(text, quote.start())
        return quote[0] if is_own else _blank(quote[0])

    return _MAIL_QUOTE.sub(blanked, text)


def without_forum_quotes(text: str) -> str:
    """Discourse's `[quote="name, post:1, topic:2"]`, nested ones too. A `[quote]` that names nobody is formatting."""
    kept, position = [], 0
    is_attributed: list[bool] = []
    start = depth = 0
    for tag in _FORUM_TAG.finditer(text):
        if not tag[0].startswith("[/"):
            is_attributed.append(bool(tag[1]))
            start = start if depth else tag.start()
            depth += bool(tag[1])
        elif is_attributed and is_attributed.pop():
            depth -= 1
            if not depth:
                kept += [text[position:start], _blank(text[start : tag.end()])]
                position = tag.end()
    return "".join(kept) + text[position:]


def without_bugzilla_quotes(text: str) -> str:
    return _BUGZILLA_REPLY.sub(lambda reply: reply[1] + _blank(reply[2]), text)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
