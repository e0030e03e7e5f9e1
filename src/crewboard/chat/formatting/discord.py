"""Discord's own Markdown, written anew from the spans, with every mark in their text escaped."""

import re
from collections.abc import Sequence
from itertools import groupby

from crewboard.domain.formatted import Span, is_same_address, prefixed, utf16_length

TEXT_LIMIT = 2000
_MARKUP = re.compile(r"(https?://[^\s\\*|`\[\]<>]+)|[\\*_~|`\[<>#]|^-(?= )")
_LABEL_MARKUP = re.compile(r"[\\*_~|`\[\]<>#]")
_WORDS_OF_A_LINE = re.compile(r"\S(?:.*\S)?")
_SEPARATOR = "\u200b"  # shows nothing, and keeps two marks from being read as one


def fits(spans: Sequence[Span]) -> bool:
    return utf16_length(content(spans)) <= TEXT_LIMIT


def content(spans: Sequence[Span]) -> str:
    written = ""
    for is_quoted, run in groupby(spans, lambda span: span.quoted):
        text = _run(list(run))
        if is_quoted:
            text = prefixed(text, "> ")
            if written and not written.endswith("\n"):  # as in a list's item
                written = written.rstrip() + "\n"
        written += text
    return written


def _run(spans: Sequence[Span]) -> str:
    written = ""
    for span in spans:
        piece = _span(span)
        if written.endswith(("*", "~", "`")) and piece.startswith(written[-1]):
            written += _SEPARATOR
        written += piece
    return written


def _span(span: Span) -> str:
    if span.listing:
        return f"```{span.language}\n{_without_fences(span.text)}\n```"
    # A mark counts only against a word, and within a line.
    return _WORDS_OF_A_LINE.sub(lambda words: _marked(words[0], span), span.text)


def _marked(words: str, span: Span) -> str:
    if span.link:
        text = _link(words, span.link)
    elif span.code and "`" in words:
        text = f"`` {_without_fences(words)} ``"
    elif span.code:
        text = f"`{words}`"
    else:
        text = _escaped(words)
    for mark, is_set in {"*": span.italic, "**": span.bold, "~~": span.struck}.items():
        if is_set:
            text = f"{mark}{text}{mark}"
    return text


def _escaped(words: str) -> str:
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", words)


def _link(label: str, address: str) -> str:
    if is_same_address(label, address):
        return f"<{address}>"
    if "://" in label:  # Discord refuses to hide an address behind another
        return f"{_escaped(label)} (<{address}>)"
    escaped = _LABEL_MARKUP.sub(r"\\\g<0>", label)
    return f"[{escaped}](<{address}>)"


def _without_fences(code: str) -> str:
    """Keep backticks apart. Code has no escapes, and a row of them would end it."""
    return re.sub("`(?=`)", f"`{_SEPARATOR}", code)
