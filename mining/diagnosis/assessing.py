"""Identifies and signs failures, whether fresh from a log or stored. Nightly runs repeat the same few thousand."""

import re
from dataclasses import replace
from functools import lru_cache

from mining.records import UNEXPLAINED, Identity, Rules, Signature, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import confined, sign
from mining.traces.findings import FINDING

NO_REASON = Trace(
    format=UNEXPLAINED, line_start=0, line_end=0, error_line=0, message="The job failed, and its log does not say why"
)
_REMEMBERED = 20_000
_IDENTITY_OF_FORMAT = {UNEXPLAINED: Identity(category=UNEXPLAINED), FINDING: Identity(category="lint")}
_TYPE_ERROR = re.compile(r"^TS\d+|  \[[a-z-]+\]$|\(report\w+\)$")
_SUFFIX = re.compile(r"\.\w{1,10}$")
_TITLE_CHARS = 120


class Assessor:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._identities: dict[tuple[object, ...], Identity] = {}
        self._signatures: dict[tuple[object, ...], Signature] = {}

    def identity(self, trace: Trace) -> Identity:
        key = _key(trace)
        if (known := self._identities.get(key)) is None:
            if len(self._identities) >= _REMEMBERED:
                self._identities.clear()
                self._signatures.clear()
            known = self._identities[key] = _IDENTITY_OF_FORMAT.get(trace.format) or identify(trace, self._rules)
        return known

    def assess(self, trace: Trace, scope: str | None = None) -> tuple[Identity, Signature]:
        """With a `scope`, only failures of that scope can share the signature's family."""
        identity = self.identity(trace)
        if trace.format == FINDING:
            signature = self._of_finding(trace, identity)
        else:
            signature = self._signature(NO_REASON if trace.format == UNEXPLAINED else trace, identity)
        return identity, confined(signature, scope) if scope else signature

    def _of_finding(self, trace: Trace, identity: Identity) -> Signature:
        """One break gives hundreds of findings in any words, so those in one kind of file are one family."""
        file = trace.frames[0].file or "" if trace.frames else ""
        suffix = found[0] if (found := _SUFFIX.search(file)) else "other"
        name = f"{'Type errors' if _TYPE_ERROR.search(trace.message) else 'Lint findings'} in {suffix} files"
        shared = confined(self._signature(replace(NO_REASON, format=FINDING, message=name), identity), name)
        title = f"{file.rpartition('/')[2]}: {trace.message}"[:_TITLE_CHARS]
        return replace(shared, title=title, masked_title=name)

    def _signature(self, trace: Trace, identity: Identity) -> Signature:
        key = (*_key(trace), *map(_key, trace.chain))
        if (known := self._signatures.get(key)) is None:
            known = self._signatures[key] = sign(replace(trace, test_id=None), identity, self._rules)
        if trace.test_id and len(known.frames) <= 1:
            # Where the stack says little, the test's name is part of the call site. Its parameters never are.
            key = (*key, trace.test_id.partition("[")[0])
            if (known := self._signatures.get(key)) is None:
                known = self._signatures[key] = sign(trace, identity, self._rules)
        return known


@lru_cache(maxsize=4)
def assessor(rules: Rules) -> Assessor:
    return Assessor(rules)


def _key(trace: Trace) -> tuple[object, ...]:
    return trace.format, trace.error_type, trace.message, trace.detail, trace.frames
