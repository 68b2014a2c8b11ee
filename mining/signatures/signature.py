"""The exact normalised form of a failure."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mining.digests import digest
from mining.records import Frame, Identity, Rules, Signature, Trace
from mining.signatures.frames import name_frame
from mining.signatures.identity import error_text, kind_of
from mining.signatures.kinds import ErrorKind, Site
from mining.signatures.layers import layer_of
from mining.signatures.masks import Masked, masked_in, template_of
from mining.signatures.patterns import data_file, first_group
from mining.signatures.terms import weigh
from mining.signatures.titles import readable, title_of

# Raise it with any change that can alter a signature, so that lakes are mined again.
SIGNATURE_VERSION = 1

_NO_RULES = Rules()
_MOST_FRAMES = 20
_SUBJECT_CHARS = 120
_NOT_IN_KEYS = re.compile(r"[\s\"'`*]+")
_SITE_NOTES: dict[Site, str] = {
    "counts": "The call site tells problems with this error apart.",
    "late": "This error surfaces at a later call, so only the stack's outline counts.",
    "ignored": "The call site says nothing about this error.",
    "message": "The message identifies this error; the call site counts little.",
}


@dataclass(frozen=True, slots=True)
class FrameNote:
    frame: Frame
    name: str
    counted: bool
    why: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Description:
    """How a signature came about."""

    signature: Signature
    # The built-in or user's rule that recognised the error.
    rule: str
    layer: str | None
    call_site: str
    frames: tuple[FrameNote, ...]
    masked: tuple[Masked, ...]


def _frame_notes(frames: tuple[Frame, ...], site: Site, rules: Rules) -> list[FrameNote]:
    notes: list[FrameNote] = []
    counted: set[str] = set()
    for frame in frames:
        named = name_frame(frame, rules.skip_frames)
        skipped = named.skipped
        if site == "ignored":
            skipped = "the call site says nothing about this error"
        elif not skipped and named.name in counted:
            skipped = "repeats an inner frame"
        elif not skipped and len(counted) == _MOST_FRAMES:
            skipped = "too far from the error"
        elif not skipped:
            counted.add(named.name)
        notes.append(FrameNote(frame, named.name, not skipped, skipped or f"position {len(counted)}"))
    return notes


def _short_type(error_type: str | None) -> str:
    return re.split(r"\.|::", (error_type or "")[-_SUBJECT_CHARS:])[-1].strip()


def _type_key(error_type: str) -> str:
    types = data_file("other_errors")["types"]
    return "error" if error_type in ("", *types["vague"]) else str(types["same"].get(error_type, error_type))


@lru_cache(maxsize=4096)
def _subject(kind: ErrorKind, text: str) -> str:
    return template_of(first_group(kind.subject, text) or "")[:_SUBJECT_CHARS]


@lru_cache(maxsize=4096)
def _stated_site(text: str) -> str | None:
    return first_group(data_file("frames")["stated"]["sites"], text)


def _layer(trace: Trace, kind: ErrorKind) -> str | None:
    return layer_of(error_text(trace), trace.frames) if kind.by_layer else None


def _test_name(test_id: str | None) -> str:
    """Without its parameters, which are copies of one test."""
    return re.split(r"::|/", (test_id or "")[:1000].partition("[")[0])[-1].strip()


def _frames(trace: Trace, kind: ErrorKind, rules: Rules) -> tuple[str, ...]:
    names = [note.name for note in _frame_notes(trace.frames, kind.site, rules) if note.counted]
    if not names and kind.site != "ignored" and (test := _test_name(trace.test_id)):
        names.append(test)
    return tuple(names)


@lru_cache(maxsize=8192)
def _signature(
    kind: ErrorKind,
    error_type: str,
    template: str,
    subject: str,
    layer: str | None,
    stated: str | None,
    frames: tuple[str, ...],
) -> Signature:
    name = _type_key(error_type) if kind.keyed_by_type else kind.name
    hard_key = "|".join(filter(None, (name, _NOT_IN_KEYS.sub("", subject).lower(), layer)))
    if kind.title and (subject or "{subject}" not in kind.title):
        what, said = kind.title.replace("{subject}", subject), ""
    else:
        what, said = ": ".join(filter(None, (error_type, readable(template)))) or kind.name.capitalize(), template
    if kind.name == "crash":
        said = ""
    site = (stated,) if stated else frames
    title = title_of(what, next(iter(site), None), layer)
    weights = weigh(hard_key, said, site, kind.site)
    listed = ("\n".join(frames), "\n".join(weights), repr(list(weights.values())))
    return Signature(
        signature_id=digest(hard_key, title, template, *listed),
        hard_key=hard_key,
        title=title,
        template=template,
        frames=frames,
        terms=tuple(weights),
        weights=tuple(weights.values()),
    )


def sign(trace: Trace, identity: Identity, rules: Rules = _NO_RULES) -> Signature:
    """Copies of one failure get one signature, whatever their addresses, paths, sizes and line numbers."""
    kind, text = kind_of(trace, rules), error_text(trace)
    subject = _subject(kind, text) if kind.subject else ""
    stated = _stated_site(text) if identity.error_code and kind.site != "ignored" else None
    error_type, frames = _short_type(trace.error_type), _frames(trace, kind, rules)
    return _signature(kind, error_type, template_of(trace.message), subject, _layer(trace, kind), stated, frames)


def describe(trace: Trace, identity: Identity, rules: Rules = _NO_RULES) -> Description:
    """The signature with its reasons: which frames counted, and what was masked."""
    kind = kind_of(trace, rules)
    return Description(
        signature=sign(trace, identity, rules),
        rule=kind.name,
        layer=_layer(trace, kind),
        call_site=_SITE_NOTES[kind.site],
        frames=tuple(_frame_notes(trace.frames, kind.site, rules)),
        masked=masked_in(trace.message),
    )
