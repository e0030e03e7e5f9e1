"""The route that each destination takes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from crewboard.access.session import Session
from crewboard.domain.errors import CrewboardError
from crewboard.domain.platforms import PROXY_VARIABLES
from crewboard.network import proxies
from crewboard.profiles import models, profile
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings import masks, platforms, providers
from crewboard.settings.config import SEARCH_URLS
from crewboard.workspaces import shared_stores


def check(session: Session) -> Findings:
    variables = session.current.variables
    yield from _check_gateway(session)
    for_pages = {scheme: proxies.configured(scheme, variables) for scheme in ("https", "http")}
    if not any(for_pages.values()):
        yield Finding("ok", "network", "No proxy is set, so every connection is direct.")
        return
    routes: defaultdict[proxies.Proxy | None, list[str]] = defaultdict(list)
    for what, url in _destinations(session):
        with suppress(ValueError):  # its own check says what is wrong with the URL
            routes[proxies.for_url(url, variables)].append(f"{what} ({urlsplit(url).hostname})")
    for scheme, proxy in for_pages.items():
        routes[proxy].append(f"{scheme} pages")
    for proxy, destinations in routes.items():
        route = f"Through {proxy}" if proxy else "Direct"
        yield Finding("ok", "network", f"{route}: {', '.join(dict.fromkeys(destinations))}.")


def _check_gateway(session: Session) -> Findings:
    """Note a running gateway whose proxy variables are not this shell's."""
    _, theirs = capacity.as_dispatcher(session)
    ours = session.current.variables
    differing = [
        name
        for name in PROXY_VARIABLES
        if masks.fingerprint(theirs.get(name, "")) != masks.fingerprint(ours.get(name, ""))
    ]
    if differing:
        message = f"The running gateway's {', '.join(differing)} is not this shell's. The routes shown are the shell's."
        yield Finding("note", "network", message, f"Put the proxy in {session.home.env}, which both read.")


def _destinations(session: Session) -> Iterator[tuple[str, str]]:
    """Yield what the home is set up to reach, each with its URL."""
    settings = session.settings
    variables = session.current.variables
    for name in profile.names(session.home):
        with suppress(CrewboardError):  # the check of profiles reports it
            yield from _of_profile(session, profile.load(session.home, name))
    for platform in platforms.switched_on(variables):
        if platform.api_url:
            yield platform.name, platform.root(variables)
    engine = settings.search_engine.lower()
    search_url = SEARCH_URLS.get(engine) if engine == "ddgs" else settings.search_url or SEARCH_URLS.get(engine)
    if search_url:
        yield "search", search_url
    if (settings.files_url or "").lower().startswith("s3://"):
        yield "file store", shared_stores.endpoint(variables)


def _of_profile(session: Session, role: profile.Profile) -> Iterator[tuple[str, str]]:
    for server in role.servers:
        if server.url:
            yield f"MCP server {server.name}", server.url
    if role.is_agent:
        for model in dict.fromkeys([None, role.fallback_model]):
            choice = models.choose(model, role, session.settings)
            yield "model", choice.base_url or providers.get(choice.provider).address
