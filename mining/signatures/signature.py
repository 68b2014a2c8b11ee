"""The exact normalised form of a failure."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from mining.digests import digest
from mining.records import Identity, Rules, Signature, Trace
from mining.signatures.identity import error_text, kind_of
from mining.signatures.kinds import ErrorKind, Site
from mining.signatures.layers import layer_of
from mining.signatures.masks import Masked, masked_in, template_of
from mining.signatures.patterns import data_file, first_group
from mining.signatures.sites import CallSite, FrameNote, call_site, frame_notes
from mining.signatures.terms import weigh
from mining.signatures.titles import filled, stated, title_of

# Raise it with any change that can alter a signature, so that lakes are mined again.
SIGNATURE_VERSION = 1

_NO_RULES = Rules()
_SUBJECT_CHARS = 120
_SIZES_AND_TEMPORARIES = re.compile(r"\b\d{2,}\b|\btmp\d+")
_NOT_IN_KEYS = re.compile(r"[\s\"'`*]+")
_SITE_NOTES: dict[Site, str] = {
    "counts": "The call site tells problems with this error apart.",
    "caller": "The framework only noticed this error, so its own frames do not count.",
    "ignored": "The call site says nothing about this error.",
    "message": "The message identifies this error; the call site counts little.",
}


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


def _short_type(error_type: str | None) -> str:
    return re.split(r"\.|::", (error_type or "")[-_SUBJECT_CHARS:])[-1].strip()


def _type_key(error_type: str) -> str:
    types = data_file("other_errors")["types"]
    return "error" if error_type in ("", *types["vague"]) else str(types["same"].get(error_type, error_type))


@lru_cache(maxsize=4096)
def _subject(kind: ErrorKind, text: str) -> str:
    return _SIZES_AND_TEMPORARIES.sub("<n>", first_group(kind.subject, text) or "")[:_SUBJECT_CHARS]


def _layer(trace: Trace, kind: ErrorKind) -> str | None:
    return layer_of(error_text(trace), trace.frames) if kind.by_layer else None


def _hard_key(kind: ErrorKind, error_type: str, subject: str, layer: str | None) -> str:
    name = _type_key(error_type) if kind.keyed_by_type else (kind.by_layer and kind.code) or kind.name
    return "|".join(filter(None, (name, _NOT_IN_KEYS.sub("", subject).lower(), layer)))


def _wording(kind: ErrorKind, error_type: str, template: str, subject: str, site: CallSite) -> tuple[str, str]:
    """What the title says broke, and the words that are compared."""
    has_more_to_go_by = site.frames or kind.code or kind.says or kind.site == "ignored" or not template
    if kind.title and has_more_to_go_by and (title := filled(kind.title, subject)):
        return title, kind.says
    return stated(error_type, template) or kind.name.replace("-", " ").capitalize(), template


@lru_cache(maxsize=8192)
def _signature(
    kind: ErrorKind, error_type: str, template: str, subject: str, layer: str | None, site: CallSite
) -> Signature:
    hard_key = _hard_key(kind, error_type, subject, layer)
    what, said = _wording(kind, error_type, template, subject, site)
    if is_bare_crash := bool(kind.category == "crash" and kind.says and not site.frames):
        what += " with no usable stack"
    title = title_of(what, next(iter(site.frames), None), layer)
    weights = weigh(hard_key, said, site, kind)
    listed = ("\n".join(site.frames), "\n".join(weights), repr(list(weights.values())))
    return Signature(
        signature_id=digest(hard_key, title, template, *listed),
        hard_key=hard_key,
        title=title,
        template=template,
        frames=site.frames,
        terms=tuple(weights),
        weights=tuple(weights.values()),
        is_bare_crash=is_bare_crash,
    )


def confined(signature: Signature, scope: str) -> Signature:
    """The same signature under a hard key that only failures of that scope can have."""
    hard_key = f"{signature.hard_key}|only in {digest(scope)}"
    return replace(signature, signature_id=digest(signature.signature_id, scope), hard_key=hard_key)


def _told_in_full(trace: Trace, identity: Identity, rules: Rules) -> Trace:
    """A bare "compilation failed" gives way to the link of its chain that holds the compiler's words."""
    if identity.category == "kernel_compile" and identity.error_code:
        fuller = (link for link in trace.chain if kind_of(link, rules).name == "kernel-source-error")
        return next(fuller, trace)
    return trace


def sign(trace: Trace, identity: Identity, rules: Rules = _NO_RULES) -> Signature:
    """Copies of one failure get one signature, whatever their addresses, paths, sizes and line numbers."""
    trace = _told_in_full(trace, identity, rules)
    kind, text = kind_of(trace, rules), error_text(trace)
    subject = _subject(kind, text) if kind.subject else ""
    site = call_site(trace, kind, text, rules.skip_frames)
    return _signature(
        kind, _short_type(trace.error_type), template_of(trace.message), subject, _layer(trace, kind), site
    )


def describe(trace: Trace, identity: Identity, rules: Rules = _NO_RULES) -> Description:
    """The signature with its reasons: which frames counted, and what was masked."""
    signature = sign(trace, identity, rules)
    trace = _told_in_full(trace, identity, rules)
    kind = kind_of(trace, rules)
    return Description(
        signature=signature,
        rule=kind.name,
        layer=_layer(trace, kind),
        call_site=_SITE_NOTES[kind.site],
        frames=tuple(frame_notes(trace, kind, rules.skip_frames)),
        masked=masked_in(trace.message),
    )
