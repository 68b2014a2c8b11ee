"""`failmine alert`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say, warn
from mining.errors import FailmineError, UsageError
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config
    from mining.reports.alert import Alert


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the message, and neither send nor remember it.")
@click.option("--sent", "shows_sent", is_flag=True, help="Print the last seven alerts in full, and send nothing.")
@lake_options
def alert(config: "Config", dry_run: bool, shows_sent: bool) -> int:
    """Post what is new since the last alert to the webhook. `run` does this too.

    \b
    failmine alert --dry-run
    """
    import html

    from mining.lake.lake import Lake
    from mining.pipeline.publish.alert import next_alert, send_alert, sent_alerts

    if shows_sent:
        if posted := sent_alerts(Lake.open(config.location)):
            say(html.unescape("\n\n\n".join(posted)))
        else:
            warn("No alert has been sent.")
    elif dry_run:
        found, text = next_alert(config)
        if found:
            say(html.unescape(text))
        else:
            warn(_nothing(found))
    elif config.alert_webhook_env is None:
        raise UsageError("alerts are off: set `webhook_env` under [alert] to the name of the variable with the URL")
    elif (sent := send_alert(config)) is None:
        raise UsageError(_unset(config))
    else:
        warn(_sent(sent) if sent else f"{_nothing(sent)} Nothing was sent.")
    return 0


def alert_and_tell(config: "Config") -> bool:
    """For the end of a night's run. False if the alert could not be sent."""
    if config.alert_webhook_env is None:
        return True
    from mining.pipeline.publish.alert import send_alert
    from mining.reports.webhook import ReplyLost

    try:
        sent = send_alert(config)
    except FailmineError as error:
        again = "" if isinstance(error, ReplyLost) else ". The next run, or `failmine alert`, tries again"
        warn(f"failmine: {error}{again}")
        return False
    if sent is None or sent:
        warn(_sent(sent) if sent else _unset(config))
    return True


def _unset(config: "Config") -> str:
    return f"No alert was sent: {config.alert_webhook_env} is not set."


def _sent(sent: "Alert") -> str:
    return f"Sent the alert, with {counted(len(sent), 'item')}."


def _nothing(found: "Alert") -> str:
    from mining.reports.messages import unseen

    caveat = unseen(found)
    return f"No news was found. {caveat} See `failmine jobs`." if caveat else "Nothing to say."
