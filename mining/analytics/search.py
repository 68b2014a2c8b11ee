"""Finds families by what a person remembers of them, and lines in the stored text."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from mining.analytics.connection import Database
from mining.analytics.passages import clean_line, stored_texts
from mining.assets import knowledge
from mining.errors import UsageError
from mining.patterns import compiled
from mining.records import Rules, Trace
from mining.signatures.identity import identify
from mining.signatures.masks import template_of

SAME_ERRORS = "analytics/data/same_errors.toml"
LONGEST_SEARCH = 2000
DEFAULT_DAYS = 7
_MOST_WORDS = 40
_SHORT_WORD = 4
# A few words must all be there. A pasted line also has words of its own, such as paths and names.
_FEW_WORDS, _SHARE_OF_FEW, _SHARE_OF_MANY = 3, 0.99, 0.6
_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\b(?:\d+|0x[\da-f]+)\b")
_ID_START = re.compile(r"[\da-f]{4,}")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_TEXTS_AT_ONCE = 500


@dataclass(frozen=True, kw_only=True)
class FoundFamily:
    family_id: str
    title: str
    matched: Literal["id", "test", "error", "code", "words", "category"]
    # One of its tests that has the words in its name.
    test_id: str | None
    incidents: int
    last_seen: datetime | None
    owner: str | None
    tickets: list[str]


@dataclass(frozen=True, kw_only=True)
class FoundLine:
    """The first line of a document that has the phrase."""

    # Of the failure that the line is part of, if any.
    family_id: str | None
    created_at: datetime | None
    project: str
    job_name: str | None
    title: str | None
    line: int
    text: str
    matches: int
    url: str | None
    external_id: str
    document_id: str
    workflow: str | None
    shard: str | None


@dataclass(frozen=True, kw_only=True)
class TextSearch:
    lines: list[FoundLine]
    # None where the window holds no dated text.
    since: datetime | None
    # Documents of the window: those that were read, those left unread at the limit, and those whose text is gone.
    searched: int
    unread: int
    dropped: int
    has_older: bool


def search_families(
    database: Database, words: str, *, project: str | None = None, rules: Rules | None = None
) -> list[FoundFamily]:
    """By words, an error line, a test's name, an error code or an id. The best comes first."""
    typed = clean_line(_checked(words)).strip() or words.strip()
    phrase = typed.lower()
    # The sizes and addresses in a pasted line will be others in the lake.
    is_pasted = len(phrase.split()) > _FEW_WORDS
    kept = list(dict.fromkeys(_WORD.findall(_NUMBER.sub(" ", phrase) if is_pasted else phrase)))
    decoded = identify(Trace(format="search", line_start=1, line_end=1, error_line=1, message=typed), rules or Rules())
    rows = database.rows(
        "search/families",
        phrase=phrase,
        whole_phrase=rf"(^|\W){re.escape(phrase)}(\W|$)",
        words=kept[:_MOST_WORDS],
        short_word=_SHORT_WORD,
        least_share=_SHARE_OF_MANY if is_pasted else _SHARE_OF_FEW,
        id_start=phrase if _ID_START.fullmatch(phrase) else None,
        error_code=decoded.error_code,
        category=decoded.category if decoded.is_gpu and decoded.category != "other" else None,
        template=template_of(typed).lower(),
        other_names=next((names for names in _same_errors() if compiled(names).search(phrase)), None),
        project=project,
    )
    return [FoundFamily(**row) for row in rows]


def search_texts(
    database: Database,
    phrase: str,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    project: str | None = None,
    after: str | None = None,
    limit: int = 20,
) -> TextSearch:
    """The newest documents that have the phrase, in any letter case. With no `since`, the data's last week.

    `after` is the last document of the page before. A time could not say that, since documents may share one.
    """
    wanted = _checked(phrase).lower()
    window = database.rows("search/texts_in_window", since=since, until=until, project=project, days=DEFAULT_DAYS)
    start = next((place for place, row in enumerate(window, 1) if row["document_id"] == after), 0)
    documents = [row for row in window[start:] if not row["text_dropped"]]
    hits: dict[str, tuple[int, str, int]] = {}
    searched = 0
    while searched < len(documents) and len(hits) < limit:
        batch = documents[searched : searched + _TEXTS_AT_ONCE]
        texts = stored_texts(database.lake, [row["text_id"] for row in batch])
        hits |= {text_id: hit for text_id, text in texts if (hit := _first_hit(text, wanted))}
        searched += len(batch)
    found = [row for row in documents if row["text_id"] in hits][:limit]
    if len(found) == limit:
        searched = documents.index(found[-1]) + 1
    places = {
        "document_ids": [row["document_id"] for row in found],
        "lines": [hits[row["text_id"]][0] for row in found],
    }
    family_of = {row["document_id"]: row["family_id"] for row in database.rows("search/families_at_lines", **places)}
    about = ("created_at", "project", "workflow", "job_name", "shard", "title", "url", "external_id", "document_id")
    lines = [
        FoundLine(
            family_id=family_of.get(row["document_id"]),
            line=line,
            text=text,
            matches=matches,
            **{name: row[name] for name in about},
        )
        for row in found
        for line, text, matches in [hits[row["text_id"]]]
    ]
    return TextSearch(
        lines=lines,
        since=window[0]["window_start"] if window else since,
        searched=searched,
        unread=len(documents) - searched,
        dropped=len(window[start:]) - len(documents),
        has_older=not window or window[0]["has_older"],
    )


@cache
def _same_errors() -> list[str]:
    """For each error, one pattern for all its names."""
    return ["|".join(pattern for pattern, _ in error["patterns"]) for error in knowledge(SAME_ERRORS)["error"]]


def _checked(words: str) -> str:
    if not words.strip():
        raise UsageError("give some words to search for")
    if len(words) > LONGEST_SEARCH or "\n" in words.strip():
        raise UsageError(f"a search is one line of at most {LONGEST_SEARCH:,} characters")
    return words.strip()


def _first_hit(text: str, phrase: str) -> tuple[int, str, int] | None:
    """The number and text of the first line that has the phrase, and how often the whole text has it."""
    # A compiler or a test runner may change colour in the middle of the phrase.
    lowered = (_COLOUR.sub("", text) if "\x1b" in text else text).lower()
    if (place := lowered.find(phrase)) < 0:
        return None
    breaks = lowered.count("\n", 0, place)
    return breaks + 1, clean_line(text.split("\n", breaks + 1)[breaks], around=phrase), lowered.count(phrase)
