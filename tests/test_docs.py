import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text())]
    targets = [(page.parent / name if name else page, anchor) for page, name, anchor in links]
    assert len(targets) > 50
    assert [
        (path.name, anchor)
        for path, anchor in targets
        if not (path.exists() and (not anchor or anchor in anchors(path)))
    ] == []


def test_every_page_that_the_code_names_is_there():
    sources = [path for folder in ("edge", "train", "convert") for path in (ROOT / folder).rglob("*.py")]
    files = [*sources, *(path for path in ROOT.glob("deploy/*") if path.is_file())]
    named = {name for path in files for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
