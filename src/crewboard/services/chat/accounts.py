"""Whose a chat account is. One that is linked acts as its person, and one that is only listed acts as the owner."""

import re

from crewboard.access.actor import Actor, Surface
from crewboard.access.session import Session
from crewboard.board import credentials, people
from crewboard.board.credentials import CREDENTIALS, Credential, End, Kind
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Forbidden
from crewboard.domain.text import phrase
from crewboard.settings import platforms

_NAME_CHARS = 200


def listed(session: Session, platform: str) -> list[str]:
    """Return the ids in the platform's list of allowed users."""
    return re.findall(r"[\w-]+", session.current.variables.get(platforms.find(platform).allowed_users, ""))


def allowed(session: Session, platform: str) -> list[str]:
    """Return the ids of everyone who may write to the bot."""
    with session.home_read() as tx:
        linked = [one.key.partition(":") for one in credentials.working(tx, Kind.CHAT)]
    ids = [*listed(session, platform), *(user_id for name, _, user_id in linked if name == platform)]
    return [user_id for user_id in dict.fromkeys(ids) if is_allowed(session, platform, user_id)]


def is_allowed(session: Session, platform: str, user_id: str) -> bool:
    link = _link(session, platform, user_id)
    return not _is_shut_out(session, link) if link else user_id in listed(session, platform)


def note_private_chat(session: Session, message: Incoming) -> None:
    """Keep where a linked account can be reached in private, which most platforms do not say before it writes."""
    link = _link(session, message.address.platform, message.user_id) if message.is_private else None
    if link and not link.ended and link.chat_id != message.address.chat_id:
        with session.home_write() as tx:
            CREDENTIALS.update(tx, link, chat_id=message.address.chat_id)


def writer_of(session: Session, message: Incoming) -> Actor:
    """Return who a stored message acts as, by their access now."""
    link = _link(session, message.address.platform, message.user_id)
    person = _person_of(session, link) if link else None
    return person or Actor.person(Surface.CHAT, f"{message.user_name} ({message.address.platform})"[:_NAME_CHARS])


def may_be_told(session: Session, address: Address, tenant: str | None) -> bool:
    """Return False if this is the private chat of someone who may not see this tenant's work on the session's board."""
    with session.home_read() as tx:
        link = credentials.with_private_chat(tx, address.platform, address.chat_id)
    if link and _is_shut_out(session, link):
        return False
    reader = _person_of(session, link) if link else None
    if not reader:
        return True
    return reader.usual_board(session.board) == session.board and reader.sees(tenant)


def _link(session: Session, platform: str, user_id: str) -> Credential | None:
    with session.home_read() as tx:
        return credentials.by_key(tx, Kind.CHAT, f"{platform}:{user_id}")


def _is_shut_out(session: Session, link: Credential) -> bool:
    """A removed person's account is out even if it is listed, or removing them would give them more than they had."""
    platform, _, user_id = link.key.partition(":")
    return link.ended is End.REMOVED or (link.ended is End.REVOKED and user_id not in listed(session, platform))


def _person_of(session: Session, link: Credential) -> Actor | None:
    """Return None for an account that was unlinked and is listed."""
    if _is_shut_out(session, link):
        raise Forbidden(phrase("This account no longer has access."))
    if link.ended:
        return None
    with session.home_read() as tx:
        return Actor.of(people.find(tx, link.person), Surface.CHAT)
