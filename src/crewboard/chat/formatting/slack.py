"""Slack's rich text. Its text is never read as markup, so it needs no escapes and can ping nobody."""

import html
import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from crewboard.domain.chat import Button
from crewboard.domain.formatted import Span, unformatted, utf16_length

TEXT_LIMIT = 3000
_JSON_LIMIT = 8000  # Slack refuses blocks of about 13,000 characters in all, and buttons need room
_PREVIEW_CHARS = 700  # so that, escaped, it is within the 4,000 of an edit


def fits(spans: Sequence[Span]) -> bool:
    if sum(utf16_length(span.text) for span in spans) > TEXT_LIMIT:
        return False
    return len(json.dumps(_rich_text(spans), ensure_ascii=False)) <= _JSON_LIMIT


def message(spans: Sequence[Span], buttons: Sequence[Button] = ()) -> dict[str, Any]:
    """Return a message's arguments. Notifications show `text`, which is markup and so is escaped."""
    blocks = [_rich_text(spans)]
    if buttons:
        blocks.append({"type": "actions", "elements": [_button(*pair) for pair in enumerate(buttons)]})
    preview = html.escape(unformatted(spans)[:_PREVIEW_CHARS], quote=False)
    return {"blocks": blocks, "text": preview, "parse": "none"}


def _button(number: int, button: Button) -> dict[str, Any]:
    label = {"type": "plain_text", "text": button.label, "emoji": False}
    return {"type": "button", "action_id": f"choice{number}", "text": label, "value": button.words}


def _rich_text(spans: Sequence[Span]) -> dict[str, Any]:
    parts = []
    for kind, run in groupby(spans, _kind):
        elements = [_element(span) for span in _without_outer_breaks(list(run)) if span.text]
        if elements:
            parts.append({"type": kind, "elements": elements})
    return {"type": "rich_text", "elements": parts}


def _kind(span: Span) -> str:
    if span.listing:
        return "rich_text_preformatted"
    return "rich_text_quote" if span.quoted else "rich_text_section"


def _without_outer_breaks(run: list[Span]) -> list[Span]:
    """Drop a line break at each end, as Slack puts each part on lines of its own."""
    run[0] = run[0]._replace(text=run[0].text.removeprefix("\n"))
    run[-1] = run[-1]._replace(text=run[-1].text.removesuffix("\n"))
    return run


def _element(span: Span) -> dict[str, Any]:
    element: dict[str, Any] = {"type": "text", "text": span.text}
    if span.link:
        element |= {"type": "link", "url": span.link}
    styles = {"bold": span.bold, "italic": span.italic, "strike": span.struck, "code": span.code}
    if any(styles.values()):
        element["style"] = {name: True for name, is_set in styles.items() if is_set}
    return element
