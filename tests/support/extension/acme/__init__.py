"""A package that extends Crewboard, as `docs/extending.md` describes. Tests install it."""

from crewboard.domain.platforms import Platform
from crewboard.settings.providers import Provider

PROVIDER = Provider(name="acme", key_variable="ACME_PASS", address="http://acme.invalid/v1", usual_model="one")
PIGEON = Platform(name="pigeon", switch="PIGEON_PASS", connect="acme.pigeon:connect", settings=("PIGEON_LOFT",))
