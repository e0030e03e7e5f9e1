"""What a page hides or strikes out, as far as its own markup says. Linked style sheets are not fetched."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_HIDING = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWING = re.compile(r"(?<![\w-])(display\s*:\s*+(?!none)|visibility\s*:\s*visible)", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+")
_STRUCK = "line-through"


class Styles:
    """The classes and ids that the page's `<style>` elements hide, show and strike out."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._hiding: set[str] = set()
        self._showing: set[str] = set()
        self._striking = {f".{_STRUCK}"}
        for sheet in tree.css("style:not([media]), style[media=all], style[media=screen]"):
            self._read(_COMMENT.sub("", sheet.text()))

    def _read(self, sheet: str) -> None:
        enclosing = []
        for text, brace in _PIECE.findall(sheet):
            if brace == "{":
                enclosing.append(text.rpartition(";")[2])
            elif enclosing:
                selectors = enclosing.pop()
                self._note(selectors, text, is_conditional=bool(enclosing))

    def _note(self, selectors: str, declarations: str, *, is_conditional: bool) -> None:
        if _SHOWING.search(declarations):
            self._showing.update(name.replace("\\", "") for name in _NAME.findall(selectors))
        if is_conditional:
            return
        names = {selector.strip() for selector in selectors.split(",")}
        if _HIDING.search(declarations):
            self._hiding |= names
        if _STRUCK in declarations:
            self._striking |= names

    def hides(self, element: LexborNode) -> bool:
        """Say whether the element is hidden. One that some rule may show, such as a tab, is not."""
        attributes = element.attributes
        style = attributes.get("style") or ""
        if _HIDING.search(style) or attributes.get("hidden", "until-found") != "until-found":
            return True
        names = _names(element)
        return bool(names & self._hiding) and not names & self._showing and not _SHOWING.search(style)

    def strikes(self, element: LexborNode) -> bool:
        if element.tag in ("s", "del", "strike") or _STRUCK in (element.attributes.get("style") or ""):
            return True
        return bool(_names(element) & self._striking)


def _names(element: LexborNode) -> set[str]:
    names = {f".{name}" for name in (element.attributes.get("class") or "").split()}
    return names | {f"#{element.id}"} if element.id else names
