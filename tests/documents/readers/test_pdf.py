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
