"""What each chat service accepts. A message is written as Slack takes it, and then turned into the others' forms."""

import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

# `chat_text` breaks every address in a user's text, so these are our own links.
_LINK = re.compile(r"(https?://\S+)")
_MARKDOWN = re.compile(r"[\\`*_~\[\]|#]")
_DISCORD_MARKUP = re.compile(r"[\\`*_~\[\]|#<>]")
_NO_LINK_PREVIEWS = 4


@dataclass(frozen=True)
class Chat:
    # Matches the start of its webhooks' URLs.
    address: str
    body: Callable[[str], dict[str, Any]]
    fits: Callable[[str], bool]


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text as it is to be seen, and whether each piece is a link."""
    return ((html.unescape(piece), bool(at % 2)) for at, piece in enumerate(_LINK.split(text)) if piece)


def _escaped(text: str, escape: Callable[[str], str]) -> str:
    return "".join(piece if is_link else escape(piece) for piece, is_link in _pieces(text))


def _for_mattermost(text: str) -> str:
    """It always reads Markdown, and Slack's <!channel> too."""
    return _escaped(text, lambda piece: html.escape(_MARKDOWN.sub(r"\\\g<0>", piece), quote=False))


def _for_google_chat(text: str) -> str:
    """It has no escapes, and reads <users/all> as a mention."""
    return _escaped(text, lambda piece: piece.replace("<", "<\u200b"))


def _for_discord(text: str) -> str:
    return _escaped(text, lambda piece: _DISCORD_MARKUP.sub(r"\\\g<0>", piece))


def _teams_body(text: str) -> dict[str, Any]:
    """A workflow posts nothing without `attachments`. Unlike a TextBlock, a TextRun is never read as Markdown."""
    blocks = [
        {"type": "RichTextBlock", "spacing": "None" if above else "Medium", "inlines": list(_teams_runs(line))}
        for above, line in pairwise(["", *text.split("\n")])
        if line
    ]
    card = {"type": "AdaptiveCard", "version": "1.2", "msteams": {"width": "Full"}, "body": blocks}
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    }


def _teams_runs(line: str) -> Iterator[dict[str, Any]]:
    for piece, is_link in _pieces(line):
        run = {"type": "TextRun", "text": piece}
        yield {**run, "selectAction": {"type": "Action.OpenUrl", "url": piece}} if is_link else run


# Slack asks for less than 4,000 characters, Google Chat takes 4,096 and Discord 2,000. A Teams card may have 28 kB.
SLACK = Chat(
    r"https://hooks\.slack(?:-gov)?\.com/",
    lambda text: {"text": text, "mrkdwn": False, "unfurl_links": False},
    lambda text: len(text) <= 3900,
)
DISCORD = Chat(
    r"https://(?:\w+\.)?discord(?:app)?\.com/api/",
    lambda text: {"content": _for_discord(text), "allowed_mentions": {"parse": []}, "flags": _NO_LINK_PREVIEWS},
    lambda text: len(_for_discord(text).encode("utf-16-le")) <= 2 * 2000,
)
CHATS = {
    "slack": SLACK,
    "discord": DISCORD,
    "google_chat": Chat(
        r"https://chat\.googleapis\.com/",
        lambda text: {"text": _for_google_chat(text)},
        lambda text: len(_for_google_chat(text).encode()) <= 4000,
    ),
    "teams": Chat(
        r"https://[\w.-]+\.(?:logic\.azure\.(?:com|us)|api\.powerplatform\.com|office(?:365)?\.com)(?::\d+)?/",
        _teams_body,
        lambda text: SLACK.fits(text) and len(json.dumps(_teams_body(text))) <= 24_000,
    ),
    "mattermost": Chat(
        r"https?://[^?#]+/hooks/[a-z0-9]{26}/?$",
        lambda text: {"text": _for_mattermost(text)},
        lambda text: len(_for_mattermost(text)) <= 3900,
    ),
}


def chat_at(url: str, name: str | None = None) -> Chat:
    """The service of that name, else the one that the URL shows. Many others copy Slack's webhooks."""
    return CHATS[name] if name else next((chat for chat in CHATS.values() if re.match(chat.address, url)), SLACK)
