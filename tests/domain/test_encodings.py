import tracemalloc

import pytest

from crewboard.domain import encodings
from crewboard.domain.errors import Invalid


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gbk", "张三"),
        ("gbk", "姓名,城市\n张三,北京\n"),
        ("gbk", "姓名,部门\n王堃,财务部\n刘喆,人事部\n"),
        pytest.param("gbk", "id,name\n" + "1,abc\n" * 30_000 + "2,张三\n", id="one late name"),
        ("big5", "姓名,城市\n張三,臺北\n"),
        ("shift_jis", "名前,住所\n山田太郎,東京\n"),
        ("cp949", "이름,도시\n김철수,서울\n"),
        ("cp1252", "café"),
        ("cp1252", "It’s fine"),
        ("cp1252", "item,price\nTea,£5\nCake,£3\n"),
        ("cp1252", "name,city\nJosé,São Paulo\nMüller,Köln\n"),
        ("cp1251", "Имя,Город\nИван,Москва\n"),
    ],
)
def test_text_from_windows_is_read_rightly_and_called_a_guess(name, text):
    found, encoding = encodings.decode(text.replace("\n", "\r\n").encode(name))
    assert found == text
    assert encoding.is_guess


@pytest.mark.parametrize("name", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_is_believed(name):
    assert encodings.decode("\ufeff张三\r\n".encode(name)) == ("张三\n", (name, False))


@pytest.mark.parametrize("text", ["", "é", "Ã©Â§¤¦", "# coding: gbk\n张三", "+ADw-", "\x1b$B"])
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert encodings.decode(text.encode()) == (text, ("utf-8", False))


def test_damaged_text_is_refused_where_it_would_be_kept():
    with pytest.raises(Invalid, match="The input is not UTF-8"):
        encodings.decode_whole("请写一份关于项目管理工具的报告，下周一交。".encode()[:-1] + b"\xff", "The input")


def test_a_huge_file_takes_little_memory(tmp_path):
    path = tmp_path / "huge.csv"
    path.write_bytes("张三,北京,100\r\n".encode("gbk") * 2_000_000)
    encodings.decode("张三".encode("gbk"))  # what is loaded on first use is not measured
    tracemalloc.start()
    try:
        with path.open("rb") as file:
            assert encodings.of_file(file).name == "gbk"
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 10
