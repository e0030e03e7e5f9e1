"""Cutting a message into pieces that a platform accepts."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from crewboard.domain.formatted import Span

Fits = Callable[[Sequence[Span]], bool]


def split(spans: Sequence[Span], fits: Fits) -> list[list[Span]]:
    """Return the message in pieces that each fit. Formatting that is cut goes on in the next piece."""
    pieces = []
    while spans:
        text = "".join(span.text for span in spans)
        end = len(text) if fits(spans) else _place_to_cut(spans, text, fits)
        if text[:end].strip():
            pieces.append(_stretch(spans, 0, end))
        spans = _stretch(spans, end, len(text))
    return pieces


def _place_to_cut(spans: Sequence[Span], text: str, fits: Fits) -> int:
    """Return where the first piece ends: before code or a link that can stay whole, or else at the widest gap."""
    too_long = bisect_left(range(len(text)), True, key=lambda end: not fits(_stretch(spans, 0, end)))
    most = max(too_long - 1, 1)
    start = 0
    for span in spans:
        is_cut = 0 < start < most < start + len(span.text)
        if is_cut and (span.listing or span.code or span.link) and fits([span]):
            return start
        start += len(span.text)
    for gap in ("\n\n", "\n", "。", " "):
        place = text.rfind(gap, most // 2, most)
        if place >= 0:
            return place + len(gap)
    return most


def _stretch(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Return the part of a message between two of its characters."""
    found = []
    offset = 0
    for span in spans:
        if offset >= end:
            break
        text = span.text[max(start - offset, 0) : end - offset]
        if text:
            found.append(span._replace(text=text))
        offset += len(span.text)
    return found
