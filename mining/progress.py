"""How long work tells its caller what it is doing, without printing."""

import logging

_log = logging.getLogger("failmine")


class Progress:
    """Sends notices to the log and draws nothing; the command line overrides both."""

    def begin(self, stage: str, total: int | None = None) -> None:
        """A stage of `total` steps starts; None where the number is not known."""

    def advance(self, steps: int = 1) -> None:
        """That many more steps of the current stage are done."""

    def notice(self, message: str) -> None:
        """Something that the user should know now, such as a wait or a bad row."""
        _log.warning("%s", message)
