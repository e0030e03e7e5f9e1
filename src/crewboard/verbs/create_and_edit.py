"""Verbs that create, edit and assign tasks."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

from crewboard.access.actor import Surface
from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import events, runs, tasks, transitions
from crewboard.calls.derived_flags import takes_options
from crewboard.calls.parameters import (
    Attachments,
    LongText,
    ProfileName,
    ShortText,
    TaskId,
    Traits,
)
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Runs, Section
from crewboard.domain.errors import Invalid, NotFound, suggestion
from crewboard.domain.kinds import EventKind
from crewboard.domain.records import Task, Verdict
from crewboard.domain.states import Outcome
from crewboard.domain.text import phrase, some
from crewboard.rendering import tasks as task_text
from crewboard.services import assignees, input_limits, task_creation
from crewboard.services.option_rules import Tool
from crewboard.services.task_options import EDITABLE, OPTIONS, offered_in, refuse_to_editors
from crewboard.services.task_spec import TaskOptions, TaskSpec


def _require_assignee(session: Session, arguments: Mapping[str, Any]) -> None:
    if not (arguments.get("assignee") or arguments.get("triage")):
        raise Invalid("With no assignee, nobody would do it. Name one of the roles, or set triage to file an idea.")
    if name := arguments.get("assignee"):
        try:
            assignees.find(session, name)
        except NotFound:
            roles = _assignable(session)
            hint = suggestion(name, roles)
            raise NotFound(f'There is no profile "{name}".{hint} Name one of the roles: {some(roles)}.') from None


def _assignable(session: Session) -> list[str]:
    with session.read() as tx:
        own_name = session.actor_name(tx)
    own = assignees.find(session, own_name)
    return [role.name for role in assignees.everyone(session) if assignees.may_assign(own, role)]


def _take_current_project(session: Session, spec: TaskSpec) -> None:
    """Give a goal, or a coding agent's card, the project in whose folder a person typed it."""
    is_typed = session.actor.surface is Surface.TERMINAL and not session.actor.is_run
    if not (is_typed and spec.profile) or spec.profile.command:
        return
    from crewboard.domain.records import ORCHESTRATOR

    if not (spec.profile.runs_code or spec.profile.name == ORCHESTRATOR):
        return
    from crewboard.services import current_folder

    if project := current_folder.project(session):
        spec.task.project = project.name
        remark(f'Working on the project "{project.name}". For a card that is not about it, add --project "".')


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    rank=1,
    render=task_text.done(phrase("Created")),
    tool=AsTool(["title", *offered_in(Tool.WORKER_CREATE)], check=_require_assignee),
    editor=AsTool(["title", *offered_in(Tool.EDITOR_CREATE)], check=refuse_to_editors, replies_in_json=True),
    warns_if_unattended=True,
)
@takes_options(list(OPTIONS))
def create(
    session: Session,
    title: ShortText,
    *,
    attach: Attachments = (),
    goal: bool = False,
    goal_max_turns: int | None = None,
    **options: Unpack[TaskOptions],
) -> Task:
    """Put up a card.

    A worker's cards are its subtasks. They start when it completes or waits.

    Args:
        title: One line that says what is wanted.
        attach: A file for its worker, and for those of its subtasks.
        goal: Have a reviewing profile judge the work against the card, and send it back until it passes.
        goal_max_turns: As --goal, and a person decides after this many tries: 20 unless given, and at most 100.
    """
    spec = task_creation.parse(session, title, options)
    if options.get("project") is None and options.get("workspace") is None:
        _take_current_project(session, spec)
    if goal or goal_max_turns is not None:
        from crewboard.services import goal_loops

        if note := goal_loops.add(session, spec.task, goal_max_turns):
            remark(note)
    if not attach:
        return task_creation.create(session, spec)
    from crewboard.services import attachments

    with attachments.stage(session, attach) as files:
        return task_creation.create(session, spec, files)


@verb(
    permission=Permission.WORK,
    for_runs=True,
    section=Section.CREATE,
    render=task_text.done(phrase("Edited")),
    tool=AsTool(["task_id", "title", "body"], runs=Runs.REPLANNING),
    editor=AsTool(["task_id", "title", *offered_in(Tool.EDITOR_EDIT)]),
)
@takes_options(EDITABLE, with_defaults=False)
def edit(
    session: Session,
    task_id: TaskId,
    *,
    title: ShortText | None = None,
    result: LongText | None = None,
    clear: Annotated[Sequence[str], Traits("OPTION")] = (),
    state: str | None = None,
    **options: Unpack[TaskOptions],
) -> Task:
    """Change a card's text or options.

    An edit never unblocks a card, and never stops its run.

    Args:
        task_id: The card.
        title: Its new title.
        result: Its new result, which cards that start later are handed.
        clear: An option to remove, such as verify or budget.
        state: The token of the title, body and priority that were shown. One that has changed since is not replaced.
    """
    from crewboard.services import task_editing

    texts = {}
    if title is not None:
        texts["title"] = input_limits.title(session.settings, title)
    if result is not None:
        input_limits.text(session.settings, "result", result)
        texts["result"] = result
    return task_editing.edit(session, task_id, texts, options, input_limits.listed(clear), state)


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    aliases=["reassign"],
    render=task_text.done(phrase("Assigned")),
    editor=AsTool(["task_id", "profile_name"]),
    warns_if_unattended=True,
)
def assign(session: Session, task_id: TaskId, profile_name: ProfileName, *, state: str | None = None) -> Task:
    """Give a card to a profile. A run in progress is stopped, and not counted as a failure.

    Args:
        task_id: The card.
        profile_name: The profile, or "none".
        state: The token of what you were shown. If the card has changed since, nothing is done.
    """
    from crewboard.profiles.skills import pick
    from crewboard.services import card_tokens, task_editing

    profile = None if profile_name.lower() == "none" else assignees.find(session, profile_name)
    name = profile.name if profile else None
    with session.write() as tx:
        task = session.card(tx, task_id)
        card_tokens.require(tx, task, state)
        by = session.actor_name(tx)
        if task.assignee != name:
            task_editing.refit(session, tx, task, name)
            assignees.refuse_self_review(tx, task, name)
            if profile and profile.path.exists():  # another host checks its own profile's skills
                pick(task.skills, profile.path)
            runs.stop(tx, task, Verdict(Outcome.RECLAIMED, error=f"Assigned to {name or 'nobody'}.", by=by))
            tasks.update(tx, task, assignee=name, failures=0, attempts=0)
            events.record(tx, task.id, EventKind.ASSIGNED, assignee=name, by=by)
            transitions.reconsider_owner(tx, task)
    return session.fresh([task])[0]
