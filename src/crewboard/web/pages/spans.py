"""The span of time that a page is asked to cover."""

from collections.abc import Mapping

from crewboard.domain.errors import Invalid


def length(spans: Mapping[str, int], span: str) -> int:
    """Return the length of the span with this name, or refuse the name."""
    if span not in spans:
        raise Invalid(f'"{span[:40]}" is not a span of this view. There are: {", ".join(spans)}.')
    return spans[span]
