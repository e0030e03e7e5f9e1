"""Replacing secrets with a mask, in everything that is stored or shown."""

import re
from collections.abc import Iterable

MASK = "[secret]"
_SHORTEST = 8  # below this, masking would eat ordinary words such as a placeholder key "none"


def without_login(text: str) -> str:
    """Mask the user and password of a URL."""
    return re.sub(r"://.*@", f"://{MASK}@", text)


def fingerprint(value: str) -> str:
    """Return a text that tells one key from another without showing it. A fingerprint is its own fingerprint."""
    from hashlib import sha256

    return value if value.startswith(MASK) else MASK + sha256(value.encode(errors="replace")).hexdigest()[:8]


class Masker:
    """Replaces each secret in a text with `MASK`."""

    def __init__(
        self, secrets: Iterable[str], names: Iterable[str] = (), words: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.names = frozenset(names)  # the variables that are declared as secrets, whether or not they are set
        self.secrets = sorted({secret for secret in secrets if len(secret) >= _SHORTEST}, key=len, reverse=True)
        # Names with values that are too like ordinary text to mask here. `OutputMasker` masks them.
        self.words = sorted({(name, word) for name, word in words if word and word not in self.secrets})

    def __call__(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, MASK)
        return text

    def split(self, stream: str) -> tuple[str, str]:
        """Return what of a stream is safe to show now, masked, and the end that may be the start of a secret."""
        text = self(stream)
        starts = (secret[:length] for secret in self.secrets for length in range(1, len(secret)))
        held = max(filter(text.endswith, starts), key=len, default="")
        return text.removesuffix(held), held
