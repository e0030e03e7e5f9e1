"""`kanban setup`."""

from crewboard.access.session import Session
from crewboard.calls.registry import Access, verb


@verb(access=Access.HOST, keeps_secrets=True)
def setup(session: Session, *, model: str | None = None, base_url: str | None = None) -> str:
    """Choose a provider, key and model, try them, and save them.

    Args:
        model: The model, as provider:name, so as not to be asked.
        base_url: An OpenAI-compatible server for it.
    """
    from crewboard.cli import setup_wizard

    return setup_wizard.run(session, model, base_url)
