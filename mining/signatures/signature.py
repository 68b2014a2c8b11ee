"""The exact normalised form of a failure."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from mining.digests import digest
from mining.records import Identity, Rules, Signature, Trace
from mining.signatures.assertions import assertion_in_words
from mining.signatures.identity import error_text, kind_of
from mining.signatures.kinds import ErrorKind, Site
from mining.signatures.layers import layer_of
from mining.signatures.masks import Masked, facts_of, first_line, masked_in, template_of
from mining.signatures.patterns import data_file, first_group
from mining.signatures.sites import CallSite, FrameNote, call_site, frame_notes
from mining.signatures.terms import is_telling, own_words, weigh
from mining.signatures.titles import filled, stated, title_of

_NO_RULES = Rules()
_SUBJECT_CHARS = 120
_SIZES_AND_TEMPORARIES = re.compile(r"\b\d{2,}\b|\btmp\d+")
_ANY_CLASS = "error"
_STATUS = "status"
_LEADING_TYPE = re.compile(r"(?:\w{1,40}\.){0,6}(\w{1,60}(?:Error|Exception)): ")
_CASE_LABEL = re.compile(r"(\w+)\(\w+=\S*\):")
_QUOTED_NAME = re.compile(r"'[A-Za-z_][\w.]+'")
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


def _short_type(trace: Trace) -> str:
    """The exception's class; where that is vague, one that the message starts with."""
    name = re.split(r"\.|::", (trace.error_type or "")[-_SUBJECT_CHARS:])[-1].strip()
    if _is_vague(name) and (inner := _LEADING_TYPE.match(trace.message)):
        return inner[1]
    return name


def _is_vague(error_type: str) -> bool:
    return not error_type or error_type in data_file("other_errors")["types"]["vague"]


def _class_key(error_type: str, template: str) -> str:
    """Wrappers drop or replace a class, so it parts errors only where their message says too little."""
    if is_telling(template) or (_is_vague(error_type) and own_words(template)):
        return _ANY_CLASS
    if not error_type:
        # Under that key, a bare status would join whatever else its test or call site has failed with.
        return _STATUS
    return str(data_file("other_errors")["types"]["same"].get(error_type, error_type))


def _without_case(trace: Trace, kind: ErrorKind) -> str:
    """One wrong kernel fails for many types and sizes. Which of them comes first in a log is chance."""
    label = _CASE_LABEL.match(trace.message) if kind.name == "mismatch" else None
    return f"{label[1]}(case=any):{trace.message[label.end() :]}" if label else trace.message


def _operator(kind: ErrorKind, template: str) -> str:
    """What a test's case exercises, from a label such as `ADD(type=f32,ne=[1,8]):`. Its arguments would drown it."""
    label = _CASE_LABEL.match(template) if kind.category == "test_assertion" and not kind.title else None
    return label[1] if label else ""


def _layer(trace: Trace, kind: ErrorKind) -> str | None:
    return layer_of(error_text(trace), trace.frames, kind.origin) if kind.by_layer else None


def _hard_key(kind: ErrorKind, error_type: str, template: str, subject: str, layer: str | None) -> str:
    name = _class_key(error_type, template) if kind.keyed_by_type else (kind.by_layer and kind.code) or kind.name
    return "|".join(filter(None, (name, _NOT_IN_KEYS.sub("", subject).lower(), layer)))


def _rules_title(kind: ErrorKind, template: str, subject: str, site: CallSite) -> str | None:
    """What the rule calls the error, unless its own words are all there is to go by."""
    has_more_to_go_by = site.frames or kind.code or kind.says or kind.site == "ignored" or not template
    return filled(kind.title, subject) if kind.title and has_more_to_go_by else None


def _title(kind: ErrorKind, what: str, layer: str | None, site: CallSite) -> str:
    what = what or kind.name.replace("-", " ").capitalize()
    if _is_bare_crash(kind, site):
        what += " with no usable stack"
    return title_of(what, next(iter(site.frames), None), layer)


def _is_bare_crash(kind: ErrorKind, site: CallSite) -> bool:
    return bool(kind.category == "crash" and kind.says and not site.frames)


def _compared_words(kind: ErrorKind, template: str, layer: str | None, *, has_rules_title: bool) -> str:
    if kind.site == "ignored":
        # With no layer known, only its wording tells one program's report of an error from another's.
        return template if kind.by_layer and not layer else ""
    return kind.says if has_rules_title else template


def _headline(said: str) -> str | None:
    first = first_line(said)
    return first if is_telling(first) or _QUOTED_NAME.fullmatch(first) else None


# This cache saves 4% of diagnosing the CuPy history.
@lru_cache(maxsize=8192)
def _signature(
    kind: ErrorKind, error_type: str, template: str, subject: str, layer: str | None, site: CallSite
) -> Signature:
    hard_key = _hard_key(kind, error_type, template, subject, layer)
    rules_title = _rules_title(kind, template, subject, site)
    said = _compared_words(kind, template, layer, has_rules_title=bool(rules_title))
    weights = weigh(hard_key, said, site, kind)
    needed_type = error_type if hard_key == error_type or not (template or rules_title) else ""
    title = _title(kind, rules_title or stated(needed_type, template), layer, site)
    suite = site.test.suite if site.test else ""
    return Signature(
        signature_id=digest(hard_key, kind.name, kind.says, needed_type, template, suite, *site.frames),
        hard_key=hard_key,
        title=title,
        masked_title=title,
        template=template,
        headline=_headline(said),
        frames=site.frames,
        terms=tuple(weights),
        weights=tuple(weights.values()),
        is_bare_crash=_is_bare_crash(kind, site),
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
    error_type, template, layer = _short_type(trace), template_of(_without_case(trace, kind)), _layer(trace, kind)
    subject = (first_group(kind.subject, text) or _operator(kind, template))[:_SUBJECT_CHARS]
    names_its_error = not kind.title and kind.category != "test_assertion" and is_telling(template)
    site = call_site(trace, kind, text, rules.skip_frames, names_its_error=names_its_error)
    signature = _signature(kind, error_type, template, _SIZES_AND_TEMPORARIES.sub("<n>", subject), layer, site)
    what = (
        _rules_title(kind, template, subject, site)
        or assertion_in_words(error_type, trace.message)
        or stated("" if _is_vague(error_type) and template else error_type, facts_of(trace.message))
    )
    return replace(signature, title=_title(kind, what, layer, site))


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
