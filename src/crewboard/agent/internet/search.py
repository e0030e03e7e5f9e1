"""The search engines. Their addresses come from a person's settings, so the address rule does not apply."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx2

from crewboard.domain.dates import day_in
from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.domain.text import one_line
from crewboard.network import http, proxies
from crewboard.settings.config import SEARCH_KEYS, SEARCH_URLS, Settings

HITS = 8
SECONDS = 30
_DATE_FIELDS = {"brave": "page_age", "tavily": "published_date", "searxng": "publishedDate"}
OTHER_ENGINES = (
    "Set HTTPS_PROXY, or use Tavily: set search_engine tavily and TAVILY_API_KEY. "
    "If that is out of reach too, run SearXNG with engines that are not, and set search_engine and search_url."
)


class Hit(NamedTuple):
    title: str
    url: str
    text: str
    day: str | None = None


class KeylessFailed(CrewboardError):
    """ddgs gave nothing. It raises the same error for no hits, a refusal and no connection."""

    def __init__(self, said: str) -> None:
        super().__init__(
            f"The keyless search found nothing, was turned away or cannot be reached ({said}). "
            f"Try other words. If it keeps failing, a person must act. {OTHER_ENGINES}"
        )
        self.said = said


async def search(query: str, settings: Settings, variables: Mapping[str, str], recent: str | None = None) -> list[Hit]:
    """Return the hits. `recent` keeps to the last day, week, month or year."""
    engine = settings.search_engine.lower()
    if engine == "ddgs":
        return await asyncio.to_thread(_keyless, query, recent, proxies.for_url(SEARCH_URLS[engine], variables))
    key = variables.get(SEARCH_KEYS.get(engine, ""), "").strip()
    if engine in SEARCH_KEYS and not key:
        raise Invalid(f"Searching with {engine} needs a key. A person must set {SEARCH_KEYS[engine]}.")
    try:
        async with asyncio.timeout(SECONDS), http.client(variables, timeout=None) as client:
            response = await client.send(_request(engine, (settings.search_url or "").rstrip("/"), key, query, recent))
        if not response.is_success:
            raise CrewboardError(f"{engine} answered {response.status_code}. {_advice(engine, response.status_code)}")
        return _hits(engine, response.json())[:HITS]
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        raise CrewboardError(f"{engine} could not be reached ({http.why_failed(error)}). Try again later.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CrewboardError(f"{engine} did not answer with search results. A person must check search_url.") from None


def _request(engine: str, base: str, key: str, query: str, recent: str | None) -> httpx2.Request:
    time_range = {"time_range": recent} if recent else {}
    if engine == "brave":
        url = f"{base or SEARCH_URLS[engine]}/res/v1/web/search"
        headers = {"X-Subscription-Token": key, "Accept": "application/json"}
        freshness = {"freshness": f"p{recent[0]}"} if recent else {}
        return httpx2.Request(
            "GET", url, params={"q": query, "text_decorations": "false", **freshness}, headers=headers
        )
    if engine == "tavily":
        url = f"{base or SEARCH_URLS[engine]}/search"
        body = {"query": query, "max_results": HITS, **time_range}
        return httpx2.Request("POST", url, json=body, headers={"Authorization": f"Bearer {key}"})
    if engine != "searxng":
        raise Invalid(f'There is no search engine "{engine}". Set search_engine to ddgs, searxng, brave or tavily.')
    if not base:
        raise Invalid("Searching with searxng needs its address. A person must set search_url.")
    url = f"{base.removesuffix('/search')}/search"
    return httpx2.Request("GET", url, params={"q": query, "format": "json", **time_range})


def _hits(engine: str, answer: Any) -> list[Hit]:
    found = answer.get("web", {}).get("results", []) if engine == "brave" else answer["results"]
    return [_hit(one, _DATE_FIELDS[engine]) for one in found]


def _hit(found: Any, date_field: str) -> Hit:
    text = found.get("content") or found.get("description") or ""
    return Hit(found.get("title") or "", found["url"], text, day_in(str(found.get(date_field) or "")))


def _advice(engine: str, status: int) -> str:
    if status == 429 or status >= 500:
        return "Try again later."
    if engine == "searxng":
        return "A person must check search_url, and that the instance has the JSON format enabled."
    return f"A person must check {SEARCH_KEYS[engine]} and its credit."


def _keyless(query: str, recent: str | None, proxy: proxies.Proxy | None) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    timelimit = recent[0] if recent else None
    try:
        found = DDGS(proxy=proxy.url if proxy else None).text(query, max_results=HITS, timelimit=timelimit)
    except DDGSException as error:
        raise KeylessFailed(one_line(str(error), 200)) from None
    return [Hit(hit["title"], hit["href"], hit["body"]) for hit in found]
