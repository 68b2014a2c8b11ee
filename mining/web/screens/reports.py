"""The weekly reports, as `failmine report` wrote them."""

import mimetypes
import re

from starlette.responses import Response

from mining.reports.folder import published_weeks
from mining.reports.links import as_served
from mining.web.rendering import NotFound, Suggestion
from mining.web.visits import Data, Visit

_REPORT_FILE = re.compile(r"index\.html|\d{4}-W\d\d/\w[\w.-]{0,99}", re.ASCII)
# A report has its own script and content policy. In a sandbox it cannot act as the explorer.
_SANDBOX = "sandbox allow-scripts allow-downloads allow-popups allow-modals; frame-ancestors 'none'"


def reports_screen(visit: Visit) -> Data:
    return {"weeks": published_weeks(visit.config.reports_location)}


def report_file(visit: Visit) -> Response:
    name = visit.path["name"]
    data = (visit.config.reports_location / name).read_bytes() if _REPORT_FILE.fullmatch(name) else None
    if data is None:
        raise NotFound(f"there is no report at {name!r}", [Suggestion("/reports", "The weeks that have one")])
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    headers = {"Content-Security-Policy": _SANDBOX}
    if not name.endswith((".html", ".png")):
        # From a sandbox, a browser ignores the name that a link gives its download.
        week, _, file = name.partition("/")
        headers["Content-Disposition"] = f'attachment; filename="failmine-{week}.{file.rpartition(".")[2]}"'
    return Response(as_served(data) if name.endswith(".html") else data, media_type=kind, headers=headers)
