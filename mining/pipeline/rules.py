"""Tells which rules mined a row."""

import dataclasses
import json

from mining.config import Config
from mining.diagnosis.diagnose import RULES_VERSION
from mining.digests import digest
from mining.platforms.detect import PLATFORM_VERSION
from mining.signatures.signature import SIGNATURE_VERSION


def rules_hash(config: Config) -> str:
    """Changes with the built-in rules, and with the user's rules and the limits that parsers obey."""
    limits = [config.limits.line_chars, config.limits.failures_per_document]
    parts = [RULES_VERSION, SIGNATURE_VERSION, PLATFORM_VERSION, dataclasses.asdict(config.rules), limits]
    return digest(json.dumps(parts, sort_keys=True), length=12)
