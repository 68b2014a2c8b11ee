"""What GitLab's two connectors share."""

from collections.abc import Iterator
from itertools import takewhile
from urllib.parse import quote

from mining import dates
from mining.records import Row
from mining.sources.base import Window
from mining.sources.http.client import HttpError
from mining.sources.http.listing import rows_by_time
from mining.sources.http.source import HttpSource, span_of
from mining.sources.http.transport import Credentials, Params

PAGE = {"per_page": 100}


class GitLabSource(HttpSource):
    def credentials(self, token: str) -> Credentials:
        return Credentials({"PRIVATE-TOKEN": token})

    @property
    def api(self) -> str:
        return self.settings.base_url.removesuffix("/api/v4") + "/api/v4"

    @property
    def project(self) -> str:
        return str(self.settings.project).strip("/")

    @property
    def origin(self) -> str:
        # Ids are unique across a GitLab, so a project and its group give the same documents.
        return f"{self.settings.type}:{self.settings.host}"

    def url_of(self, kind: str, project: str | int) -> str:
        return f"{self.api}/{kind}/{quote(str(project), safe='')}"

    def is_group(self, listing: str) -> bool:
        """Whether `project` names a group. It is an error if it names neither that nor a project with the listing."""
        try:
            self.client.json(f"{self.url_of('projects', self.project)}/{listing}", {"per_page": 1}, shape=list)
        except HttpError as error:
            group = self.url_of("groups", self.project)
            if error.status != 404 or not self.client.json(group, {"with_projects": "false"}, allow=(404,)):
                raise
            return True
        return False

    def changed(self, url: str, params: Params, window: Window, allow: tuple[int, ...] = ()) -> Iterator[Row]:
        """The rows of a list that changed in the window, oldest change first."""
        params = {"order_by": "updated_at", "sort": "asc", **PAGE, **params}
        start = span_of(window)[0]
        rows = rows_by_time(
            self.client, url, params, field="updated_at", bound="updated_after", start=start, allow=allow
        )
        return takewhile(lambda row: window.ends_after(dates.parse_time(row["updated_at"])), rows)


def project_in(web_url: str, base_url: str) -> str:
    """The path of the project that an issue's or job's page belongs to."""
    prefix = base_url.removesuffix("/api/v4").split("/", 3)[3:]
    path = web_url.split("/", 3)[3].removeprefix(prefix[0] + "/" if prefix else "")
    return path.rsplit("/", 2)[0].removesuffix("/-")
