"""Comparing what a person typed with the exact words of a choice."""

_QUOTES = "\"'“”‘’「」"
_CLOSING = ".!。"  # a question mark makes the word a question


def bare(words: str) -> str:
    """Return the words without their case, width, quotes and closing punctuation."""
    import unicodedata

    spaced = " ".join(unicodedata.normalize("NFKC", words).casefold().split())
    return spaced.lstrip(_QUOTES).rstrip(_QUOTES + _CLOSING + " ")
