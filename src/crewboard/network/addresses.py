"""The address rule: an agent reaches public addresses, and the private ones that its profile allows."""

import asyncio
import re
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit

from crewboard.domain.errors import Forbidden, Invalid, NotFound
from crewboard.network import proxies

_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
_AZURE_HOST = ip_address("168.63.129.16")  # public by its number, but it is the machine's own host there
_NAME = re.compile(r"([\w-]+\.)*[a-z][\w-]*\.?", re.ASCII | re.IGNORECASE)  # no way to write a number fits this
_LOCAL_ENDINGS = {"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "svc"}

FAKE_IPS = ip_network("198.18.0.0/15")  # what Clash, Surge and sing-box answer for every name, in fake-IP mode
TLS_PORT = 443
PROXY_LOOKUP_SECONDS = 5  # behind a proxy, this machine's DNS may never answer for an outside name


class Target(NamedTuple):
    host: str  # the address that was checked, or a name for the proxy to look up
    proxy: proxies.Proxy | None
    needs_tls: bool = False  # its address has not been checked, so nothing but TLS may be sent to it


class NeedsTls(Forbidden):
    def __init__(self, host: str, port: int) -> None:
        super().__init__(
            f"Only the proxy knows the address of {host}, so it is reached only by https on port {TLS_PORT}. "
            f"Use https://{host}/. A person can allow {host}:{port} in the profile's allow_hosts."
        )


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
    return _names(entry, {_plain(host), str(ip)}, port)


def _names(entry: str, hosts: set[str], port: int) -> bool:
    with suppress(ValueError):
        parts = urlsplit(entry if "//" in entry else f"//{entry}")
        return parts.hostname in hosts and parts.port in (None, port)
    return False


async def resolve(host: str, port: int, allowed: list[str], variables: Mapping[str, str]) -> list[Target]:
    """Return where to connect for a host, in order, or raise if the rule refuses it."""
    proxy = proxies.for_tunnel(host, port, variables)
    found = await _look_up(host, port, PROXY_LOOKUP_SECONDS if proxy else None)
    if not found and not proxy:
        raise NotFound(f"The host {host} was not found. Check the address.")
    is_faked = _are_fake(found) and _NAME.fullmatch(host)
    if is_faked or not found:
        return [_unseen(host, port, allowed, found, proxy)]
    passed = [address for address in found if permitted(host, port, address, allowed)]
    if not passed:
        raise _private(host, port)
    targets = [Target(address, None if proxies.is_exempt(address, port, variables) else proxy) for address in passed]
    is_public = all(permitted(host, port, address, []) for address in found)
    if port == TLS_PORT and is_public and is_public_name(host) and all(target.proxy for target in targets):
        # Where a proxy is needed, this machine's DNS often lies, and the proxy's own rules go by names.
        return [Target(host, proxy, needs_tls=True)]
    return targets


def _unseen(host: str, port: int, allowed: list[str], fakes: list[str], proxy: proxies.Proxy | None) -> Target:
    """Return the target for a name whose real address only the proxy will know.

    It could be a private one. A private server has no certificate for a stranger's name, so TLS keeps requests from it.
    """
    fake = next((address for address in fakes if ":" not in address), None)
    via = host if proxy or not fake else fake
    if any(_names(entry.strip(), {_plain(host)}, port) for entry in allowed):
        return Target(via, proxy)
    if not is_public_name(host):
        raise _private(host, port)
    if fake and permitted(host, port, fake, allowed):
        return Target(via, proxy)
    if port != TLS_PORT:
        raise NeedsTls(host, port)
    return Target(via, proxy, needs_tls=True)


async def _look_up(host: str, port: int, seconds: float | None) -> list[str]:
    try:
        async with asyncio.timeout(seconds):
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def _are_fake(found: list[str]) -> bool:
    """Return whether a proxy's DNS made these up. Its IPv6 ones come from no fixed range, so IPv4 decides."""
    numbers = [ip_address(address) for address in found if ":" not in address]
    return bool(numbers) and all(ip in FAKE_IPS for ip in numbers)


def is_public_name(host: str) -> bool:
    return bool(_NAME.fullmatch(_plain(host))) and not is_local_name(host)


def is_local_name(host: str) -> bool:
    """Return whether the name has no dot, or an ending that is kept for private networks."""
    name = _plain(host)
    return "." not in name or name.rpartition(".")[2] in _LOCAL_ENDINGS


def _plain(host: str) -> str:
    return host.lower().removesuffix(".")


def _private(host: str, port: int) -> Forbidden:
    place = proxies.authority(host, port)
    return Forbidden(f"{place} is a private address. Only a person can allow it, in the profile's allow_hosts.")
