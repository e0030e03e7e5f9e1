"""From a workflow to cards on the board. Only what uses a workflow imports this, because it loads the YAML parser."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path

from crewboard.access.masking import Masking
from crewboard.access.session import Session
from crewboard.board import links, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.calls.parser import shape
from crewboard.calls.registry import VERBS
from crewboard.domain.errors import CrewboardError, Forbidden, Invalid, StorageError, TooLarge
from crewboard.domain.records import Json, Task
from crewboard.domain.states import Awaiting, Status, TaskKind, WorkspaceKind
from crewboard.domain.text import cleaned, count
from crewboard.profiles import starters
from crewboard.runs import workspaces
from crewboard.services import input_limits
from crewboard.settings.config_files import decode
from crewboard.verbs import tasks as task_verbs
from crewboard.workflows.expansion import Expansion, Item, Step
from crewboard.workflows.yaml_nodes import Node

_KINDS = {
    one.name: list if shape(one).many else shape(one).kind
    for one in VERBS["create"].parameters
    if one.name != "idempotency_key"
}
_EACH_CARD = {"title", "body", "parents", "workspace", "branch", "verify_env", "idempotency_key"}
_ROLES = ("assignee", "reviewer")
_TEXTS_A_FILE = 8
_values = attrgetter(*(one.name for one in fields(Task)))


@dataclass
class WorkflowSource:
    """A workflow with all that was looked up for it, so that a schedule can create it again with no file or git."""

    file: str
    text: str
    values: dict[str, list[Item]]
    overrides: Json  # of the root's options
    lists: dict[str, list[str]] = field(default_factory=dict)  # the lines of each file
    places: dict[str, list[str | None]] = field(default_factory=dict)  # the kind, path and repository of each workspace


def read_file(session: Session, path: Path) -> str:
    most = _TEXTS_A_FILE * session.settings.text_bytes
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(most + 1)
    except (OSError, RuntimeError) as error:
        raise Invalid(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(data) > most:
        raise TooLarge(f"{path} is over the limit of {most:,} bytes ({_TEXTS_A_FILE} times the setting text_bytes).")
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise Node(str(path), line, "").mistake("This is not UTF-8. Save the file as UTF-8.") from None
    masking = Masking(session.current)
    text = str(cleaned(text, masking))
    masking.tell()
    return text


class Assembly:
    """`folder` is where list files are. Without one, none is read."""

    def __init__(self, session: Session, source: WorkflowSource, folder: Path | None = None) -> None:
        self._session, self._settings, self.source, self._folder = session, session.settings, source, folder
        if len(source.text) > (most := _TEXTS_A_FILE * self._settings.text_bytes):
            raise TooLarge(f"A workflow has at most {most:,} bytes ({_TEXTS_A_FILE} times the setting text_bytes).")
        expansion = Expansion(self._settings, _KINDS, self._lines)
        self.root, self.steps = expansion.expand(source.file, source.text, source.values)
        self.root.cards[0] |= source.overrides
        for name in source.overrides:
            self.root.fields[name] = Node("", 0, name)
        self._drafts: dict[str, list[Task]] = {}
        self._root = Task("", "")

    @property
    def title(self) -> str:
        return self._root.title

    def _lines(self, path: str) -> list[str]:
        if path not in self.source.lists:
            if not self._folder:
                raise Forbidden("A workflow that is given as text reads no file. Pass the list as a parameter.")
            lines = read_file(self._session, self._folder / Path(path).expanduser()).split("\n")
            self.source.lists[path] = list(filter(None, map(str.strip, lines)))
        return self.source.lists[path]

    def starters(self) -> dict[str, str | None]:
        """The starter profiles that it names, each with the model of a card that it works, if that has one."""
        named = {
            card[role].strip().lower(): card.get("model") if role == "assignee" else None
            for step in self.steps
            for card in step.cards
            for role in _ROLES
            if role in card
        }
        return {name: model for name, model in named.items() if name in starters.NAMES}

    def draft(self, to_hire: Collection[str] = ()) -> None:
        """Check every card, and keep nothing. Cards that differ only in text and workspace are checked as one."""
        samples: dict[object, Task] = {}
        every = [self.root, *self.steps]
        with self._session.write() as tx:
            shared = [[self._sample(tx, step, card, samples, to_hire) for card in step.cards] for step in every]
            outside = {step.name: [self._outside(tx, step, card) for card in step.cards] for step in self.steps}
        self._root = self._card(self.root, self.root.cards[0], shared[0][0], None)
        branches: set[str] = set()
        for step, alike in zip(self.steps, shared[1:], strict=True):
            needs = [task for name in step.needs for task in self._drafts[name]]
            of_needs = next((task.repository for task in needs if task.repository), None)
            self._drafts[step.name] = []
            for card, sample, parents in zip(step.cards, alike, outside[step.name], strict=True):
                inherited = next((task.repository for task in parents if task.repository), of_needs)
                self._drafts[step.name].append(task := self._card(step, card, sample, inherited))
                self._check(step, task, len(needs) + len(card.get("parents", ())), branches)

    def _sample(self, tx: Tx, step: Step, card: Json, samples: dict[object, Task], to_hire: Collection[str]) -> Task:
        options = {name: value for name, value in card.items() if name not in _EACH_CARD}
        if (key := tuple(options.items())) in samples:
            return samples[key]
        absent = {role: name for role in _ROLES if (name := options.get(role, "").strip().lower()) in to_hire}
        options = {name: options[name] for name in _KINDS if name in options and name not in absent}
        try:
            sample = self._try(tx, options)
        except StorageError:
            raise
        except CrewboardError:
            for end, name in enumerate(options, 1):  # the first option that `create` refuses is to blame
                with step.fields[name].blamed():
                    self._try(tx, dict(list(options.items())[:end]))
            raise
        for role, name in absent.items():
            setattr(sample, role, name)
        samples[key] = sample
        return sample

    def _try(self, tx: Tx, options: Json) -> Task:
        with transitions.tentatively(tx, keep=False):
            return task_verbs.create(self._session, "sample", **options)

    def _card(self, step: Step, card: Json, sample: Task, inherited: str | None) -> Task:
        task, name = Task(*_values(sample)), "title"
        if task.status is Status.READY:
            task.status = Status.TODO
        try:
            task.title, name = input_limits.title(self._settings, card["title"]), "body"
            input_limits.text(self._settings, "body", body := card.get("body", ""))
            task.body, task.verify_env = body, card.get("verify_env", {})
            if "workspace" in card or "branch" in card:
                name = "workspace" if "workspace" in card else "branch"
                self._place(task, card.get("workspace", "scratch"), card.get("branch"), inherited)
        except CrewboardError as error:
            raise step.fields.get(name, step.node).mistake(str(error), type(error)) from None
        return task

    def _place(self, task: Task, spec: str, branch: str | None, inherited: str | None) -> None:
        if inherited and spec.strip().lower() == WorkspaceKind.WORKTREE:
            task.workspace_kind, task.repository = WorkspaceKind.WORKTREE, inherited
            if not branch:
                return
            spec = f"worktree:{inherited}"
        if (key := json.dumps([spec, branch])) not in self.source.places:
            input_limits.names(branch=branch)
            workspaces.choose(self._session, task, spec, branch, [])
            self.source.places[key] = [task.workspace_kind, task.workspace_path, task.repository]
        kind, task.workspace_path, task.repository = self.source.places[key]
        task.workspace_kind, task.branch_name = WorkspaceKind(kind or ""), branch

    def _check(self, step: Step, task: Task, parents: int, branches: set[str]) -> None:
        if not task.assignee and task.status is not Status.TRIAGE:
            raise step.node.mistake("It has no assignee. Give it one here, or under defaults.")
        if task.quorum and task.quorum > parents:
            raise step.fields["quorum"].mistake(f"It can never be met by {count(parents, 'card')} that the step needs.")
        if task.tenant and self._root.tenant not in (None, task.tenant):
            raise step.fields["tenant"].mistake(f'The whole workflow belongs to "{self._root.tenant}". Leave it out.')
        if task.branch_name:
            if (branch := f"{task.repository}\0{task.branch_name}") in branches:
                raise step.fields["branch"].mistake(f'Two cards would share the branch "{task.branch_name}".')
            branches.add(branch)

    def _outside(self, tx: Tx, step: Step, card: Json) -> list[Task]:
        """The cards already on the board that this one waits for."""
        if "parents" not in card:
            return []
        with step.fields["parents"].blamed():
            return self._session.cards(tx, card["parents"])

    def put(self, tx: Tx, by: str | None = None) -> tuple[Task, dict[str, list[Task]]]:
        """Create the drafted cards. Returns the root, and each step's cards unless the root was there already."""
        root, key = self._root, self.root.cards[0].get("idempotency_key") or None
        input_limits.names(key=key)
        if key and (existing := tasks.with_key(tx, key)):
            return existing, {}
        root.id, root.awaiting, root.created_by = tasks.new_id(tx), Awaiting.COMPLETE, by or root.created_by
        root.kind = TaskKind.WORKFLOW
        transitions.add(tx, root, [], key)
        for step in self.steps:
            needs = [task for name in step.needs for task in self._drafts[name]]
            before: list[Task] = []
            for card, task in zip(step.cards, self._drafts[step.name], strict=True):
                task.id, task.part_of, task.root_id, task.depth = tasks.new_id(tx), root.id, root.id, 1
                task.tenant, task.created_by = task.tenant or root.tenant, by or task.created_by
                task.branch_name = task.repository and (task.branch_name or f"kanban/{task.id}")
                links.check_count(tx, len(parents := [*self._outside(tx, step, card), *needs, *before]))
                transitions.add(tx, task, parents)
                before = [task] if step.in_series else []
        transitions.reconsider(tx, root)
        return root, self._drafts
