"""Verbs that create a whole graph of tasks at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from crewboard.access.session import Session
from crewboard.calls.parameters import Attachments, IdempotencyKey, LongText, ProfileName, Prose, Traits, WorkflowValues
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count, one_line
from crewboard.services import attachments, input_limits
from crewboard.services.task_options import refuse_to_editors

if TYPE_CHECKING:
    from crewboard.services.workflow_tasks import Assembly

_DRAWN = 6


@dataclass
class Created:
    id: str  # of the root
    title: str
    steps: dict[str, list[str]]  # the ids of each step's cards; empty if an idempotency key found an earlier root
    notes: list[str]  # what had to be set up first

    def __str__(self) -> str:
        cards = sum(map(len, self.steps.values()))
        made = f"Created {self.id}, with {count(cards, 'card')}" if cards else f"{self.id} was there already"
        return "\n".join([*self.notes, f"{made}: {one_line(self.title)}", f"To follow: kanban run --resume {self.id}"])


@dataclass
class Swarm(Created):
    root_id: str = ""
    worker_ids: list[str] = field(default_factory=list)
    verifier_id: str | None = None
    synthesizer_id: str | None = None


@dataclass
class PreviewStep:
    name: str
    needs: list[str]
    in_series: bool
    cards: list[dict[str, Any]]  # the options of each

    def heading(self) -> str:
        """Return its name, with how many cards it has and what it needs."""
        facts = []
        if len(self.cards) > 1:
            order = " in series" if self.in_series else ""
            facts.append(count(len(self.cards), "card") + order)
        if self.needs:
            quorum = f"{self.cards[0]['quorum']} of " if "quorum" in self.cards[0] else ""
            facts.append(f"needs {quorum}{one_line(', '.join(self.needs))}")
        return f"{self.name} ({'; '.join(facts)})" if facts else self.name


def _preview_line(options: Mapping[str, Any]) -> str:
    who = [options.get("assignee", "triage")]
    if "verify" in options:
        who.append("checked")
    if options.get("reviewer"):
        who.append(f"reviewed by {options['reviewer']}")
    return f"{one_line(options['title'], 100)}  [{', '.join(who)}]"


@dataclass
class WorkflowPreview:
    title: str
    steps: list[PreviewStep]

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield one_line(self.title)
        for step in self.steps:
            branch, margin = ("└─", "  ") if step is self.steps[-1] else ("├─", "│ ")
            yield f"{branch} {step.heading()}"
            for options in step.cards[:_DRAWN]:
                yield f"{margin}   {_preview_line(options)}"
            if len(step.cards) > _DRAWN:
                yield f"{margin}   and {len(step.cards) - _DRAWN:,} more"
        yield f"{count(sum(len(step.cards) for step in self.steps), 'card')} under one root. Nothing was created."


def _create(session: Session, assembly: "Assembly", attach: Sequence[str] = ()) -> Created:
    with attachments.stage(session, attach) as files:
        notes = assembly.prepare()
        with session.write() as tx:
            root, steps = assembly.put(tx, session.home.host, files=files)
    return Created(root.id, root.title, {name: [task.id for task in made] for name, made in steps.items()}, notes)


def _check_for_editor(session: Session, arguments: Mapping[str, Any]) -> None:
    from crewboard.services.workflow_tasks import assemble

    assembly = assemble(session, arguments["text"], arguments.get("values", ()))
    for step in (assembly.root, *assembly.steps):
        for options in step.cards:
            refuse_to_editors(session, options)


@verb(
    permission=Permission.WORK,
    section=Section.CREATE,
    rank=2,
    editor=AsTool(["text", "values", "tenant", "idempotency_key", "dry_run"], check=_check_for_editor),
    warns_if_unattended=True,
)
def workflow(
    session: Session,
    text: Prose,
    *,
    values: WorkflowValues = (),
    attach: Attachments = (),
    tenant: str | None = None,
    project: str | None = None,
    budget: str | None = None,
    idempotency_key: IdempotencyKey | None = None,
    dry_run: bool = False,
) -> Created | WorkflowPreview:
    """Create a whole graph of cards from a workflow's text. For a file, use `run -f`.

    Args:
        text: The workflow, in YAML: `steps` by name, each with card options and perhaps `needs` and `for_each`.
        values: A parameter's value, as name=value. Repeat a name to make a list.
        attach: A file that every step can read.
        tenant: The customer that it belongs to.
        project: The project that its steps work on.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        idempotency_key: If a card of this tenant was made with this key, return that one and make none.
        dry_run: Only check it and draw it.
    """
    from crewboard.services.workflow_tasks import assemble

    assembly = assemble(
        session, text, values, tenant=tenant, project=project, budget=budget, idempotency_key=idempotency_key
    )
    if attach:
        assembly.require_one_tenant()
    if not dry_run:
        return _create(session, assembly, attach)
    attachments.locate(session, attach)
    assembly.check()
    steps = [PreviewStep(step.name, step.needs, step.in_series, step.cards) for step in assembly.steps]
    return WorkflowPreview(assembly.root_task.title, steps)


@verb(permission=Permission.WORK, section=Section.CREATE, rank=3, warns_if_unattended=True)
def swarm(
    session: Session,
    goal: LongText,
    *,
    workers: Annotated[Sequence[str], Traits("PROFILE:TITLE", flag="--worker")],
    verifier: ProfileName,
    synthesizer: ProfileName,
    tenant: str | None = None,
    budget: str | None = None,
    idempotency_key: IdempotencyKey | None = None,
) -> Swarm:
    """Have several workers take a goal side by side, a verifier check them, and a synthesizer write the answer.

    Args:
        goal: What you want.
        workers: A worker and its part, as PROFILE:TITLE.
        verifier: The profile that checks the workers' results.
        synthesizer: The profile that writes the answer.
        tenant: The customer that it belongs to.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        idempotency_key: If a card of this tenant was made with this key, return that one and make none.
    """
    from importlib.resources import files

    from crewboard.services.workflow_tasks import Assembly, WorkflowSource

    goal = input_limits.typed("goal", goal)
    values: dict[str, list[Any]] = {
        "title": [input_limits.headline(session.settings, goal.partition("\n")[0])],
        "goal": [goal],
        "workers": _swarm_workers(workers),
        "verifier": [verifier],
        "synthesizer": [synthesizer],
    }
    given = {"tenant": tenant, "budget": budget, "idempotency_key": idempotency_key}
    text = files("crewboard.workflows").joinpath("swarm.yaml").read_text("utf-8")
    overrides = {name: value for name, value in given.items() if value}
    made = _create(session, Assembly(session, WorkflowSource("", text, values, overrides)))
    result = Swarm(made.id, made.title, made.steps, made.notes, root_id=made.id)
    if made.steps:
        result.worker_ids = made.steps["work"]
        result.verifier_id = made.steps["verify"][0]
        result.synthesizer_id = made.steps["synthesize"][0]
    return result


def _swarm_workers(typed: Sequence[str]) -> list[dict[str, str]]:
    """Read each PROFILE:TITLE. A full-width colon serves where there is no other."""
    workers = []
    for one in [typed] if isinstance(typed, str) else typed:
        name, _, title = one.partition(":" if ":" in one else "：")
        workers.append({"profile": name.strip(), "title": title})
    if not workers or not all(worker["profile"] and worker["title"].strip() for worker in workers):
        raise Invalid('Give each worker as PROFILE:TITLE, such as --worker "researcher:Compare the prices".')
    return workers
