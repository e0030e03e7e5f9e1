"""What Word, Excel and PowerPoint draw alike: shapes' text, tables, pictures, charts and diagrams."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from crewboard.documents.readers import notation, number_formats
from crewboard.documents.readers.package import Part, attribute, below, child, children, is_true, setting, tag

_SERIES_DATA = ("val", "yVal", "bubbleSize")


def lines(part: Part, element: Element) -> Iterator[str]:
    """Yield what the element and all below it show."""
    match tag(element):
        case "p":
            if text := paragraph(part, element):
                yield text
        case "tbl":
            yield from notation.table(_rows(part, element))
        case "pic":
            description = attribute(child(element, "nvPicPr/cNvPr"), "descr")
            yield from (picture(part, blip, description) for blip in below(element, "blip"))
        case "blip":
            yield picture(part, element)
        case "chart":
            yield from _chart(part.linked(element))
        case "relIds":
            diagram = part.linked(element)
            yield "[Diagram]"
            yield from lines(diagram, diagram.xml)
        case "oleObj" | "OLEObject":
            yield f"[An embedded file, which is not read: {element.get('progId') or element.get('ProgID')}]"
        case "AlternateContent":
            yield from lines(part, element[0])
        case _:
            for inner in element:
                yield from lines(part, inner)


def paragraph(part: Part, element: Element) -> str:
    pieces = []
    for run in element:
        text = "\n" if tag(run) == "br" else "".join(piece.text or "" for piece in below(run, "t"))
        link = child(run, "rPr/hlinkClick")
        if link is not None and part.target(link):
            text = f"[{text}]({part.target(link)})"
        pieces.append(text)
    text = "".join(pieces).strip()
    level = int(attribute(child(element, "pPr"), "lvl") or 0)
    return "  " * level + text if text else ""


def picture(part: Part, element: Element, description: str = "") -> str:
    name = part.target(element).lower()
    if name not in part.package.pictures:
        return f"[A picture that is not stored in the file] {description}".strip()
    what = f"a picture, described as: {description}" if description else "a picture"
    return notation.image(part.package.pictures.index(name) + 1, what)


def _rows(part: Part, table: Element) -> list[list[str]]:
    rows = []
    above: dict[int, str] = {}
    for row in children(table, "tr"):
        cells = []
        for column, cell in enumerate(children(row, "tc")):
            if is_true(cell.get("hMerge")):
                cells.append(notation.MERGED_WITH_LEFT)
            elif is_true(cell.get("vMerge")):
                cells.append(notation.merged_with_above(above.get(column, "")))
            else:
                above[column] = "\n".join(lines(part, cell))
                cells.append(above[column])
        rows.append(cells)
    return rows


def _chart(part: Part) -> Iterator[str]:
    """Yield a chart's titles, and the figures that it was last drawn from."""
    titles = (_words(title) for title in below(part.xml, "title"))
    yield f"[Chart: {'; '.join(filter(None, titles)) or 'no title'}]"
    is_1904 = is_true(setting(part.xml, "date1904"))
    rows: list[list[str]] = []
    heading = None
    for series in below(part.xml, "ser"):
        labels = _points([*children(series, "cat"), *children(series, "xVal")], is_1904)
        name = " ".join(map(_words, children(series, "tx")))
        for kind in _SERIES_DATA:
            values = _points(children(series, kind), is_1904)
            if not values:
                continue
            places = sorted(labels.keys() | values.keys())
            names = ["Series", *(labels.get(place, str(place + 1)) for place in places)]
            if names != heading:
                heading = names
                rows.append(names)
            rows.append([name, *(values.get(place, "") for place in places)])
    yield from notation.table(rows)
    if not rows:
        yield "[Its figures could not be read from the chart.]"


def _words(element: Element) -> str:
    return "".join(piece.text or "" for piece in element.iter() if tag(piece) in ("t", "v"))


def _points(sources: Iterable[Element], is_1904: bool) -> dict[int, str]:
    points: dict[int, str] = {}
    for source in sources:
        code = source.findtext(".//{*}formatCode")
        for point in below(source, "pt"):
            text = point.findtext("{*}v", "")
            if code:
                text = number_formats.shown(text, code, is_1904)
            place = int(point.get("idx", 0))
            points[place] = f"{text} {points.get(place, '')}".strip()  # a label can have several levels
    return points
