"""Downloading an address under the address rule."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

import httpx2

from crewboard.domain.errors import CrewboardError, Invalid, TimedOut, TooLarge
from crewboard.network import addresses
from crewboard.network.guard import Guard

SECONDS = 30.0
PAGE_MEGABYTES = 5
FILE_MEGABYTES = 25
REDIRECTS = 10
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Crewboard)", "Accept": "text/html, text/*;q=0.9, */*;q=0.5"}


class Download(NamedTuple):
    url: str
    response: httpx2.Response
    body: bytes

    @property
    def kind(self) -> str:
        return _kind(self.response)


async def download(url: str, allowed: list[str], variables: Mapping[str, str]) -> Download:
    """Return what is at the address, after any redirects."""
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(REDIRECTS + 1):
                url = addresses.web_url(url)
                found = await _get(url, allowed, variables)
                url = found.url
                if not found.response.has_redirect_location:
                    return found
                url = urljoin(url, found.response.headers["location"])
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
        kind = _kind(response)
        if kind.startswith(("audio/", "video/")):
            raise Invalid(f"{url} is {kind}, which cannot be read. Look for a page with the same content.")
        megabytes = PAGE_MEGABYTES if "html" in kind else FILE_MEGABYTES
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > megabytes * 1024 * 1024:
                raise TooLarge(f"{url} is larger than {megabytes} MB. Look for a smaller page.")
        return Download(url, response, bytes(body))


def _kind(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()
