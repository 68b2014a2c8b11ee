"""What the templates of the explorer and of the report have in common. Each escapes every value that it prints."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from mining.assets import PACKAGE
from mining.present import charts, family_words, phrases
from mining.present.sections import More, Sentence, Verbatim
from mining.text import figures
from mining.text.cells import terminal_text

_URL_IN_TEXT = re.compile(r"(https?://[^\s\x00-\x1f<>\"]*[^\s\x00-\x1f<>\".,;)])", re.IGNORECASE)
_URL_CHARS_SHOWN = 70


def environment(folder: Path, **options: Any) -> jinja2.Environment:
    """For the templates in `folder`, which may import `shared.html`. `options` overrule those for HTML."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, PACKAGE / "present" / "templates"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        **{"autoescape": True, "finalize": _shown, **options},
    )
    made.globals.update(phrases=phrases, family_words=family_words, charts=charts, joined=figures.joined)
    made.filters.update(
        number="{:,}".format,
        counted=figures.counted,
        percent=figures.percent,
        day=figures.day,
        minute=figures.minute,
        linked=_linked,
        prose=_prose,
    )
    made.tests.update(
        web_url=phrases.web_url,
        verbatim=lambda line: isinstance(line, Verbatim),
        sentence=lambda line: isinstance(line, Sentence),
        more=lambda line: isinstance(line, More),
    )
    return made


def _shown(value: Any) -> Any:
    """Nothing for None, and no character that would reorder the text around it."""
    if value is None:
        return ""
    return terminal_text(value) if type(value) is str else value


def _linked(text: str) -> Markup:
    """With its web addresses as links."""
    pieces = _URL_IN_TEXT.split(terminal_text(text))
    link = Markup('<a href="{}" rel="noreferrer">{}</a>')
    return Markup().join(link.format(piece, _short_url(piece)) if n % 2 else piece for n, piece in enumerate(pieces))


def _short_url(url: str) -> str:
    bare = url.partition("://")[2]
    return bare if len(bare) <= _URL_CHARS_SHOWN else f"{bare[:_URL_CHARS_SHOWN]}…"


def _prose(text: str) -> Markup:
    """One of our own messages, whose backticks mark commands."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(terminal_text(text)))))
