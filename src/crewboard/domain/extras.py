"""Optional parts of the installation."""

from collections.abc import Iterator
from contextlib import contextmanager

from crewboard.domain.errors import CrewboardError


class MissingExtra(CrewboardError):
    code = "missing_extra"


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Wrap the imports that the extra `name` provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f'This needs the "{name}" extra ({error.name} is not installed). '
            f'In Crewboard\'s checkout, run: pip install ".[{name}]"'
        ) from error
