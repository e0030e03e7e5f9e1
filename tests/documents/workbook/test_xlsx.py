import io
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from crewboard.documents.branding import Branding
from crewboard.documents.workbook.sheets import make_sheet
from crewboard.documents.workbook.xlsx import make_workbook
from crewboard.domain.errors import Invalid, TooLarge


def first_sheet(rows, formulas=()):
    package = ZipFile(io.BytesIO(make_workbook([make_sheet("A", rows, formulas)], Branding())))
    return ElementTree.fromstring(package.read("xl/worksheets/sheet1.xml"))


def test_a_cell_is_a_formula_only_when_one_was_asked_for():
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "<r>&</r>", "https://example.com"]
    sheet = first_sheet([["=A2"], *([text] for text in texts)], ["B2:B3=LEN(A{row})"])
    assert [formula.text for formula in sheet.findall(".//{*}f")] == ["LEN(A2)", "LEN(A3)"]
    assert ["".join(text.itertext()) for text in sheet.findall(".//{*}is")] == ["=A2", *texts]
    assert not any(result.text for result in sheet.findall(".//{*}v"))
    assert sheet.find(".//{*}pane").get("state") == "frozen"


@pytest.mark.parametrize(
    ("name", "rows", "formulas", "cause"),
    [
        ("Q1/Q2", [["a"]], [], "sheet name"),
        ("x" * 32, [["a"]], [], "sheet name"),
        ("first", [["a"]], [], "Two sheets"),
        ("A", [[]], [], "no rows"),
        ("A", [["a"], ["😀" * 16_384]], [], "A2 .* 32,767"),
        ("A", [["a"] * 16_385], [], "16,384 columns"),
        ("A", [["a"]], ["A2:A1048577=1"], "1,048,576 rows"),
        ("A", [["a"]], ["Z2:Z100000=1"], "2,000,000 cells"),
        ("A", [["a"], [1]], ["A2=1"], "overwrite A2"),
        ("A", [["a"]], ["=1"], "is not like"),
        ("A", [["a"]], ["A2=SUM(1;2"], "cannot read"),
    ],
)
def test_what_excel_cannot_hold_is_refused(name, rows, formulas, cause):
    with pytest.raises((Invalid, TooLarge), match=cause):
        make_workbook([make_sheet("First", [["a"]]), make_sheet(name, rows, formulas)], Branding())
