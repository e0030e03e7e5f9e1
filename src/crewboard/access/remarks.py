"""What a call has to tell its caller beside its result."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_gathered: ContextVar[list[str]] = ContextVar("remarks")


@contextmanager
def remarks() -> Iterator[list[str]]:
    """Gather the block's remarks, for a surface to show."""
    gathered: list[str] = []
    token = _gathered.set(gathered)
    try:
        yield gathered
    finally:
        _gathered.reset(token)


def remark(text: str) -> None:
    """Give a remark to the surface that gathers them, or else to standard error."""
    gathered = _gathered.get(None)
    if gathered is None:
        import logging  # `kanban create` needs none of it

        logging.getLogger(__name__).warning(text)
    else:
        gathered.append(text)
