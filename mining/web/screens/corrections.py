"""The forms of a family's page. Each makes the correction that the command of its name does."""

from collections.abc import Callable
from urllib.parse import quote

from mining import dates
from mining.config import Config
from mining.errors import UsageError
from mining.families.corrections import Correction
from mining.pipeline.curate import correct as correcting
from mining.pipeline.curate.selecting import Wanted
from mining.pipeline.mine import teaching
from mining.records import Row
from mining.web.rendering import NotFound
from mining.web.visits import Data, Fields, Visit

# Who made a correction that came with no name.
NOBODY = "explorer"
_TEXT_ACTIONS: dict[str, Callable[..., Correction]] = {
    "link": correcting.link,
    "note": correcting.note,
    "rename": correcting.rename,
}
_REVERSALS = {"unmute": correcting.unmute, "reopen": correcting.reopen}


def correct(visit: Visit) -> Data:
    action, family, fields = visit.path["action"], visit.path["id"], visit.fields
    if action == "split" and not fields.flag("confirmed"):
        split_screen(visit)
        return {"location": f"/families/{quote(family, safe='')}/split{fields.changed(by=None, format=None)}"}
    made = visit.snapshots.write(lambda: _made(visit.config, action, family, fields, fields.text("by") or NOBODY))
    # Undoing a correction of a whole outbreak leads back to the family where the person was.
    shown = family if family in made.family_ids else made.family_id
    return {"correction": described(made), "location": f"/families/{shown}?done={made.correction_id}"}


def split_screen(visit: Visit) -> Data:
    """What a split would move. It changes nothing."""
    family, wanted = visit.path["id"], _wanted(visit.fields)
    chosen, leaving, staying = correcting.preview_split(visit.config, family, wanted)
    counts = {"leaving": leaving, "staying": staying, "unsearched": chosen.unsearched}
    return {"family_id": family, "condition": chosen.words, "signatures": wanted.signatures} | counts


def described(correction: Correction) -> Row:
    names = "correction_id action family_id other_family_id value stored_at made_by undone_at undone_by"
    return {name: getattr(correction, name) for name in names.split()} | {"words": correction.in_words()}


def _wanted(fields: Fields) -> Wanted:
    texts = {name: fields.text(name) for name in ("job", "test", "near")}
    return Wanted(signatures=fields.all("signature"), since=fields.moment("since"), **texts)


def _made(config: Config, action: str, family: str, fields: Fields, by: str) -> Correction:
    text, is_alone = fields.text("text") or "", fields.flag("alone")
    if action in _TEXT_ACTIONS:
        return _TEXT_ACTIONS[action](config, family, text, by=by)
    if action in _REVERSALS:
        return _REVERSALS[action](config, family, by=by)[-1]
    if action == "assign":
        return correcting.assign(config, family, text, by=by, is_alone=is_alone)
    if action == "mute":
        until = fields.moment("until", dates.parse_deadline)
        return correcting.mute(config, family, by=by, until=until, is_alone=is_alone)
    if action == "resolve":
        return correcting.resolve(config, family, by=by, commit=fields.text("commit"), is_alone=is_alone)
    if action == "merge":
        # An address from the browser's bar ends in the id.
        words = (fields.text("families") or "").replace(",", " ").split()
        return correcting.merge(config, family, [word.split("?")[0].rpartition("/")[2] for word in words], by=by)[-1]
    if action == "split":
        return correcting.split(config, family, _wanted(fields), by=by)
    if action == "undo":
        if (number := fields.number("number")) is None:
            raise UsageError("give the number of the correction to undo")
        return teaching.undo(config, number, by=by)
    raise NotFound(f"There is no correction named {action[:80]!r}.", [])
