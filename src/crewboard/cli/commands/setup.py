"""`kanban setup`."""

from typing import Annotated

from crewboard.access.session import Session
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section


@verb(permission=Permission.ADMIN, keeps_secrets=True, surfaces=TERMINAL_ONLY, section=Section.START, rank=3)
def setup(session: Session, *, model: str | None = None, base_url: Annotated[str | None, Traits("URL")] = None) -> str:
    """Choose a provider, key and model, try them, and save them.

    Args:
        model: The model, as provider:name, so as not to be asked.
        base_url: An OpenAI-compatible server for it.
    """
    from crewboard.cli import setup_wizard

    return setup_wizard.run(session, model, base_url)
