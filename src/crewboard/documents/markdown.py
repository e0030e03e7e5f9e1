"""The one Markdown that reports, the dashboard and chat all read.

It is CommonMark with tables, strikethrough, footnotes, task lists and bare links. HTML stays text, except `<br>`.
Beside markdown-it's usual nodes, the tree has:

- `footnote_ref`, and a last `footnote_block` of `footnote` nodes. `meta["id"]` counts from 0, and pairs them.
- `meta["checked"]` on the `list_item` of a task list.
- `markup == "autolink"` on a link whose text is its address.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.footnote import footnote_plugin

from crewboard.documents import stars

MAX_INLINE_DEPTH = 20
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_SCHEME = re.compile(r"(?<![a-z])https?\Z", re.IGNORECASE)
_WIDE_PUNCTUATION = "\u2014\u2018-\u201f\u2026\u3000-\u303f\uff00-\uff65"
_ADDRESS = re.compile(rf"://[A-Za-z0-9][A-Za-z0-9.:@_-]*(?:[/?#](?:(?!\[\^|\*\*)[^\s<>\"`{_WIDE_PUNCTUATION}])*)?")
_REST_OF_FILE_NAME = re.compile(r"(/\*)?\.[a-z]")
_OPENERS = {")": "(", "]": "["}


def parse(text: str) -> SyntaxTreeNode:
    """Return the tree of a Markdown text. The root's children are its blocks."""
    return SyntaxTreeNode(_parser().parse(text.removeprefix("\ufeff")))


def plain_text(node: SyntaxTreeNode) -> str:
    """Return the words of a heading, cell or other inline node, without their formatting."""
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in ("text", "code_inline"):
        return node.content
    return "".join(plain_text(child) for child in node.children)


def is_web_address(address: str) -> bool:
    """Say whether a link leads to the web or to mail, and so is one that a reader may follow."""
    return address.lower().startswith(("http://", "https://", "mailto:"))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"tasklists": True, "maxNesting": 50})
    parser.use(footnote_plugin, inline=False)
    parser.inline.ruler.at("emphasis", partial(_mark, emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", partial(_mark, strikethrough.tokenize))
    parser.inline.ruler.after("text", "bare_link", _bare_link)
    parser.inline.ruler.before("autolink", "line_break", _line_break)
    parser.core.ruler.before("footnote_tail", "uncited_footnotes", _keep_uncited_footnotes)
    parser.core.ruler.push("prune", _prune)
    return parser


def _mark(rule: Callable[[StateInline, bool], bool], state: StateInline, silent: bool) -> bool:
    """Run a rule for `*`, `_` or `~~`, and correct what it finds that the mark can do.

    CommonMark wants a space outside a mark that has punctuation inside it, and Chinese, Japanese and Korean write
    none. It also takes the marks in `__init__.py` and `logs/*.txt` for the end of emphasis, and so it does the stars
    of `1.72*1.3` and `138****1234`, which would change a figure.
    """
    start = state.pos
    known = len(state.delimiters)
    if not rule(state, silent):
        return False
    before = state.src[start - 1 : start] or " "
    after = state.src[state.pos : state.pos + 1] or " "
    for delimiter in state.delimiters[known:]:
        if state.src[start] != "_" and (_is_wide(before) or _is_wide(after)):
            delimiter.open = not after.isspace()
            delimiter.close = not before.isspace()
        if _REST_OF_FILE_NAME.match(state.src, state.pos):
            delimiter.close = False
            delimiter.open = delimiter.open and delimiter.length > 1  # "**.env**" is bold
        if state.src[start] == "*" and before.isdigit() and after.isdigit():
            delimiter.open = delimiter.close = False
    if state.src[start] == "*" and (state.pos - start) % 2:  # pairs are bold, and the outermost star is left over
        state.delimiters[known].open &= stars.may_open(state.src, start)
        state.delimiters[-1].close &= stars.may_close(state.src, state.pos)
    return True


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in ("W", "F", "H")


def _bare_link(state: StateInline, silent: bool) -> bool:
    """Make a link of an address in running text. The parser stops at its colon, with the scheme already read."""
    if silent or state.linkLevel:
        return False
    rest = _ADDRESS.match(state.src, state.pos, state.posMax)
    if not rest:
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    if not scheme:
        return False
    tail = _without_closing_punctuation(rest[0])
    state.pending = state.pending.removesuffix(scheme[0])
    link = state.push("link_open", "a", 1)
    link.attrs = {"href": state.md.normalizeLink(scheme[0] + tail)}
    link.markup = "autolink"
    state.push("text", "", 0).content = scheme[0] + tail
    state.push("link_close", "a", -1)
    state.pos += len(tail)
    return True


def _without_closing_punctuation(address: str) -> str:
    """Take off what belongs to the sentence: a last full stop, or a bracket that the address did not open."""
    unopened = {closer: address.count(closer) - address.count(opener) for closer, opener in _OPENERS.items()}
    end = len(address)
    while True:
        last = address[end - 1]
        if unopened.get(last, 0) > 0:
            unopened[last] -= 1
        elif last not in ".,:;!?'*_~":
            return address[:end]
        end -= 1


def _line_break(state: StateInline, silent: bool) -> bool:
    """Read `<br>`, which is the only way to break a line in a table's cell."""
    tag = _BREAK.match(state.src, state.pos, state.posMax)
    if not tag:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = tag.end()
    return True


def _keep_uncited_footnotes(state: StateCore) -> None:
    """Number the footnotes that nothing refers to, which the plug-in would drop."""
    footnotes = state.env.get("footnotes", {})
    for key, number in footnotes.get("refs", {}).items():
        if number < 0:
            footnotes["list"][len(footnotes["list"])] = {"label": key.removeprefix(":"), "count": 0}


def _prune(state: StateCore) -> None:
    """Drop footnotes' links back, and formatting nested so deep that a walk of the tree would overflow the stack."""
    state.tokens = [token for token in state.tokens if token.type != "footnote_anchor"]
    for block in state.tokens:
        if not block.children:
            continue
        kept = []
        depth = 0
        for token in block.children:
            outer = min(depth, depth + token.nesting)
            depth += token.nesting
            if not token.nesting or outer < MAX_INLINE_DEPTH:
                kept.append(token)
        block.children = kept
