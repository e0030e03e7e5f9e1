"""The web addresses that a Markdown text cites: finding, comparing and marking them."""

import re
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import parse_qsl, unquote, urlsplit

from markdown_it.tree import SyntaxTreeNode

from crewboard.documents import markdown
from crewboard.network.addresses import is_local_name

MARK = "(not checked)"
CHINESE_MARK = "（未核实）"
_HAN = re.compile("[\u4e00-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")
_TRACKING = re.compile(r"utm_.*|gclid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|spm|srsltid|ref_src", re.IGNORECASE)
_LITERAL = r"^[ >]*(?P<fence>```+|~~~+)(?s:.*?)(?:^[ >]*(?P=fence)|\Z)|(?P<ticks>`++)[^\n]*?(?P=ticks)"
_DEFINITION = r"^ {0,3}\[[^^\]\n][^\]\n]*\]:.*"
_INLINE_LINK = r"!?\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]\((?:[^()\n]|\([^()\n]*+\))*+\)|<https?://[^\s<>]*+>"
_BARE = r"https?://[!#-;=?-_a-{}~\w]+"
_PLACES = re.compile(rf"{_LITERAL}|{_DEFINITION}|(?P<link>{_INLINE_LINK})|(?P<bare>{_BARE})", re.MULTILINE | re.I)


def key(address: str) -> str:
    """Return what is the same in every way of writing this page's address."""
    try:
        parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return address
    host = unquote(parts.hostname or "").removeprefix("www.").removesuffix(".")
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    query = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    meant = sorted(f"{name}={value}" for name, value in query if not _TRACKING.fullmatch(name))
    return f"{host}{port}{unquote(parts.path, errors='backslashreplace').rstrip('/')}?{'&'.join(meant)}"


def mentioned(text: str) -> set[str]:
    """Return the key of every address in any text, in code too, and with or without what may be punctuation."""
    found: set[str] = set()
    for written in re.findall(r"(?<![\w.-])(?:https?://)?[\w-]++(?:\.[\w-]++)++[!#-;=?-_a-{}~\w]*+", text, re.I):
        address = written[max(written.lower().find("http"), 0) :] if "://" in written else f"https://{written}"
        found.update(key(one) for one in (address, address.partition(",")[0], *cited(address)))
    return found


def cited(text: str) -> list[str]:
    """Return the addresses that the text links to, each once, less local ones and those marked already."""
    links = [link for link in _links(text) if _is_public(_address(link))]
    addresses = {key(_address(link)): _address(link) for link in links}
    for link in links:
        following = link.next_sibling
        if following and markdown.plain_text(following).lstrip().startswith((MARK, CHINESE_MARK)):
            addresses.pop(key(_address(link)), None)
    return list(addresses.values())


def marked(text: str, addresses: Collection[str]) -> str:
    """Put a mark after each link to these addresses. Those with no place for one are listed at the end."""
    mark = CHINESE_MARK if len(_HAN.findall(text)) * 10 > len(text) and not _KANA.search(text) else MARK
    keys = {key(address) for address in addresses}
    placed = set()
    pieces = []
    done = 0
    position = 0
    while place := _PLACES.search(text, position):
        position = place.end()
        links = _links(place["link"] or place["bare"] or "")
        if not links:
            continue
        if place["bare"]:
            position = place.start() + len(markdown.plain_text(links[0]))
        if key(_address(links[0])) in keys:
            placed.add(key(_address(links[0])))
            pieces.append(f"{text[done:position]} {mark}")
            done = position
    unplaced = [f"\n\n{address} {mark}" for address in addresses if key(address) not in placed]
    return "".join([*pieces, text[done:], *unplaced])


def _links(text: str) -> list[SyntaxTreeNode]:
    return [node for node in markdown.parse(text).walk() if node.type == "link"]


def _address(link: SyntaxTreeNode) -> str:
    return str(link.attrs["href"])


def _is_public(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    host = parts.hostname or ""
    if parts.scheme not in ("http", "https"):
        return False
    try:
        return ip_address(host).is_global
    except ValueError:
        return not is_local_name(host)
