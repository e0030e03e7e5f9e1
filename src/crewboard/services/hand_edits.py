"""Sharing what a person has edited in a task's workspace between its runs."""

from collections.abc import Sequence

from crewboard.access.session import Session


def share_changes(session: Session, typed: Sequence[str]) -> None:
    """Upload what a person has changed in these cards' scratch folders, before the cards go on, perhaps elsewhere.

    Inside a write it does nothing, as no upload may hold the board's lock.
    """
    if not session.settings.files_url or session.actor.is_run or session.is_writing:
        return
    from crewboard.services import shared_files

    with session.read() as tx:
        cards = session.cards(tx, typed)
    for task in cards:
        shared_files.upload_changes(session, task)
