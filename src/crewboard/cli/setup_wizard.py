"""`kanban setup`. Nothing is saved until the model has answered."""

import getpass
import sys
import textwrap
from collections.abc import Mapping
from urllib.parse import urlsplit

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid, suggestion
from crewboard.domain.text import one_line, some
from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.services import setting_edits
from crewboard.settings import providers, proxy_variables, secrets
from crewboard.settings.config_files import edit_toml

_OTHER = "other"
_OTHER_KEY = "MODEL_API_KEY"
_MOST_LISTED = 60


def run(session: Session, model: str | None, base_url: str | None) -> str:
    choice = models.parse(model, base_url) if model else _ask_server(base_url)
    variables = session.current.variables
    key_env = choice.key_env or (_OTHER_KEY if choice.provider == models.COMPATIBLE else None)
    key = _ask_key(key_env, variables.get(key_env), needed=bool(choice.key_env)) if key_env else None
    if not model:
        choice = _ask_model(choice, key, variables)
    setting_edits.check_followers(session, str(choice))
    print(f"Trying {choice} ...", file=sys.stderr, flush=True)
    from crewboard.agent.tool_support import check

    remark = check(choice, key, variables)
    session.home.make()
    if key and key_env:
        secrets.store(session.home, key_env, key)
    unusual_key = key_env if key and key_env != choice.key_env else None
    edit_toml(session.home.config, {"model": str(choice), "base_url": choice.base_url, "api_key_env": unusual_key})
    session.catalog.ring(session.board)
    kept_proxy = proxy_variables.keep(session.home)
    saved = " ".join(filter(None, [f"{choice} answered, and is now the default model.", remark, kept_proxy]))
    return (
        f"{saved} Next:\n\n"
        "  kanban profiles create writer\n"
        '  kanban create "Write a haiku about queues" --assignee writer\n'
        "  kanban dispatch"
    )


def _ask_server(base_url: str | None) -> ModelChoice:
    """Ask for the provider, and for its address if it has none. The choice has its usual model."""
    name = _OTHER if base_url else _ask_provider()
    if name == _OTHER:
        return models.parse("", base_url or _ask("The server's base URL", "http://localhost:8080/v1"))
    provider = providers.get(name)
    own_address = None if provider.address else _ask("Your endpoint's URL")
    models.check_server(own_address)
    return ModelChoice(name, provider.usual_model, own_address, provider.key_variable)


def _ask_provider() -> str:
    places = {one.name: urlsplit(one.address).netloc or "your own endpoint" for one in providers.installed()}
    places[_OTHER] = "any OpenAI-compatible server"
    for name, place in places.items():
        print(f"  {name:<14}{place}", file=sys.stderr)
    name = _ask("Provider").lower()
    if name not in places:
        raise Invalid(f'"{name}" is not a provider.{suggestion(name, places)} Nothing was changed.')
    return name


def _ask_model(server: ModelChoice, key: str | None, variables: Mapping[str, str]) -> ModelChoice:
    """Ask for the model, showing those that the server lists."""
    if server.provider == providers.AZURE.name:  # its list is of what could be deployed
        return server._replace(name=_ask("Deployment"))
    from crewboard.agent.models import listing

    listed = listing.names(server._replace(name=server.name or "any"), key, variables)
    if listed:
        shown = one_line(some(listed, _MOST_LISTED), 4000)
        print(textwrap.fill(f"Its models: {shown}", 80, break_on_hyphens=False), file=sys.stderr)
    proposed = server.name
    if listed and proposed not in listed and not server.key_env:  # a local server has only what was put there
        proposed = listed[0]
    name = _ask("Model", proposed)
    if server.provider == models.COMPATIBLE:
        return models.parse(name, server.base_url)
    return models.parse(f"{server.provider}:{name.removeprefix(f'{server.provider}:')}", server.base_url)


def _ask_key(variable: str, present: str | None, *, needed: bool) -> str | None:
    hint = ""
    if present:
        hint = " (Enter keeps the present one)"
    elif not needed:
        hint = " (Enter for none)"
    prompt = f"API key, to be saved as {variable}{hint}: "
    typed = getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()
    key = typed.strip() or present
    if needed and not key:
        raise Invalid(f"No key was given, and {variable} is not set. Nothing was changed.")
    return key


def _ask(question: str, default: str | None = None) -> str:
    print(f"{question}{f' [{default}]' if default else ''}: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip() or default
    if not answer:
        raise Invalid(
            "That needs an answer. Nothing was changed. Without a terminal: kanban setup --model PROVIDER:NAME"
        )
    return answer
