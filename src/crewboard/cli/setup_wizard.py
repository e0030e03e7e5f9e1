"""`kanban setup`. Nothing is saved until the model has answered."""

import getpass
import sys
import textwrap
from collections.abc import Mapping
from urllib.parse import urlsplit

from crewboard.access.session import Session
from crewboard.agent import model_setup
from crewboard.agent.model_setup import OTHER
from crewboard.domain.errors import Invalid, suggestion
from crewboard.domain.text import one_line, some
from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.settings import providers

_MOST_LISTED = 60


def run(session: Session, model: str | None, base_url: str | None) -> str:
    choice = models.parse(model, base_url) if model else _ask_server(base_url)
    variables = session.current.variables
    key_env = model_setup.key_variable(choice)
    key = _ask_key(key_env, variables.get(key_env), needed=bool(choice.key_env)) if key_env else None
    if not model:
        choice = _ask_model(choice, key, variables)
    print(f"Trying {choice} ...", file=sys.stderr, flush=True)
    remark = model_setup.try_out(session, choice, key)
    saved = model_setup.save(session, choice, key, remark)
    return (
        f"{saved} Next:\n\n"
        "  kanban profiles create writer\n"
        '  kanban create "Write a haiku about queues" --assignee writer\n'
        "  kanban dispatch"
    )


def _ask_server(base_url: str | None) -> ModelChoice:
    """Ask for the provider, and for its address if it has none. The choice has its usual model."""
    name = OTHER if base_url else _ask_provider()
    if name == OTHER:
        base_url = base_url or _ask("The server's base URL", "http://localhost:8080/v1")
    elif not providers.get(name).address:
        base_url = _ask("Your endpoint's URL")
    return model_setup.server(name, base_url)


def _ask_provider() -> str:
    places = {one.name: urlsplit(one.address).netloc or "your own endpoint" for one in providers.installed()}
    places[OTHER] = "any OpenAI-compatible server"
    for name, place in places.items():
        print(f"  {name:<14}{place}", file=sys.stderr)
    name = _ask("Provider").lower()
    if name not in places:
        raise Invalid(f'"{name}" is not a provider.{suggestion(name, places)} Nothing was changed.')
    return name


def _ask_model(server: ModelChoice, key: str | None, variables: Mapping[str, str]) -> ModelChoice:
    """Ask for the model, showing those that the server lists."""
    listed = model_setup.listed(server, key, variables)
    if listed:
        shown = one_line(some(listed, _MOST_LISTED), 4000)
        print(textwrap.fill(f"Its models: {shown}", 80, break_on_hyphens=False), file=sys.stderr)
    question = "Deployment" if server.provider == providers.AZURE.name else "Model"
    return model_setup.named(server, _ask(question, model_setup.proposed(server, listed)))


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
