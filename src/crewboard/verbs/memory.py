"""Verbs about what profiles remember. A worker reaches only the notes of its own profile and tenant."""

from functools import partial

from crewboard.access.session import Session
from crewboard.board import memory
from crewboard.board.connection import Tx
from crewboard.board.memory import Note
from crewboard.calls.parameters import Prose
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain.errors import Forbidden, Invalid, NotFound, phrase
from crewboard.domain.text import slug
from crewboard.rendering import memory as memory_text
from crewboard.services import assignees, input_limits


@verb(
    "memory list",
    permission=Permission.READ,
    for_runs=True,
    section=Section.CREW,
    aliases=["memory ls"],
    render=memory_text.notes,
    is_group_default=True,
)
def list_notes(session: Session, *, profile: str | None = None, tenant: str | None = None) -> list[Note]:
    """List the notes that profiles keep between runs. `kanban memory` alone does the same.

    Args:
        profile: Only this profile's.
        tenant: Only this tenant's.
    """
    name = profile and slug(profile, "profile")
    with session.read() as tx:
        if own := _own(session, tx, name, tenant):
            return memory.of(tx, *own)
        notes = [note for note in memory.everything(tx) if not name or note.profile == name]
    if name and not notes:  # a removed profile's notes can still be listed, but a typing slip is refused
        assignees.find(session, name)
    return [note for note in notes if tenant is None or (note.tenant or "") == tenant.strip()]


@verb(
    "memory add",
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREW,
    render=partial(memory_text.changed, "Saved"),
)
def add_note(session: Session, text: Prose, *, profile: str | None = None, tenant: str | None = None) -> Note:
    """Give a profile a note, which its later runs on this board are shown if it has the memory toolset.

    Args:
        text: The note.
        profile: Whose note it is.
        tenant: The tenant whose cards it is for. Otherwise it is for cards that have no tenant.
    """
    input_limits.names(tenant=tenant)
    text = input_limits.typed("note", text)
    name = assignees.find(session, profile).name if profile else None
    with session.write() as tx:
        own = _own(session, tx, name, tenant)
        if own:
            name, tenant = own
        elif tenant:
            tenant = tenant.strip()
        if not name:
            raise Invalid("Say whose note it is, with --profile. `kanban profiles list` shows them.")
        return memory.add(tx, name, tenant, text, session.actor_name(tx))


@verb(
    "memory edit",
    permission=Permission.WORK,
    minds_tenants=True,
    for_runs=True,
    section=Section.CREW,
    render=partial(memory_text.changed, "It is now"),
)
def edit_note(session: Session, note: int, text: Prose) -> Note:
    """Replace a note. The new one has a new number.

    Args:
        note: Its number.
        text: The new text.
    """
    text = input_limits.typed("note", text)
    with session.write() as tx:
        old = _find(session, tx, note)
        return memory.add(tx, old.profile, old.tenant, text, session.actor_name(tx), replacing=old)


@verb(
    "memory rm",
    permission=Permission.WORK,
    minds_tenants=True,
    for_runs=True,
    section=Section.CREW,
    render=partial(memory_text.changed, "Removed"),
)
def remove_note(session: Session, note: int) -> Note:
    """Remove a note.

    Args:
        note: Its number.
    """
    with session.write() as tx:
        old = _find(session, tx, note)
        memory.remove(tx, old)
    return old


def _own(
    session: Session, tx: Tx, profile: str | None = None, tenant: str | None = None
) -> tuple[str, str | None] | None:
    """Return a run's profile and tenant, or None for a person. Refuse a run that names others."""
    task = session.own_card(tx)
    if not task:
        return None
    name = session.actor_name(tx)
    if (profile or name) != name or (tenant or task.tenant) != task.tenant:
        raise Forbidden("A worker has only the memory of its own profile and tenant. Leave both out.")
    return name, task.tenant


def _find(session: Session, tx: Tx, number: int) -> Note:
    input_limits.number("A note's number", number, least=1)
    note = memory.get(tx, number)
    own = _own(session, tx)
    if not note or own not in (None, (note.profile, note.tenant)) or not session.actor.sees(note.tenant):
        raise NotFound(
            phrase(
                "There is no note {number}. It may have been replaced or removed: list the notes again.", number=number
            )
        )
    return note
