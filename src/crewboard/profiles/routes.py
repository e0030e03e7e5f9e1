"""The ways to reach a card's model, in order, and the names under which each can be paused."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.settings import secrets
from crewboard.settings.config import Settings


class Route(NamedTuple):
    model: ModelChoice
    server: str
    key: str  # changes with the profile's model or key, which is what lifts a pause for a rejected key

    @property
    def subjects(self) -> tuple[str, str]:
        return self.server, self.key


def of(role: Profile, model: ModelChoice, settings: Settings, variables: Mapping[str, str]) -> list[Route]:
    from hashlib import sha256

    def route(choice: ModelChoice, scope: str = "") -> Route:
        key = repr((role.name, choice, secrets.fingerprint(variables.get(choice.key_env or "", ""))))
        names = (repr((choice.provider, choice.base_url, scope, _machine(choice))), key)
        return Route(choice, *(sha256(name.encode(errors="replace")).hexdigest()[:12] for name in names))

    found = [route(model)]
    spare = role.fallback_model and models.choose(role.fallback_model, role, settings)
    if spare and spare != model and (not spare.key_env or variables.get(spare.key_env)):
        # A provider often limits one of its models and still serves another.
        same_server = (spare.provider, spare.base_url) == (model.provider, model.base_url)
        found.append(route(spare, spare.name if same_server else ""))
    return found


def _machine(choice: ModelChoice) -> str | None:
    """A loopback address is another server on each machine of a fleet."""
    local = re.search(r"//(localhost|127\.|\[::1])", choice.base_url or "//localhost" * (choice.provider == "ollama"))
    return os.uname().nodename if local else None
