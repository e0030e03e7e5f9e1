"""Passing the user's cargo mirrors on to a project's set-up, which has a CARGO_HOME of its own."""

import os
import secrets
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from crewboard.domain.errors import Invalid

_KEYS = {"source": ("replace-with", "registry"), "registries": ("index", "protocol")}


def pass_on(cargo_home: Path) -> None:
    """Write where packages come from, and nothing else of the user's settings, to a cache's CARGO_HOME."""
    import tomlkit

    mirrors = _mirrors()
    with suppress(FileExistsError):
        cargo_home.mkdir()
    with ExitStack() as stack:
        try:  # an earlier set-up could write here, so no link is followed
            folder = os.open(cargo_home, os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, folder)
            draft = secrets.token_hex(8)
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                file.write(tomlkit.dumps(mirrors).encode())
            os.replace(draft, "config.toml", src_dir_fd=folder, dst_dir_fd=folder)
        except OSError as error:
            raise Invalid(f"Cargo's settings cannot be written to {cargo_home}: {error.strerror}.") from error


def _mirrors() -> dict[str, Any]:
    """Return the user's sources and registries. Settings that cargo could not read either count as none."""
    import tomllib

    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    file = home / "config" if os.path.isfile(home / "config") else home / "config.toml"  # cargo's own order
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
        return {
            section: {name: _public(table, keys) for name, table in settings[section].items()}
            for section, keys in _KEYS.items()
            if section in settings
        }
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


def _public(table: dict[str, str], keys: tuple[str, ...]) -> dict[str, str]:
    return {key: _without_login(table[key]) for key in keys if key in table}


def _without_login(value: str) -> str:
    address = urlsplit(value)
    return address._replace(netloc=address.netloc.rpartition("@")[2], query="").geturl()
