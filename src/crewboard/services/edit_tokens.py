"""Tying an edit of a project, schedule or person to the values that a form showed."""

import hashlib
import json

from crewboard.domain.errors import Conflict, phrase
from crewboard.domain.serialization import plain


def of(values: object) -> str:
    return hashlib.sha256(json.dumps(plain(values), sort_keys=True).encode()).hexdigest()[:16]


def require(token: str | None, values: object, name: str) -> None:
    """Refuse if a token was given, and it is not that of these values."""
    if token not in (None, of(values)):
        raise Conflict(phrase('Someone else changed "{name}" meanwhile. Look at it, and edit it again.', name=name))
