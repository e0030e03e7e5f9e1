import io
import os
import struct
import subprocess
import zipfile

import pytest
from PIL import Image

from crewboard.documents import limits
from crewboard.documents.page_images import page_image
from crewboard.documents.reading import OLD_OFFICE_START, is_document
from crewboard.domain.errors import Invalid
from tests.support import documents
from tests.support.documents import paragraph


def old_office(stream):
    """A compound file with one empty stream: its header, its table of sectors and its directory."""

    def entry(name, kind, child):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBiii36xii4x", name, len(name), kind, 1, -1, -1, child, -2, 0)

    header = OLD_OFFICE_START + struct.pack("<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = struct.pack("<2i", -3, -2)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, -1)
    return header.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7\nand no more", "is damaged"),
        (b"PK\x03\x04 and no more", "is damaged"),
        (old_office("EncryptedPackage"), "is locked with a password"),
        (old_office("WordDocument"), "is in Word's old format.*as .docx"),
        (old_office("PowerPoint Document"), "is in PowerPoint's old format.*as .pptx"),
    ],
    ids=["empty", "pdf", "zip", "locked", "doc", "ppt"],
)
def test_an_unreadable_file_is_refused_with_the_reason(content, reason, opened, tmp_path):
    path = tmp_path / "报告.docx"
    path.write_bytes(content)
    assert is_document(path)
    with pytest.raises(Invalid, match=f"^报告.docx {reason}"):
        opened.open(path).read()


def test_content_tells_the_kind_where_the_name_lies(opened, tmp_path):
    word = documents.word(tmp_path / "brief.txt", paragraph("Hello"))
    assert is_document(word) and opened.open(word).read() == "Hello\n\n"
    (tmp_path / "export.xls").write_text("name\ttotal\n")
    (tmp_path / "notes.md").write_text("A PDF starts with %PDF-1.7")
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        archive.writestr("a.py", "")
    assert not any(is_document(tmp_path / name) for name in ("export.xls", "notes.md", "code.zip"))


def test_a_document_is_parsed_once_until_it_changes(opened, tmp_path, monkeypatch):
    started = []
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **named: started.append(given) or start(*given, **named))
    path = documents.word(tmp_path / "a.docx", paragraph("old"))
    assert opened.open(path).read() == opened.open(path).read() == "old\n\n"
    assert len(started) == 1
    documents.word(path, paragraph("a new text"))
    assert opened.open(path).read() == "a new text\n\n"


def test_a_parser_that_hangs_is_ended(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1)
    os.mkfifo(tmp_path / "slow.pdf")
    with open(tmp_path / "slow.pdf", "r+b", buffering=0), pytest.raises(Invalid, match="takes over 1 seconds"):
        opened.open(tmp_path / "slow.pdf").read()  # the pipe is held open, and nothing is written


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux limits a process's memory")
def test_a_parser_is_held_to_its_memory(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_MEGABYTES", 60)
    path = documents.word(tmp_path / "a.docx", "<w:p/>" * 2_000_000)
    with pytest.raises(Invalid, match="needs over 60 MB of memory"):
        opened.open(path).read()


def test_a_part_that_unpacks_too_far_is_refused(parsed, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_MEGABYTES", 1)
    with pytest.raises(Invalid, match="unpacks to over 1 MB"):
        parsed(documents.word(tmp_path / "a.docx", " " * 2_000_000))


def test_text_that_breaks_off_says_so(opened, tmp_path):
    body = paragraph("The start") + paragraph("The rest", '<w:outlineLvl w:val="broken"/>')
    text = opened.open(documents.word(tmp_path / "a.docx", body)).read()
    assert text.startswith("The start\n")
    assert "[The rest could not be read: a.docx is damaged" in text


def test_a_page_of_any_size_becomes_an_image_for_a_model(tmp_path):
    path = documents.pdf(tmp_path / "a.pdf", "One #page(width: 400cm, height: 100cm, fill: rgb(0, 0, 255))[]")
    image = Image.open(io.BytesIO(page_image(path, 2)))
    assert image.width == pytest.approx(1568, abs=1)
    assert image.convert("RGB").getpixel((9, 9)) == (0, 0, 255)
    with pytest.raises(Invalid, match="has no page 3: it has 2 pages"):
        page_image(path, 3)


def test_an_office_file_gives_its_picture(tmp_path):
    assert page_image(documents.word(tmp_path / "a.docx", ""), 1) == documents.png()
