"""What the dashboard shows of a whole board."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import events, naming, open_choices, pausing, runs, spending, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.board.queries import columns
from crewboard.domain.choices import Offer
from crewboard.domain.reasons import Reason
from crewboard.domain.records import Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import Status
from crewboard.profiles.profile import names as profile_names
from crewboard.services import assignees
from crewboard.services.explanations import Explainer

_TENANTS_OFFERED = 200


@dataclass
class Masthead:
    name: str
    boards: list[str]
    paused: Reason | None
    last_event: int
    is_new: bool  # the home has neither a model nor a profile


def masthead(session: Session) -> Masthead:
    boards = session.catalog.names()
    is_new = not (session.settings.model or profile_names(session.home) or assignees.elsewhere(session))
    with session.read() as tx:
        return Masthead(naming.name(tx), boards, pausing.cause(tx), events.latest_id(tx), is_new)


@dataclass
class TaskCard:
    task: Task
    progress: tuple[int, int]
    spend: Spend  # with its subtasks'
    step: str | None
    offer: Offer | None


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


def overview(session: Session, sizes: Mapping[Status, int], *, search: str, tenant: str, assignee: str) -> Overview:
    """Return the columns named in `sizes`, each with at most so many cards. An empty filter matches all."""
    wanted = tasks.Filter(assignee or None, None, tenant or None, search or None)
    profiles = [profile.name for profile in assignees.everyone(session)]
    with session.read() as tx:
        tally = columns.tally(tx, wanted)
        counts: Counter[str] = Counter()
        for status, name, count in tally:
            if wanted.assignee in (None, name):
                counts[status] += count
        shown = []
        for status, size in sizes.items():
            first = columns.first(tx, wanted, status, min(size, counts[status]))
            shown.append(Column(status, counts[status], [_card(tx, task) for task in first]))
        found = Overview(
            shown,
            profiles,
            sorted(filter(None, {*profiles, assignee, *(name for _, name, _ in tally)})),
            sorted(filter(None, {tenant, *columns.tenants(tx, _TENANTS_OFFERED)})),
            next(iter(spending.by(tx, "day", tx.now).values()), Spend()),
            spending.total(tx),
        )
    Explainer(session)([card.task for one in shown if one.status in (Status.TODO, Status.READY) for card in one.cards])
    return found


def _card(tx: Tx, task: Task) -> TaskCard:
    progress = task_trees.progress(tx, task.id)
    run = runs.current(tx, task)
    _, subtasks = progress
    spend = spending.of_tree(tx, task.id) if subtasks else spending.of_card(tx, task.id)
    return TaskCard(task, progress, spend, run.step if run else None, open_choices.of(tx, task))
