from types import SimpleNamespace

import pytest

from crewboard.documents.readers import pdf
from tests.support import documents


def test_a_table_keeps_its_empty_cells_and_a_page_its_margins(parsed, tmp_path):
    source = """
    #set page(header: [Confidential])
    Prices rose.#footnote[By the 2024 survey.]
    #table(columns: 3, [Plan], [Seats], [Price], [Free], [], [0], [Team], [25], [1,200.50])
    #pagebreak()
    The end.
    """
    text = parsed(documents.pdf(tmp_path / "a.pdf", source))
    assert "| Free |  | 0 |\n| Team | 25 | 1,200.50 |" in text
    assert "By the 2024 survey." in text
    assert text.count("Confidential") == 2
    assert text.index("[Page 2 of 2]") < text.index("The end.")


def test_columns_are_read_one_after_the_other(parsed, tmp_path):
    source = "#set page(columns: 2)\n#lorem(200) Lastleft. #colbreak() Firstright #lorem(200)"
    text = parsed(documents.pdf(tmp_path / "a.pdf", source))
    assert text.index("Lastleft") < text.index("Firstright")


@pytest.mark.parametrize(("text", "markdown"), [("Total  120  45", "| Total | 120 |"), ("□ 是 √ 否", "- 是 √ 否")])
def test_a_page_whose_markdown_lost_text_is_given_as_laid_out(text, markdown):
    assert pdf._text(SimpleNamespace(text=text, markdown=markdown)) == text


def test_pages_past_the_thousandth_are_read(parsed, tmp_path):
    text = parsed(documents.pdf(tmp_path / "a.pdf", "#for number in range(1001) { page[Leaf #number] }"))
    assert "Leaf 1000" in text.partition("[Page 1001 of 1001]")[2]


@pytest.mark.parametrize(
    "source",
    [
        "#place[Due unless waived]#place[Paid in full on 4 May]",
        "#box(width: 8mm, clip: true, box(width: 20cm)[Due unless waived])",
        "#block(height: 1em, clip: true)[Terms #v(1cm) Due unless waived]",
        "#place(dx: 30cm)[Due unless waived]",
    ],
    ids=["overprinted", "partly clipped", "wholly clipped", "off the page"],
)
def test_text_that_is_out_of_sight_is_given_and_marked(parsed, tmp_path, source):
    text = parsed(documents.pdf(tmp_path / "a.pdf", f"Cover #pagebreak() {source} #v(5cm) In sight"))
    shown, _, left_out = text.partition("[Some text is missing above")
    assert "[Page 2 of 2]" in shown and "In sight" in shown
    assert "look at image 2.]\n> Due unless waived" in left_out
    assert "In sight" not in left_out


def test_a_page_that_lost_nothing_is_not_marked(parsed, tmp_path):
    source = "#for shift in (0pt, 0.3pt) { place(dx: shift)[Total 1100] } #v(1cm) An office café at −5 °C, ½ x²"
    text = parsed(documents.pdf(tmp_path / "a.pdf", source))
    assert text.count("Total 1100") == 1
    assert "missing" not in text


def long_pdf(path, last_page, form=""):
    """A PDF of 102 pages, which are blank but for the last."""
    blank = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]>>"
    kids = " ".join(f"{number} 0 R" for number in range(5, 107))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Count 102/Kids[{kids}]>>",
        "<</FT/Tx/T(Name)/V(Ada)/Kids[4 0 R]>>",
        "<</Type/Annot/Subtype/Widget/Parent 3 0 R/Rect[10 10 200 40]>>",
        *[blank] * 101,
        last_page,
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    path.write_text(f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")
    return path


def test_a_long_pdf_keeps_its_form_fields(parsed, tmp_path):
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Annots[4 0 R]>>"
    text = parsed(long_pdf(tmp_path / "a.pdf", page, form="/AcroForm<</Fields[3 0 R]>>"))
    assert "[Form field Name: Ada]" in text.partition("[Page 102 of 102]")[2]


def test_a_damaged_page_of_a_long_pdf_costs_no_other(parsed, tmp_path):
    text = parsed(long_pdf(tmp_path / "a.pdf", "null"))
    assert "[Page 101 of 102]\n[Image 101: " in text
    assert "[Page 102 of 102]\n[This page is damaged" in text
