"""`failmine alert`."""

from typing import TYPE_CHECKING

import click

from mining.cli.options import lake_options
from mining.cli.output import say, warn
from mining.errors import FailmineError, UsageError
from mining.text.figures import counted

if TYPE_CHECKING:
    from mining.config import Config


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the message, and neither send nor remember it.")
@lake_options
def alert(config: "Config", dry_run: bool) -> int:
    """Post what is new since the last alert to the webhook. `run` does this too.

    \b
    failmine alert --dry-run
    """
    import html

    from mining.pipeline.publish.alert import next_alert, send_alert

    if dry_run:
        if text := next_alert(config):
            say(html.unescape(text))
        else:
            warn("Nothing to say.")
    elif config.alert_webhook_env is None:
        raise UsageError("alerts are off: set `webhook_env` under [alert] to the name of the variable with the URL")
    elif (items := send_alert(config)) is None:
        raise UsageError(_unset(config))
    else:
        warn(_sent(items) if items else "Nothing to say, so nothing was sent.")
    return 0


def alert_and_tell(config: "Config") -> bool:
    """For the end of a night's run. False if the alert could not be sent."""
    if config.alert_webhook_env is None:
        return True
    from mining.pipeline.publish.alert import send_alert

    try:
        items = send_alert(config)
    except FailmineError as error:
        warn(f"failmine: {error}. The next run, or `failmine alert`, tries again")
        return False
    if items != 0:
        warn(_unset(config) if items is None else _sent(items))
    return True


def _unset(config: "Config") -> str:
    return f"No alert was sent: {config.alert_webhook_env} is not set."


def _sent(items: int) -> str:
    return f"Sent the alert, with {counted(items, 'item')}."
