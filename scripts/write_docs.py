"""Writes the generated pages of docs/. A test fails when they are stale.

python -m scripts.write_docs
"""

from pathlib import Path

from scripts import command_reference, data_dictionary

DOCS = Path(__file__).parents[1] / "docs"
PAGES = {"commands.md": command_reference.page, "data-dictionary.md": data_dictionary.page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
