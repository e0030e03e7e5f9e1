"""Markdown laid out for a phone's chat window, which has no headings, lists, tables or footnotes of its own."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from crewboard.documents import markdown
from crewboard.domain.formatted import Span, is_same_address, joined

PHONE_COLUMNS = 32  # of fixed-width text
LONGEST_LINK = 500  # a longer address is written out, so that a link always fits in a message
_INDENT = "   "
_TICKS = {True: "☑ ", False: "☐ "}
_LANGUAGE = re.compile(r"[\w+#-]{0,20}", re.ASCII)


def spans(text: str) -> list[Span]:
    """Return a Markdown text as a chat message."""
    return joined(_blocks(markdown.parse(text).children, Span(""), "", "\n\n"))


def _between(gap: Span, parts: Iterable[list[Span]]) -> list[Span]:
    found: list[Span] = []
    for part in filter(None, parts):
        if found:
            found.append(gap)
        found += part
    return found


def _blocks(nodes: Sequence[SyntaxTreeNode], style: Span, margin: str, gap: str) -> list[Span]:
    """Lay blocks out one below another. `style` is the formatting that they inherit."""
    return _between(style._replace(text=gap + margin), (_block(node, style, margin) for node in nodes))


def _block(node: SyntaxTreeNode, style: Span, margin: str) -> list[Span]:
    match node.type:
        case "heading":
            return _inline(node, style._replace(bold=True), margin)
        case "fence" | "code_block":
            language = _LANGUAGE.findall(node.info.strip())[0]
            return [style._replace(text=node.content.strip("\n"), listing=True, language=language)]
        case "blockquote":
            return _blocks(node.children, style._replace(quoted=True), margin, "\n\n")
        case "bullet_list" | "ordered_list" | "footnote_block":
            first = int(node.attrs.get("start", 1))
            items = (_item(item, number, style, margin) for number, item in enumerate(node.children, first))
            return _between(style._replace(text="\n" + margin), items)
        case "table":
            return _table(node, style, margin)
        case "hr":
            return [style._replace(text="———")]
    return _inline(node, style, margin)


def _item(item: SyntaxTreeNode, number: int, style: Span, margin: str) -> list[Span]:
    """Lay out a list's item or a footnote, after its bullet or number."""
    tick = _TICKS[item.meta["checked"]] if "checked" in item.meta else ""
    if item.type == "footnote":
        marker = f"[{number}] "
    elif item.parent and item.parent.type == "ordered_list":
        marker = f"{number}. {tick}"
    else:
        marker = tick or "• "
    return [style._replace(text=marker), *_blocks(item.children, style, margin + _INDENT, "\n")]


def _inline(node: SyntaxTreeNode, style: Span, margin: str) -> list[Span]:
    match node.type:
        case "text":
            return [style._replace(text=node.content)]
        case "code_inline":
            return [style._replace(text=node.content, code=True)]
        case "softbreak" | "hardbreak":
            return [style._replace(text="\n" + margin)]
        case "footnote_ref":
            return [style._replace(text=f"[{node.meta['id'] + 1}]")]
        case "link" | "image":
            return _link(node, style, margin)
        case "strong":
            style = style._replace(bold=True)
        case "em":
            style = style._replace(italic=True)
        case "s":
            style = style._replace(struck=True)
    return _children(node, style, margin)


def _children(node: SyntaxTreeNode, style: Span, margin: str) -> list[Span]:
    return [span for child in node.children for span in _inline(child, style, margin)]


def _link(node: SyntaxTreeNode, style: Span, margin: str) -> list[Span]:
    """Lay out a link or an image. What a chat cannot open, such as a card's file, is named after the label."""
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = markdown.plain_text(node).strip()
    if address.lower().startswith(("http://", "https://")) and len(address) <= LONGEST_LINK:
        linked = style._replace(link=address)
        return _children(node, linked, margin) if label else [linked._replace(text=address)]
    name = address.removeprefix("mailto:") if markdown.is_web_address(address) else unquote(address)
    if not label:
        return [style._replace(text=name)]
    if not name or is_same_address(label, name):
        return _children(node, style, margin)
    return [*_children(node, style, margin), style._replace(text=f" ({name})")]


def _table(table: SyntaxTreeNode, style: Span, margin: str) -> list[Span]:
    """Lay out a table as a grid if that fits a phone, and otherwise as a paragraph for each row."""
    head, *body = [row.children for part in table.children for row in part.children]
    labels = [_inline(cell, style, margin) for cell in head]
    if not body:
        return _between(style._replace(text=" · "), labels)
    grid = _grid([labels, *([_inline(cell, style, margin) for cell in row] for row in body)])
    if grid:
        return [style._replace(text=grid, listing=True)]
    return _between(style._replace(text="\n\n" + margin), (_row(labels, row, style, margin) for row in body))


def _grid(rows: list[list[list[Span]]]) -> str | None:
    """Return the cells in aligned columns, unless they are too wide or would lose something."""
    if any(span.link or span.struck for row in rows for cell in row for span in cell):
        return None
    texts = [["".join(span.text for span in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["".ljust(width, "-") for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]
    # A phone's fixed-width font has no Chinese or emoji, so those would not line up.
    if all(line.isascii() and line.isprintable() and len(line) <= PHONE_COLUMNS for line in lines):
        return "\n".join(lines)
    return None


def _row(labels: list[list[Span]], cells: Sequence[SyntaxTreeNode], style: Span, margin: str) -> list[Span]:
    """Lay out a row as a line for each cell, after its column's name. The first cell is bold."""
    lines = []
    for column, (label, cell) in enumerate(zip(labels, cells, strict=True)):
        value = joined(_inline(cell, style if column else style._replace(bold=True), margin))
        if value:
            lines.append(_between(style._replace(text=": "), [joined(label), value]))
    return _between(style._replace(text="\n" + margin), lines)
