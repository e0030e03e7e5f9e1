"""Requests to a forge's API: conditional, paged, and with each failure sorted by what can be done about it."""

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import httpx2

from crewboard.domain.errors import Conflict, CrewboardError
from crewboard.domain.records import Json
from crewboard.domain.text import one_line
from crewboard.network import http

MOST_PAGES = 100
_SECONDS = 60
_SHORTEST_REST = 60  # what GitHub asks for when it names no time
_LONGEST_REST = 3600
_TAIL_BYTES = 6000

Replies = dict[str, list[Any]]  # an ETag and its content, by URL


class Unavailable(CrewboardError):
    """No request can succeed for now. `seconds` is how long the forge asks to be left alone."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Gone(Conflict):
    """What was asked for does not exist, has moved, or is hidden from the token."""


class Client:
    def __init__(self, api: str, token_name: str, variables: Mapping[str, str], known: Replies) -> None:
        token = variables.get(token_name, "").strip()
        self._how_to_set = f"kanban config set {token_name} TOKEN"
        if not (token and token.isascii() and token.isprintable()):
            raise Unavailable(f"{token_name} holds no token. Set it: {self._how_to_set}")
        self._api = api
        self._token_name = token_name
        self._known = known
        self.replies: Replies = {}  # those that were used, for the next client to know
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json", "User-Agent": "crewboard"}
        self._http = http.client(variables, headers=headers, timeout=_SECONDS)
        self._runner = asyncio.Runner()

    def close(self) -> None:
        self._runner.run(self._http.aclose())
        self._runner.close()

    def get(self, path: str, keep: Sequence[str] = (), **query: str | int) -> Any:
        """Return what is at the path. Of a list's items only the fields in `keep` stay, if it names any."""
        url = f"{path}?{urlencode(query)}" if query else path
        etag, content = self.replies.get(url) or self._known.get(url) or (None, None)
        response = self._request("GET", url, headers={"If-None-Match": etag} if etag else {})
        if response.status_code != HTTPStatus.NOT_MODIFIED:
            etag = response.headers.get("ETag")
            content = self._content(response)
            if keep:
                content = [{name: item.get(name) for name in keep} for item in content]
        if etag:
            self.replies[url] = [etag, content]
        return content

    def every(self, path: str, within: str = "", keep: Sequence[str] = (), **query: str | int) -> list[Json]:
        """Return all items of a list, which may be `within` an object.

        It ends at a page that brings nothing new. Gitea does not link all its pages, and ignores paging for some lists.
        """
        found: dict[int, Json] = {}
        for number in range(1, MOST_PAGES + 1):
            content = self.get(path, keep, **query, page=number)
            items = (content[within] if within else content) or []
            new = {item["id"]: item for item in items if item["id"] not in found}
            if not new:
                return list(found.values())
            found |= new
        raise Conflict(f"{self._api}{path} has more than {MOST_PAGES} pages, which is the limit.")

    def send(self, method: str, path: str, **content: str) -> Any:
        return self._content(self._request(method, path, json=content))

    def tail(self, path: str) -> str:
        """Return the end of a log, or nothing if it cannot be had. A redirect to another host carries no token."""

        async def read() -> bytes:
            end = b""
            async with self._http.stream("GET", self._api + path, follow_redirects=True) as response:
                async for chunk in response.raise_for_status().aiter_bytes():
                    end = (end + chunk)[-_TAIL_BYTES:]
            return end

        with suppress(httpx2.HTTPError, TimeoutError):
            return self._runner.run(asyncio.wait_for(read(), _SECONDS)).decode(errors="replace")
        return ""

    def _request(self, method: str, url: str, **options: Any) -> httpx2.Response:
        request = self._http.request(method, self._api + url, **options)
        try:
            response = self._runner.run(asyncio.wait_for(request, _SECONDS))
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
            raise Unavailable(f"{self._api} cannot be reached: {http.why_failed(error)}.") from None
        if response.is_success or response.status_code == HTTPStatus.NOT_MODIFIED:
            return response
        raise self._failure(response)

    def _failure(self, response: httpx2.Response) -> CrewboardError:
        status = response.status_code
        if status == HTTPStatus.UNAUTHORIZED:
            return Unavailable(f"{self._token_name} is wrong or has expired. Set a new one: {self._how_to_set}")
        if seconds := _rest(response):
            return Unavailable(f"{self._api} limits requests, and is left alone for {seconds:.0f} s.", seconds)
        if response.is_server_error:
            return Unavailable(f"{self._api} is out of order (HTTP {status}).")
        request = response.request
        message = f"The forge refused {request.method} {request.url.path} (HTTP {status}): {one_line(response.text)}"
        is_gone = status in (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
        return Gone(message) if is_gone else Conflict(message)

    def _content(self, response: httpx2.Response) -> Any:
        try:
            return json.loads(response.content)
        except ValueError:
            raise Unavailable(f"{self._api} does not answer as a forge's API does.") from None


def _rest(response: httpx2.Response) -> float:
    """Return the seconds that a rate limit asks for, or 0 if the refusal is no rate limit."""
    headers = response.headers
    reset = headers.get("X-RateLimit-Reset", "")
    if headers.get("Retry-After", "").isdecimal():
        seconds = float(headers["Retry-After"])
    elif response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return 0
    elif headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        seconds = int(reset) - time.time()
    elif response.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in response.text.lower():
        seconds = _SHORTEST_REST
    else:
        return 0
    return min(max(seconds, 1), _LONGEST_REST)
