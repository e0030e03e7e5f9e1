"""Source code as lines of HTML, coloured by its file's name. The text stays exactly as it is."""

from collections.abc import Iterable
from functools import lru_cache
from html import escape
from posixpath import basename
from typing import Any

from markupsafe import Markup
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

_LINE_CHARS = 1_000  # with a longer line it is data or minified, and a lexer can take very long
_MOST_CHARS = 200_000
_CLASSES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "constant",
    Token.Name.Builtin: "constant",
    Token.Name.Function: "definition",
    Token.Name.Class: "definition",
    Token.Name.Tag: "definition",
}


def lines(path: str, code: str) -> list[Markup]:
    plain = code.split("\n")
    if len(code) > _MOST_CHARS or max(map(len, plain)) > _LINE_CHARS:
        return [Markup(_piece("", line)) for line in plain]
    return _coloured(basename(path), code)


@lru_cache(maxsize=256)  # an open diff is rendered again at each change
def _coloured(name: str, code: str) -> list[Markup]:
    found = [""]
    for kind, text in _tokens(name, code):
        style = next((style for family, style in _CLASSES.items() if kind in family), "")
        first, *rest = (_piece(style, part) for part in text.split("\n"))
        found[-1] += first
        found += rest
    return [Markup(line) for line in found]


def _tokens(name: str, code: str) -> Iterable[tuple[Any, str]]:
    lexer = _lexer_class(name)
    tokens = [(kind, text) for _, kind, text in lexer().get_tokens_unprocessed(code)] if lexer else []
    is_exact = "".join(text for _, text in tokens) == code
    return tokens if is_exact else [(Token.Text, code)]


_lexer_class = lru_cache(maxsize=1024)(find_lexer_class_for_filename)


def _piece(style: str, text: str) -> str:
    """A browser would read a carriage return as the end of a line, so it is shown as a sign."""
    html = escape(text).replace("\r", '<span class="code-return"></span>')
    return f'<span class="code-{style}">{html}</span>' if style and text else html
