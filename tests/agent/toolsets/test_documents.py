import re

import psutil

from crewboard.agent.tool_results import CANNOT_SEE
from tests.support import documents
from tests.support.documents import paragraph
from tests.support.model import call


def images_sent(server):
    return server.requests[-1].raw.count(b"data:image/")


def test_a_search_gives_the_line_to_read_from_and_leaves_no_parser(use, folder):
    documents.word(folder / "brief.docx", paragraph("word " * 30) * 300 + paragraph("负责人是张三"))
    first, found, last = use(
        call("read_file", path="brief.docx")
        + call("search_files", text="张三")
        + call("read_file", path="brief.docx", line=601)
    )
    assert re.search(r"\[More follows. Continue with line=\d+\]$", first)
    assert found == "brief.docx:601: 负责人是张三"
    assert last.strip() == "负责人是张三"
    assert not [one for one in psutil.Process().children() if "documents.readers" in " ".join(one.cmdline())]


def test_a_search_names_what_it_could_not_look_into(use, folder):
    documents.scan(folder / "scan.pdf")
    (folder / "cut.docx").write_bytes(b"PK\x03\x04 and no more")
    [found] = use(call("search_files", text="total"))
    assert found.startswith("No matches.\n[Not searched: cut.docx is damaged")
    assert found.endswith("pictures are not searched. There are some in: scan.pdf]")


def test_scanned_pages_go_to_a_model_that_can_see(use, folder, server):
    documents.scan(folder / "scan.pdf", pages=5)
    use(call("read_file", path="scan.pdf") + call("read_file", path="scan.pdf", image=5))
    assert images_sent(server) == 5
    assert "[Not shown: images 5." in server.requests[-1].text


def test_a_model_that_cannot_see_is_told_of_a_scan(use, folder, server, monkeypatch):
    monkeypatch.setattr("crewboard.agent.vision.can_see", lambda job: False)
    documents.scan(folder / "scan.pdf")
    [page] = use(call("read_file", path="scan.pdf"))
    assert "has no text" in page and CANNOT_SEE in page
    assert images_sent(server) == 0


def test_an_env_file_is_never_read_as_a_document(use, folder):
    (folder / ".env").write_text("%PDF-1.4\nTOKEN=a-private-value\n")
    [page] = use(call("read_file", path=".env"))
    assert "TOKEN=" in page and "a-private-value" not in page


def test_a_chinese_word_is_found_across_a_line_end(use, folder):
    documents.word(folder / "a.docx", paragraph("内容的真 实性"))
    assert use(call("search_files", text="真实")) == ["a.docx:1: 内容的真实性"]
