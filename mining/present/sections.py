"""Text for a person to read, before it is laid out for a terminal, Markdown or a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mining.text.figures import joined


@dataclass(frozen=True)
class Verbatim:
    """Lines from a log. A command is never cut to the width, so that it can be pasted."""

    text: str
    is_command: bool = False

    @property
    def in_markdown(self) -> str:
        """Its fence is longer than any run of backticks in it."""
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", self.text))])
        return f"{fence}\n{self.text}\n{fence}"


@dataclass(frozen=True)
class Sentence:
    """Text with a way on, which a page and a terminal give differently."""

    text: str
    # What to type. Pages leave it out.
    hint: str = ""
    url: str | None = None
    # The words of the link to `url`. Without them, the text is the link.
    link: str = ""

    @property
    def in_terminal(self) -> str:
        return joined(self.text, self.url, self.hint, between=" ")


@dataclass(frozen=True)
class More:
    """Ends a list that was cut short."""

    text: str


Cell = str | Sentence
Line = Cell | tuple[Cell, ...] | Verbatim | More


class Section(NamedTuple):
    heading: str
    lines: Sequence[Line]
