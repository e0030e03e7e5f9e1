"""Keeping the shell's proxy in `.env`, where a service can see it."""

import os

from crewboard.domain.platforms import PROXY_ADDRESSES
from crewboard.settings import secrets
from crewboard.settings.home import Home


def keep(home: Home) -> str:
    """Copy the shell's proxy variables to `.env`, unless it names a proxy. Return what to tell the person, or ""."""
    stored = {name.upper() for name in secrets.stored(home)}
    in_shell = {}
    for name in (*PROXY_ADDRESSES, "NO_PROXY"):
        value = os.environ.get(name.lower()) or os.environ.get(name)
        if value and name not in stored:
            in_shell[name] = value
    if stored.intersection(PROXY_ADDRESSES) or not in_shell.keys() & PROXY_ADDRESSES:
        return ""
    for name, value in in_shell.items():
        secrets.store(home, name, value)
    return (
        f"Saved this shell's {', '.join(in_shell)} in {home.env}, so that a service uses the proxy too. "
        "From now on, change or remove it there."
    )
