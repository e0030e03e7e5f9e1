"""What stands inside a Word paragraph: text, links, pictures and references to footnotes."""

import re
from collections.abc import Mapping
from html import escape
from itertools import count

from crewboard.documents.word.parts import render
from crewboard.documents.word.pictures import Picture, picture
from crewboard.domain.records import Json

TALLEST_POINTS = 560
_MARKS = {"strong": "<w:b/>", "em": "<w:i/>", "s": "<w:strike/>"}  # in the order that Word requires


class Runs:
    """Writes inline nodes, and gathers the addresses, pictures and footnotes that they refer to."""

    def __init__(self, images: Mapping[str, bytes]) -> None:
        self.links: list[str] = []
        self.pictures: list[Picture] = []
        self.note_numbers: dict[int, int] = {}  # by the note's id in the Markdown
        self._images = {name: picture(data) for name, data in images.items()}
        self._drawing_ids = count(1)

    def of(self, node: Json, room: float, marks: frozenset[str] = frozenset(), style: str = "") -> str:
        """Return the runs of a node, whose pictures may be `room` points wide."""
        match node["type"]:
            case "text":
                return run(node["text"], style, marks)
            case "code_inline":
                return run(node["text"], style or "InlineCode", marks)
            case "hardbreak":
                return run("\n")
            case "footnote_ref":
                return self._citation(node)
            case "image":
                return self.drawing(self._images[node["src"]], words_of(node), room)
            case "link" if not style:
                return self._link(node, room, marks)
        return "".join(self.of(child, room, marks | {node["type"]}, style) for child in node["children"])

    def drawing(self, image: Picture, description: str, room: float, tallest: float = TALLEST_POINTS) -> str:
        if image not in self.pictures:
            self.pictures.append(image)
        width, height = image.emus(room, tallest)
        number = self.pictures.index(image) + 1
        return render(
            "drawing.xml", id=next(self._drawing_ids), number=number, width=width, height=height, words=description
        )

    def _link(self, node: Json, room: float, marks: frozenset[str]) -> str:
        self.links.append(node["href"])
        number = len(self.links)
        words = "".join(self.of(child, room, marks, "Hyperlink") for child in node["children"])
        address = run(f" ({node['address']})") if node["address"] else ""
        return f'<w:hyperlink r:id="link{number}">{words}</w:hyperlink>{address}'

    def _citation(self, node: Json) -> str:
        """Return a footnote's mark. Word allows a note only one, so later ones are fields that follow its number."""
        comma = run(",", "FootnoteReference") if node["follows_another"] else ""
        if node["id"] in self.note_numbers:
            number = self.note_numbers[node["id"]]
            mark = run(str(number), "FootnoteReference")
            return f'{comma}<w:fldSimple w:instr="NOTEREF _RefNote{number} \\f \\h">{mark}</w:fldSimple>'
        number = len(self.note_numbers) + 1
        self.note_numbers[node["id"]] = number
        mark = f'<w:r><w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr><w:footnoteReference w:id="{number}"/></w:r>'
        return comma + note_bookmark(number, mark)


def note_bookmark(number: int, mark: str) -> str:
    return f'<w:bookmarkStart w:id="{number}" w:name="_RefNote{number}"/>{mark}<w:bookmarkEnd w:id="{number}"/>'


def run(text: str, style: str = "", marks: frozenset[str] = frozenset()) -> str:
    properties = f'<w:rStyle w:val="{style}"/>' if style else ""
    properties += "".join(xml for mark, xml in _MARKS.items() if mark in marks)
    pieces = "".join(map(_piece, re.split(r"([\n\t])", text)))
    return f"<w:r><w:rPr>{properties}</w:rPr>{pieces}</w:r>"


def words_of(node: Json) -> str:
    return str(node.get("text", "")) + "".join(map(words_of, node["children"]))


def _piece(text: str) -> str:
    if text == "\n":
        return "<w:br/>"
    if text == "\t":
        return "<w:tab/>"
    return f'<w:t xml:space="preserve">{escape(text)}</w:t>'
