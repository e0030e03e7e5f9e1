"""Fetching a page under the address rule, and turning it into text."""

import asyncio
import re
import warnings
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

import httpx2
from charset_normalizer import from_bytes

from crewboard.agent.internet import addresses
from crewboard.agent.internet.guard import Guard
from crewboard.domain.errors import CrewboardError, Invalid, TimedOut, TooLarge

with warnings.catch_warnings(action="ignore"):  # its downloader, which is not used here, warns of a missing extra
    import trafilatura

SECONDS = 30.0
MEGABYTES = 5
REDIRECTS = 10
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Crewboard)", "Accept": "text/html, text/*;q=0.9, */*;q=0.5"}
_NO_TEXT = "[No text: the page may need a browser.]"
_TEXT = re.compile(r"^$|^text/|json|[/+]xml$|javascript|yaml|toml")


class Download(NamedTuple):
    url: str
    response: httpx2.Response
    body: bytes


async def read(url: str, allowed: list[str], variables: Mapping[str, str]) -> str:
    """Return the page's final address, title and text."""
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(REDIRECTS + 1):
                url = addresses.web_url(url)
                download = await _get(url, allowed, variables)
                url = download.url
                if not download.response.has_redirect_location:
                    return f"{url}\n{await asyncio.to_thread(_text, url, download)}"
                url = urljoin(url, download.response.headers["location"])
    except TimeoutError:
        raise TimedOut(f"{url} did not arrive within {SECONDS:g} seconds. Try another source.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise CrewboardError(f"{url} could not be fetched: {str(error) or type(error).__name__}") from None
    raise CrewboardError(f"{url} redirects more than {REDIRECTS} times. Try another source.")


async def _get(url: str, allowed: list[str], variables: Mapping[str, str]) -> Download:
    """Download through the guard. An http page that the rule allows only over TLS is asked for that way."""
    async with Guard(allowed, variables) as guard:
        try:
            return await _download(url, guard)
        except httpx2.TransportError:
            if not guard.failures:
                raise
            _, failure = guard.failures.popitem()
    parsed = httpx2.URL(url)
    if isinstance(failure, addresses.NeedsTls) and parsed.scheme == "http" and parsed.port is None:
        return await _get(str(parsed.copy_with(scheme="https", port=addresses.TLS_PORT)), allowed, variables)
    raise failure


async def _download(url: str, guard: Guard) -> Download:
    request = httpx2.Request("GET", httpx2.URL(url).copy_with(userinfo=b""), headers=_HEADERS)
    # A bare transport follows no redirect and takes no proxy from the environment.
    async with httpx2.AsyncHTTPTransport(proxy=guard.url) as transport:
        response = await transport.handle_async_request(request)
        if response.has_redirect_location:
            return Download(url, response, b"")
        if not response.is_success:
            raise CrewboardError(f"{url} answered {response.status_code} {response.reason_phrase}. Try another source.")
        if not _TEXT.search(_kind(response)):
            raise _not_text(url, _kind(response))
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MEGABYTES * 1024 * 1024:
                raise TooLarge(f"{url} is larger than {MEGABYTES} MB. Look for a smaller page.")
        return Download(url, response, bytes(body))


def _kind(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _not_text(url: str, kind: str) -> Invalid:
    what = "a PDF" if "pdf" in kind else f"a binary file ({kind})"
    return Invalid(f"{url} is {what}, and only text can be read. Look for a web page with the same content.")


def _text(url: str, download: Download) -> str:
    kind = _kind(download.response)
    text = _decoded(download)
    if text.startswith("%PDF-"):
        raise _not_text(url, "pdf")
    if "\0" in text[:4096]:
        raise _not_text(url, f"sent as {kind or 'no type'}")
    if "html" not in (kind or text[:500].lower()):
        return text
    # A fragment of HTML, with no <html> around it, is otherwise taken for no page at all.
    tree = trafilatura.load_html(text if "<html" in text[:2000].lower() else f"<html>{text}</html>")
    if tree is None:
        return _NO_TEXT
    title = " ".join((tree.findtext(".//title") or "").split())
    tree.make_links_absolute(url, handle_failures="ignore")
    main = trafilatura.extract(tree, url=url, output_format="markdown", include_links=True, favor_recall=True)
    return f"{title}\n\n{main or trafilatura.html2txt(tree) or _NO_TEXT}"


def _decoded(download: Download) -> str:
    declared = re.search(rb"<meta[^>]+charset=[\"']?([\w-]+)", download.body[:4096], re.IGNORECASE)
    charset = download.response.charset_encoding or (declared[1].decode() if declared else "utf-8")
    try:
        text = download.body.decode(charset)
    except (LookupError, UnicodeError):
        best = from_bytes(download.body).best()
        text = str(best) if best else download.body.decode(errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
