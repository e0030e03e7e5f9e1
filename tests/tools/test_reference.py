import re
from pathlib import Path

from crewboard.ops.catalog import VERBS
from tools import reference


def test_the_reference_is_fresh_and_has_every_verb():
    pages = reference.pages()
    assert set(re.findall(r"^### (.+)", pages["commands.md"], re.MULTILINE)) == set(VERBS)
    assert "## More" not in pages["commands.md"], "give the new verb a heading in wording/manual.py"
    stale = [name for name, page in pages.items() if (reference.FOLDER / name).read_text(encoding="utf-8") != page]
    assert not stale, "run `make docs`"


def test_links_between_pages_lead_to_files():
    docs = reference.FOLDER.parent
    for page in [docs.parent / "README.md", *docs.rglob("*.md")]:
        for target in re.findall(r"\]\(([^:)#]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_each_guarantee_names_a_test_that_exists():
    root = Path(__file__).parents[2]
    named = re.findall(r"\[([^]]+)]\(\.\./(tests/\S+\.py)\)", (root / "docs/guarantees.md").read_text())
    assert len(named) > 20
    for words, file in named:
        assert f"def test_{words.replace(' ', '_')}(" in (root / file).read_text(), words
