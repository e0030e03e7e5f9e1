"""`kanban run`: putting up a goal or a workflow, and following it to its end."""

from typing import Annotated

from crewboard.access.session import Session
from crewboard.calls.parameters import Attachments, LongText, Traits, WorkflowValues
from crewboard.calls.registry import verb
from crewboard.calls.verb import TERMINAL_ONLY, Permission, Section
from crewboard.domain.errors import Invalid
from crewboard.rendering.terminal import tell
from crewboard.services import workflow_files


@verb(permission=Permission.WORK, surfaces=TERMINAL_ONLY, section=Section.START, rank=2)
def run(
    session: Session,
    goal: LongText | None = None,
    *,
    file: Annotated[str | None, Traits(flag="-f --file")] = None,
    values: WorkflowValues = (),
    attach: Attachments = (),
    dry_run: bool = False,
    detach: bool = False,
    budget: str | None = None,
    tenant: str | None = None,
    project: str | None = None,
    model: str | None = None,
    resume: str | None = None,
) -> object:
    """Give a goal to the orchestrator or run a workflow, watch the crew work, and print the result.

    It needs only a provider's key. Missing starter roles are created, and it dispatches cards if no gateway runs.

    Args:
        goal: What you want, in your own words.
        file: A workflow file, in place of a goal.
        values: A parameter of the workflow. Repeat a name to make a list.
        attach: A file that all its cards can read.
        dry_run: Only check the workflow and draw it.
        detach: Create the cards, and do not follow them.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        tenant: The customer that it belongs to.
        project: The project to work on, or "" for none. For a goal, otherwise the one that you are in.
        model: The orchestrator's model. If no model is set, it becomes every role's.
        resume: Follow this card to its end, in place of a new goal.
    """
    from crewboard.cli import current_project
    from crewboard.cli.run import wait_for_result
    from crewboard.verbs import goals, workflows

    if resume and (goal or file or attach or detach or budget or tenant or project or model):
        raise Invalid("--resume follows a card as it is. Leave out the goal and the other options.")
    if file is None and (values or dry_run):
        raise Invalid("--set and --dry-run go with a workflow. Name its file with -f.")
    if file is not None:
        if goal or model:
            raise Invalid("A workflow has no goal or --model. Give its parameters with --set name=value.")
        text = workflow_files.read(session, file)
        made = workflows.workflow(
            session, text, values=values, attach=attach, tenant=tenant, project=project, budget=budget, dry_run=dry_run
        )
        if detach or isinstance(made, workflows.WorkflowPreview):
            return made
        tell(*made.notes)
        resume = made.id
    elif not resume:
        if goal and project is None:
            project = current_project.find(session, may_ask=not detach)
        planned = goals.put_goal(
            session, goal or "", budget=budget, tenant=tenant, project=project, model=model, attach=attach
        )
        if detach:
            return planned
        tell(*planned.notes)
        resume = planned.tasks[0].id
    return wait_for_result(session, resume)
