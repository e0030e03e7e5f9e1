"""How every reader writes tables, comments and images."""

from collections.abc import Iterable, Iterator, Sequence

LOCKED = "is locked with a password. Ask for a copy that is saved without one."
MERGED_WITH_LEFT = "[merged with left]"


def row(cells: Iterable[str]) -> str:
    escaped = (cell.strip().replace("|", "\\|").replace("\r", "").replace("\n", "<br>") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    width = max(map(len, rows), default=0)
    for number, cells in enumerate(rows):
        yield row([*cells, *[""] * (width - len(cells))])
        if number == 0:
            yield "|---" * width + "|"


def merged_with_above(text: str) -> str:
    """Repeat a merged cell's text, so that a row which is found by a search is whole."""
    return f"{text} [merged with above]"


def comment(author: str | None, text: str) -> str:
    signed = f" by {author}" if author and author.strip() else ""
    return f"[Comment{signed}: {' '.join(text.split())}]"


def image(number: int, what: str) -> str:
    """Name an image in the form that `reading.images_named` finds."""
    return f"[Image {number}: {' '.join(what.split())}]"
