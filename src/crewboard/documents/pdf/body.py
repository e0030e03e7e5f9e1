"""A report's Markdown as the tree of JSON that its template draws."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote, unquote

from markdown_it.tree import SyntaxTreeNode

from crewboard.documents import charts, markdown
from crewboard.documents.branding import read_image
from crewboard.documents.pdf import tables
from crewboard.domain.records import Json

FindFile = Callable[[str], Path | None]
_UNDEFINED_FOOTNOTE = re.compile(r"\[\^[^\s\]]+\]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|#|$", re.IGNORECASE)


class Body:
    """The blocks of a report, with the images that they need and what their author should know."""

    def __init__(self, text: str, title: str, find_file: FindFile) -> None:
        self.images: dict[str, bytes] = {}
        self.warnings: list[str] = []
        self._find_file = find_file
        self._image_names: dict[Path, str] = {}
        self._cited: set[int] = set()
        blocks = markdown.parse(text).children
        if blocks and blocks[0].tag == "h1" and markdown.plain_text(blocks[0]).lower() == title.strip().lower():
            blocks = blocks[1:]
        footnotes = blocks.pop().children if blocks and blocks[-1].type == "footnote_block" else []
        self._top_level = min((int(block.tag[1]) for block in blocks if block.type == "heading"), default=1)
        self.blocks = _with_sideways_pages([self._node(block) for block in blocks])
        self.footnotes = [self._node(footnote) for footnote in footnotes]
        self.uncited = [footnote.meta["id"] for footnote in footnotes if footnote.meta["id"] not in self._cited]
        for number in self.uncited:
            label = footnotes[number].meta["label"]
            self.warnings.append(f"The text never cites [^{label}], so that note stands at the end. Cite or remove it.")

    def _node(self, node: SyntaxTreeNode) -> Json:
        children = [self._node(child) for child in node.children]
        for before, child in pairwise([{"type": ""}, *children]):
            if child["type"] == "footnote_ref":
                child["follows_another"] = before["type"] == "footnote_ref"
        return {"type": node.type, "children": children, **self._details(node)}

    def _details(self, node: SyntaxTreeNode) -> Json:
        match node.type:
            case "text":
                return self._text(node)
            case "softbreak":
                return {"type": "hardbreak"}
            case "code_inline" | "code_block" | "fence":
                return self._code(node)
            case "heading":
                return {"level": max(1, int(node.tag[1]) - self._top_level + 1), "words": markdown.plain_text(node)}
            case "paragraph":
                return {"introduces": markdown.plain_text(node).endswith((":", "："))}
            case "ordered_list":
                return {"start": int(node.attrs.get("start", 1))}
            case "list_item":
                return {"checked": node.meta.get("checked")}
            case "footnote_ref":
                return self._citation(node)
            case "link":
                return self._link(node)
            case "image":
                return self._image(node)
            case "table":
                return self._table(node)
        return {}

    def _text(self, node: SyntaxTreeNode) -> Json:
        for mark in _UNDEFINED_FOOTNOTE.findall(node.content):
            self.warnings.append(f'The footnote {mark} is not defined. Add a line "{mark}: its source".')
        return {"text": node.content}

    def _code(self, node: SyntaxTreeNode) -> Json:
        language = "".join(node.info.lower().split()[:1])
        if language == "chart":
            return {"type": "chart", **chart_json(charts.parse_chart(node.content))}
        if language == "mermaid":
            self.warnings.append("A mermaid diagram is printed as code. Use a chart, a table or an image.")
        return {"text": node.content.removesuffix("\n"), "language": language}

    def _citation(self, node: SyntaxTreeNode) -> Json:
        """A note goes at the foot of the page where the running text first cites it."""
        number = node.meta["id"]
        is_first = number not in self._cited and not _is_inside(node, "footnote") and not _is_inside(node, "image")
        if is_first:
            self._cited.add(number)
        return {"id": number, "is_first": is_first}

    def _link(self, node: SyntaxTreeNode) -> Json:
        address = str(node.attrs["href"])
        if markdown.is_web_address(address):
            # On paper, a source that is only a link is no source.
            is_spelled_out = _is_inside(node, "footnote") and node.markup != "autolink"
            return {"href": address, "address": unquote(address) if is_spelled_out else None}
        if _SCHEME.match(address):
            return {"type": "inline"}
        file = self._find_file(unquote(address))
        if not file:
            self.warnings.append(f"There is no file {unquote(address)}, so the link to it is plain text.")
            return {"type": "inline"}
        is_named = file.name in markdown.plain_text(node)
        return {"href": quote(file.name), "address": None if is_named else file.name}

    def _image(self, node: SyntaxTreeNode) -> Json:
        address = str(node.attrs["src"])
        if markdown.is_web_address(address):
            words = {"type": "text", "text": node.content or address, "children": []}
            return {"type": "link", "href": address, "address": None, "children": [words]}
        file = self._find_file(unquote(address))
        if not file:
            self.warnings.append(f"There is no image {unquote(address)[:200]}, so it is left out.")
            return {"type": "inline", "children": []}
        if file not in self._image_names:
            self._image_names[file] = f"{len(self.images)}.image"
            self.images[self._image_names[file]] = read_image(file)
        return {"src": self._image_names[file]}

    def _table(self, node: SyntaxTreeNode) -> Json:
        layout = tables.lay_out(node)
        if layout.is_squeezed or layout.is_sideways:
            heading = markdown.plain_text(node.children[0].children[0].children[0])
            outcome = "its words may be broken" if layout.is_squeezed else "it is on a sideways page"
            self.warnings.append(f'The table that starts "{heading}" is too wide, so {outcome}. Use fewer columns.')
        return layout._asdict()


def chart_json(chart: charts.Chart) -> Json:
    series = [{"name": one.name, "values": [value and value._asdict() for value in one.values]} for one in chart.series]
    return {**vars(chart), "series": series, "axis": [mark._asdict() for mark in charts.axis(chart)]}


def _with_sideways_pages(blocks: list[Json]) -> list[Json]:
    """Put each very wide table on a turned page, together with the headings and the sentence that lead up to it."""
    grouped: list[Json] = []
    for block in blocks:
        if not block.get("is_sideways"):
            grouped.append(block)
            continue
        page = [block]
        while grouped and (grouped[-1]["type"] == "heading" or grouped[-1].get("introduces")):
            page.insert(0, grouped.pop())
        if grouped and grouped[-1]["type"] == "sideways":
            grouped[-1]["children"] += page
        else:
            grouped.append({"type": "sideways", "children": page})
    return grouped


def _is_inside(node: SyntaxTreeNode, kind: str) -> bool:
    return node.parent is not None and (node.parent.type == kind or _is_inside(node.parent, kind))
