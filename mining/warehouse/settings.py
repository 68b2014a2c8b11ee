"""What the views take from the configuration."""

from dataclasses import dataclass
from typing import NamedTuple


class JobOwner(NamedTuple):
    """An [[owners]] rule that needs no failure to match: `job` and `test` are RE2 patterns."""

    owner: str
    job: str | None
    test: str | None


@dataclass(frozen=True, kw_only=True)
class ViewSettings:
    trunk_branches: tuple[str, ...] = ()
    ignore_in_job_names: tuple[str, ...] = ()
    # Applied as the views are read, so a change needs no new build.
    owners: tuple[JobOwner, ...] = ()

    @property
    def of_the_build(self) -> tuple[tuple[str, ...], ...]:
        return self.trunk_branches, self.ignore_in_job_names


DEFAULTS = ViewSettings()
