"""Verbs about schedules. Of all workers only a chat's own turn has them, and only for that chat."""

import inspect
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count, islice, pairwise
from typing import Any, TypeVar

from crewboard.access.session import Session
from crewboard.board import events, notices, schedules
from crewboard.board.connection import Tx
from crewboard.board.schedules import Schedule
from crewboard.calls.parameters import ShortText, WorkflowValues
from crewboard.calls.registry import VERBS, verb
from crewboard.calls.verb import FileFlag, Permission, Section
from crewboard.domain import clock, cron
from crewboard.domain.chat import Address
from crewboard.domain.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, suggestion
from crewboard.domain.records import Json, Task
from crewboard.domain.text import slug
from crewboard.profiles import profile, starters
from crewboard.rendering import schedules as schedule_text
from crewboard.runs import workspaces
from crewboard.services import input_limits, onboarding, schedule_firing
from crewboard.settings.platforms import PLATFORMS
from crewboard.verbs import subscriptions, workflows
from crewboard.verbs import tasks as task_verbs

F = TypeVar("F", bound=Callable[..., Any])

_ONE_OFF = {
    "title",
    "parents",
    "quorum",
    "cancel_rest",
    "triage",
    "at",
    "branch",
    "initial_status",
    "idempotency_key",
    "created_by",
}
_CARD_OPTIONS = [one for one in VERBS["create"].parameters if one.name not in _ONE_OFF]
_DEFAULTS = {one.name: one.default for one in _CARD_OPTIONS}
_TIMES_CHECKED = 100


def _with_card_options(function: F) -> F:
    """Show `**card` as those options of `create` that make sense again and again."""
    own, theirs = inspect.signature(function), inspect.signature(task_verbs.create).parameters
    shown = [*list(own.parameters.values())[:-1], *(theirs[one.name] for one in _CARD_OPTIONS)]
    vars(function)["__signature__"] = own.replace(parameters=shown)
    function.__annotations__ = {one.name: one.annotation for one in shown} | {"return": own.return_annotation}
    helps = (f"    {one.name}: {one.help}" for one in _CARD_OPTIONS)
    function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), *helps])
    return function


@verb(
    "cron add",
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    rank=4,
    render=schedule_text.added,
    file_flag=FileFlag("workflow", "A workflow file, which is read now.", workflows.from_file),
)
@_with_card_options
def add_schedule(
    session: Session,
    /,
    expression: str,
    title: ShortText = "",
    *,
    workflow: str | None = None,
    values: WorkflowValues = (),
    tz: str | None = None,
    name: str | None = None,
    ask: bool = False,
    overlap: bool = False,
    platform: str | None = None,
    chat_id: str | None = None,
    thread_id: str | None = None,
    **card: Any,
) -> Schedule:
    """Put up a card or workflow again and again, on a schedule. A card with no assignee goes to the orchestrator.

    Args:
        expression: When: five cron fields, such as "0 9 * * mon-fri", or @hourly, @daily, @weekly, @monthly, @yearly.
        title: The title of each card. A workflow has its own.
        workflow: A workflow's text, to create each time in place of one card.
        values: A parameter of the workflow, as name=value.
        tz: The IANA time zone, such as Europe/Berlin. Otherwise it is this machine's.
        name: What to call the schedule. Otherwise it is named after the title.
        ask: At each time only ask in the chat, and start when someone there says GO.
        overlap: Put up a card even if the last one has not ended.
        platform: The platform of the chat that hears about its cards.
        chat_id: That chat.
        thread_id: A thread of that chat.
    """
    expression, zone = cron.expression(expression), cron.zone(tz)
    name = name and _name(name)
    with session.read() as tx:
        chat = _own_chat(session, tx)
    if not chat and (platform or chat_id or thread_id):
        chat = subscriptions.address(platform, chat_id, thread_id)
    if ask and (not chat or not PLATFORMS.get(chat.platform).receives):
        raise Invalid(
            "--ask needs a chat that can answer. Add the schedule from one, or give --platform and --chat-id."
        )
    first = cron.following(expression, zone, clock.now())
    if workflow is not None:
        title, work = _workflow(session, workflow, values, title, card)
    elif values:
        raise Invalid("--set goes with a workflow. Name its file with -f.")
    else:
        title, work = input_limits.title(session.settings, title), _work(session, card)
    work["host"] = session.home.host
    with session.write() as tx:
        sample = schedule_firing.rehearse(session, tx, title, work)
        if workflow is not None and sample.tenant:  # its text may be what names the tenant
            work["tenant"] = sample.tenant
        if own := session.own_card(tx):
            work["card"] |= _inherited(own, sample)
        columns: Json = {"expression": expression, "zone": zone, "title": title, "work": work}
        columns |= {"ask": ask, "overlap": overlap, **(chat or Address("", ""))._asdict()}
        present = schedules.everything(tx)
        for one in present:
            if name in (None, one.name) and columns.items() <= vars(one).items():
                return one
        if own:
            _confine(session, tx, expression, zone, overlap)
        if len(present) >= tx.settings.max_schedules:
            raise TooLarge(f"A board has at most {len(present)} schedules (setting max_schedules). Remove one first.")
        name, by = _free_name(name, title, {one.name for one in present}), session.actor_name(tx)
        events.record(tx, None, "schedule_added", schedule=name, by=by)
        return schedules.add(tx, name=name, created_by=by, next_at=first, **columns)


def _given(options: Json) -> Json:
    return {name: value for name, value in options.items() if value not in (_DEFAULTS.get(name), [])}


def _work(session: Session, options: Json) -> Json:
    """What to create, with paths resolved now: the dispatcher has another working folder."""
    if unknown := sorted(options.keys() - _DEFAULTS.keys()):
        raise Invalid(f'A schedule has no option "{unknown[0]}".{suggestion(unknown[0], _DEFAULTS)}')
    card = _given(options)
    if session.actor.is_run and "workspace" in card:
        raise Forbidden("A worker's schedule gets a new folder each time. Leave the workspace out.")
    place = Task("", "", "")
    workspaces.choose(session, place, card.pop("workspace", "scratch"), None, [])
    if place.workspace_path:
        card["workspace"] = f"dir:{place.workspace_path}"
    named = card.get("assignee")
    role = card["assignee"] = named or starters.ORCHESTRATOR
    if session.actor.is_person and (not named or (role in starters.NAMES and role not in profile.names(session.home))):
        onboarding.prepare(session, role, card.get("model"))
    return {"card": card, **({"repository": place.repository} if place.repository else {})}


def _workflow(session: Session, text: str, values: Sequence[str], title: str, options: Json) -> tuple[str, Json]:
    if session.actor.is_run:
        raise Forbidden("Only a person may schedule a workflow.")
    given = _given(options)
    if other := sorted(given.keys() - {"tenant", "budget"}):
        raise Invalid(f'With a workflow, "{other[0]}" belongs in its steps. Only the tenant and budget go here.')
    assembly = workflows.assemble(session, text, values, title=title or None, **given)
    for step in (assembly.root, *assembly.steps):
        if once := step.fields.get("branch") or step.fields.get("idempotency_key"):
            raise once.mistake("It can be used only once, so a schedule cannot have it.")
    workflows.staff(session, assembly)
    return assembly.title, {"workflow": vars(assembly.source)}


def _inherited(own: Task, subtask: Task) -> Json:
    """The bounds that a subtask would be under. A scheduled card has no owner to get them from."""
    spender = subtask if subtask.budget_usd or subtask.budget_tokens else own
    bounds = {
        "tenant": subtask.tenant,
        "max_runtime": subtask.max_runtime_seconds,
        "max_retries": subtask.max_retries,
        "budget": spender.budget_usd or (spender.budget_tokens and f"{spender.budget_tokens / 1000}k"),
    }
    return {name: value for name, value in bounds.items() if value}


def _confine(session: Session, tx: Tx, expression: str, zone: str, overlap: bool) -> None:
    least, most = tx.settings.agent_schedule_seconds, tx.settings.agent_schedules
    times = islice(cron.times(expression, zone, tx.now), _TIMES_CHECKED)
    if overlap or any(later - earlier < least for earlier, later in pairwise(times)):
        raise Forbidden(
            f"An agent's schedule may not overlap, or fire more often than every {clock.span(least)} "
            "(setting agent_schedule_seconds). A person can add it with /kanban cron add."
        )
    chat = _own_chat(session, tx)
    if chat and len(schedules.of_chat(tx, chat)) >= most:
        raise Forbidden(f"An agent may give a chat at most {most} schedules (setting agent_schedules). Remove one.")


def _name(typed: str) -> str:
    return slug(unicodedata.normalize("NFKC", typed), "schedule")


def _free_name(name: str | None, title: str, taken: set[str]) -> str:
    if name in taken:
        raise Conflict(f'There is a schedule "{name}" already. Choose another name, or remove that one first.')
    words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower())[:3])
    stem = name or words.encode()[:30].decode(errors="ignore").rstrip("-") or "schedule"
    return next(free for n in count(1) if (free := stem if n == 1 else f"{stem}-{n}") not in taken)


def _own_chat(session: Session, tx: Tx) -> Address | None:
    """The chat that a worker speaks for. Other workers read text that nobody vouches for, so they are refused."""
    if not (own := session.own_card(tx)):
        return None
    if not (chats := [chat for chat in notices.subscribers(tx, own.id) if str(chat) == own.chat]):
        raise Forbidden(
            "Only a person, or the agent that answers their chat, has schedules. Ask by blocking your card."
        )
    return chats[0]


def _visible(session: Session, tx: Tx) -> list[Schedule]:
    chat = _own_chat(session, tx)
    if not chat:
        return schedules.everything(tx)
    tenant = session.card(tx, None).tenant
    return [one for one in schedules.of_chat(tx, chat) if one.tenant == tenant]


def _find(session: Session, tx: Tx, typed: str) -> Schedule:
    known = {one.name: one for one in _visible(session, tx)}
    if (name := _name(typed)) not in known:
        raise NotFound(f'There is no schedule "{name}".{suggestion(name, known)} `kanban cron list` shows them.')
    return known[name]


@verb(
    "cron list",
    permission=Permission.READ,
    for_runs=True,
    section=Section.CREATE,
    aliases=["cron ls"],
    render=schedule_text.listing,
)
def list_schedules(session: Session) -> list[Schedule]:
    """List the schedules, with their next times and how each last went."""
    with session.read() as tx:
        return _visible(session, tx)


@verb(
    "cron rm",
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    aliases=["cron remove"],
    render=partial(schedule_text.changed, "Removed"),
)
def remove_schedule(session: Session, name: ShortText) -> Schedule:
    """Remove a schedule. The cards that it has put up stay.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule_firing.withdraw(tx, schedule := _find(session, tx, name))
        schedules.remove(tx, schedule)
        events.record(tx, None, "schedule_removed", schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb("cron pause", permission=Permission.WORK, section=Section.CREATE, render=partial(schedule_text.changed, "Paused"))
def pause_schedule(session: Session, name: ShortText) -> Schedule:
    """Stop a schedule from firing, and withdraw its ask.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedules.update(tx, schedule := _find(session, tx, name), next_at=None)
        schedule_firing.withdraw(tx, schedule)
        events.record(tx, None, "schedule_paused", schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb("cron resume", permission=Permission.WORK, section=Section.CREATE, render=schedule_text.resumed)
def resume_schedule(session: Session, name: ShortText) -> Schedule:
    """Let a paused schedule fire again, from its next time on.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        if (schedule := _find(session, tx, name)).next_at is None:
            schedules.update(tx, schedule, next_at=cron.following(schedule.expression, schedule.zone, tx.now))
            events.record(tx, None, "schedule_resumed", schedule=schedule.name, by=session.actor_name(tx))
    return schedule


@verb("cron run", permission=Permission.WORK, section=Section.CREATE, render=schedule_text.fired)
def run_schedule(session: Session, name: ShortText) -> Schedule:
    """Fire a schedule now: put up its card, or ask if it asks. Its next time stays as it is.

    Args:
        name: The schedule.
    """
    with session.write() as tx:
        schedule_firing.fire(session, tx, schedule := _find(session, tx, name))
    return schedule
