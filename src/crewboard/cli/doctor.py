"""The checks of `kanban doctor` that need the agent or the chat platforms. The rest are in `services/doctor`."""

import asyncio
from functools import partial

from crewboard.access.session import Session
from crewboard.domain.platforms import Platform
from crewboard.processes.locks import chat_states
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import TOOLSET_GROUP
from crewboard.services.chat import accounts
from crewboard.services.doctor import checkup
from crewboard.services.doctor import search as search_settings
from crewboard.services.doctor.findings import Checkup, Finding, Findings, guarded
from crewboard.settings import extensions, platforms, providers


def examine(session: Session, *, probe: bool) -> Checkup:
    checks = {"extensions": _check_extensions, "chat": _check_chats}
    if probe:
        checks["search"] = _probe_search
    return checkup.examine(session, probe=partial(_probe_model, session) if probe else None, extra_checks=checks)


def _check_extensions(session: Session) -> Findings:
    """Report what other packages have registered that cannot be used."""
    problems = [*providers.PROVIDERS.problems(), *platforms.PLATFORMS.problems()]
    if extensions.has_others(TOOLSET_GROUP):
        from crewboard.agent.toolset_loader import TOOLSETS  # loads the providers' SDKs

        problems += TOOLSETS.problems()
    for problem in problems:
        yield Finding("problem", "extensions", problem)


def _probe_model(session: Session, choice: ModelChoice, key: str | None) -> str:
    from crewboard.agent import tool_support  # loads the providers' SDKs

    return tool_support.check(choice, key, session.current.variables)


def _probe_search(session: Session) -> Findings:
    """Try one search. The default engine's failure is only a note, since a home that never searches has it too."""
    from crewboard.agent.internet import search

    if any(search_settings.check(session)):
        return
    engine = session.settings.search_engine.lower()
    try:
        asyncio.run(search.search("weather", session.settings, session.current.variables))
    except search.KeylessFailed as error:
        yield Finding("note", "search", f"The default engine, ddgs, gave nothing: {error.said}", search.OTHER_ENGINES)
    else:
        yield Finding("ok", "search", f"{engine} answered a search.")


def _check_chats(session: Session) -> Findings:
    variables = session.current.variables
    states = chat_states(session.home)
    for name, platform in platforms.PLATFORMS.working().items():
        subject = f"chat {name}"
        switch = platform.switch
        others = (platform.allowed_users, *platform.settings, *platform.secrets)
        is_partly_set_up = any(variable in variables for variable in others)
        if variables.get(switch) or name in states:
            yield from guarded(subject, _check_platform(session, platform, states.get(name)))
        elif is_partly_set_up:
            yield Finding("note", subject, f"It is off, as {switch} is not set.", f"kanban config set {switch} -")


def _check_platform(session: Session, platform: Platform, state: str | None) -> Findings:
    """Check one platform. `state` is what a running gateway says of its connection."""
    subject = f"chat {platform.name}"
    users = platform.allowed_users
    variables = session.current.variables
    if not state:
        platforms.connector(platform)(platform.variables_in(variables))  # raises if a setting is wrong
    if state and not state.startswith(("connect", "standing by")):
        yield Finding("problem", subject, state, f"Check the {platform.prefix} variables in .env, and the network.")
    elif platform.receives and variables.get(platform.switch) and not accounts.allowed(session, platform.name):
        fix = f"Write to the bot to learn your id, then: kanban config set {users} ID"
        yield Finding("problem", subject, "Nobody is allowed to use the bot.", fix)
    else:
        yield Finding("ok", subject, state or "It is set up (no request was sent).")
