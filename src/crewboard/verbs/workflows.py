"""Verbs that create a whole graph of cards at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from crewboard.access.session import Session
from crewboard.calls.parameters import IdempotencyKey, LongText, ProfileName, Prose, Traits, WorkflowValues
from crewboard.calls.registry import verb
from crewboard.calls.verb import AsTool, Permission, Section
from crewboard.domain.errors import Invalid
from crewboard.domain.text import count, one_line
from crewboard.services import input_limits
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
            first, several = step.cards[0], len(step.cards) > 1
            facts = [count(len(step.cards), "card") + " in series" * step.in_series] * several
            if step.needs:
                quorum = f"{first['quorum']} of " if "quorum" in first else ""
                facts.append(f"needs {quorum}{one_line(', '.join(step.needs))}")
            yield f"{branch} {step.name}" + f" ({'; '.join(facts)})" * bool(facts)
            for card in step.cards[:_DRAWN]:
                who = [card.get("assignee", "triage"), *["checked"] * ("verify" in card)]
                who += [f"reviewed by {card['reviewer']}"] if card.get("reviewer") else []
                yield f"{margin}   {one_line(card['title'], 100)}  [{', '.join(who)}]"
            if len(step.cards) > _DRAWN:
                yield f"{margin}   and {len(step.cards) - _DRAWN:,} more"
        yield f"{count(sum(len(step.cards) for step in self.steps), 'card')} under one root. Nothing was created."


def _create(session: Session, assembly: "Assembly") -> Created:
    notes = assembly.prepare()
    with session.write() as tx:
        root, steps = assembly.put(tx, session.home.host)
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
    tenant: str | None = None,
    budget: str | None = None,
    idempotency_key: IdempotencyKey | None = None,
    dry_run: bool = False,
) -> Created | WorkflowPreview:
    """Create a whole graph of cards from a workflow's text. For a file, use `run -f`.

    Args:
        text: The workflow, in YAML: `steps` by name, each with card options and perhaps `needs` and `for_each`.
        values: A parameter's value, as name=value. Repeat a name to make a list.
        tenant: The customer or project that it belongs to.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        idempotency_key: If a card was made with this key, return that one and make none.
        dry_run: Only check it and draw it.
    """
    from crewboard.services.workflow_tasks import assemble

    assembly = assemble(session, text, values, tenant=tenant, budget=budget, idempotency_key=idempotency_key)
    if not dry_run:
        return _create(session, assembly)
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
        tenant: The customer or project that it belongs to.
        budget: The most that all its cards may use: dollars (5) or tokens (500k).
        idempotency_key: If a card was made with this key, return that one and make none.
    """
    from importlib.resources import files

    from crewboard.services.workflow_tasks import Assembly, WorkflowSource

    goal = input_limits.typed("goal", goal)
    typed = [workers] if isinstance(workers, str) else workers
    parts = [(one if ":" in one else one.replace("：", ":", 1)).partition(":") for one in typed]
    if not parts or not all(name.strip() and title.strip() for name, _, title in parts):
        raise Invalid('Give each worker as PROFILE:TITLE, such as --worker "researcher:Compare the prices".')
    values: dict[str, list[Any]] = {
        "title": [input_limits.headline(session.settings, goal.partition("\n")[0])],
        "goal": [goal],
        "workers": [{"profile": name.strip(), "title": title} for name, _, title in parts],
        "verifier": [verifier],
        "synthesizer": [synthesizer],
    }
    given = {"tenant": tenant, "budget": budget, "idempotency_key": idempotency_key}
    text = files("crewboard.workflows").joinpath("swarm.yaml").read_text("utf-8")
    made = _create(session, Assembly(session, WorkflowSource("", text, values, {k: v for k, v in given.items() if v})))
    (checker,), (writer,) = (made.steps.get(name, [None]) for name in ("verify", "synthesize"))
    return Swarm(made.id, made.title, made.steps, made.notes, made.id, made.steps.get("work", []), checker, writer)
