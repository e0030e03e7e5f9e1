"""A report's blocks as Word's paragraphs, lists and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from crewboard.documents.charts import Chart, Series, Value
from crewboard.documents.pdf.tables import SIDEWAYS_POINTS, UPRIGHT_POINTS
from crewboard.documents.pdf.typeset import chart_png
from crewboard.documents.word.parts import render
from crewboard.documents.word.pictures import picture
from crewboard.documents.word.runs import Runs, run, words_of
from crewboard.domain.records import Json

INDENT_POINTS = 21
_DEEPEST_LEVEL = 8
_TWIPS = 20  # in a point


class Numbering(NamedTuple):
    """How one list marks its items."""

    form: str  # decimal or bullet
    sign: str  # of a bullet
    start: int
    level: int


@dataclass(frozen=True)
class Place:
    """Where a block stands."""

    style: str = "BodyText"
    level: int = 0  # how many lists and quotations are around it

    @property
    def room(self) -> int:
        return UPRIGHT_POINTS - self.level * INDENT_POINTS

    def inside(self, style: str) -> "Place":
        kept = self.style if self.style == "FootnoteText" else style
        return replace(self, style=kept, level=min(self.level + 1, _DEEPEST_LEVEL))


class Blocks:
    """Writes block nodes, and gathers the numberings of their lists."""

    def __init__(self, runs: Runs, color: str) -> None:
        self.numberings: list[Numbering] = []
        self._runs = runs
        self._color = color

    def of(self, nodes: Sequence[Json], place: Place) -> str:
        return "".join(self._block(node, place) for node in nodes)

    def marked(self, nodes: Sequence[Json], place: Place, mark: str = "", numbering: int = 0) -> str:
        """Return a list item or a footnote, whose first paragraph carries its mark or number."""
        words = ""
        if nodes and nodes[0]["type"] == "paragraph":
            words = self._runs.of(nodes[0], place.room)
            nodes = nodes[1:]
        return paragraph(mark + words, place, numbering=numbering) + self.of(nodes, place)

    def _block(self, node: Json, place: Place) -> str:
        match node["type"]:
            case "heading":
                return paragraph(self._runs.of(node, place.room), replace(place, style=f"Heading{node['level']}"))
            case "bullet_list" | "ordered_list":
                return self._list(node, place)
            case "blockquote":
                return self.of(node["children"], place.inside("Quote"))
            case "fence" | "code_block":
                return paragraph(run(node["text"]), replace(place, style="Code"))
            case "hr":
                return paragraph("", replace(place, style="Rule"))
            case "table":
                return self._table(node, place)
            case "chart":
                return self._chart(node, place)
        return self._paragraph(node, place)

    def _paragraph(self, node: Json, place: Place) -> str:
        words = self._runs.of(node, place.room)
        parts = [part for inline in node["children"] for part in inline["children"]]
        if [part["type"] for part in parts] != ["image"]:
            return paragraph(words, place, keeps_next=node.get("introduces", False))
        caption = words_of(node)
        figure = paragraph(words, replace(place, style="Figure"), keeps_next=bool(caption))
        if not caption:
            return figure
        return figure + paragraph(run(caption), replace(place, style="Caption"))

    def _list(self, node: Json, place: Place) -> str:
        is_ordered = node["type"] == "ordered_list"
        if is_ordered:
            usual = self._numbering(Numbering("decimal", "", node["start"], place.level))
        else:
            usual = self._numbering(Numbering("bullet", "•–"[place.level % 2], 1, place.level))
        items = []
        inside = place.inside("ListParagraph")
        for item in node["children"]:
            box = "☑" if item["checked"] else "☐"
            if item["checked"] is None:
                items.append(self.marked(item["children"], inside, numbering=usual))
            elif is_ordered:
                items.append(self.marked(item["children"], inside, run(box + " "), usual))
            else:
                boxes = self._numbering(Numbering("bullet", box, 1, place.level))
                items.append(self.marked(item["children"], inside, numbering=boxes))
        return "".join(items)

    def _numbering(self, numbering: Numbering) -> int:
        """Return its id. Each numbered list has its own, or Word would count on from the list before."""
        if numbering.form == "bullet" and numbering in self.numberings:
            return self.numberings.index(numbering) + 1
        self.numberings.append(numbering)
        return len(self.numberings)

    def _table(self, node: Json, place: Place) -> str:
        room = SIDEWAYS_POINTS if node["is_sideways"] else place.room
        widths = [room * share / sum(node["widths"]) for share in node["widths"]]
        rows = [
            [self._runs.of(cell, max(10, width - 10)) for cell, width in zip(row["children"], widths, strict=True)]
            for part in node["children"]
            for row in part["children"]
        ]
        return render(
            "table.xml",
            rows=rows,
            widths=[round(width * _TWIPS) for width in widths],
            indent=place.level * INDENT_POINTS * _TWIPS,
            layout=node,
        )

    def _chart(self, node: Json, place: Place) -> str:
        series = [Series(one["name"], [value and Value(**value) for value in one["values"]]) for one in node["series"]]
        chart = Chart(node["kind"], node["title"], node["unit"], node["labels"], series)
        drawing = self._runs.drawing(picture(chart_png(chart, self._color)), _description(chart), place.room)
        return paragraph(drawing, replace(place, style="Figure"))


def paragraph(runs: str, place: Place, *, numbering: int = 0, keeps_next: bool = False) -> str:
    properties = f'<w:pStyle w:val="{place.style}"/>'
    if keeps_next:
        properties += "<w:keepNext/>"
    if numbering:
        properties += f'<w:numPr><w:ilvl w:val="{place.level - 1}"/><w:numId w:val="{numbering}"/></w:numPr>'
    elif place.level:
        properties += f'<w:ind w:left="{place.level * INDENT_POINTS * _TWIPS}"/>'
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def _description(chart: Chart) -> str:
    """Return the chart in words, for a reader who cannot see it."""
    sentences = [chart.title, chart.unit]
    for series in chart.series:
        pairs = zip(chart.labels, series.values, strict=True)
        sentences.append(f"{series.name}: " + ", ".join(f"{label} {value.text}" for label, value in pairs if value))
    return ". ".join(filter(None, sentences))
