"""`kanban setup`. Nothing is saved until the model has answered."""

import getpass
import sys

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid, suggestion
from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.services import setting_edits
from crewboard.settings import providers, secrets
from crewboard.settings.config_files import edit_toml

_OTHER = "other"
_OTHER_KEY = "MODEL_API_KEY"


def run(session: Session, model: str | None, base_url: str | None) -> str:
    choice = models.parse(model, base_url) if model else _ask_model(base_url)
    setting_edits.check_followers(session, str(choice))
    key_env = choice.key_env or (_OTHER_KEY if choice.provider == models.COMPATIBLE else None)
    key = _ask_key(key_env, session.current.variables.get(key_env), needed=bool(choice.key_env)) if key_env else None
    print(f"Trying {choice} ...", file=sys.stderr, flush=True)
    from crewboard.agent.tool_support import check

    remark = check(choice, key)
    session.home.make()
    if key and key_env:
        secrets.store(session.home, key_env, key)
    unusual_key = key_env if key and key_env != choice.key_env else None
    edit_toml(session.home.config, {"model": str(choice), "base_url": choice.base_url, "api_key_env": unusual_key})
    session.catalog.ring(session.board)
    saved = f"{choice} answered, and is now the default model. {remark}".strip()
    return (
        f"{saved} Next:\n\n"
        "  kanban profiles create writer\n"
        '  kanban create "Write a haiku about queues" --assignee writer\n'
        "  kanban dispatch"
    )


def _ask_model(base_url: str | None) -> ModelChoice:
    offered = [*(provider.name for provider in providers.installed()), _OTHER]
    provider = _OTHER if base_url else _ask(f"Provider ({', '.join(offered)})").lower()
    if provider not in offered:
        raise Invalid(f'"{provider}" is not a provider.{suggestion(provider, offered)} Nothing was changed.')
    if provider == _OTHER:
        base_url = base_url or _ask("The server's base URL", "http://localhost:8080/v1")
        return models.parse(_ask("Model"), base_url)
    name = _ask("Model", providers.get(provider).usual_model).removeprefix(f"{provider}:")
    return models.parse(f"{provider}:{name}")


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
