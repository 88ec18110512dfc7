"""The manual's tables, for tests that hold them to the code."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def table(page, heading):
    """The rows under a heading. Each cell is the list of what it has in backticks."""
    text = (DOCS / page).read_text("utf-8")
    (section,) = (part for part in re.split(r"^#+ ", text, flags=re.M) if part.startswith(f"{heading}\n"))
    rows = [line for line in section.splitlines() if line.startswith("|")][2:]
    return [[re.findall("`(.+?)`", cell) for cell in row.split("|")[1:-1]] for row in rows]
