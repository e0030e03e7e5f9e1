import pytest

from crewboard.documents.workbook.csv_files import read_csv
from crewboard.documents.workbook.sheets import make_sheet
from crewboard.domain.errors import Invalid


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('姓名,金额\r\n张三,"1,234.5"\r\n', "gbk"),
        ("姓名\t金额\r\n张三\t1,234.5\r\n", "utf-16"),
        ("姓名;金额\n张三;1.234,5\n", "utf-8-sig"),
        ("姓名;金额\r张三;1234.5", "utf-8"),
        ("sep=|\n姓名|金额\n张三|1234.5", "utf-8"),
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text, encoding):
    file = tmp_path / "a.csv"
    file.write_bytes(text.encode(encoding))
    table = read_csv(file)
    sheet = make_sheet("A", table.rows, (), table.has_decimal_comma)
    assert [[cell.value for cell in column] for column in sheet.columns] == [["姓名", "张三"], ["金额", 1234.5]]


@pytest.mark.parametrize("text", ['a,b\n"1,2\n3,4\n', 'a\tb\n"1\t2\n3\t4\n', "a," + "b" * 200_000], ids=len)
def test_an_open_quote_or_an_endless_cell_is_refused(tmp_path, text):
    file = tmp_path / "a.csv"
    file.write_text(text)
    with pytest.raises(Invalid, match="cannot be read as CSV"):
        read_csv(file)
