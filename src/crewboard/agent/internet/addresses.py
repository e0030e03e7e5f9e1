"""The address rule: an agent reaches public addresses, and the private ones that its profile allows."""

import asyncio
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from crewboard.domain.errors import Forbidden, Invalid, NotFound

_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
_AZURE_HOST = ip_address("168.63.129.16")  # public by its number, but it is the machine's own host there


def web_url(text: str) -> str:
    """Return it as an http or https URL. A bare host name gets https."""
    url = text.strip()
    if not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", url, re.IGNORECASE):
        url = f"https://{url}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise Invalid(f'"{text}" is not a web address. Give one that starts with http:// or https://.')


def permitted(host: str, port: int, address: str, allowed: Iterable[str]) -> bool:
    """Say whether `address`, to which `host` resolved, may be reached."""
    ip = ip_address(address)
    if any(ip in network for network in _CARRY_IPV4):
        ip = IPv4Address(ip.packed[-4:])
    return _public(ip) or any(_covers(entry.strip(), host, port, ip) for entry in allowed)


def _public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address) and (ip.is_site_local or ip.sixtofour):
        return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved and ip != _AZURE_HOST


def _covers(entry: str, host: str, port: int, ip: IPv4Address | IPv6Address) -> bool:
    with suppress(ValueError):
        return ip in ip_network(entry, strict=False)
    with suppress(ValueError):
        parts = urlsplit(entry if "//" in entry else f"//{entry}")
        return parts.hostname in (host.lower().removesuffix("."), str(ip)) and parts.port in (None, port)
    return False


async def resolve(host: str, port: int, allowed: list[str]) -> list[str]:
    """Return the addresses to connect to. Looking the name up a second time could give one that was never checked."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NotFound(f"The host {host} was not found. Check the address.") from None
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    if passed := [address for address in addresses if permitted(host, port, address, allowed)]:
        return passed
    name = f"[{host}]" if ":" in host else host
    raise Forbidden(f"{name}:{port} is a private address. Only a person can allow it, in the profile's allow_hosts.")
