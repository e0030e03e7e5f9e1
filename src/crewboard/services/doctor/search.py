"""Checks of the web search settings."""

from crewboard.access.session import Session
from crewboard.services import capacity
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings.config import SEARCH_ENGINES, SEARCH_KEYS


def check(session: Session) -> Findings:
    settings, variables = capacity.as_dispatcher(session)
    engine = settings.search_engine.lower()
    if engine not in SEARCH_ENGINES:
        fix = f"Set search_engine to one of: {', '.join(SEARCH_ENGINES)}."
        yield Finding("problem", "search", f'There is no search engine "{engine}".', fix)
    elif engine in SEARCH_KEYS and not variables.get(SEARCH_KEYS[engine]):
        yield Finding("problem", "search", f"{engine} needs a key.", f"kanban config set {SEARCH_KEYS[engine]} KEY")
    elif engine == "searxng" and not settings.search_url:
        yield Finding("problem", "search", "searxng needs its address.", "kanban config set search_url URL")
