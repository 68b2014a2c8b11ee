"""Finds the programs that the cluster needs, and says how to install those that are missing."""

import os
import shutil
from pathlib import Path

from infra.processes import LaunchError

CHECKOUT = Path(__file__).resolve().parent.parent

_PACKAGES = {
    "initdb": "PostgreSQL (apt: postgresql; conda-forge: postgresql)",
    "redis-server": "Redis (apt: redis-server; conda-forge: redis-server)",
    "weed": "SeaweedFS (conda-forge: seaweedfs)",
    "docker-compose": "Docker Compose (conda-forge: docker-compose)",
}


def find(*names: str) -> list[Path]:
    """The programs' paths. One error names all that are missing."""
    found = {name: shutil.which(name, path=_search_path()) for name in names}
    if missing := [_PACKAGES[name] for name, path in found.items() if path is None]:
        raise LaunchError(f"not installed: {', '.join(missing)}. Run infra/install-programs, or install them yourself")
    return [Path(path) for path in found.values() if path]


def _search_path() -> str:
    # Debian keeps PostgreSQL's server programs off the PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return os.pathsep.join([os.environ.get("PATH", ""), str(CHECKOUT / ".run/programs/bin"), *map(str, debian)])
