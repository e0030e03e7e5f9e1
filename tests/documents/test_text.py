import csv
import io
import re

import pytest

from crewboard.documents import text, text_pages
from crewboard.domain.encodings import Encoding
from crewboard.workspaces.git import patches


@pytest.mark.parametrize(
    ("old", "new", "saved"),
    [
        ("a\r\nb\r\n", "a\nx\nb", "a\r\nx\r\nb\r\n"),
        ("a\nb", "a\r\nc\r\n", "a\nc"),
        ("a\rb\r", "b\na\n", "b\ra\r"),
        ("a\r\nb\nc\r\nd\r\n", "a\nB\nc\nd\n", "a\r\nB\nc\r\nd\r\n"),
        ("a\r\nb\nc\r\nd\r\n", "new\na\nb\nd\n", "new\r\na\r\nb\nd\r\n"),
        ("a\r\n", "", ""),
    ],
)
def test_a_rewrite_keeps_line_ends_and_the_final_newline(old, new, saved):
    assert text.rewritten(old, new) == saved


def test_an_edit_matches_across_mixed_line_ends_and_keeps_them():
    assert text.replaced("a\r\nb\nc\r\nd", "a\nb\nc", "a\n\\1\nc\nc2") == "a\r\n\\1\nc\r\nc2\r\nd"


def test_a_stray_nul_does_not_make_a_table_binary(tmp_path):
    (tmp_path / "a.csv").write_text("name,city,amount\n张三\0,北京,1200\n")
    assert text.encoding_of(tmp_path / "a.csv").name == "utf-8"


def test_an_unchanged_line_keeps_a_characters_second_code(tmp_path):
    (tmp_path / "a").write_bytes(b"\xfb\xfc\r\nv1\r\n")
    saved = text.load(tmp_path / "a", Encoding("cp932"))
    assert saved.encode(saved.text.replace("v1", "v2")) == b"\xfb\xfc\r\nv2\r\n"


@pytest.mark.parametrize("above", ["", "Sales;;\n\n", "sep=;\n"])
def test_a_tables_pages_hold_whole_rows_under_its_header(above):
    body = "".join(f'{number};5" disk;"one\n""two""\nthree"\n' for number in range(2000))
    table = f"{above}id;item;note\n{body}"
    rows = []
    line = 1
    while line:
        page = text_pages.page(io.StringIO(table), line, 1, is_table=True)
        if line > 1:
            heading, _, page = page.partition(f"[From line {line}:]\n")
            assert heading.endswith("header:]\nid;item;note\n")
        page, _, more = page.partition("[More follows.")
        rows += csv.reader(io.StringIO(page), delimiter=";")
        line = more and int(re.search(r"\d+", more)[0])
    assert rows == list(csv.reader(io.StringIO(table), delimiter=";"))


def test_each_file_of_a_patch_is_read_in_its_own_encoding():
    part = "diff --git a/表 b/表\n--- a/表\n+++ b/表\n".encode()
    hunk = "@@ -1 +1 @@\n-张三,北京\n+李四,上海\n"
    shown = patches.readable(part + hunk.encode("gbk") + part + hunk.encode())
    assert shown.count(f"+++ b/表\n{hunk}") == 2
    assert shown.count("shown as gbk") == 1


def test_a_name_gives_way_once_the_file_has_been_converted(tmp_path):
    (tmp_path / "a.txt").write_text("谢谢")
    assert text.encoding_of(tmp_path / "a.txt", "gbk").name == "gbk"
    assert text.encoding_of(tmp_path / "a.txt", "gbk", changed_since=True).name == "utf-8"
