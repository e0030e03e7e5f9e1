"""Choosing the reader for a zipped Office file."""

from collections.abc import Iterator

from crewboard.documents.readers import open_spreadsheet, slides, word, workbook
from crewboard.documents.readers.package import Package, Part, tag
from crewboard.domain.errors import Invalid

_READERS = {"document": word.lines, "workbook": workbook.lines, "presentation": slides.lines}


def lines(package: Package) -> Iterator[str]:
    if "mimetype" in package and b"opendocument.spreadsheet" in package.read("mimetype"):
        return open_spreadsheet.lines(package)
    for main in Part(package, "").related("officeDocument"):
        if main.name.endswith(".xml") and tag(main.xml) in _READERS:
            return _READERS[tag(main.xml)](main)
    raise Invalid("is not in a format that can be read. Ask for it as .docx, .xlsx, .pptx or PDF.")
