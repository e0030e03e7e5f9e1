"""Writing a page's elements as Markdown. No part is dropped for looking unimportant."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborNode

from crewboard.documents.html import tables
from crewboard.documents.html.styles import Styles

# These stand for the spaces and line ends that must outlast the collapsing of all others.
_SPACE = "\x01"
_NEWLINE = "\x02"
_COLLAPSED = re.compile(r"[\s\x01\x02]+")
_NEVER_SHOWN = {"script", "style", "template", "title", "desc", "defs", "symbol", "datalist", "annotation", "noembed"}
_HEADINGS = {"h1": "#", "h2": "##", "h3": "###", "h4": "####", "h5": "#####", "h6": "######"}
_BLOCKS = {"p", "section", "article", "main", "aside", "header", "footer", "figure", "details", "form", "dl", "hr"}
_LINES = {"div", "summary", "dt", "dd", "figcaption", "address", "fieldset", "legend", "center", "caption", "dialog"}
_SPACED = {"button", "label", "select", "textarea", "text"}
_WRAPPED = {"b": "**", "strong": "**", "code": "`"}
_PREFIXED = {"sup": "^", "sub": "_"}
_LONGEST_LINK_TEXT = 200
_ARTICLE_CHARS = 1000


@dataclass
class _Open:
    """An element whose children are being written."""

    element: LexborNode
    children: Iterator[LexborNode]
    is_verbatim: bool
    parts: list[str] = field(default_factory=list)


@dataclass
class _Table:
    rows: list[list[tables.Cell]] = field(default_factory=list)
    caption: str = ""
    is_layout: bool = False


class Writer:
    """Writes one page. It keeps its own stack, since pages nest deeper than Python's goes."""

    def __init__(self, address: str, base: str, styles: Styles) -> None:
        self._address = urldefrag(address).url
        self._base = base
        self._styles = styles
        self._tables: list[_Table] = []
        self._menus: list[str] = []
        self._numbers: list[int | None] = []  # of the next item in each open list, or None for bullets
        self.hidden_chars = 0

    def write(self, body: LexborNode) -> str:
        """Return the body's text. Its menus come last, so that the first page is the content."""
        root = _Open(body, body.iter(include_text=True), is_verbatim=False)
        stack = [root]
        while stack:
            parent = stack[-1]
            node = next(parent.children, None)
            if node is None:
                stack.pop()
                if stack:
                    stack[-1].parts.append(self._close(parent))
            elif node.is_text_node:
                text = node.text_content or ""
                parent.parts.append(text if parent.is_verbatim else _COLLAPSED.sub(" ", text))
            elif node.is_element_node and self._is_shown(node):
                self._open(node)
                stack.append(_Open(node, node.iter(include_text=True), parent.is_verbatim or node.tag == "pre"))
        menus = ["\n\n[Menus]\n", *self._menus] if "".join(self._menus).strip() else []
        return _tidy("".join([*root.parts, *menus])).replace(_SPACE, " ").replace(_NEWLINE, "\n")

    def _is_shown(self, element: LexborNode) -> bool:
        if element.tag in _NEVER_SHOWN or (element.tag == "dialog" and "open" not in element.attributes):
            return False
        if self._styles.hides(element):
            self.hidden_chars += len(element.text(strip=True))
            return False
        return True

    def _open(self, element: LexborNode) -> None:
        if element.tag == "table":
            if self._tables:
                self._tables[-1].is_layout = True
            self._tables.append(_Table(is_layout=element.attributes.get("role") == "presentation"))
        elif element.tag == "tr" and self._tables:
            self._tables[-1].rows.append([])
        elif element.tag in ("ul", "ol"):
            self._numbers.append(_number(element, "start") if element.tag == "ol" else None)

    def _close(self, done: _Open) -> str:
        element = done.element
        text = "".join(done.parts)
        if element.tag == "br":
            return "\n"
        if done.is_verbatim and element.tag not in ("table", "ul", "ol"):
            return _verbatim(element, text)
        if not text.strip():
            text = _label(element) or text
        if self._styles.strikes(element):
            text = _wrap(text, "~~")
        return self._structure(element, text)

    def _structure(self, element: LexborNode, text: str) -> str:
        tag = element.tag or ""
        if tag == "table":
            return self._table(text)
        if tag in ("td", "th", "caption") and self._tables:
            self._add_to_table(element, text)
            return f"\n{text}\n"
        if tag == "li":
            return self._item(text)
        if tag in ("ul", "ol"):
            self._numbers.pop()
            return f"\n{text}\n"
        if tag in ("a", "iframe"):
            return self._link(element, text)
        if tag == "nav" or element.attributes.get("role") == "navigation":
            self._menus.append(f"{text}\n")
            return "\n"
        return _formatted(tag, text)

    def _add_to_table(self, element: LexborNode, text: str) -> None:
        table = self._tables[-1]
        if element.tag == "caption":
            table.caption = text
        elif table.rows:
            if len(text) > _ARTICLE_CHARS and "\n#" in text:  # the cell holds an article, with its headings
                table.is_layout = True
            lines = (_tidy(text) or _icon(element)).replace(_NEWLINE, "\n").split("\n")
            content = "<br>".join(filter(None, lines))
            table.rows[-1].append(tables.Cell(content, _number(element, "colspan"), _number(element, "rowspan")))

    def _table(self, text: str) -> str:
        table = self._tables.pop()
        if table.is_layout or all(len(row) < 2 for row in table.rows) or not tables.fits(table.rows):
            return f"\n\n{text}\n\n"
        return f"\n\n{table.caption}\n\n{tables.markdown(table.rows)}\n\n"

    def _item(self, text: str) -> str:
        number = self._numbers[-1] if self._numbers else None
        if number is not None:
            self._numbers[-1] = number + 1
        marker = "-" if number is None else f"{number}."
        lines = [line for line in _tidy(text).split("\n") if line]
        return f"\n{marker} " + f"\n{_SPACE * (len(marker) + 1)}".join(lines) if lines else ""

    def _link(self, element: LexborNode, text: str) -> str:
        address = self._target(element.attributes.get("href") or element.attributes.get("src") or "")
        if element.tag == "iframe":
            return f"\n[Frame: {element.attributes.get('title') or 'untitled'}]({address})\n" if address else ""
        words = _tidy(text)
        if not address or not words:
            return text
        if "\n" in words or words.startswith("#") or len(words) > _LONGEST_LINK_TEXT:
            return f"{text}\n[Link]({address})\n"
        return text.replace(text.strip(), f"[{words}]({address})", 1)

    def _target(self, href: str) -> str | None:
        """Return the whole address, or None if it leads nowhere but this page."""
        try:
            address = urljoin(self._base, href.strip())
        except ValueError:
            return None
        if not href or urldefrag(address).url == self._address:
            return None
        return address.replace(" ", "%20") if address.startswith(("http:", "https:", "mailto:", "tel:")) else None


def _formatted(tag: str, text: str) -> str:
    if tag in _HEADINGS and text.strip():
        return f"\n\n{_HEADINGS[tag]} {' '.join(text.split())}\n\n"
    if tag == "blockquote":
        return "\n\n> " + _tidy(text).replace("\n", "\n> ") + "\n\n"
    if tag in _BLOCKS:
        return f"\n\n{text}\n\n"
    if tag in _LINES:
        return "\n" + text.strip(" ").removeprefix("\n").removesuffix("\n") + "\n"
    if tag in _SPACED:
        return f" {text} "
    if tag == "option":
        return f" [{text.strip()}] "
    if tag in _WRAPPED and "\n" not in text.strip():
        return _wrap(text, _WRAPPED[tag])
    if tag in _PREFIXED and text.strip():
        return _PREFIXED[tag] + text
    return text


def _verbatim(element: LexborNode, text: str) -> str:
    if element.tag == "div":
        return text.removesuffix("\n") + "\n"
    if element.tag != "pre":
        return text
    listing = "```\n" + text.strip("\n") + "\n```"
    return "\n\n" + listing.replace(" ", _SPACE).replace("\n", _NEWLINE) + "\n\n"


def _label(element: LexborNode) -> str:
    """Return the words that stand for an element with no text, such as an icon or a field."""
    attributes = element.attributes
    if element.tag == "input" and attributes.get("type") == "hidden":
        return ""
    if element.tag == "input" and attributes.get("type") in ("checkbox", "radio"):
        return " [x] " if "checked" in attributes else " [ ] "
    title = element.css_first("title") if element.tag == "svg" else None
    if title:
        return f" {title.text(strip=True)} "
    for name in ("alt", "aria-label", "value", "placeholder", "title"):
        if words := (attributes.get(name) or "").split():
            return f" {' '.join(words)} "
    return ""


def _icon(cell: LexborNode) -> str:
    """Name the unlabelled icon that is all of a cell, because an empty cell would read as "no"."""
    icon = cell.css_first("img, use") or cell.css_first("svg, i[class], span[class]")
    if icon is None:
        return ""
    names = (icon.attributes.get(name) for name in ("src", "href", "xlink:href", "class"))
    name = next(filter(None, names), "unnamed")
    return f"[icon: {name.rpartition('/')[2][:60]}]"


def _number(element: LexborNode, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", element.attributes.get(attribute) or "")
    return int(digits[1]) if digits else 1


def _wrap(text: str, mark: str) -> str:
    words = text.strip()
    return text.replace(words, f"{mark}{words}{mark}", 1) if words else text


def _tidy(text: str) -> str:
    lines = (" ".join(filter(None, line.split(" "))) for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
