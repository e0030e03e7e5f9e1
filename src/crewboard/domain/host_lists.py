"""A list of the hosts that confined commands may reach: names, `*.example.com` and addresses, with optional ports."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple

from crewboard.domain.errors import Invalid, TooLarge, phrase

MOST = 200
_ENTRY = re.compile(r"(?P<host>\[[^\]%]+\]|[^:]+)(:(?P<port>[0-9]{1,5}))?")
_NAME = re.compile(r"(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
_NAME_CHARS = 253


class Entry(NamedTuple):
    host: str  # in lower-case ASCII
    port: int | None = None  # None for any

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host

    @property
    def is_pattern(self) -> bool:
        return self.host.startswith("*.")

    def covers(self, place: "Entry") -> bool:
        is_named = place.host.endswith(self.host[1:]) if self.is_pattern else place.host == self.host
        return is_named and self.port in (None, place.port)


def parse(typed: str) -> Entry:
    """Read one entry, or refuse it."""
    written = _ENTRY.fullmatch(typed.strip().replace("：", ":"))
    if written:
        host = _host(written["host"])
        port = int(written["port"]) if written["port"] else None
        if host and (port is None or 0 < port < 65536):
            return Entry(host, port)
    raise Invalid(
        phrase('"{host}" is not a host. Write it like example.com, *.example.com or example.com:8443.', host=typed[:80])
    )


def _host(written: str) -> str | None:
    with suppress(ValueError):
        return str(ip_address(written.removeprefix("[").removesuffix("]")))
    with suppress(UnicodeError):
        name = written.lower().encode("idna").decode().removesuffix(".")
        if _NAME.fullmatch(name) and len(name) <= _NAME_CHARS:
            return name
    return None


def checked(typed: Iterable[str]) -> list[str]:
    """Return the list as it is stored. One item may hold several entries, with commas or spaces between them."""
    items = [typed] if isinstance(typed, str) else typed
    entries = [str(parse(one)) for item in items for one in re.findall(r"[^,，\s]+", item)]
    entries = list(dict.fromkeys(entries))
    if len(entries) > MOST:
        raise TooLarge(f"A list has at most {MOST} hosts. One entry such as *.example.com stands for many.")
    return entries
