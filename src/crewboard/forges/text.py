"""Text that crosses between a forge and the board, made unable to act on the other side."""

import re

from crewboard.domain.text import clip

LONGEST = 20_000
_BREAK = "\N{ZERO WIDTH SPACE}"
_REFERENCE = re.compile(r"(?i)(?<![a-z0-9])@(?=[^\s\u200b])|[#!](?=\d)|GH-(?=\d)|/(?:issues|pulls?)/(?=\d)")
_MARKUP = re.compile(r"<(?=[A-Za-z!/?])|&(?=[#\w])|!(?=\[)|[#@](?=[^\s#\u200b])")
_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_MARK = re.compile(r"<!-- kanban (\w+) -->")


def inert(text: str) -> str:
    """Return plain text that mentions nobody and refers to no issue, so that it cannot close one."""
    return _REFERENCE.sub(rf"\g<0>{_BREAK}", text)


def quoted(text: str) -> str:
    """Return Markdown as an inert quotation, with no HTML or pictures. No line of it can be a command to a bot."""
    safe = _MARKUP.sub(rf"\g<0>{_BREAK}", inert(clip(text, LONGEST)))
    return "\n".join(f"> {line}" for line in safe.splitlines())


def fenced(text: str) -> str:
    """Return text in a fence that it cannot close."""
    text = clip(text, LONGEST)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def visible(text: str) -> str:
    """Return Markdown without its HTML comments, which a reader of the forge's page has not seen."""
    return _HIDDEN.sub("[an HTML comment was left out]", text)


def marked(key: str, text: str) -> str:
    """Return a comment with a hidden mark, by which it is known as the board's own and as posted."""
    return f"<!-- kanban {key} -->\n\n{text}"


def mark_of(text: str) -> str | None:
    found = _MARK.match(text)
    return found[1] if found else None
