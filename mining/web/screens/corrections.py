"""The forms of a family's page. Each makes the correction that the command of its name does."""

from collections.abc import Callable

from starlette.exceptions import HTTPException

from mining import dates
from mining.analytics.connection import Row
from mining.config import Config
from mining.errors import UsageError
from mining.families.corrections import Correction
from mining.pipeline.curate import correct as correcting
from mining.web.visits import Data, Fields, Visit

# Who made a correction that came with no name.
_NOBODY = "explorer"
_TEXT_ACTIONS: dict[str, Callable[..., Correction]] = {
    "assign": correcting.assign,
    "link": correcting.link,
    "note": correcting.note,
    "rename": correcting.rename,
}


def correct(visit: Visit) -> Data:
    action, family, fields = visit.path["action"], visit.path["id"], visit.fields
    made = visit.snapshots.write(lambda: _made(visit.config, action, family, fields, fields.text("by") or _NOBODY))
    return {"correction": described(made), "location": f"/families/{made.family_id}?done={made.correction_id}"}


def described(correction: Correction) -> Row:
    names = "correction_id action family_id other_family_id value stored_at made_by undone_at undone_by"
    return {name: getattr(correction, name) for name in names.split()} | {"words": correction.in_words()}


def _made(config: Config, action: str, family: str, fields: Fields, by: str) -> Correction:
    if action in _TEXT_ACTIONS:
        return _TEXT_ACTIONS[action](config, family, fields.text("text") or "", by=by)
    if action == "mute":
        return correcting.mute(config, family, by=by, until=fields.moment("until", dates.parse_deadline))
    if action == "resolve":
        return correcting.resolve(config, family, by=by, commit=fields.text("commit"))
    if action == "merge":
        # An address from the browser's bar ends in the id.
        words = (fields.text("families") or "").replace(",", " ").split()
        return correcting.merge(config, family, [word.split("?")[0].rpartition("/")[2] for word in words], by=by)[-1]
    if action == "split":
        texts = {name: fields.text(name) for name in ("job", "test", "near")}
        return correcting.split(config, family, fields.all("signature"), by=by, since=fields.moment("since"), **texts)[
            0
        ]
    if action == "undo":
        if (number := fields.number("number")) is None:
            raise UsageError("give the number of the correction to undo")
        return correcting.undo(config, number, by=by)
    raise HTTPException(404, f"There is no correction named {action[:80]!r}.")
