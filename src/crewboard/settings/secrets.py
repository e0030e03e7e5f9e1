"""The home's `.env`, where its secrets are stored."""

import io
import re
from collections.abc import Mapping

from crewboard.domain.errors import Invalid, phrase
from crewboard.domain.platforms import PROXY_ADDRESSES
from crewboard.settings.config_files import CURLY, read_text, write_text
from crewboard.settings.home import Home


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
