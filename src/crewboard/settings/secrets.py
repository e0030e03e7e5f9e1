"""`.env`, and keeping its secrets out of everything that is stored or shown."""

import io
import re
from collections.abc import Iterable, Mapping

from crewboard.domain.errors import Invalid, phrase
from crewboard.domain.platforms import PROXY_ADDRESSES
from crewboard.settings.config_files import CURLY, read_text, write_text
from crewboard.settings.home import Home

MASK = "[secret]"
_SHORTEST = 8  # below this, masking would eat ordinary words such as a placeholder key "none"


def stored(home: Home) -> dict[str, str]:
    """Return the variables of the home's `.env`."""
    text = read_text(home.env)
    if not text:
        return {}
    from dotenv.parser import parse_stream

    values = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and (binding.value is None or not binding.key.isascii())):
            written = binding.original.string  # it starts with the blank lines above it
            line = binding.original.line + written.count("\n", 0, len(written) - len(written.lstrip()))
            raise Invalid(f"{home.env}, line {line}: write it as NAME=value, with a plain = sign.")
        if binding.key and binding.value:
            values[binding.key] = _without_curly_quotes(binding.value)
    return values


def over(environment: Mapping[str, str], from_file: Mapping[str, str]) -> dict[str, str]:
    """Return the variables of an environment with those of `.env` laid over them.

    A proxy in `.env` replaces all of the environment's, or one of those could outrank it by its case or its scheme.
    """
    if any(name.upper() in PROXY_ADDRESSES for name in from_file):
        environment = {name: value for name, value in environment.items() if name.upper() not in PROXY_ADDRESSES}
    return {**environment, **from_file}


def _without_curly_quotes(value: str) -> str:
    is_quoted = value[0] in CURLY and value[-1] in CURLY
    return value[1:-1] if is_quoted else value


def store(home: Home, name: str, value: str | None) -> None:
    """Set a variable in `.env`, or remove it if `value` is None."""
    from dotenv import set_key, unset_key

    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise Invalid(phrase('"{name}" is not the name of a variable. Write it like DEEPSEEK_API_KEY.', name=name))
    home.make()
    write_text(home.env, read_text(home.env))  # owner-only, and without a BOM that would hide the first name
    if value is not None:
        set_key(home.env, name, value)
    elif name in stored(home):
        unset_key(home.env, name)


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
