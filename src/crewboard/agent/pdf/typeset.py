"""The Markdown reaches the template as a tree of JSON, so nothing in it is ever read as Typst."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

import typst
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from crewboard.domain.errors import Invalid, NotFound, TooLarge
from crewboard.domain.records import Json

TEMPLATE = Path(__file__).with_name("report.typ")
IMAGE_MEGABYTES = 20
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_BOLD = re.compile(r"\*\*(\S(?:.*?\S)??)\*\*")
_PAGE_TREE = re.compile(rb"/Type\s*/Pages\s*/Count (\d+)")
_DRAW = b"#sys.inputs.text"


class Cover(NamedTuple):
    title: str
    subtitle: str
    brand: str
    color: str
    logo: Path | None


@dataclass
class _Source:
    """The folder that Typst is confined to."""

    folder: Path
    find_image: Callable[[str], Path]
    images: dict[Path, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)

    def image(self, file: Path) -> str:
        if file not in self.images:
            if file.stat().st_size > IMAGE_MEGABYTES * 1024 * 1024:
                raise TooLarge(f"{file.name} is over {IMAGE_MEGABYTES} MB. Use a smaller image.")
            self.images[file] = f"{len(self.images)}.image"
            shutil.copyfile(file, self.folder / self.images[file])
        return self.images[file]

    def node(self, node: SyntaxTreeNode) -> Json:
        made: Json = {"type": node.type, "tag": node.tag, **node.attrs, "children": [*map(self.node, node.children)]}
        if node.type in ("text", "code_inline", "fence", "code_block"):
            made["text"] = _BREAK.sub("\n", node.content) if node.type == "text" else node.content.removesuffix("\n")
            made["language"] = "".join(node.info.split()[:1])
            self.texts.append(node.content)
            if node.type == "text" and _CJK.search(node.content):
                made |= {"type": "inline", "children": _emboldened(made["text"])}
        elif node.type == "image" and _LINK.match(made["src"]):
            made |= {"type": "link", "href": made["src"], "children": [_text(node.content or made["src"])]}
        elif node.type == "image":
            made["src"] = self.image(self.find_image(unquote(made["src"])))
        elif node.type == "link" and not _LINK.match(made["href"]):
            made["type"] = "inline"
        elif node.type == "table":
            made["widths"] = _widths(node)
        return made


def typeset(cover: Cover, markdown: str, find_image: Callable[[str], Path]) -> tuple[bytes, list[str]]:
    """Return the PDF, and what its author should know about it."""
    parser = MarkdownIt("js-default")  # with tables, and with HTML left as text
    blocks = SyntaxTreeNode(parser.parse(markdown.removeprefix("\ufeff"))).children
    if blocks and blocks[0].tag == "h1" and blocks[0].children[0].content.lower() == cover.title.strip().lower():
        blocks = blocks[1:]
    with TemporaryDirectory() as folder:
        source = _Source(Path(folder), find_image, texts=[cover.title, cover.subtitle, cover.brand])
        data = {
            **cover._asdict(),
            "logo": cover.logo and source.image(cover.logo),
            "top": min((int(block.tag[1]) for block in blocks if block.type == "heading"), default=1),
            "body": [source.node(block) for block in blocks],
        }
        fonts = typst.Fonts()
        notes = _check_fonts("".join(source.texts), fonts)
        main = shutil.copy(TEMPLATE, folder)
        inputs = {"report": json.dumps(data)}
        try:
            return typst.compile(main, root=folder, font_paths=fonts, sys_inputs=inputs), notes
        except typst.TypstError as error:
            hint = " Images must be PNG, JPEG, GIF, WebP or SVG." if source.images else ""
            raise Invalid(f"The report could not be typeset: {error.message}.{hint}") from None


def page_count(pdf: bytes) -> int:
    """Return the number of pages in a PDF that Typst made."""
    return int(_PAGE_TREE.findall(pdf)[0])


def _text(text: str) -> Json:
    return {"type": "text", "text": text, "children": []}


def _emboldened(text: str) -> list[Json]:
    """Accept bold as in "**结论：**选择". CommonMark wants a space after the stars, which Chinese does not write."""
    parts = enumerate(_BOLD.split(text))
    return [{"type": "strong" if index % 2 else "inline", "children": [_text(part)]} for index, part in parts]


def _widths(table: SyntaxTreeNode) -> list[float]:
    """Return each column's share of the page: room for its longest word, and some more for long text."""
    rows = [[_plain(cell) for cell in row.children] for part in table.children for row in part.children]
    return [
        3 + min(18, max(map(len, " ".join(column).split()), default=0)) + min(160, max(map(len, column))) / 6
        for column in zip(*rows, strict=True)
    ]


def _plain(cell: SyntaxTreeNode) -> str:
    return _CJK.sub("xx", "".join(node.content for node in cell.walk() if node.type in ("text", "code_inline")))


def _check_fonts(text: str, fonts: typst.Fonts) -> list[str]:
    if not _drawable("".join(set(_CJK.findall(text))), fonts):
        raise NotFound(
            "This machine has no font for the report's Chinese, Japanese or Korean text. "
            "A person must install Noto Sans CJK (on Debian and Ubuntu: fonts-noto-cjk)."
        )
    others = sorted(one for one in set(_CJK.sub("", text)) if one.isprintable() and not one.isascii())
    if _drawable(" ".join(others), fonts):
        return []
    missing = " ".join(one for one in others[-200:] if not _drawable(one, fonts))
    return [f"No font on this machine has these, so they show as boxes: {missing}. Write it again without them."]


def _drawable(text: str, fonts: typst.Fonts) -> bool:
    """Say whether the fonts have every character. Typst draws a box for a missing one, and objects only in PDF/A."""
    try:
        typst.compile(_DRAW, font_paths=fonts, sys_inputs={"text": text}, pdf_standards="a-2b", timestamp=0)
    except typst.TypstError as error:
        return "could not be displayed" not in error.message
    return True
