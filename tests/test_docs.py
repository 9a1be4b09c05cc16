"""The docs' links resolve, their Python blocks run, and they install Praxeme only by path."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```(?:python3?|py|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


def test_readme_links_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == ["index.md"]


def test_install_commands_use_path_instead_of_name():
    paths = [*PAGES, *(ROOT / "praxeme").rglob("*.py")]
    pattern = re.compile(r"pip install \W?praxeme")
    assert [path.name for path in paths if pattern.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES[1:] if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_python_blocks_run(page, run_python_blocks):
    assert run_python_blocks(PYTHON_BLOCK.findall(page.read_text(encoding="utf-8"))) == ""
