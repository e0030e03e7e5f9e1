"""The zip of XML parts that a Word, Excel or PowerPoint file is.

Elements and attributes are matched by their local names, since the strict and the usual format differ in namespaces.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from crewboard.documents import limits
from crewboard.documents.readers import notation
from crewboard.domain.errors import Invalid, TooLarge


class Package:
    def __init__(self, file: BinaryIO) -> None:
        self._zip = zipfile.ZipFile(file)
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    @cached_property
    def pictures(self) -> list[str]:
        """The names of the pictures. A picture's number is its place here."""
        names = (name for name in self._entries if "media/" in name and not name.endswith("/"))
        return sorted(names, key=lambda name: (len(name), name))

    def read(self, name: str) -> bytes:
        if name not in self:
            raise ValueError(f"its part {name} is missing")
        entry = self._entries[name.lower()]
        if entry.flag_bits & 1:
            raise Invalid(notation.LOCKED)
        if entry.file_size > limits.UNPACKED_MEGABYTES << 20:
            raise TooLarge(f"unpacks to over {limits.UNPACKED_MEGABYTES} MB, which is the limit.")
        return self._zip.read(entry)


@dataclass(frozen=True)
class Link:
    kind: str  # such as "worksheet"
    target: str  # a part's name, or an address outside the file


@dataclass(frozen=True)
class Part:
    package: Package
    name: str  # empty for the package itself

    @cached_property
    def xml(self) -> Element:
        return fromstring(self.package.read(self.name))

    @cached_property
    def links(self) -> dict[str, Link]:
        folder, file = posixpath.split(self.name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing not in self.package:
            return {}
        links = {}
        for link in Part(self.package, listing).xml:
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            links[link.get("Id", "")] = Link(posixpath.basename(link.get("Type", "")), target)
        return links

    def related(self, kind: str) -> list["Part"]:
        return [Part(self.package, link.target) for link in self.links.values() if link.kind == kind]

    def elements(self, kind: str, name: str) -> Iterator[Element]:
        """Yield the elements of this name in the related parts of this kind."""
        for part in self.related(kind):
            yield from below(part.xml, name)

    def target(self, element: Element) -> str:
        """Return the name or address that the element links to, or an empty string."""
        for key, value in element.items():
            if "relationships}" in key and value in self.links:
                return self.links[value].target
        return ""

    def linked(self, element: Element) -> "Part":
        return Part(self.package, self.target(element))


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def below(element: Element, name: str) -> Iterator[Element]:
    return element.iterfind(f".//{{*}}{name}")


def children(element: Element, name: str) -> list[Element]:
    return element.findall(f"{{*}}{name}")


def child(element: Element, path: str) -> Element | None:
    """Return the first element at a path of local names, such as "pPr/numPr"."""
    return element.find("{*}" + path.replace("/", "/{*}"))


def attribute(element: Element | None, name: str) -> str:
    if element is None:
        return ""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def setting(element: Element, path: str) -> str:
    """Return the `val` of the element at the path, or an empty string."""
    return attribute(child(element, path), "val")


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")
