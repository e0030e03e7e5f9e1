"""The profiles of a Hermes home."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from crewboard.domain.errors import Invalid
from crewboard.settings.config_files import read_text

_PROVIDERS = {
    "openai-api": "openai",
    **{name: name for name in ("openai", "anthropic", "deepseek", "openrouter", "ollama-cloud")},
}


def folders(home: Path) -> dict[str, Path]:
    """Return each profile's folder. The home itself is the profile "default"."""
    found = {path.name: path for path in sorted(home.glob("profiles/[!.]*")) if path.is_dir()}
    used = any((home / name).exists() for name in ("config.yaml", "SOUL.md", "memories", "skills"))
    return {"default": home, **found} if used else found


def notes(folder: Path) -> list[str]:
    def entries(name: str) -> list[str]:
        return [entry.strip() for entry in read_text(folder / "memories" / name).split("\n§\n") if entry.strip()]

    return entries("MEMORY.md") + [f"About the user: {entry}" for entry in entries("USER.md")]


def options(folder: Path) -> tuple[dict[str, Any], list[str]]:
    """Return the profile's settings in our terms, and what has no place in them."""
    config = _yaml(folder / "config.yaml")
    left = []
    given = config.get("model") or {}
    if not isinstance(given, dict):
        given = {"default": given}
    found = _model(given)
    name = _model_name(given)
    if name and not found:
        left.append(f'its model "{name}" has no match here, so it uses the home\'s')
    if given.get("api_key") or (folder / "auth.json").exists() or _has_values(folder / ".env"):
        left.append("its keys were not copied; `kanban config set NAME VALUE` stores one")
    if config.get("mcp_servers"):
        left.append("its MCP servers were not copied")
    if (folder / "cron/jobs.json").exists():
        left.append("its cron jobs were not copied; `kanban cron add` makes one")
    description = _yaml(folder / "profile.yaml").get("description")
    if description:
        found["description"] = str(description)
    return found, left


def _model_name(given: dict[str, Any]) -> str:
    return str(given.get("default") or given.get("model") or "")


def _model(given: dict[str, Any]) -> dict[str, Any]:
    """Convert Hermes's model settings. Return nothing if they have no match here."""
    name = _model_name(given)
    url = str(given.get("base_url") or "")
    their_provider = str(given.get("provider") or "auto").lower()
    provider = _PROVIDERS.get(their_provider)
    if not name or any(mark in url for mark in "@?$"):  # such an address may hold a key
        return {}
    if provider and (not url or provider.removesuffix("-cloud") in urlsplit(url).netloc.split(".")):
        if provider != "openrouter":
            name = name.removeprefix(f"{provider}/")
        return {"model": f"{provider}:{name}"}
    speaks_chat = their_provider in ("custom", "auto") and given.get("api_mode") in (None, "", "chat_completions")
    if not (url.startswith(("http://", "https://")) and (provider or speaks_chat)):
        return {}
    found: dict[str, Any] = {"model": f"{provider}:{name}" if provider else name, "base_url": url}
    window = given.get("context_length")
    if isinstance(window, int) and window >= 2000:
        found["context_tokens"] = window
    return found


def _has_values(env: Path) -> bool:
    try:
        return any("=" in line.partition("#")[0] for line in read_text(env).splitlines())
    except Invalid:  # nothing is taken from it, so it need not be readable
        return True


def _yaml(file: Path) -> dict[str, Any]:
    try:
        found = yaml.safe_load(read_text(file))
    except yaml.YAMLError:  # its message quotes the file, which may hold a key
        raise Invalid(f"{file} is not valid YAML.") from None
    return found if isinstance(found, dict) else {}
