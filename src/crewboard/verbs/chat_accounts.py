"""Verbs that link chat accounts to people."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import Credential, End, Kind
from crewboard.calls.parameters import Traits
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain.errors import Conflict, Invalid, NotFound, phrase
from crewboard.domain.platforms import Platform
from crewboard.rendering.style import Style, table
from crewboard.services.chat import accounts
from crewboard.settings import platforms
from crewboard.verbs.tokens import User

Account = Annotated[str, Traits("PLATFORM:ID")]


@dataclass
class LinkedAccount:
    account: str
    user: str
    private_chat: str | None  # None until they have written to the bot there


def _shown(link: Credential) -> LinkedAccount:
    return LinkedAccount(link.key, link.person, link.chat_id)


def _render(found: Sequence[LinkedAccount], style: Style) -> Iterator[str]:
    unreached = "is told of reviews once they have written to the bot in private"
    rows = [[one.user, one.account, "" if one.private_chat else unreached] for one in found]
    return table(rows, style) if rows else iter(["No chat account is linked: kanban users link NAME PLATFORM:ID"])


def _render_one(linked: LinkedAccount, style: Style) -> Iterator[str]:
    return _render([linked], style)


def _both(given: Mapping[str, Any]) -> str:
    return f"{given.get('name')} {given.get('account')}"


def _parse(account: str) -> tuple[Platform, str]:
    found = re.fullmatch(r"([\w-]+)\s*[:\uff1a]\s*([\w-]{1,100})", account.strip())
    if not found:
        raise Invalid(
            phrase("Write the account as PLATFORM:ID, such as telegram:12345. The bot tells a stranger their id.")
        )
    platform = platforms.find(found[1])
    if not platform.receives:
        raise Invalid(f"Nobody writes to the board through {platform.name}.")
    return platform, found[2]


@verb(
    "users link",
    permission=Permission.ADMIN,
    surfaces=ON_HOST,
    section=Section.CREW,
    render=_render_one,
    audit_subject=_both,
)
def link_account(session: Session, name: User, account: Account) -> LinkedAccount:
    """Link a chat account to a person. It then has their access, whether or not it is a listed user.

    Args:
        name: The person.
        account: Such as telegram:12345. The bot tells a stranger their id.
    """
    platform, user_id = _parse(account)
    key = f"{platform.name}:{user_id}"
    with session.home_write() as tx:
        person = people.find(tx, name)
        before = credentials.by_key(tx, Kind.CHAT, key)
        if before and not before.ended:
            raise Conflict(
                phrase(
                    "{account} is linked to {person}. To change that: kanban users unlink {account}",
                    account=key,
                    person=before.person,
                )
            )
        known_chat = before.chat_id if before else None
        chat_id = user_id if platform.private_chat_is_user_id else known_chat
        return _shown(credentials.add(tx, Kind.CHAT, person.name, key, chat_id=chat_id))


@verb("users unlink", permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.CREW)
def unlink_account(session: Session, account: Account) -> str:
    """Unlink a chat account from its person. It then gets in only if it is a listed user.

    Args:
        account: Such as telegram:12345.
    """
    platform, user_id = _parse(account)
    key = f"{platform.name}:{user_id}"
    with session.home_write() as tx:
        link = credentials.by_key(tx, Kind.CHAT, key)
        if not link or link.ended is End.REVOKED:
            raise NotFound(f"{key} is not linked. `kanban users accounts` lists those that are.")
        credentials.end(tx, link)
    if user_id in accounts.listed(session, platform.name):
        return f"Unlinked {key}. It is in {platform.allowed_users}, so it may now use every chat command."
    return f"Unlinked {key}, which no longer gets in."


@verb("users accounts", permission=Permission.ADMIN, reads=True, surfaces=ON_HOST, section=Section.CREW, render=_render)
def list_accounts(session: Session) -> list[LinkedAccount]:
    """List the chat accounts that are linked to people."""
    with session.home_read() as tx:
        return [_shown(one) for one in credentials.working(tx, Kind.CHAT)]
