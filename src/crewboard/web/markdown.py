"""Untrusted Markdown as HTML that runs nothing and fetches nothing."""

from functools import lru_cache
from html import escape
from posixpath import basename
from typing import NamedTuple
from urllib.parse import unquote, urlencode

import nh3
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from crewboard.documents import markdown

_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong sup table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}},
    allowed_classes={"li": {"task"}, "ol": {"footnotes"}, "span": {"tick"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    link_rel="noopener noreferrer nofollow",
    url_schemes={"http", "https", "mailto"},
)
_OPENING_CHARS = 500
_TRACEBACK = "Traceback (most recent call last):"  # programs and agents print one with no fence around it
_TICKS = {True: "☑", False: "☐"}


class Files(NamedTuple):
    """The files that a text can link to."""

    board: str = ""
    ids: tuple[tuple[str, int], ...] = ()  # by name


_NO_FILES = Files()


@lru_cache(maxsize=256)  # an open drawer is rendered again at each change
def render(text: str, files: Files = _NO_FILES) -> Markup:
    return Markup(_CLEANER.clean(_html(markdown.parse(text), files)))


@lru_cache(maxsize=256)
def opening(text: str) -> str:
    """Return the first words of a text, without their formatting."""
    if _TRACEBACK in text:
        return text
    lines = [node for node in markdown.parse(text[:_OPENING_CHARS]).walk() if node.type == "inline"]
    return " ".join(map(markdown.plain_text, lines)) or text


def _html(node: SyntaxTreeNode, files: Files) -> str:
    inner = "".join([_html(child, files) for child in node.children])
    match node.type:
        case "root" | "inline":
            return inner
        case "text":
            return escape(node.content)
        case "code_inline":
            return f"<code>{escape(node.content)}</code>"
        case "fence" | "code_block":
            return f"<pre><code>{escape(node.content)}</code></pre>"
        case "softbreak" | "hardbreak" | "hr":
            return f"<{node.tag}>"
        case "link":
            return _link(str(node.attrs["href"]), inner, files)
        case "image":  # fetching it would tell its host whatever an agent had put in the address
            address = str(node.attrs["src"])
            return _link(address, f"Image: {escape(node.content or unquote(address))}", files)
        case "ordered_list":
            return f'<ol start="{node.attrs.get("start", 1)}">{inner}</ol>'
        case "list_item" if "checked" in node.meta:
            return f'<li class="task">{inner}</li>'
        case "paragraph" if node.children and _TRACEBACK in node.children[0].content:
            return f"<pre><code>{escape(node.children[0].content)}</code></pre>"
        case "strong" if node.markup == "__" and inner.isascii() and inner.isidentifier():  # a name such as __main__
            return f"__{inner}__"
        case "paragraph":
            return _paragraph(node, inner)
        case "footnote_ref":
            return f"<sup>[{node.meta['id'] + 1}]</sup>"
        case "footnote_block":
            return f'<ol class="footnotes">{inner}</ol>'
        case "footnote":
            return f"<li>{inner}</li>"
    return f"<{node.tag}>{inner}</{node.tag}>"


def _paragraph(node: SyntaxTreeNode, inner: str) -> str:
    item = node.parent
    if item and item.type == "list_item" and "checked" in item.meta and item.children[0] is node:
        inner = f'<span class="tick">{_TICKS[item.meta["checked"]]}</span>{inner}'
    return inner if node.hidden else f"<p>{inner}</p>"


def _link(address: str, label: str, files: Files) -> str:
    """Return a link to the web or to one of the files. Any other leads nowhere, least of all into the dashboard."""
    if markdown.is_web_address(address):
        return f'<a href="{escape(address)}">{label}</a>'
    # A file is kept under its name alone, wherever it was in the workspace.
    file_id = dict(files.ids).get(basename(unquote(address)))
    if file_id is None:
        return f"<a>{label}</a>"
    query = urlencode({"inline": "true", "board": files.board})
    return f'<a href="/files/{file_id}?{escape(query)}">{label}</a>'
