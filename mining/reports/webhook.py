"""Posts to a chat's webhook. Its URL is a secret, so no message repeats it."""

import html
import os
import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from mining.errors import FailmineError, UsageError
from mining.present.phrases import web_url
from mining.reports.chats import DISCORD, Chat, chat_at
from mining.text.cells import terminal_text

if TYPE_CHECKING:
    import requests

TIMEOUT_S = 30
_PAUSES_S = (1, 2)
_LONGEST_PAUSE_S = 30
_REPLY_BYTES, _REPLY_CHARS = 20_000, 300
_GATEWAY_TIMEOUT = 504
# Mattermost reads a bare @channel and [label](URL) even with markup off, and every chat links an address.
_LIVE = re.compile(r"@|\](?=\()|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


class ReplyLost(FailmineError):
    """The message went out, and may have arrived."""


@dataclass(frozen=True)
class Webhook:
    variable: str
    url: str = field(repr=False)
    chat: Chat

    @classmethod
    def in_variable(cls, variable: str, what: str, chat_name: str | None = None) -> "Webhook":
        url = web_url(os.environ.get(variable, "").strip())
        if url is None:
            raise UsageError(f"{what} was not sent: set {variable} to the webhook's http or https URL")
        return cls(variable, url, chat_at(url, chat_name))

    def post(self, text: str, what: str) -> None:
        """`text` is made of `chat_text` and `chat_link`. Only a post that surely did not arrive is tried again."""
        for pause in (*_PAUSES_S, None):
            reply = self._reply_to(text, what)
            if isinstance(reply, Exception):
                fault, asked, may_pass = f"could not be reached ({type(reply).__name__})", "", True
            else:
                with reply:
                    if 200 <= reply.status_code < 300:
                        return
                    fault, asked = self._refusal(reply), reply.headers.get("Retry-After", "")
                if reply.status_code == _GATEWAY_TIMEOUT:
                    raise self._lost(fault, what)
                may_pass = reply.status_code == 429 or reply.status_code >= 500
            if pause is None or not may_pass:
                break
            time.sleep(min(float(asked), _LONGEST_PAUSE_S) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else pause)
        raise FailmineError(f"the webhook in {self.variable} {fault}; {what} was not sent")

    def _reply_to(self, text: str, what: str) -> "requests.Response | Exception":
        """The error, where no connection was made."""
        import requests

        url, query = self.url, {}
        if self.chat is DISCORD:
            # Without `wait`, it answers 204 even if it cannot save the message. At /slack it would expect Slack's form.
            url, query = url.removesuffix("/slack"), {"wait": "true"}
        try:
            body = self.chat.body(text)
            return requests.post(url, params=query, json=body, timeout=TIMEOUT_S, allow_redirects=False, stream=True)
        except requests.RequestException as error:
            # Only a failure to connect comes wrapped with its reason.
            if isinstance(error, ValueError) or any(hasattr(cause, "reason") for cause in error.args):
                return error
            raise self._lost(f"did not answer ({type(error).__name__})", what) from None

    def _lost(self, fault: str, what: str) -> ReplyLost:
        return ReplyLost(f"the webhook in {self.variable} {fault}; {what} may or may not have arrived")

    def _refusal(self, reply: "requests.Response") -> str:
        from mining.text.redaction import redact

        try:
            said = next(reply.iter_content(_REPLY_BYTES), b"").decode(errors="replace")
        except OSError:
            said = ""
        said = " ".join(terminal_text(redact(self._without_address(said))).split())[:_REPLY_CHARS]
        return f"answered {reply.status_code}" + (f" ({said})" if said else "")

    def _without_address(self, said: str) -> str:
        """An error page may quote the request, whole or in parts."""
        url = urlsplit(self.url)
        parts = [*url.path.split("/"), *(value for _, value in parse_qsl(url.query)), url.password or ""]
        spellings = {each for part in parts if len(part) > 3 for each in (part, unquote(part), quote(part, safe=""))}
        for spelling in sorted(spellings, key=len, reverse=True):
            said = said.replace(spelling, "…")
        return said


def chat_text(text: str) -> str:
    """One line that mentions nobody and links nowhere. Slack reads <!channel> even with its markup off."""
    line = _LIVE.sub("\\g<0>\u200b", " ".join(terminal_text(text).split()))
    return html.escape(line, quote=False)


def chat_link(url: str | None) -> str:
    """Empty unless it is a web address."""
    return html.escape(quote(url, safe=":/?#&+,;=%"), quote=False) if url and web_url(url) else ""
