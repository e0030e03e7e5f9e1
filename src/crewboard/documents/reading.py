"""PDF, Word, Excel and PowerPoint files as text."""

import io
import re
from pathlib import Path
from typing import Any, TextIO

from crewboard.documents.parser_process import ParserProcess
from crewboard.domain.errors import Invalid

PDF_START = b"%PDF-"
ZIP_START = b"PK\x03\x04"
OLD_OFFICE_START = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
CUT_SHORT = "[The rest could not be read: "
_SUFFIXES = {".pdf", ".doc", ".docx", ".xls", ".xlsx", ".xlsm", ".ods", ".ppt", ".pptx"}
_ZIP_INDEX_BYTES = 1024 * 1024
_MOST_KEPT = 64
_MOST_RUNNING = 3
_GAP_IN_CJK = re.compile(r"(?<=[\u3000-\u9fff]) (?=[\u3000-\u9fff])")
_IMAGE_NOTE = re.compile(r"\[Image (\d{1,6}): ")


def is_document(path: Path) -> bool:
    """Say whether the file is for `Documents` to read. Its content decides: an ".xls" that is really text is not."""
    with path.open("rb") as file:
        head = file.read(1024)
        is_named_so = path.suffix.lower() in _SUFFIXES
        if head.startswith(ZIP_START):
            file.seek(max(0, path.stat().st_size - _ZIP_INDEX_BYTES))
            return is_named_so or b"vnd.oasis.opendocument" in head or b"[Content_Types].xml" in file.read()
    if head.lstrip().startswith(PDF_START) or head.startswith(OLD_OFFICE_START):
        return True
    return is_named_so and (not head or PDF_START in head)


def images_named(text: str) -> list[int]:
    """Return the numbers, for `page_image`, of the images that this part of a document's text names."""
    return list(dict.fromkeys(map(int, _IMAGE_NOTE.findall(text))))


def unwrapped(text: str) -> str:
    """Return text without the spaces that a PDF's line ends leave inside Chinese and Japanese words."""
    return _GAP_IN_CJK.sub("", text)


class Documents:
    """The documents that have been read. Each is parsed once, until it changes or this is closed."""

    def __init__(self) -> None:
        self._parsers: dict[tuple[int, ...], ParserProcess] = {}  # the one used last comes last
        self._is_closed = False

    def open(self, path: Path, name: str | None = None) -> TextIO:
        """Return the document's text, whose start can be read while the rest is being parsed.

        Reading raises `Invalid` if there is none to be had. If only the rest is lost, the text ends by saying so.
        """
        if self._is_closed:  # a search goes on in its thread after its run is stopped
            raise ValueError("The documents are closed.")
        status = path.stat()
        version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        parser = self._parsers.pop(version, None)
        if parser is None:
            self._make_room()
            parser = ParserProcess(path)
        self._parsers[version] = parser
        stream = io.BufferedReader(_Output(parser, name or path.name))
        return io.TextIOWrapper(stream, encoding="utf-8", errors="replace")

    def close(self) -> None:
        self._is_closed = True
        while self._parsers:
            self._parsers.popitem()[1].close()

    def _make_room(self) -> None:
        running = [version for version, parser in self._parsers.items() if parser.is_running]
        if len(running) >= _MOST_RUNNING:
            self._parsers.pop(running[0]).close()
        elif len(self._parsers) >= _MOST_KEPT:
            self._parsers.pop(next(iter(self._parsers))).close()


class _Output(io.RawIOBase):
    """What a parser wrote, followed by a note if it failed."""

    def __init__(self, parser: ParserProcess, name: str) -> None:
        self._parser = parser
        self._name = name
        self._offset = 0
        self._note: io.BytesIO | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._parser.read(self._offset, len(buffer))
        if data:
            self._offset += len(data)
            buffer[: len(data)] = data
            return len(data)
        if self._note is None:
            self._note = io.BytesIO(self._last_words().encode())
        return self._note.readinto(buffer)

    def _last_words(self) -> str:
        failure = self._parser.failure()
        if failure is None:
            return ""
        if not self._offset:
            raise Invalid(f"{self._name} {failure}")
        return f"\n{CUT_SHORT}{self._name} {failure}]\n"
