"""The explorer's addresses, for a report or an alert to link to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Explorer:
    """Each page is None until the explorer's address is configured."""

    url: str | None = None

    def page(self, path: str) -> str | None:
        return f"{self.url}/{path}" if self.url else None

    def family(self, family_id: str) -> str | None:
        return self.page(f"families/{family_id}")

    def document(self, document_id: str, line: int | None) -> str | None:
        return self.page(document_path(document_id, line))


def document_path(document_id: str, line: int | None = None) -> str:
    return f"documents/{document_id}" + (f"?line={line}" if line else "")


def as_served(page: bytes) -> bytes:
    """A report's page with its links to the explorer that serves it. No text from a log has a bare quotation mark."""
    return page.replace(b' data-explorer="', b' href="../../')
