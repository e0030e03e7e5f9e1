"""What the dashboard shows of a whole board."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import (
    credentials,
    events,
    naming,
    open_choices,
    pausing,
    people,
    runs,
    spending,
    task_trees,
    tasks,
)
from crewboard.board.connection import Tx
from crewboard.board.queries import columns
from crewboard.domain import zones
from crewboard.domain.choices import Offer
from crewboard.domain.errors import StorageError
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.profiles.profile import names as profile_names
from crewboard.services import assignees, card_tokens
from crewboard.services import search as searching
from crewboard.services.explanations import Explainer

TENANTS_OFFERED = 200
MOST_MATCHES = 1000


@dataclass
class Masthead:
    name: str
    boards: list[str]
    paused: Reason | None
    last_event: int
    is_new: bool  # the home has neither a model nor a profile
    is_shared: bool  # the home has a person or a token besides its owner


def masthead(session: Session) -> Masthead:
    boards = session.catalog.names()
    is_new = not (session.settings.model or profile_names(session.home) or assignees.elsewhere(session))
    is_shared = _is_shared(session)
    with session.read() as tx:
        return Masthead(naming.name(tx), boards, pausing.cause(tx), events.latest_id(tx), is_new, is_shared)


def _is_shared(session: Session) -> bool:
    with suppress(StorageError), session.home_read() as tx:  # the boards work on if that database is damaged
        return bool(people.everyone(tx) or credentials.working(tx, credentials.Kind.TOKEN))
    return False


@dataclass
class TaskCard:
    task: Task
    progress: tuple[int, int]
    spend: Spend  # with its subtasks'
    step: str | None
    offer: Offer | None
    state: str
    trouble: Reason | None = None  # why its role cannot work


@dataclass
class Column:
    status: Status
    count: int
    cards: list[TaskCard]

    def by_assignee(self) -> list[tuple[str, list[TaskCard]]]:
        lanes: dict[str, list[TaskCard]] = {}
        for card in self.cards:
            lanes.setdefault(card.task.assignee or "", []).append(card)
        return sorted(lanes.items())


@dataclass
class Overview:
    columns: list[Column]
    profiles: list[str]
    assignees: list[str]
    tenants: list[str]
    today: Spend
    total: Spend
    is_cut: bool  # whether the search stopped at its newest matches


def overview(
    session: Session,
    sizes: Mapping[Status, int],
    *,
    search: str,
    tenant: str,
    assignee: str,
    added: Sequence[str] = (),
    zone: str = "",
) -> Overview:
    """Return the columns named in `sizes`, each with at most so many cards. An empty filter matches all.

    A card in `added` that would be out of sight is put at the top of its column.
    """
    wanted = tasks.Filter(assignee or None, None, tenant or None, search, Status.ARCHIVED in sizes)
    profiles = [profile.name for profile in assignees.everyone(session)]
    with session.read() as tx:
        searching.keep_up(session, tx)
        counts, firsts, working = _firsts(session, tx, wanted, sizes)
        extra = columns.named(tx, added)
        shown = []
        for status, first in firsts.items():
            ids = {task.id for task in first}
            on_top = [task for task in extra if task.status is status and task.id not in ids]
            cards = [_card(tx, task) for task in [*on_top, *first]]
            shown.append(Column(status, max(counts[status], len(cards)), cards))
        found = Overview(
            shown,
            profiles,
            sorted(filter(None, {*profiles, assignee, *working})),
            sorted(filter(None, {tenant, *columns.tenants(tx, TENANTS_OFFERED)})),
            spending.total(tx, zones.start_of_last_days(tx.now, 1, zones.load(zone))),
            spending.total(tx),
            is_cut=bool(wanted.words) and counts.total() >= MOST_MATCHES,
        )
    waiting = [card for one in shown if one.status in (Status.TODO, Status.READY) for card in one.cards]
    explainer = Explainer(session)
    explainer([card.task for card in waiting])
    for card, trouble in zip(waiting, explainer.troubles([card.task for card in waiting]), strict=True):
        card.trouble = trouble
    return found


def _firsts(
    session: Session, tx: Tx, wanted: tasks.Filter, sizes: Mapping[Status, int]
) -> tuple[Counter[str], dict[Status, list[Task]], set[str | None]]:
    """Return each column's count and first tasks, and the assignees that were come across."""
    if wanted.words:
        ids = columns.arranged(tx, searching.matches(session, tx, wanted, MOST_MATCHES))
        firsts = {status: tasks.several(tx, ids.get(status, [])[:size]) for status, size in sizes.items()}
        working = {task.assignee for first in firsts.values() for task in first}
        return Counter({status: len(found) for status, found in ids.items()}), firsts, working
    tally = columns.tally(tx, wanted.tenant)
    counts: Counter[str] = Counter()
    for status, name, count in tally:
        if wanted.assignee in (None, name):
            counts[status] += count
    firsts = {status: columns.first(tx, wanted, status, min(size, counts[status])) for status, size in sizes.items()}
    return counts, firsts, {name for _, name, _ in tally}


def _card(tx: Tx, task: Task) -> TaskCard:
    progress = task_trees.progress(tx, task.id)
    run = runs.current(tx, task)
    _, subtasks = progress
    spend = spending.of_tree(tx, task.id) if subtasks else spending.of_card(tx, task.id)
    offer = open_choices.of(tx, task)
    return TaskCard(task, progress, spend, run.step if run else None, offer, card_tokens.of(task, offer))


@dataclass
class Selected:
    """What a selection must know of a card."""

    id: str
    status: Status
    assignee: str | None
    shown: str


def selection(
    session: Session, status: Status, limit: int, *, search: str, tenant: str, assignee: str
) -> list[Selected]:
    """Return the first cards of a column that match the filters."""
    wanted = tasks.Filter(assignee or None, status, tenant or None, search, status is Status.ARCHIVED)
    with session.read() as tx:
        _, firsts, _ = _firsts(session, tx, wanted, {status: limit})
        return [
            Selected(one.id, status, one.assignee, card_tokens.of(one, open_choices.of(tx, one)))
            for one in firsts[status]
        ]
