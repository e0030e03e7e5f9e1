"""A program's output as text, whatever encodings it mixes."""

import pytest

from crewboard.processes.sandbox import as_text

TABLE = "运单号,发货日期,承运商,目的地,是否超时\r\nYD260000,2026/7/1,安能,重庆,否\r\n"


def test_a_gbk_files_lines_are_read_beside_those_in_utf8():
    text = as_text(bytearray("表头：\n".encode() + TABLE.encode("gbk") + "合计\n".encode() + "成都".encode("gbk")[:3]))
    assert "read as gbk" in text
    assert f"表头：\n{TABLE}合计\n成" in text


@pytest.mark.parametrize("written", [TABLE.encode(), TABLE.encode()[:20], b"\x7fELF\0\xb0\xa1\xb0\xa1"])
def test_utf8_that_was_cut_and_binary_output_are_not_guessed_at(written):
    assert as_text(bytearray(written)) == written.decode(errors="replace").replace("\0", "\ufffd")


def test_a_stray_byte_before_a_secret_does_not_unmask_it():
    written = bytearray(TABLE.encode("gbk") + b"\xb0sk-value")
    assert "value" not in as_text(written, lambda text: text.replace("sk-value", "[secret]"))
