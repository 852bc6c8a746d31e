"""Every link, anchor and picture of the manual resolves."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The anchors that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *MANUAL], ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links(page):
    for target, anchor in links(page):
        assert target.is_file()
        assert not anchor or anchor in anchors(target), target
        assert page.parent == ROOT or DOCS in target.parents, "only the manual comes with the program"


def test_the_index_lists_every_page_and_every_picture_is_shown():
    assert set(MANUAL) - {target for target, _ in links(DOCS / "README.md")} == {DOCS / "README.md"}
    assert set(DOCS.glob("images/*")) <= {target for page in MANUAL for target, _ in links(page)}
