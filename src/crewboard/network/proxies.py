"""Deciding the route to a URL: direct, or through the HTTP or SOCKS proxy that the usual variables name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, unquote, urlsplit

from crewboard.domain.errors import Invalid

# A SOCKS proxy always looks names up itself: this machine's resolver is often the reason for having one.
_SCHEMES = {"http": "http", "https": "https", "socks": "socks5h", "socks5": "socks5h", "socks5h": "socks5h"}
_USUAL_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "socks5h": 1080}
_EXAMPLE = "Write it like http://127.0.0.1:7890 or socks5://USER:PASSWORD@127.0.0.1:1080."


@dataclass(frozen=True)
class Proxy:
    scheme: str  # http, https or socks5h
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    variable: str  # the one that named it

    @property
    def is_socks(self) -> bool:
        return self.scheme == "socks5h"

    @property
    def address(self) -> str:
        """Its URL without the credentials."""
        return f"{self.scheme}://{authority(self.host, self.port)}"

    @property
    def url(self) -> str:
        """Its URL with the credentials. Never show it."""
        if not self.user:
            return self.address
        return self.address.replace("://", f"://{quote(self.user, safe='')}:{quote(self.password, safe='')}@")

    def headers_for(self, url: str) -> dict[str, str]:
        """Return the headers that a request through it needs.

        A proxy that passes on plain HTTP may close the connection after a reply without saying so, as tinyproxy does.
        The next request on that connection would be lost.
        """
        is_tunnelled = self.is_socks or urlsplit(url).scheme != "http"
        return {} if is_tunnelled else {"Connection": "close"}

    def failure(self, error: Exception) -> str:
        """Return the words for a connection that could not be made through it."""
        return f"No connection through {self}: {str(error) or type(error).__name__}"

    def __str__(self) -> str:
        return f"the proxy {self.address} ({self.variable})"


def for_url(url: str, variables: Mapping[str, str]) -> Proxy | None:
    """Return the proxy for an HTTP or WebSocket URL, or None to go direct."""
    try:
        parts = urlsplit(url)
        port = parts.port or _USUAL_PORTS.get(parts.scheme, 0)
    except ValueError:
        return None  # the client that is given it says what is wrong with it
    if not parts.hostname or is_exempt(parts.hostname, port, variables):
        return None
    return configured("https" if parts.scheme in ("https", "wss") else "http", variables)


def for_tunnel(host: str, port: int, variables: Mapping[str, str]) -> Proxy | None:
    """Return the proxy for a connection whose scheme is not known, or None to go direct."""
    if is_exempt(host, port, variables):
        return None
    if port == _USUAL_PORTS["http"]:
        return configured("http", variables)
    return configured("https", variables) or configured("http", variables)


def configured(scheme: str, variables: Mapping[str, str]) -> Proxy | None:
    """Return the proxy for "http" or "https", whatever the host."""
    for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY"):
        if value := variables.get(name, "").strip():
            return _parse(name, value)
    return None


def is_exempt(host: str, port: int, variables: Mapping[str, str]) -> bool:
    """Return whether the host is this machine, or is listed in `no_proxy`."""
    host = host.lower().removesuffix(".")
    ip = _as_ip(host)
    if _is_under(host, "localhost") or (ip and (ip.is_loopback or ip.is_unspecified)):
        return True
    listed = f"{variables.get('no_proxy', '')},{variables.get('NO_PROXY', '')}".lower()
    return any(_matches(entry, host, port) for entry in re.findall(r"[^,;，\s]+", listed))


def authority(host: str, port: int) -> str:
    """Return host:port as a URL has it."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _matches(entry: str, host: str, port: int) -> bool:
    if entry == "*":
        return True
    with suppress(ValueError):
        network = ip_network(entry, strict=False)
        ip = _as_ip(host)
        return ip is not None and ip in network
    with suppress(ValueError):
        parts = urlsplit(entry if "//" in entry else f"//{entry}")
        domain = (parts.hostname or "").strip("*.")
        return _is_under(host, domain) and parts.port in (None, port)
    return False


def _is_under(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")


def _as_ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        ip = ip_address(host)
    except ValueError:
        return None
    return getattr(ip, "ipv4_mapped", None) or ip


def _parse(variable: str, value: str) -> Proxy:
    """Read a proxy's address. An error quotes no part of it, since a mistake can put the password anywhere."""
    written = re.fullmatch(r"(?:(?P<scheme>\w+)://)?(?:(?P<login>.*)@)?(?P<place>[\w.:\[\]-]+)/?", value, re.ASCII)
    if not written:
        raise Invalid(f"{variable} is not the address of a proxy. {_EXAMPLE}")
    scheme = _SCHEMES.get((written["scheme"] or "http").lower())
    if not scheme:
        raise Invalid(f"{variable} names a kind of proxy other than http, https and socks5. {_EXAMPLE}")
    try:
        place = urlsplit(f"//{written['place']}")
        port = place.port
    except ValueError:
        raise Invalid(f"{variable} has no valid host and port. {_EXAMPLE}") from None
    if not place.hostname or port == 0 or not (port or written["scheme"]):
        raise Invalid(f"{variable} needs a host and a port. {_EXAMPLE}")
    user, _, password = (written["login"] or "").partition(":")
    return Proxy(scheme, place.hostname, port or _USUAL_PORTS[scheme], unquote(user), unquote(password), variable)
