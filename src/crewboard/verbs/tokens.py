"""Verbs about the tokens with which programs call the HTTP API as a person."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from crewboard.access import sign_in
from crewboard.access.actor import Surface
from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Credential, Kind
from crewboard.calls import registry
from crewboard.calls.parameters import Duration, Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.errors import Conflict, Invalid, NotFound, phrase, suggestion
from crewboard.domain.kinds import Access
from crewboard.domain.people import Person
from crewboard.domain.text import slug
from crewboard.rendering.style import Style, table
from crewboard.services import input_limits

User = Annotated[str, Traits("NAME")]


@dataclass
class Token:
    id: str
    name: str
    user: str
    access: Access | None  # None: that of its person
    only: list[str]
    created_at: float
    expires_at: float | None
    used_at: float | None  # to the minute


@dataclass
class NewToken(Token):
    token: str

    def __str__(self) -> str:
        return (
            f'{self.token}\nThis is the token "{self.name}" of {self.user}. It is not shown again. '
            "Send it in the header Authorization: Bearer TOKEN."
        )


def _shown(one: Credential) -> Token:
    return Token(one.id, one.name, one.person, one.access, one.commands, one.created_at, one.expires_at, one.used_at)


def _whose(given: Mapping[str, Any]) -> str:
    return f"{given.get('name') or 'a token'} for {given.get('user')}"


@verb("tokens create", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW, audit_subject=_whose)
def create_token(
    session: Session,
    name: str | None = None,
    *,
    user: User,
    access: Access | None = None,
    only: Annotated[Sequence[str], Traits("COMMAND")] = (),
    expires: Duration | None = None,
) -> NewToken:
    """Make a token for the HTTP API, which acts as a person. It is shown once.

    Args:
        name: What it is for, such as ci. Otherwise it is named after its person.
        user: The person.
        access: Less access than the person has.
        only: Let it call this command and no other, such as create.
        expires: How long it works, such as 90d. Otherwise until it is revoked.
    """
    commands = [_command(one) for one in input_limits.listed(only)]
    seconds = None if expires is None else lifetime(expires)
    with session.home_write() as tx:
        person = people.find(tx, user)
        _require_within(person, access)
        taken = {one.name for one in credentials.working(tx, Kind.TOKEN)}
        chosen = slug(name, "token") if name else _free_name(person.name, taken)
        if chosen in taken:
            raise Conflict(
                phrase(
                    'There is already a token "{name}". Choose another name, or: kanban tokens rm {name}', name=chosen
                )
            )
        expires_at = tx.now + seconds if seconds else None
        made, secret = sign_in.issue(
            tx, Kind.TOKEN, person.name, name=chosen, access=access, commands=commands, expires_at=expires_at
        )
    return NewToken(**vars(_shown(made)), token=secret)


def lifetime(typed: str | float) -> float:
    seconds = clock.seconds(typed)
    if not 1 <= seconds <= 3650 * 86400:
        raise Invalid(phrase("--expires takes from 1s to 3650d."))
    return seconds


def _command(typed: str) -> str:
    offered = [one.name for one in registry.load().values() if one.is_listed_on(Surface.HTTP)]
    name = " ".join(typed.lower().split())
    if name not in offered:
        raise Invalid(
            phrase('The HTTP API has no command "{name}".{hint}', name=name[:60], hint=suggestion(name, offered))
        )
    return name


def _require_within(person: Person, access: Access | None) -> None:
    input_limits.access(access)
    if access and sign_in.lower_of(access, person.access) != access:
        raise Invalid(
            phrase(
                "A token cannot do more than its person, and the access of {person} is {access}.",
                person=person.name,
                access=person.access,
            )
        )


def _free_name(person: str, taken: set[str]) -> str:
    names = (f"{person}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _render(found: Sequence[Token], style: Style) -> Iterator[str]:
    def row(one: Token) -> list[str]:
        limits = [one.access or "", f"only: {', '.join(one.only)}" if one.only else ""]
        used = f"used {clock.local(one.used_at)}" if one.used_at else "never used"
        expires = f"expires {clock.local(one.expires_at)}" if one.expires_at else ""
        return [one.name, one.user, "; ".join(filter(None, limits)) or "their full access", used, expires]

    if not found:
        return iter(["There are no tokens. To make one: kanban tokens create NAME --user PERSON"])
    return table([row(one) for one in found], style)


@verb(
    "tokens list",
    permission=Permission.ADMIN,
    reads=True,
    surfaces=ON_HOST,
    section=Section.CREW,
    aliases=["tokens ls"],
    render=_render,
    is_group_default=True,
)
def list_tokens(session: Session, *, user: User | None = None) -> list[Token]:
    """List the tokens that work, without their secrets.

    Args:
        user: Only this person's.
    """
    with session.home_read() as tx:
        person = people.find(tx, user).name if user else None
        return [_shown(one) for one in credentials.working(tx, Kind.TOKEN, person)]


@verb("tokens rm", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def remove_token(session: Session, name: str) -> str:
    """Revoke a token. It stops working at once, on every host.

    Args:
        name: Its name or id.
    """
    typed = name.strip().lower()
    with session.home_write() as tx:
        token = next((one for one in credentials.working(tx, Kind.TOKEN) if typed in (one.name, one.id)), None)
        if not token:
            raise NotFound("No token has that name or id. `kanban tokens` lists them.")
        credentials.end(tx, token)
    return f'Revoked the token "{token.name}" of {token.person}.'
