"""A job or folder on a Jenkins server."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from mining.records import Row


@dataclass(frozen=True)
class Item:
    """The URLs that the server gives may name another host, so `path` is built from names."""

    path: str
    is_branch: bool = False
    label: str = ""

    @property
    def names(self) -> list[str]:
        return [unquote(part) for part in re.findall(r"/(?:job/)?([^/]+)", self.path)]

    @property
    def name(self) -> str:
        """The branches of one project share a name, or no job would have enough builds for a rate."""
        return "/".join(self.names[:-1] if self.is_branch else self.names)

    @property
    def branch(self) -> str | None:
        return unquote(self.names[-1]) if self.is_branch else None

    def described_by(self, found: Row) -> "Item":
        properties = " ".join((entry or {}).get("_class", "") for entry in found.get("property") or ())
        return Item(self.path, self.is_branch or "BranchJobProperty" in properties, found.get("labelExpression") or "")

    def jobs(self, found: Row) -> list["Item"]:
        is_branch = "MultiBranch" in found.get("_class", "")
        return [Item(self.path + path_of([job["name"]]), is_branch) for job in found.get("jobs") or ()]

    def configurations(self, found: Row) -> list["Item"]:
        """The combinations of a matrix job."""
        return [Item(f"{self.path}/{quote(job['name'], safe='=,')}") for job in found.get("activeConfigurations") or ()]


def path_of(names: list[str]) -> str:
    return "".join(f"/job/{quote(name, safe='')}" for name in names if name)
