import re
from pathlib import Path

from crewboard.calls.registry import load
from tools import reference


def test_the_reference_is_fresh_and_has_every_verb():
    pages = reference.pages()
    assert set(re.findall(r"^### (.+)", pages["commands.md"], re.MULTILINE)) == {
        name for name, verb in load().items() if verb.section
    }
    stale = [name for name, page in pages.items() if (reference.FOLDER / name).read_text(encoding="utf-8") != page]
    assert not stale, "run `make docs`"


def test_links_lead_to_files_and_headings_and_the_readme_lists_every_page():
    docs = reference.FOLDER.parent
    root = docs.parent
    for page in [*root.glob("*.md"), *docs.rglob("*.md"), *(root / "examples").rglob("README.md")]:
        outside_code = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
        for file, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]+))?\)", outside_code):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
                assert anchor in slugs, f"{page.name} links to {file}#{anchor}"
    readme = (root / "README.md").read_text(encoding="utf-8")
    assert not [page.name for page in docs.rglob("*.md") if f"]({page.relative_to(root)})" not in readme]


def test_each_guarantee_names_a_test_that_exists():
    root = Path(__file__).parents[2]
    named = re.findall(r"\[([^]]+)]\(\.\./(tests/\S+\.py)\)", (root / "docs/guarantees.md").read_text())
    assert len(named) > 20
    for words, file in named:
        assert f"def test_{words.replace(' ', '_')}(" in (root / file).read_text(), words
