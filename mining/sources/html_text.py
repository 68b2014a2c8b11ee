"""The text of a web page, with the lines of its logs kept apart."""

import re
from typing import Any

import lxml.html
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree

from mining.text.decoding import well_formed

# lxml's element; its type stubs leave out most of lxml.html.
Element = Any

_NOT_CONTENT = (
    "descendant::*[self::script or self::style or self::noscript or self::template or self::svg or self::head"
    " or self::select or self::button or (self::aside and contains(@class, 'quote') and @data-username)]"
)
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr")
_CELLS = ("td", "th")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Deeper than any real page, and well within Python's limit on recursion.
_DEEPEST = 200


def parse_html(markup: str) -> Element:
    """Never fails, reads no entity and fetches nothing."""
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True, remove_comments=True)
    page = etree.fromstring(_CONTROLS.sub("", _COLOUR.sub("", well_formed(markup))).encode() or b" ", parser)
    return lxml.html.Element("html") if page is None else page


def text_in(element: Element) -> str:
    """What a browser would show. This changes the element."""
    for unwanted in element.xpath(_NOT_CONTENT):
        unwanted.drop_tree()
    # inscriptis puts `<pre><code>` on one line, and sets the cells of a table side by side.
    etree.strip_tags(element, "code")
    for part in element.iter(*_TABLE_PARTS, *_CELLS):
        part.tag = "div"
    _flatten_depths(element)
    element.tail = None
    text = Inscriptis(element, ParserConfig(css=CSS_PROFILES["strict"])).get_text()
    return str(text).replace("\xa0", " ").strip("\n")


def html_to_text(markup: str) -> str:
    return text_in(parse_html(markup))


def words_in(element: Element) -> str:
    """The element's text on one line."""
    return " ".join(element.text_content().split())


def _flatten_depths(root: Element) -> None:
    level = [root]
    for _ in range(_DEEPEST):
        level = [child for parent in level for child in parent]
    for element in level:
        element.text, element[:] = "\n".join(element.itertext()), []
        element.tag = "pre"
