"""Finds the files that ship with the package: knowledge files, SQL and DAGs."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from mining.errors import FailmineError

PACKAGE = Path(__file__).parent


def bundled(folder: Literal["sql", "dags"]) -> Path:
    """A top-level folder of the project: inside the package when installed, beside it in a checkout."""
    installed = PACKAGE / "_bundled" / folder
    return installed if installed.is_dir() else PACKAGE.parent / folder


def knowledge(name: str) -> dict[str, Any]:
    """A TOML data file, by its path inside the package, such as `platforms/data/gpus.toml`."""
    try:
        return tomllib.loads((PACKAGE / name).read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise FailmineError(f"{name}: {error}") from error
