"""Telegram's entities: ranges beside the text, so that the text itself needs no escapes."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from crewboard.domain.formatted import Span, utf16_length

TEXT_LIMIT = 4096
MOST_ENTITIES = 100  # Telegram ignores the rest
_MENTION = re.compile(r"((?<![A-Za-z0-9])@(?:\w+|\Z))", re.ASCII)  # the name may be in the next span
Entity = dict[str, Any]


def text(spans: Sequence[Span]) -> str:
    return "".join(span.text for span in spans)


def fits(spans: Sequence[Span]) -> bool:
    return utf16_length(text(spans)) <= TEXT_LIMIT and len(_entities(spans)) <= MOST_ENTITIES


def entities(spans: Sequence[Span]) -> list[Entity]:
    """Return the message's entities. Each @name is made code, since Telegram turns a plain one into a ping."""
    found = _entities(spans)
    if len(found) > MOST_ENTITIES:
        return [{"type": "pre", "offset": 0, "length": utf16_length(text(spans))}]
    return found


def _entities(spans: Sequence[Span]) -> list[Entity]:
    found: list[Entity] = []
    offset = 0
    for is_quoted, run in groupby(spans, lambda span: span.quoted):
        start = offset
        for piece in (piece for span in run for piece in _muted(span)):
            length = utf16_length(piece.text)
            found += [kind | {"offset": offset, "length": length} for kind in _kinds(piece)]
            offset += length
        if is_quoted:
            found.append({"type": "blockquote", "offset": start, "length": offset - start})
    return sorted(found, key=lambda entity: (entity["offset"], -entity["length"]))


def _muted(span: Span) -> list[Span]:
    if span.code or span.listing or span.link:  # Telegram looks for no names in these
        return [span]
    pieces = enumerate(_MENTION.split(span.text))
    return [span._replace(text=piece, code=bool(place % 2)) for place, piece in pieces if piece]


def _kinds(span: Span) -> list[Entity]:
    """Return the kinds of entity that cover a span. Telegram lets code have no other."""
    if span.listing:
        return [{"type": "pre", "language": span.language or None}]
    if span.code and not span.link:
        return [{"type": "code"}]
    styles = {"bold": span.bold, "italic": span.italic, "strikethrough": span.struck}
    kinds: list[Entity] = [{"type": style} for style, is_set in styles.items() if is_set]
    if span.link:
        kinds.append({"type": "text_link", "url": span.link})
    return kinds
