"""Feishu's rich text, which it calls a post: lines of elements, each with its own style."""

import json
import re
from collections.abc import Sequence

from crewboard.domain.formatted import Span
from crewboard.domain.records import Json

POST_BYTES = 20_000  # this leaves room for buttons in a message's 30 KB
_MARKUP = re.compile(r"<(?=\s*/?\s*(?:at?\b|[bius]>))|\](?=\s*\()", re.IGNORECASE)
_QUOTE_BAR = {"tag": "text", "text": "▎"}


def inert(text: str) -> str:
    """Keep <at>, style tags and a [label](link) as text, with a zero-width space. Feishu has no escape for them."""
    return _MARKUP.sub("\\g<0>\u200b", text)


def fits(spans: Sequence[Span]) -> bool:
    content = json.dumps(post(spans), ensure_ascii=False)
    as_sent = json.dumps(content, ensure_ascii=False)  # a string inside the request's JSON
    return len(as_sent.encode(errors="replace")) <= POST_BYTES


def post(spans: Sequence[Span]) -> Json:
    lines: list[list[Json]] = [[]]
    for span in spans:
        if span.listing:
            _add_listing(lines, span)
            continue
        for number, words in enumerate(span.text.split("\n")):
            if number:
                lines.append([])
            if span.quoted and not lines[-1]:
                lines[-1].append(_QUOTE_BAR)
            if words:
                lines[-1].append(_element(words, span))
    # The language only names the one version that every reader is shown.
    return {"zh_cn": {"content": [line or [{"tag": "text", "text": ""}] for line in lines]}}


def _add_listing(lines: list[list[Json]], span: Span) -> None:
    """Add a block of code, which must have its line to itself."""
    if lines[-1]:
        lines.append([])
    lines[-1].append({"tag": "code_block", "language": span.language.upper() or "PLAIN_TEXT", "text": span.text})


def _element(words: str, span: Span) -> Json:
    styles = {"bold": span.bold, "italic": span.italic, "lineThrough": span.struck}
    element: Json = {"tag": "a", "href": span.link} if span.link else {"tag": "text"}
    return element | {"text": inert(words), "style": [style for style, is_set in styles.items() if is_set]}
