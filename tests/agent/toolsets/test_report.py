import shutil
import subprocess
from functools import partial

import pytest
import typst

from tests.support import needs
from tests.support.model import call, together

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="20"><text y="15">MARK</text></svg>'
MARKDOWN = """\ufeff# Prices\r
## Summary\r
See [the source](https://example.com/a), not [this](javascript:x). #panic("x") $5 @me <b>raw</b>

> **结论：**选择雪松。

| Product | Price |
|---|--:|
| Alder | $8 |

3. third
   - nested

```
#read("report.typ")
```
![A chart](图.svg) ![Remote](https://example.com/a.png)
"""


@pytest.fixture
def role(agent, home):
    folder = home / "profiles/writer"
    (folder / "logo.svg").write_text(LOGO)
    (folder / "profile.toml").write_text(
        'toolsets = ["files", "report"]\nreport_brand = "Northwind"\nreport_color = "#ff0000"\nreport_logo = "logo.svg"'
    )


def report(markdown="Text.", **arguments):
    return call("write_report", **{"path": "out/r.pdf", "title": "Prices", "markdown": markdown, **arguments})


def hand_in():
    return call("kanban_complete", summary="ok", artifacts=["out/r.pdf"])


def poppler(program, *arguments):
    return subprocess.check_output([needs.program(program, "poppler-utils"), *arguments])


def test_markdown_becomes_a_branded_pdf_in_which_text_stays_text(agent, role, home):
    if "Noto Sans CJK SC" not in typst.Fonts().families():
        pytest.skip("There is no Chinese font. Install fonts-noto-cjk.")
    chart = call("write_file", path="图.svg", content=LOGO.replace("MARK", "BARS"))
    assert "Warning" not in agent.results(chart + report(MARKDOWN))[1]
    pdf = next(home.rglob("r.pdf"))
    text = " ".join(poppler("pdftotext", "-layout", pdf, "-").decode().split())
    for words in ("MARK", "Northwind", '#panic("x") $5 @me <b>raw</b>', "选择雪松", "Alder $8", "3. third", "BARS"):
        assert words in text
    assert '#read("report.typ")' in text and "**" not in text
    assert text.count("Prices") == 2  # the title and the footer
    links = poppler("pdfinfo", "-url", pdf).decode()
    assert "https://example.com/a.png" in links and "javascript" not in links
    assert poppler("pdftoppm", "-W", "2", "-H", "2", pdf).endswith(b"\xff\0\0")


def test_the_author_is_told_how_many_pages_there_are(agent, role, home):
    short, long = agent.results(report() + report("A paragraph.\n\n" * 100))
    pages = poppler("pdftotext", next(home.rglob("r.pdf")), "-").count(b"\f")
    assert "Wrote 1 page to out/r.pdf." in short
    assert f"Wrote {pages} pages to out/r.pdf." in long


def test_bad_input_is_explained_and_writes_nothing(agent, role, home):
    cases = {
        "Wrote": call("write_file", path="bad.png", content="not a picture"),
        "must end in .pdf": report(path="r.txt"),
        "outside your workspace": report(path="../r.pdf"),
        "not a colour": report(color="blue-ish"),
        "needs a title": report(" "),
        "no image gone.png": report(logo="gone.png"),
        "out of reach": report(f"![]({home}/profiles/writer/logo.svg)"),
        "must be PNG": report(logo="bad.png"),
    }
    for words, result in zip(cases, agent.results(together(*cases.values())), strict=True):
        assert words in result
    assert not list(home.rglob("r.pdf"))


def test_a_missing_font_is_named(agent, role, monkeypatch):
    monkeypatch.setattr(typst, "Fonts", partial(typst.Fonts, include_system_fonts=False))
    chinese, emoji, plain = agent.results(together(report("中文"), report("Café 🚀"), report("“Café”")))
    assert "install Noto Sans CJK" in chinese
    assert "show as boxes: 🚀." in emoji and "Warning" not in plain


def test_a_tenants_branding_comes_before_the_profiles(agent, role, board, tmp_path):
    (tmp_path / "acme.svg").write_text(LOGO.replace("MARK", "ACME"))
    board.branding_set("acme", color="#0000ff", logo=str(tmp_path / "acme.svg"))
    for tenant, mark, pixel in (("acme", "ACME", b"\0\0\xff"), ("birch", "MARK", b"\xff\0\0")):
        done = agent.run(report(), hand_in(), card=agent.card(tenant=tenant))
        pdf = done.files[0].path
        assert poppler("pdftotext", "-layout", pdf, "-").decode().split()[:2] == [mark, "Northwind"]
        assert poppler("pdftoppm", "-W", "2", "-H", "2", pdf).endswith(pixel)


def test_a_later_card_edits_the_source_that_was_handed_in(agent, role, board, tmp_path):
    (tmp_path / "map.svg").write_text(LOGO.replace("MARK", "MAP"))
    card = agent.card()
    board.attach(card, str(tmp_path / "map.svg"))
    first = agent.run(report("Kept. Cut.\n\n![](map.svg)", subtitle="For Acme"), hand_in(), card=card)
    assert [(file.name, file.kind) for file in first.files[1:]] == [("r.pdf", "artifact"), ("r.pdf.md", "source")]
    shutil.rmtree(first.task.workspace_path)
    second = agent.run(
        call("write_report", path="out/r.pdf", source="r.pdf.md"),
        call("edit_file", path="out/r.pdf.md", old=" Cut.", new=""),
        call("write_report", path="out/r.pdf", source="out/r.pdf.md"),
        hand_in(),
        card=agent.card(parents=[card]),
    )
    text = poppler("pdftotext", second.files[0].path, "-").decode()
    for words in ("Prices", "For Acme", "Kept.", "MAP"):
        assert words in text
    assert "Cut." not in text


@pytest.mark.parametrize(("vision", "images"), [("true", 1), ("false", 0)])
def test_only_a_model_that_can_see_is_shown_the_pages(agent, home, vision, images):
    (home / "profiles/writer/profile.toml").write_text(f'toolsets = ["report"]\nvision = {vision}')
    [result] = agent.results(report())
    assert "Wrote 1 page" in result
    assert str(agent.model.requests[-1].messages).count("data:image/png") == images
