"""Verbs about who is told of a card's progress."""

from dataclasses import dataclass

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import notices
from crewboard.calls.confining import whole_board
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section
from crewboard.domain import clock
from crewboard.domain.chat import Address
from crewboard.domain.errors import Invalid, NotFound, phrase
from crewboard.processes.locks import dispatcher_of
from crewboard.rendering.style import harmless, line
from crewboard.services import input_limits
from crewboard.services.chat import tenants
from crewboard.settings import platforms
from crewboard.settings.masks import MASK


@dataclass
class Subscription:
    task_id: str | None  # None for the whole board
    platform: str
    chat_id: str
    thread_id: str
    undelivered: int = 0
    error: str | None = None

    def __str__(self) -> str:
        trouble = f"  {self.undelivered} undelivered: {self.error}" if self.undelivered else ""
        return f"{self.task_id or 'every card':10}  {Address(self.platform, self.chat_id, self.thread_id)}{trouble}"


def address(platform: str | None, chat_id: str | None, thread_id: str | None) -> Address:
    input_limits.names(platform=platform, chat_id=chat_id, thread_id=thread_id)
    if not platform or not (chat_id or "").strip():
        raise Invalid(phrase("Say where, with --platform and --chat-id. A webhook's chat id is its URL."))
    name = platforms.find(platform).name
    to = Address(name, (chat_id or "").strip(), (thread_id or "").strip())
    if name == platforms.WEBHOOK.name and not to.chat_id.lower().startswith(("http://", "https://")):
        raise Invalid(phrase("A webhook's chat id is its URL, such as https://example.com/hook."))
    if MASK in to.chat_id:
        raise Invalid("The address holds one of this home's secrets, which are never stored. Give it its own token.")
    return to


@verb(
    permission=Permission.RESPOND,
    minds_tenants=True,
    section=Section.NOTIFY,
    rank=1,
    render=lambda made, _: [f"Subscribed: {line(str(made), 700)}"],
)
def notify_subscribe(
    session: Session,
    task_id: TaskId | None = None,
    *,
    platform: str | None = None,
    chat_id: str | None = None,
    thread_id: str | None = None,
    user_id: str | None = None,
) -> Subscription:
    """Tell a chat when a card is done, asks a question, is up for review or is given up.

    Args:
        task_id: The card, with its tree. Otherwise, every card of the board.
        platform: telegram, feishu, discord, slack, webhook, or one that a package adds.
        chat_id: The chat's id, or the webhook's URL.
        thread_id: A thread in that chat.
        user_id: Taken for scripts from Hermes, and not kept: a notice goes to the whole chat.
    """
    to = address(platform, chat_id, thread_id)
    if to.platform == platforms.WEBHOOK.name and not _is_set(session, platforms.WEBHOOK.switch):
        raise Invalid(
            phrase(
                "A webhook is signed, so it needs a secret: kanban config set {variable} SECRET",
                variable=platforms.WEBHOOK.switch,
            )
        )
    _refuse_other_tenants(session, task_id, to)
    with session.write() as tx:
        card = session.card(tx, task_id).id if task_id else notices.BOARD
        notices.subscribe(tx, card, to)
    if user_id:
        remark(
            "--user-id has no meaning here: a notice goes to the whole chat. To tell one person, give --chat-id their "
            "private chat. Who may answer is a platform's list of users, such as TELEGRAM_ALLOWED_USERS."
        )
    return Subscription(card or None, *to)


@verb(
    permission=Permission.RESPOND,
    minds_tenants=True,
    section=Section.NOTIFY,
    render=lambda ended, _: [f"Unsubscribed: {line(str(ended), 700)}"],
)
def notify_unsubscribe(
    session: Session,
    task_id: TaskId | None = None,
    *,
    platform: str | None = None,
    chat_id: str | None = None,
    thread_id: str | None = None,
) -> Subscription:
    """End a subscription.

    Args:
        task_id: The card. Otherwise, the subscription to every card.
        platform: telegram, feishu, discord, slack, webhook, or one that a package adds.
        chat_id: The chat's id, or the webhook's URL.
        thread_id: A thread in that chat.
    """
    to = address(platform, chat_id, thread_id)
    _refuse_other_tenants(session, task_id, to)
    with session.write() as tx:
        card = session.card(tx, task_id).id if task_id else notices.BOARD
        if not notices.unsubscribe(tx, card, to):
            raise NotFound(f"{to} is not subscribed to {card or 'the board'}. `kanban notify-list` shows who is.")
    return Subscription(card or None, *to)


@verb(
    permission=Permission.READ,
    section=Section.NOTIFY,
    render=lambda found, _: [harmless(str(one)) for one in found] or ["No subscriptions."],
)
def notify_list(session: Session, task_id: TaskId | None = None) -> list[Subscription]:
    """List the subscriptions of the board and of unfinished cards, and the notices that have not arrived.

    Args:
        task_id: Only this card's.
    """
    with session.read() as tx:
        card = session.card(tx, task_id).id if task_id else None
        pairs = [(card, to) for to in notices.subscribers(tx, card)] if card else notices.subscriptions(tx)
        found = {(about or None, to): Subscription(about or None, *to) for about, to in pairs}
        late = [notice for notice in notices.undelivered(tx) if card in (None, notice.task_id)]
    for notice in late:
        row = found.get((None, notice.to)) if (notice.task_id, notice.to) not in found else None
        row = row or found.setdefault((notice.task_id, notice.to), Subscription(notice.task_id, *notice.to))
        row.undelivered += 1
        row.error = _trouble(session, notice)
    return list(found.values())


def _refuse_other_tenants(session: Session, task_id: str | None, to: Address) -> None:
    """Refuse a held caller the whole board's notices, unless the chat's own tie withholds those of other tenants."""
    if session.actor.tenants and not task_id and tenants.of_chat(session, to) not in session.actor.tenants:
        raise whole_board(session.actor)


def _is_set(session: Session, variable: str) -> bool:
    """Return whether this process or the running gateway has the variable."""
    gateways = (dispatcher_of(session.home, session.board) or {}).get("variables", {})
    return bool(session.current.variables.get(variable) or gateways.get(variable))


def _trouble(session: Session, notice: notices.Notice) -> str:
    if notice.error:
        return f"{notice.error} ({'given up' if notice.failed else f'next try at {clock.local(notice.retry_at)}'})"
    platform = platforms.PLATFORMS.working().get(notice.to.platform)
    if not platform:
        return f"the platform {notice.to.platform} is not installed"
    if not _is_set(session, platform.switch):
        return f"{platform.switch} is not set"
    return "waiting for a gateway to send it"
