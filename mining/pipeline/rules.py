"""Tells which rules mined a row."""

import dataclasses
import json
from functools import cache

from mining.assets import PACKAGE
from mining.config import Config
from mining.digests import digest

# Raise it when a change to the code gives a document other failures, signatures or another platform.
RULES_VERSION = 6
# The packages whose data files decide those too.
_RULE_PACKAGES = ("text", "traces", "outline", "diagnosis", "signatures", "platforms", "results")


def rules_hash(config: Config) -> str:
    """Changes with the built-in rules, and with the user's rules and the limits that parsers obey."""
    limits = [config.limits.line_chars, config.limits.failures_per_document]
    return digest(json.dumps([built_in_rules(), dataclasses.asdict(config.rules), limits], sort_keys=True), length=12)


@cache
def built_in_rules() -> str:
    """A digest of the declared version and of the data files, without their lines of comment."""
    files = sorted(path for name in _RULE_PACKAGES for path in (PACKAGE / name).rglob("*.toml"))
    lines = (line.strip() for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return digest(str(RULES_VERSION), "\n".join(line for line in lines if line and not line.startswith("#")))
