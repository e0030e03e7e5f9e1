from datetime import datetime

import pytest

from crewboard.documents.workbook.cells import column_cells


def values(*column):
    return [cell.value for cell in column_cells(["2026", *column])]


@pytest.mark.parametrize(
    ("given", "value", "number_format"),
    [
        (-3, -3, "0"),
        ("13800138000", 13800138000, "0"),
        ("$1,200.50", 1200.5, '"$"#,##0.00'),
        ("12.3%", 0.123, "0.0%"),
        ("2026年3月4日", datetime(2026, 3, 4), "yyyy-mm-dd"),
        ("2026/3/4 9:30", datetime(2026, 3, 4, 9, 30), "yyyy-mm-dd hh:mm"),
    ],
)
def test_numbers_and_dates_are_shown_as_they_were_written(given, value, number_format):
    cell = column_cells(["Heading", given])[1]
    assert (cell.value, cell.number_format) == (value, number_format)


@pytest.mark.parametrize(
    "given",
    [
        "=1+1",
        "+86138",
        "-a",
        "@x",
        "007",
        1234567890123456,
        "1E5",
        "nan",
        "1,2",
        "3/4/2026",
        "2026-02-30",
        "1899-01-01",
    ],
)
def test_what_could_be_something_else_stays_text(given):
    assert values(given) == ["2026", str(given)]


def test_a_column_of_ids_is_text_throughout():
    assert values("02134", "10001") == ["2026", "02134", "10001"]
