"""Masking what a program prints. That also hides declared values which are too like words to mask in all text."""

import base64
import json
import math
import re
from urllib.parse import quote

from crewboard.settings.masks import MASK, Masker

_PASSWORD_NAME = re.compile(r"(PASS(WORD|WD|PHRASE)?|PWD|SECRET|TOKEN|_PAT|_PIN|API_?KEY)$", re.IGNORECASE)
_SHORTEST_ALONE = 6  # a shorter value, such as "true", is masked only after its name
_LONGEST_HELD = 4096


class OutputMasker(Masker):
    """Masks the declared secrets, also encoded, and each declared word where it stands as its variable's value."""

    def __init__(self, declared: Masker) -> None:
        forms = [form for secret in declared.secrets for form in _forms(secret)]
        super().__init__(forms, declared.names, declared.words)
        self._patterns = [_pattern(name, word) for name, word in self.words]
        # The words that are masked wherever they stand.
        self.passwords = {word for name, word in self.words if names_a_password(name) and len(word) >= _SHORTEST_ALONE}

    def __call__(self, text: str) -> str:
        text = super().__call__(text)
        for pattern in self._patterns:
            text = pattern.sub(rf"\1{MASK}", text)
        return text

    def split(self, stream: str) -> tuple[str, str]:
        """Also hold back an unfinished line, since what is around a word decides whether it is masked."""
        if not self._patterns:
            return super().split(stream)
        safe, held = Masker(self.secrets).split(stream)
        line = safe[max(safe.rfind("\n"), safe.rfind("\r")) + 1 :][-_LONGEST_HELD:]
        return self(safe.removesuffix(line)), line + held


def names_a_password(name: str) -> bool:
    """Return whether a declared variable's name says that even a plain word in it is secret."""
    return bool(_PASSWORD_NAME.search(name))


def _forms(secret: str) -> list[str]:
    """Return a secret as it is, and as it stands in a URL, in JSON and in base64."""
    data = secret.encode(errors="replace")
    forms = [secret, quote(data, safe=""), json.dumps(secret)[1:-1]]
    for before in range(3):  # base64 takes bytes in threes, and a character at either edge depends on its neighbour
        encoded = base64.b64encode(bytes(before) + data).decode()
        forms.append(encoded[math.ceil(before * 4 / 3) : (before + len(data)) * 4 // 3])
    return forms


def _pattern(name: str, word: str) -> re.Pattern[str]:
    """Return what finds the word. Its first group is what stands before it."""
    value = rf"{re.escape(word)}(?![A-Za-z0-9])"
    places = [rf"""\b{re.escape(name)}["']?[ \t]*[=:][ \t]*["']?"""]
    if len(word) >= _SHORTEST_ALONE:
        alone_on_a_line = rf"^(?={value}\r?$)"
        places.append(r"(?<![A-Za-z0-9])" if names_a_password(name) else alone_on_a_line)
    in_a_url = rf"://[^\s:/]*:(?={value}@)"
    return re.compile(rf"({'|'.join([*places, in_a_url])}){value}", re.MULTILINE)
