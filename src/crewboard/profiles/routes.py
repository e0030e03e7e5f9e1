"""The ways to reach a card's model, in order, and the names under which each can be paused."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from crewboard.profiles import models
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.settings import masks, providers
from crewboard.settings.config import Settings


class Route(NamedTuple):
    model: ModelChoice
    server: str
    key: str  # changes with the profile's model or key, which is what lifts a pause for a rejected key

    @property
    def subjects(self) -> tuple[str, str]:
        return self.server, self.key


def of(profile: Profile, model: ModelChoice, settings: Settings, variables: Mapping[str, str]) -> list[Route]:
    """Return the route to the model, then the route to the profile's fallback if that has its key."""

    def route(choice: ModelChoice, scope: str = "") -> Route:
        fingerprint = masks.fingerprint(variables.get(choice.key_env or "", ""))
        server = _digest(choice.provider, choice.base_url, scope, _machine(choice))
        return Route(choice, server, _digest(profile.name, choice, fingerprint))

    found = [route(model)]
    if not profile.fallback_model:
        return found
    fallback = models.choose(profile.fallback_model, profile, settings)
    has_key = not fallback.key_env or variables.get(fallback.key_env)
    if fallback != model and has_key:
        # A provider often limits one of its models and still serves another.
        same_server = (fallback.provider, fallback.base_url) == (model.provider, model.base_url)
        found.append(route(fallback, fallback.name if same_server else ""))
    return found


def _digest(*values: object) -> str:
    from hashlib import sha256  # `kanban create` must not load it

    return sha256(repr(values).encode(errors="replace")).hexdigest()[:12]


def _machine(choice: ModelChoice) -> str | None:
    """Return this machine's name if the address is loopback, which is another server on each machine of a fleet."""
    address = choice.base_url or providers.get(choice.provider).address
    is_local = re.search(r"//(localhost|127\.|\[::1])", address)
    return os.uname().nodename if is_local else None
