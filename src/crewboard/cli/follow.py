"""Seeing root cards through to their end from a command line, however they were made."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from select import select

from crewboard.access.session import Session
from crewboard.board import events, gate, links, offers, outages, pausing, runs, spending, task_trees
from crewboard.board.connection import Tx
from crewboard.cli import live_view
from crewboard.cli.live_view import Row
from crewboard.domain import clock
from crewboard.domain.choices import Offer
from crewboard.domain.errors import Conflict
from crewboard.domain.records import File, Task
from crewboard.domain.spend import Spend
from crewboard.domain.states import BlockKind, Ending, Status
from crewboard.gateway.embedded_dispatcher import EmbeddedDispatcher
from crewboard.rendering.graphs import tree
from crewboard.rendering.style import PLAIN, harmless, line
from crewboard.rendering.tasks import changed
from crewboard.services import event_feed, planning, responses, task_files
from crewboard.services.responses import Effect
from crewboard.verbs import links as link_verbs
from crewboard.verbs.goals import Planned

_LOOK_EVERY = 0.1  # a busy board must not have the whole tree read again for each event


@dataclass
class Delivery:
    id: str
    result: str | None
    files: list[File]
    spend: Spend
    seconds: float

    def __str__(self) -> str:
        listed = "\n".join(f"File: {file.path}" for file in self.files)
        return "\n\n".join(filter(None, [(self.result or "").strip(), listed]))


@dataclass
class Shaped:
    """The cards that planning changed or made."""

    tasks: list[Task]
    message: str

    def __str__(self) -> str:
        return self.message


def tell(*lines: str) -> None:
    for text in lines:
        print(harmless(text), file=sys.stderr, flush=True)


def deliver(session: Session, root_id: str) -> Delivery:
    """Follow the card to its end, and return what its tree produced."""
    with session.read() as tx:
        root_id = session.card(tx, root_id).id
    (root,) = follow(session, [root_id])
    with session.read() as tx:
        last = task_trees.deliverers(tx, root)
        found = [file for card in last for file in task_files.listing(session, tx, card.id)]
        spend = spending.of_tree(tx, root.id)
    task_files.fetched(session, found)
    seconds = (root.completed_at or clock.now()) - (root.started_at or root.created_at)
    for card in last if not found else ():
        if card.workspace_path and any(Path(card.workspace_path).glob("*")):
            tell(f"{card.id} handed over no file. Its workspace is {card.workspace_path}")
    tell(f"Done in {clock.span(seconds)}: {spend}.\n")
    return Delivery(root.id, root.result, [file for file in found if file.kind == "artifact"], spend, seconds)


def see_specified(session: Session, planned: Planned) -> Shaped:
    tell(*planned.notes)
    done = follow(session, [task.id for task in planned.tasks]) if planned.tasks else []
    with session.read() as tx:
        ideas = {task.id: idea for task in done if (idea := planning.subject(tx, task))}
    for task_id, idea in ideas.items():
        if idea.status is Status.TRIAGE:
            raise Conflict(
                f"{idea.id} is still in triage: no specification was handed over. See `kanban show {task_id}`."
            )
    return Shaped([*ideas.values()], "\n".join(changed("Specified", [*ideas.values()], PLAIN)) or str(planned))


def see_decomposed(session: Session, planned: Planned) -> Shaped:
    """A gateway carries on with the graph once it stands. With none, this command does."""
    tell(*planned.notes)

    def handed_over(rows: Sequence[Row], lender: EmbeddedDispatcher) -> bool:
        return bool(rows[0].task.awaiting) and lender.gateway_runs

    (root,) = follow(session, [planned.tasks[0].id], handed_over)
    graph = link_verbs.graph(session, root.id)
    return Shaped(graph.tasks, "\n".join(tree(graph, PLAIN)))


def follow(
    session: Session,
    roots: Sequence[str],
    enough: Callable[[Sequence[Row], EmbeddedDispatcher], bool] = lambda *_: False,
) -> list[Task]:
    """Show the cards' trees and ask their questions until they have succeeded. A dispatcher is lent if none runs."""
    with session.read() as tx:
        start = events.latest_id(tx)
    lender = EmbeddedDispatcher(session)
    try:
        with lender, live_view.view() as view:
            for _ in event_feed.changes(session, start):
                began = time.monotonic()
                view.show(rows := live_view.look(session, roots))
                looked = time.monotonic() - began
                if all(row.task.ending for row in rows if not row.level) or enough(rows, lender):
                    break
                _attend(session, rows, view)
                time.sleep(max(_LOOK_EVERY, min(4 * looked, 3)))  # a big tree leaves most of the time to its workers
    except KeyboardInterrupt:
        now = "The gateway carries on with the work." if lender.gateway_runs else "Stopped. Finished cards are kept."
        tell(
            f"\n{now}",
            f"To go on: {_again(session, roots[0])}",
            f"To drop it: {_kanban(session)} cancel {' '.join(roots)}",
        )
        raise
    ended = [row.task for row in rows if not row.level]
    if cancelled := next((task for task in ended if task.ending is Ending.CANCELLED), None):
        raise Conflict(f"{cancelled.id} was cancelled.")
    return ended


def _kanban(session: Session) -> str:
    return "kanban" if session.board == session.home.chosen_board() else f"kanban --board {session.board}"


def _again(session: Session, root_id: str) -> str:
    return f"{_kanban(session)} run --resume {root_id}"


def _attend(session: Session, rows: Sequence[Row], view: live_view.View) -> None:
    """Ask what a card needs. With nobody to ask, fail once nothing else in the tree can go on."""
    cards = [row.task for row in rows]
    stuck = [task for task in cards if task.status in (Status.BLOCKED, Status.REVIEW) and not task.review_id]
    again = _again(session, next(row.task.id for row in rows if not row.level and not row.task.ending))
    with session.read() as tx:
        paused, keys = pausing.paused(tx), {str(one) for one in outages.current(tx).values() if one.rejected}
        stranded = None if stuck else _stranded(tx, cards)
    if paused and not any(task.status is Status.RUNNING for task in cards):
        raise Conflict(f"The board is paused ({paused}). To go on: {_kanban(session)} resume && {again}")
    if stranded:
        raise Conflict(f"{stranded}\nThen, to wait for the result: {again}")
    refused = next((task for task in cards if task.waiting in keys), None)
    if refused and not any(task.status is Status.RUNNING for task in cards):
        raise Conflict(f"{refused.id} cannot run: {refused.waiting}\nTo go on: kanban setup && {again}")
    if stuck and sys.stdin.isatty():
        view.pause()
        if _ask(session, stuck[0].id):
            return
    elif not stuck or any(task.assignee and task.status in (Status.RUNNING, Status.READY) for task in cards):
        return
    asked = []
    for task in stuck:
        question, offer = _question(session, task.id)
        if offer:
            commands = offer.commands(task.id, _kanban(session))
            asked.append(f"{question}\n{commands}" if offer.actions else f"{question}\nTo answer: {commands}")
    if asked:
        raise Conflict("\n".join([*asked, f"Then, to wait for the result: {again}"]))


def _stranded(tx: Tx, cards: Sequence[Task]) -> str | None:
    """Why nothing will run, if the cards that are left are nobody's, or need ones that are cancelled or in triage."""
    left = [task for task in cards if not task.ending]
    if any(
        task.start_at or task.status is Status.RUNNING or (task.assignee and task.status is Status.READY)
        for task in left
    ):
        return None
    for task in left:
        if not task.part_of and task.status in (Status.TRIAGE, Status.READY):
            return f"{task.id} cannot run: {task.waiting}."
        unmet = links.unmet_parents(tx, task.id) if task.status is Status.TODO else []
        inert = unmet and all(ending or status == Status.TRIAGE for _, status, ending in unmet)
        if inert and not links.satisfied(tx, task) and (wait := gate.hold(tx, task, thorough=True)):
            return f"{task.id} cannot run: {wait.reason}."
    return None


def _question(session: Session, task_id: str) -> tuple[str, Offer | None]:
    """Return what the card asks now, with the choices that go with those words."""
    with session.read() as tx:
        task = session.card(tx, task_id)
        offer = offers.of(tx, task)
        said = task.result or next((run.summary for run in runs.newest(tx, task.id, 1)), None)
    name = f"{task.id} ({line(task.title, 80)})"
    if task.status is Status.BLOCKED:
        verb = "asks" if task.block_kind is BlockKind.QUESTION else "has stopped"
        return f"{name} {verb}: {task.block_reason}", offer
    lines = [f"{name} waits for your review: {said or 'it handed nothing over.'}", task.review_note]
    if offer and offer.work:
        lines.append(f"The work: {offer.work}")
    return "\n".join(filter(None, lines)), offer


def _ask(session: Session, task_id: str) -> bool:
    """Put the card's question at the terminal, and act on the reply. Returns False if the input has ended."""
    question, offer = _question(session, task_id)
    if not offer:
        return True
    tell("", question, *(f"  {action.words}: {action.effect}" for action in offer.actions))
    words = _read("Your choice, or a comment" if offer.actions else "Your answer")
    if words is None:
        return False
    response = responses.respond(session, task_id, words, state=offer.state)
    if response.effect is not Effect.ACTED:
        tell(response.remark)
    return True


def _read(prompt: str) -> str | None:
    """Return what is typed or pasted at the prompt, or None if the input has ended."""
    typed_ahead = _has_input()  # lines that were there before the prompt are one answer each
    typed = ""
    while not typed.strip():
        print(prompt, end=": ", file=sys.stderr, flush=True)
        typed = sys.stdin.readline()
        if not typed:
            return None
        while not typed_ahead and _has_input() and (pasted := sys.stdin.readline()):
            typed += pasted
    return typed.strip()


def _has_input() -> bool:
    return bool(select([sys.stdin], [], [], 0)[0])
