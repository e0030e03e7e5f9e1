import io
import zipfile
from datetime import date
from pathlib import Path

import pytest
import xlsxwriter

from tests.support import documents


@pytest.fixture
def book(tmp_path):
    return xlsxwriter.Workbook(tmp_path / "a.xlsx")


@pytest.fixture
def read(book, parsed):
    def close_and_read():
        book.close()
        return parsed(book.filename)

    return close_and_read


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}], ids=str)
def test_cells_read_as_they_were_meant(options, parsed, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["张三", "007", True, "a|b\r\nc", 0])
        sheet.write("F1", date(2024, 3, 1), book.add_format({"num_format": 14}))
        sheet.write("G1", 0.125, book.add_format({"num_format": 9}))
        sheet.write_formula("A2", "=1+1", value=2)
        sheet.write_formula("B2", "=1/0", value="#DIV/0!")
        sheet.write_formula("C2", "=SUM(E1:G1)")
    text = parsed(tmp_path / "a.xlsx")
    assert "| 1 | 张三 | 007 | TRUE | a\\|b<br>c | 0 | 2024-03-01 | 12.5% |" in text
    assert "| 2 | 2 | #DIV/0! | =SUM(E1:G1) [not calculated] |" in text


def test_what_is_hidden_merged_or_remarked_on_is_marked(book, read):
    sheet = book.add_worksheet("销售")
    sheet.merge_range("A1:B1", "Title", book.add_format())
    sheet.write_row("A2", [1, 2])
    sheet.set_row(1, options={"hidden": True})
    sheet.set_column("B:B", options={"hidden": True})
    sheet.write_comment("A9", "Missing", {"author": "Ada"})
    book.add_worksheet("Costs").hide()
    assert read().splitlines() == [
        "[Sheets: 销售; Costs (hidden)]",
        "",
        "[Sheet 1 of 2: 销售]",
        "| Row | A | B (hidden) |",
        "|---|---|---|",
        "| 1 | Title [merged A1:B1] |  |",
        "| 2 (hidden) | 1 | 2 |",
        "| 9 | [Comment by Ada: Missing] |  |",
        "",
        "[Sheet 2 of 2: Costs (hidden)]",
        "[No cell has a value.]",
    ]


def test_a_far_away_cell_takes_one_row_and_one_column(book, read):
    sheet = book.add_worksheet()
    sheet.write_column("A1", range(200))
    sheet.write("XFD1048576", "far")
    assert read().endswith("| 200 | 199 |\n\n| Row | XFD |\n|---|---|\n| 1048576 | far |\n")


def test_a_chart_gives_its_figures_and_a_picture_its_number(book, read):
    sheet = book.add_worksheet()
    sheet.write_column("A1", ["East", "West"])
    sheet.write_column("B1", [3, 4.5])
    chart = book.add_chart({"type": "bar"})
    chart.add_series({"name": "2024", "categories": "=Sheet1!$A$1:$A$2", "values": "=Sheet1!$B$1:$B$2"})
    chart.set_title({"name": "Sales"})
    sheet.insert_chart("D1", chart)
    sheet.insert_image("D20", "a.png", {"image_data": io.BytesIO(documents.png()), "description": "Our shop"})
    text = read()
    assert "[Chart: Sales]\n| Series | East | West |\n|---|---|---|\n| 2024 | 3 | 4.5 |" in text
    assert "[Image 1: a picture, described as: Our shop]" in text


def test_an_ods_file_repeats_only_the_cells_that_have_a_value(parsed, tmp_path):
    content = """<document><body><spreadsheet><table name="One">
      <table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16384"/></table-row>
      <table-row>
        <table-cell value-type="percentage" value="0.125" number-columns-repeated="2"><p>13%</p></table-cell>
        <table-cell value-type="float" value="7"><p>007</p></table-cell>
        <table-cell value-type="date" date-value="2024-03-01"><p>01/03/24</p></table-cell>
      </table-row></table></spreadsheet></body></document>"""
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    assert "| 1000001 | 12.5% | 12.5% | 007 | 2024-03-01 |" in parsed(tmp_path / "a.ods")


def test_an_old_xls_file_reads_like_a_new_one(parsed):
    text = parsed(Path(__file__).with_name("sales.xls"))  # saved by LibreOffice
    assert "[Sheets: 销售; H (hidden)]" in text
    assert "| 2 | 张三 [Comment: 备注] | 2024-03-01 | 12.5% | 00501 | ¥1234.5 | 001 |" in text
    assert "| 6 | 合计 [merged A6:C6] |" in text
