"""Tells which rules mined a row."""

import dataclasses
import json

from mining.config import Config
from mining.diagnosis.diagnose import RULES_VERSION
from mining.digests import digest


def rules_hash(config: Config) -> str:
    """Changes with the built-in rules, and with the user's rules and the limits that parsers obey."""
    limits = [config.limits.line_chars, config.limits.failures_per_document]
    return digest(json.dumps([RULES_VERSION, dataclasses.asdict(config.rules), limits], sort_keys=True), length=12)
