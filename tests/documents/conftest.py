import io
from contextlib import closing

import pytest

from crewboard.documents.readers import kinds
from crewboard.documents.reading import Documents


@pytest.fixture
def opened():
    with closing(Documents()) as documents:
        yield documents


@pytest.fixture
def parsed():
    """A document's text, parsed in this process, which is quicker."""
    return lambda path: "\n".join(kinds.lines(io.BytesIO(path.read_bytes())))
