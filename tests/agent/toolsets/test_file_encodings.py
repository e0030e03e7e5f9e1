"""Text in the forms that people save, through the file tools and the other ways in."""

import subprocess

from crewboard.settings.masks import Masker
from crewboard.workers.logs import RunLog, Stream
from tests.support.cli import KANBAN
from tests.support.model import call

TABLE = "姓名,城市\r\n张三,北京\r\n"


def test_a_gbk_table_is_read_searched_and_edited(use, folder):
    (folder / "a.csv").write_bytes(TABLE.encode("gbk"))
    read, found, _, refused = use(
        call("read_file", path="a.csv")
        + call("search_files", text="张三")
        + call("edit_file", path="a.csv", old="北京\n", new="上海\n李四,广州\n")
        + call("edit_file", path="a.csv", old="上海", new="✅")
    )
    assert "Read as gbk" in read and read.endswith("]\n姓名,城市\n张三,北京\n")
    assert found.startswith("a.csv:2: 张三,北京\n") and "a.csv as gbk" in found
    assert "gbk cannot hold" in refused and "U+2705" in refused
    assert (folder / "a.csv").read_bytes() == "姓名,城市\r\n张三,上海\r\n李四,广州\r\n".encode("gbk")


def test_a_short_file_shows_its_right_text_even_if_the_guess_is_wrong(use, folder):
    words = {"gbk": "王堃", "cp950": "謝謝", "cp932": "山田", "cp949": "서울", "cp1251": "Иван", "cp1252": "€"}
    for name, word in words.items():
        (folder / f"{name}.csv").write_bytes(f"id,name\r\n1,{word}\r\n".encode(name))
    first, *others = (call("read_file", path=f"{name}.csv") for name in words)
    for read, (name, word) in zip(use(sum(others, first)), words.items(), strict=True):
        assert "too little text to be sure" in read
        assert f"{name} gives {word}" in read or read.endswith(f"1,{word}\n")


def test_other_readings_are_left_out_for_a_long_file_and_for_keys(use, folder):
    (folder / "a.csv").write_bytes(TABLE.encode("gbk") * 20)
    (folder / ".env").write_bytes("PASSWORD=张三李四\n".encode("gbk"))
    for read in use(call("read_file", path="a.csv") + call("read_file", path=".env")):
        assert "which is a guess" in read and " gives " not in read


def test_a_search_finds_text_that_only_looks_the_same(use, folder):
    (folder / "a.txt").write_text("Rene\u0301e’s\u00a0café")
    [found] = use(call("search_files", text="renée's café"))
    assert found.startswith("a.txt:1: Renée’s")


def test_a_named_encoding_holds_for_the_run(use, folder):
    (folder / "a.txt").write_bytes("Καλημέρα".encode("cp1253"))
    (folder / "b.txt").write_bytes("no mark".encode("utf-16-le"))
    unknown, read, found, _, unmarked = use(
        call("read_file", path="a.txt", encoding="greekish")
        + call("read_file", path="a.txt", encoding="Windows-1253")
        + call("search_files", text="καλη")
        + call("write_file", path="a.txt", content="Γεια")
        + call("read_file", path="b.txt", encoding="UTF-16")
    )
    assert "There is no encoding" in unknown
    assert read == "[Read as cp1253.]\nΚαλημέρα"
    assert found == "a.txt:1: Καλημέρα"
    assert (folder / "a.txt").read_bytes() == "Γεια".encode("cp1253")
    assert unmarked.endswith("\nno mark")


def test_a_rewrite_keeps_the_files_form_unless_asked_to_convert(use, folder):
    forms = {"utf-8": "\ufeff", "utf-16-be": "\ufeff", "gbk": ""}
    writes = call("write_file", path="new.csv", content="张三\n") + call("write_file", path="plain.csv", content="a\n")
    for name, mark in forms.items():
        (folder / f"{name}.csv").write_bytes((mark + TABLE).encode(name))
        writes += call("write_file", path=f"{name}.csv", content="姓名,城市\n李四,上海")
    (folder / "converted.csv").write_bytes(TABLE.encode("gbk"))
    use(writes + call("write_file", path="converted.csv", content="李四\n", encoding="utf-8"))

    for name, mark in forms.items():
        assert (folder / f"{name}.csv").read_bytes() == f"{mark}姓名,城市\r\n李四,上海\r\n".encode(name)
    assert (folder / "new.csv").read_bytes() == "张三\n".encode("utf-8-sig")
    assert (folder / "plain.csv").read_bytes() == b"a\n"
    assert (folder / "converted.csv").read_bytes() == "李四\n".encode()


def test_standard_input_is_read_as_it_was_saved(board):
    command = [KANBAN, "create", "A card", "--body", "-"]
    done = subprocess.run(command, input=TABLE.encode("gbk"), capture_output=True, check=True)
    assert b"read as gbk" in done.stderr
    assert board.show(board.list()[0].id).task.body.strip() == "姓名,城市\n张三,北京"


def test_a_commands_output_is_read_in_its_own_encoding_and_masked(tmp_path):
    stream = Stream(RunLog(tmp_path / "log", 10_000, Masker(["sk-0123456789abcdef"])), 100)
    output = f"{TABLE}sk-0123456789abcdef".encode("gbk")
    for piece in (output[:3], output[3:], b""):
        stream.feed(piece)
    assert stream.end == "姓名,城市\n张三,北京\n[secret]"
    assert "read as gbk" in (tmp_path / "log").read_text()


def test_a_named_encoding_wins_over_valid_utf8(use, folder):
    (folder / "a.txt").write_bytes("谢谢".encode("gbk"))
    read, _, found, _, converted = use(
        call("read_file", path="a.txt", encoding="gbk")
        + call("edit_file", path="a.txt", old="谢谢", new="谢谢谢")
        + call("search_files", text="谢")
        + call("write_file", path="a.txt", content="多谢", encoding="utf-8")
        + call("read_file", path="a.txt")
    )
    assert (read, found, converted) == ("[Read as gbk.]\n谢谢", "a.txt:1: 谢谢谢", "多谢")


def test_a_named_encoding_does_not_uncover_a_value(use, folder):
    (folder / ".env").write_text("# 密\n密=hunter2hunter2\nKEY=hunter2hunter2\n")
    wide, *others = use(
        call("read_file", path=".env", encoding="utf-16")
        + call("read_file", path=".env")
        + call("read_file", path=".env", encoding="johab")
        + call("read_file", path=".env", encoding="gbk")
    )
    assert "is not utf-16-le text" in wide
    assert all("KEY=" in shown and "hunter2" not in shown for shown in others)
