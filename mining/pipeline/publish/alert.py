"""Sends the morning alert: what the nights since the last one have brought."""

import os

from mining import dates
from mining.analytics.connection import reading_views
from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.schema.pulls import MARKS
from mining.pipeline.publish.sending import deliver, recalled, remember, settle, sole_sender
from mining.reports import messages
from mining.reports.alert import Alert, Findings, Memory, find, unsaid
from mining.reports.chats import Chat, chat_at
from mining.reports.links import Explorer
from mining.reports.webhook import ReplyLost, Webhook
from mining.text.figures import minute

_MARK = "alert"
_WHAT = "the alert"
_SENT, _ALERTS_KEPT = "alerts sent", 7
# No alert holds a control character.
_BETWEEN = "\f"
_UNANSWERED = ", with no reply"


def send_alert(config: Config) -> Alert | None:
    """Gives what was sent, or None without a webhook. What could not be sent goes with the next call."""
    variable = config.alert_webhook_env
    # The report's webhook may be known only where the weekly summary is sent, which is no fault of the night's.
    if variable is None or not (config.alert.webhook_env or os.environ.get(variable)):
        return None
    webhook = Webhook.in_variable(variable, _WHAT, config.alert_webhook_type)
    lake = Lake.open(config.location)
    marks, first = lake[MARKS], _fresh_memory()
    # Stored before any post, so that a first one that fails is not forgotten a day later.
    marks.insert_missing([{"name": _MARK, "value": first.as_json(), "stored_at": first.began_at}])
    found = _findings(config, lake)
    with sole_sender(marks, _WHAT):
        alert, memory = unsaid(found, _memory(lake), first.checked_at)
        if not alert:
            settle(marks, _MARK, memory.as_json())
            return alert
        text = _text(config, lake, alert, webhook.chat)
        try:
            deliver(marks, webhook, text, _WHAT, mark=_MARK, value=memory.as_json())
        except ReplyLost as error:
            _keep(config, lake, alert, _UNANSWERED)
            raise ReplyLost(f"{error}. `failmine alert --sent` prints it") from None
        _keep(config, lake, alert, "")
    return alert


def sent_alerts(lake: Lake) -> list[str]:
    """The latest alerts in full, oldest first, each under a line that says when it was posted."""
    return (recalled(lake[MARKS], _SENT) or "").split(_BETWEEN)[1:]


def next_alert(config: Config) -> tuple[Alert, str]:
    """What `send_alert` would post now, and its text. Changes nothing."""
    lake = Lake.open(config.location)
    alert, _ = unsaid(_findings(config, lake), _memory(lake), dates.now())
    chat = chat_at(os.environ.get(config.alert_webhook_env or "", "").strip(), config.alert_webhook_type)
    return alert, _text(config, lake, alert, chat) if alert else ""


def _text(config: Config, lake: Lake, alert: Alert, chat: Chat) -> str:
    unanswered = [each for each in sent_alerts(lake)[-2:] if each.partition("\n")[0].endswith(_UNANSWERED)]
    return messages.morning_alert(alert, Explorer(config.serve.url), chat, follows_lost_one=len(unanswered) == 2)


def _keep(config: Config, lake: Lake, alert: Alert, remark: str) -> None:
    text = f"Posted at {minute(dates.now())} UTC{remark}\n{messages.whole_alert(alert, Explorer(config.serve.url))}"
    remember(lake[MARKS], _SENT, "".join(_BETWEEN + each for each in [*sent_alerts(lake), text][-_ALERTS_KEPT:]))


def _findings(config: Config, lake: Lake) -> Findings:
    with reading_views(lake, config.views) as database:
        return find(database, _memory(lake), {source.name for source in config.sources})


def _memory(lake: Lake) -> Memory:
    stored = recalled(lake[MARKS], _MARK)
    return Memory.from_json(stored) if stored else _fresh_memory()


def _fresh_memory() -> Memory:
    now = dates.now()
    return Memory(began_at=now, checked_at=now)
