"""Choosing a file's reader by its content. Only that reader's libraries are loaded."""

from collections.abc import Iterator
from typing import BinaryIO

from crewboard.documents.reading import OLD_OFFICE_START, ZIP_START
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count


def lines(file: BinaryIO) -> Iterator[str]:
    start = _start(file)
    if start.startswith(ZIP_START):
        from crewboard.documents.readers import office
        from crewboard.documents.readers.package import Package

        return office.lines(Package(file))
    if start == OLD_OFFICE_START:
        from crewboard.documents.readers import old_office

        return old_office.lines(file)
    from crewboard.documents.readers import pdf

    return pdf.lines(file)


def image(file: BinaryIO, number: int) -> bytes:
    start = _start(file)
    if start.startswith(ZIP_START):
        from crewboard.documents.readers.package import Package

        package = Package(file)
        if not 1 <= number <= len(package.pictures):
            raise Invalid(f"has no image {number}: it has {count(len(package.pictures), 'image')}.")
        return package.read(package.pictures[number - 1])
    if start == OLD_OFFICE_START:
        raise Invalid("is in an old Office format, whose pictures cannot be read.")
    from crewboard.documents.readers import pdf

    return pdf.page_image(file, number)


def _start(file: BinaryIO) -> bytes:
    start = file.read(len(OLD_OFFICE_START))
    file.seek(0)
    if not start:
        raise Invalid("is empty: it has 0 bytes. Ask for a new copy.")
    return start
