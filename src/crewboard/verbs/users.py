"""Verbs about the people who share a home with its owner."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from crewboard.access.session import Session
from crewboard.board import people
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.errors import Conflict, Invalid, NotFound, TooLarge, phrase, suggestion
from crewboard.domain.kinds import Access
from crewboard.domain.people import Person
from crewboard.domain.records import HUMAN
from crewboard.domain.text import slug
from crewboard.profiles import profile, starters
from crewboard.rendering.style import Style, line, table
from crewboard.services import edit_tokens, input_limits

_MOST_PEOPLE = 1000
_MOST_HOLDS = 100  # boards, or tenants, of one person
PersonName = Annotated[str, Traits("NAME")]
_Boards = Annotated[Sequence[str], Traits("BOARD", flag="--only-board")]
_Tenants = Annotated[Sequence[str], Traits("TENANT", flag="--tenant")]
_Dollars = Annotated[float, Traits("DOLLARS")]


def _row(person: Person) -> list[str]:
    boards = f"boards: {', '.join(person.boards)}" if person.boards else "all boards"
    tenants = f"tenants: {line(', '.join(person.tenants))}" if person.tenants else "all tenants"
    lifts = f"lifts ${person.daily_usd:,.2f} a day" if person.access == "member" else ""
    return [person.name, person.access, boards, tenants, lifts]


def _render_people(found: Sequence[Person], style: Style) -> Iterator[str]:
    if not found:
        return iter(["Only you use this home. To add someone: kanban users add NAME --access member"])
    return table([_row(person) for person in found], style)


def _render_person(person: Person, style: Style) -> Iterator[str]:
    return _render_people([person], style)


def _what_was_set(given: Mapping[str, Any]) -> str:
    """Word a change for the audit record, which names no tenant."""
    values = [f"{name} = {given[name]}" for name in ("access", "daily_usd") if given.get(name) is not None]
    holds = [name for name in ("tenant", "only_board", "all_tenants", "all_boards") if given.get(name)]
    return f"{given.get('name')}: {', '.join(values + holds)}"


@verb(
    "users add",
    permission=Permission.ADMIN,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_person,
    audit_subject=_what_was_set,
)
def add_user(
    session: Session,
    name: PersonName,
    *,
    access: Access,
    tenant: _Tenants = (),
    only_board: _Boards = (),
    daily_usd: _Dollars | None = None,
) -> Person:
    """Add a person to this home.

    Args:
        name: The name that they sign with.
        access: A viewer reads. A reviewer also comments, answers and reviews. A member also puts up and steers cards.
            An admin also changes settings, keys, profiles, projects and people.
        tenant: Hold them to this tenant's work.
        only_board: Hold them to this board.
        daily_usd: How many dollars a member may add to limits in a day. Default: the setting tree_usd.
    """
    name = slug(name, "person")
    if name in (HUMAN, *starters.NAMES, *profile.names(session.home)):
        raise Conflict(
            phrase('"{name}" already names a profile or a kind of reviewer. Choose another name.', name=name)
        )
    amount = session.settings.tree_usd if daily_usd is None else daily_usd
    values = _checked(session, access=access, tenants=tenant, boards=only_board, daily_usd=amount)
    with session.home_write() as tx:
        if people.named(tx, name):
            raise Conflict(
                phrase('There is already a person "{name}". To change them: kanban users edit {name}', name=name)
            )
        if len(people.everyone(tx)) >= _MOST_PEOPLE:
            raise TooLarge(f"A home has at most {_MOST_PEOPLE:,} people.")
        person = people.PEOPLE.insert(tx, name=name, created_at=tx.now, **values)
        _refuse_held_admin(person)
    return person


@verb(
    "users list",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    aliases=["users ls"],
    render=_render_people,
    is_group_default=True,
)
def list_users(session: Session) -> list[Person]:
    """List the people of this home, with what each may do and see."""
    with session.home_read() as tx:
        return people.everyone(tx)


@verb(
    "users edit",
    permission=Permission.ADMIN,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_person,
    audit_subject=_what_was_set,
)
def edit_user(
    session: Session,
    name: PersonName,
    *,
    access: Access | None = None,
    tenant: _Tenants = (),
    only_board: _Boards = (),
    all_tenants: bool = False,
    all_boards: bool = False,
    daily_usd: _Dollars | None = None,
    state: str | None = None,
) -> Person:
    """Change what a person may do and see. It takes effect at once.

    Args:
        name: The person.
        access: Their new access.
        tenant: Hold them to this tenant's work, in place of the tenants that they have.
        only_board: Hold them to this board, in place of the boards that they have.
        all_tenants: Let them see every tenant's work.
        all_boards: Let them see every board.
        daily_usd: How many dollars a member may add to limits in a day.
        state: A token of the person as they were shown. The edit is refused if they have changed since.
    """
    if (tenant and all_tenants) or (only_board and all_boards):
        raise Invalid("Either name the tenants or boards, or give them all. Leave one of the two out.")
    tenants = () if all_tenants else tenant or None
    boards = () if all_boards else only_board or None
    changes = _checked(session, access=access, tenants=tenants, boards=boards, daily_usd=daily_usd)
    if not changes:
        raise Invalid("Say what to change, such as --access viewer.")
    with session.home_write() as tx:
        person = people.find(tx, name)
        edit_tokens.require(state, person, person.name)
        people.PEOPLE.update(tx, person, **changes)
        _refuse_held_admin(person)
    return person


@verb("users rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def remove_user(session: Session, name: PersonName) -> str:
    """Remove a person, who loses their access at once. Their cards and comments stay.

    Args:
        name: The person.
    """
    with session.home_write() as tx:
        person = people.find(tx, name)
        people.remove(tx, person)
    return f"Removed {person.name}."


def _checked(
    session: Session,
    *,
    access: str | None,
    tenants: Sequence[str] | None,
    boards: Sequence[str] | None,
    daily_usd: float | None,
) -> dict[str, Any]:
    """Return the values that were given, as they are stored."""
    input_limits.access(access)
    if daily_usd is not None and not 0 <= daily_usd < math.inf:
        raise Invalid(phrase("The daily amount is a number of dollars, 0 or more."))
    values = {
        "access": access,
        "tenants": None if tenants is None else [_tenant(one) for one in _holds(tenants)],
        "boards": None if boards is None else [_board(session, one) for one in _holds(boards)],
        "daily_usd": daily_usd,
    }
    return {name: value for name, value in values.items() if value is not None}


def _holds(typed: Sequence[str]) -> list[str]:
    names = input_limits.listed(typed)
    if len(names) > _MOST_HOLDS:
        raise TooLarge(f"A person is held to at most {_MOST_HOLDS} boards and {_MOST_HOLDS} tenants.")
    return names


def _tenant(name: str) -> str:
    input_limits.names(tenant=name)
    return input_limits.required("tenant", name).strip()


def _board(session: Session, name: str) -> str:
    board = slug(name, "board")
    known = session.catalog.names()
    if board not in known:
        raise NotFound(
            phrase(
                'There is no board "{board}".{hint} `kanban boards list` shows them.',
                board=board,
                hint=suggestion(board, known),
            )
        )
    return board


def _refuse_held_admin(person: Person) -> None:
    if person.access == "admin" and (person.boards or person.tenants):
        raise Invalid(
            phrase("An admin runs the whole home, and cannot be held to boards or tenants. Make them a member.")
        )
