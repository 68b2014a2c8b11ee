"""The one spelling of a thread's address, so that its posts, mirrors and imported copies count once."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

_LONGEST_URL = 2000
_DEFAULT_PORTS = re.compile(r":(?:80|443)$")
# Each shape is tried on the path and query, in this order.
_SHAPES = tuple(
    (re.compile(pattern), template)
    for pattern, template in (
        (r"(.+?)/-/(?:issues|work_items)/(\d+)(?:[/?].*)?", r"\1/-/issues/\2"),
        (r"(.*?)/(?:browse|projects/\w+/issues)/([A-Z][A-Z0-9_]*-\d+)(?:[/?].*)?", r"\1/browse/\2"),
        (r"(.*?)/show_bug\.cgi\?(?:.*&)?id=(\d+)(?:&.*)?", r"\1/show_bug.cgi?id=\2"),
        (r"(.*?)/task/(\d+)(?:\.html)?(?:[/?].*)?", r"\1/task/\2"),
        (r"(.*?)(?:/|/index\.php)?\?(?:.*&)?task_id=(\d+)(?:&.*)?", r"\1/task/\2"),
        (r"(.*?)/t/(?:(?!\d+/)[^/]+/)?(\d+)(?:[/?].*)?", r"\1/t/\2"),
        (r"/(?:questions|q)/(\d+)(?:[/?].*)?", r"/questions/\1"),
    )
)
_GITHUB_ITEM = re.compile(r"/([^/]+/[^/]+)/(?:issues|pulls?)/(\d+)(?:/.*)?")
_GITHUB_API_PREFIX = re.compile(r"^(?:/api/v3)?/repos(?=/[^/]+/[^/]+/(?:issues|pulls)/)")
# Any other fragment may be all that tells two pages of a single-page application apart.
_POST_ANCHOR = re.compile(r"(?:[a-z]*comment|note|post|reply|message|msg|answer|c)?[-_]?\d+", re.IGNORECASE)


def thread_of(url: str | None) -> str | None:
    """The canonical URL of the issue, bug or topic that a URL points into. None for what is no web address.

    GitHub numbers issues and pull requests together and ignores letter case, so both become `/owner/repo/issues/N`.
    """
    try:
        parts = urlsplit((url or "").strip())
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.netloc or len(url or "") > _LONGEST_URL:
        return None
    host = _DEFAULT_PORTS.sub("", parts.netloc.rpartition("@")[2].lower()).removeprefix("www.")
    if "/-/" not in parts.path and (item := _GITHUB_ITEM.fullmatch(_GITHUB_API_PREFIX.sub("", parts.path))):
        host = "github.com" if host == "api.github.com" else host
        return f"https://{host}/{item[1].lower()}/issues/{item[2]}"
    query = urlencode([pair for pair in parse_qsl(parts.query, True) if not pair[0].startswith("utm_")])
    address = parts.path.rstrip("/") + (f"?{query}" if query else "")
    for shape, template in _SHAPES:
        if found := shape.fullmatch(address):
            return f"https://{host}{found.expand(template)}"
    keeps_fragment = parts.fragment and not _POST_ANCHOR.fullmatch(parts.fragment)
    return f"https://{host}{address}" + (f"#{parts.fragment}" if keeps_fragment else "")


def site_of(base_url: str) -> str:
    """A service's host and path, however its address is spelled."""
    return (thread_of(base_url) or base_url).removeprefix("https://")
