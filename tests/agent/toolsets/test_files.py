import json
import os
import re
import tracemalloc
from pathlib import Path

import pytest

from crewboard.documents.text_pages import PIECE_CHARS
from tests.support.model import call


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outside.txt").write_text("private words")
    (tmp_path / "工作 区").mkdir()
    return tmp_path / "工作 区"


def test_write_read_edit_list_and_search(use, folder):
    results = use(
        call("write_file", path="notes/计划.md", content="one\nTwo\n")
        + call("edit_file", path="notes/计划.md", old="one", new="一")
        + call("read_file", path="notes/计划.md")
        + call("list_files", pattern="**/*.md")
        + call("search_files", text="two")
    )
    assert results[2:] == ["一\nTwo\n", "notes/计划.md 8", "notes/计划.md:2: Two"]
    assert os.listdir(folder / "notes") == ["计划.md"]


@pytest.mark.parametrize("text", ["a line of text\n" * 4000, "short\n" + "0123456789" * 5000 + "\nend"], ids=len)
def test_paging_gives_the_whole_file_once(text, agent, server, folder):
    (folder / "big.txt").write_text(text)
    pages = []

    def read_on(request):
        if not request.results:
            return call("read_file", path="big.txt")
        page, _, more = request.results[0].partition("[More follows.")
        pages.append(page[:-1] if "column" in more else page)
        position = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", more)}
        return call("read_file", path="big.txt", **position) if more else call("kanban_complete")

    server.script = read_on
    agent.run(card=agent.card(workspace=f"dir:{folder}"))
    assert len(pages) > 2 and "".join(pages) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_keeps_the_encoding_line_ends_and_mode(encoding, use, folder):
    file = folder / "run.sh"
    file.write_bytes("甲\r\nb\r\nc\r\n".encode(encoding))
    file.chmod(0o750)
    results = use(call("read_file", path="run.sh") + call("edit_file", path="run.sh", old="甲\nb", new="乙\nb\nb2"))
    assert results[0] == ("[Read as utf-16-le.]\n" if encoding == "utf-16" else "") + "甲\nb\nc\n"
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == ("乙\r\nb\r\nb2\r\nc\r\n".encode(encoding), 0o750)


def test_an_edit_leaves_bytes_that_are_not_utf8_alone(use, folder):
    (folder / "old.txt").write_bytes("看板 v1".encode("gbk"))
    use(call("edit_file", path="old.txt", old="v1", new="v2"))
    assert (folder / "old.txt").read_bytes() == "看板 v2".encode("gbk")


def test_an_unclear_edit_changes_nothing(use, folder):
    (folder / "a.txt").write_text("x x")
    twice, absent = use(
        call("edit_file", path="a.txt", old="x", new="y") + call("edit_file", path="a.txt", old="z", new="y")
    )
    assert "occurs 2 times" in twice and "is not in" in absent
    assert (folder / "a.txt").read_text() == "x x"


@pytest.mark.parametrize("path", ["../outside.txt", "{outside}", "link", "up/outside.txt", "loop/../link"])
def test_nothing_outside_the_workspace_is_read_or_written(path, use, folder):
    outside = folder.parent / "outside.txt"
    (folder / "link").symlink_to(outside)
    (folder / "up").symlink_to("..")
    (folder / "loop").symlink_to("loop")
    path = path.format(outside=outside)
    *refused, listed, found = use(
        call("read_file", path=path)
        + call("write_file", path=path, content="changed")
        + call("edit_file", path=path, old="private", new="changed")
        + call("list_files")
        + call("search_files", text="private")
    )
    assert all(result.startswith('{"error"') for result in refused)
    assert (listed, found, outside.read_text()) == ("No files.", "No matches.", "private words")


def test_a_parents_files_can_be_read_and_not_written(agent):
    parent = agent.run(call("write_file", path="facts.md", content="facts") + call("kanban_complete")).task
    path = f"{parent.workspace_path}/facts.md"
    read, written = agent.results(
        call("read_file", path=path) + call("write_file", path=path, content=""), agent.card(parents=[parent.id])
    )
    assert read == "facts" and "outside your workspace" in written
    assert "out of reach" in agent.results(call("read_file", path=path))[0]


def test_a_miscopied_path_is_refused_with_the_workspaces_file_of_that_name(use, folder):
    (folder / "prices.csv").write_text("plum,7.31")
    near, far = use(call("read_file", path=f"{folder.parent}/prices.csv") + call("read_file", path="../other.csv"))
    assert json.loads(near)["error"].endswith('Did you mean "prices.csv"?')
    assert "out of reach" in far and "Did you mean" not in far


def test_gits_own_files_are_not_written(use, folder):
    [result] = use(call("write_file", path=".git/hooks/pre-commit", content="echo"))
    assert "belongs to git" in result and not (folder / ".git").exists()


def test_what_is_not_text_is_refused_without_hanging(use, folder):
    (folder / "a.bin").write_bytes(b"\x89PNG\0\0")
    os.mkfifo(folder / "pipe")
    image, pipe, null, found = use(
        call("read_file", path="a.bin")
        + call("read_file", path="pipe")
        + call("read_file", path="a\0b")
        + call("search_files", text="png")
    )
    assert "not a text file" in image and "no file" in pipe and "NUL" in null and found == "No matches."


def test_long_listings_and_searches_are_cut_and_say_so(use, folder):
    for number in range(400):
        (folder / f"{number}.txt").write_text("hay")
    listed, found = use(call("list_files") + call("search_files", text="hay"))
    assert "Only the first 300" in listed.splitlines()[300] and "Only the first 60" in found.splitlines()[60]


def test_huge_line_is_searched_and_paged_past_in_little_memory(use, folder):
    size = 400 * PIECE_CHARS
    (folder / "dump.json").write_text("x" * (size - 3) + "Needle" + "x" * PIECE_CHARS + "needle\nlast needle\n")
    use(call("list_files"))  # what is loaded on first use is not measured
    tracemalloc.start()
    try:
        found, next_line, far_in = use(
            call("search_files", text="needle")
            + call("read_file", path="dump.json", line=2)
            + call("read_file", path="dump.json", column=size - 2)
        )
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    across_two_pieces, last = found.splitlines()
    assert across_two_pieces.startswith("dump.json:1: " + "x" * 80 + "Needle")
    assert (last, next_line, far_in[:7]) == ("dump.json:2: last needle", "last needle\n", "Needlex")
    assert peak < size / 4


def test_an_edit_of_a_cards_file_goes_to_a_copy(agent, board, folder, tmp_path):
    card = agent.card(workspace=f"dir:{folder}")
    given = board.attach(card, str(tmp_path / "outside.txt"))
    edits = (
        call("edit_file", path=given.path, old="words", new="x")
        + call("read_file", path="outside.txt")
        + call("edit_file", path="outside.txt", old="words", new="notes")
        + call("edit_file", path="outside.txt", old="private", new="our")
        + call("read_file", path="outside.txt")
    )
    refusal, original, first, _, copy = agent.results(edits, card)
    assert (original, copy) == ("private words", "our notes")
    assert "To edit a copy" in refusal
    assert "new copy" in first
    assert (folder / "outside.txt").read_text() == "our notes"
    assert Path(given.path).read_text() == "private words"
