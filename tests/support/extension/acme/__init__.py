"""A package that extends Crewboard, as `docs/extending.md` describes. Tests install it."""

from crewboard.settings.providers import Provider

PROVIDER = Provider(name="acme", key_variable="ACME_PASS", address="http://acme.invalid/v1", usual_model="one")
