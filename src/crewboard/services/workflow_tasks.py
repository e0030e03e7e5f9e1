"""From a workflow to tasks on the board. Only what uses a workflow imports this, because it loads the YAML parser."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args, get_origin

from crewboard.access.secret_arguments import Masking
from crewboard.access.session import Session
from crewboard.board import links, tasks, transitions
from crewboard.board.connection import Tx
from crewboard.domain.errors import Forbidden, Invalid
from crewboard.domain.records import Json, Task
from crewboard.domain.states import Awaiting, Status, TaskKind, WorkspaceKind
from crewboard.domain.text import cleaned, count, one_line
from crewboard.profiles import profile, starters
from crewboard.services import (
    assignees,
    input_limits,
    onboarding,
    task_creation,
    task_options,
    workflow_files,
)
from crewboard.services.attachments import Staged
from crewboard.services.task_spec import TaskSpec, fill_from_project, fill_workspace_defaults
from crewboard.workflows.expansion import Expansion, Item, Step
from crewboard.workflows.yaml_nodes import Node

# What differs from task to task in a step. The other options are parsed once for all that share them.
_EACH_TASK = {"title", "body", "parents", "workspace", "branch", "verify_env", "idempotency_key"}
_PROFILE_OPTIONS = ("assignee", "reviewer")


def _yaml_type(annotation: Any) -> type:
    """Return what a workflow reads an option of this type as: a list, a truth value, a whole number or text."""
    if get_origin(annotation) is Sequence:
        return list
    first, *_ = get_args(annotation) or [annotation]
    return first if first in (bool, int) else str


_STEP_OPTIONS = {"title": str} | {
    name: _yaml_type(option.type) for name, option in task_options.OPTIONS.items() if name != "idempotency_key"
}


@dataclass
class WorkflowSource:
    """A workflow with all that was looked up for it, so that a schedule can create it again with no file or git."""

    file: str
    text: str
    values: dict[str, list[Item]]
    overrides: Json  # of the root's options
    lists: dict[str, list[str]] = field(default_factory=dict)  # the lines of each file
    places: dict[str, list[str | None]] = field(default_factory=dict)  # the kind, path and repository of each workspace


def assemble(session: Session, text: str, values: Sequence[str], **overrides: object) -> "Assembly":
    """Read a workflow. `values` are its parameters as name=value, and `overrides` are options of its root."""
    parameters: dict[str, list[Item]] = {}
    for one in [values] if isinstance(values, str) else values:
        name, equals, value = one.partition("=")
        if not equals:
            raise Invalid(f'--set takes name=value, not "{one_line(one, 60)}".')
        parameters.setdefault(name.strip(), []).append(value)
    path = text.path if isinstance(text, workflow_files.FileText) else None
    given = {name: value for name, value in overrides.items() if value is not None}
    source = WorkflowSource(str(path or "workflow"), str(text), parameters, given)
    return Assembly(session, source, path.parent if path else None)


class Assembly:
    """A workflow on its way to the board: expanded at once, checked by `draft` and stored by `put`.

    `folder` is where list files are. Without one, none is read.
    """

    def __init__(self, session: Session, source: WorkflowSource, folder: Path | None = None) -> None:
        self._session = session
        self._folder = folder
        self.source = source
        workflow_files.check_size(session.settings, "A workflow", len(source.text))
        expansion = Expansion(session.settings, _STEP_OPTIONS, self._lines)
        self.root, self.steps = expansion.expand(source.file, source.text, source.values)
        self.root.cards[0] |= source.overrides
        for name in source.overrides:
            self.root.fields[name] = Node("", 0, name)
        self.root_task = Task("", "")
        self._drafts: dict[str, list[Task]] = {}
        self._parsed: dict[object, Task] = {}

    def _lines(self, path: str) -> list[str]:
        """Return the lines of a list file that are not blank."""
        if path not in self.source.lists:
            if not self._folder:
                raise Forbidden("A workflow that is given as text reads no file. Pass the list as a parameter.")
            text = workflow_files.read(self._session, str(self._folder / Path(path).expanduser()))
            self.source.lists[path] = [line.strip() for line in text.split("\n") if line.strip()]
        return self.source.lists[path]

    def starters(self) -> dict[str, str | None]:
        """Return the starter profiles that it names, each with the model of a task that it works, if that has one."""
        named = {
            options[option].strip().lower(): options.get("model") if option == "assignee" else None
            for step in self.steps
            for options in step.cards
            for option in _PROFILE_OPTIONS
            if option in options
        }
        return {name: model for name, model in named.items() if name in starters.NAMES}

    def draft(self, missing_profiles: Collection[str] = ()) -> None:
        """Check every task, and store nothing. `missing_profiles` are taken on trust, as they are yet to be created."""
        self._parsed.clear()
        self.root_task = self._task(self.root, self.root.cards[0], None, missing_profiles)
        with self._session.read() as tx:
            outside = {step.name: [self._outside(tx, step, options) for options in step.cards] for step in self.steps}
        branches: set[tuple[str | None, str]] = set()
        for step in self.steps:
            needs = self._needs(step)
            repository_of_needs = _first_repository(needs)
            self._drafts[step.name] = []
            for options, parents in zip(step.cards, outside[step.name], strict=True):
                inherited = _first_repository(parents) or repository_of_needs
                task = self._task(step, options, inherited, missing_profiles)
                self._check(step, task, len(needs) + len(parents), branches)
                self._drafts[step.name].append(task)

    def projects(self) -> list[str]:
        """Return the projects that the drafts work on."""
        drafts = [self.root_task, *(task for step in self._drafts.values() for task in step)]
        return sorted({task.project for task in drafts if task.project})

    def _needs(self, step: Step) -> list[Task]:
        return [task for name in step.needs for task in self._drafts[name]]

    def _task(self, step: Step, options: Json, inherited: str | None, missing_profiles: Collection[str]) -> Task:
        """Draft one task. `inherited` is the repository of a task that it waits for."""
        with step.node.blamed():
            task_options.refuse_to_members(self._session, options)
        shared = {name: value for name, value in options.items() if name not in _EACH_TASK}
        key = tuple(shared.items())
        if key not in self._parsed:
            self._parsed[key] = self._parse(step, shared, missing_profiles)
        spec = TaskSpec(replace(self._parsed[key], verify_env=options.get("verify_env", {})), given=[*options])
        spec.task.project = spec.task.project or self.root_task.project
        with step.fields.get("title", step.node).blamed():
            spec.task.title = input_limits.title(self._session.settings, options["title"])
        if "body" in options:
            with step.fields["body"].blamed():
                task_options.body.parse(self._session, spec, options["body"])
        if "workspace" in options or "branch" in options:
            with step.fields["workspace" if "workspace" in options else "branch"].blamed():
                usual = WorkspaceKind.WORKTREE if spec.task.project else WorkspaceKind.SCRATCH
                self._place(spec, options.get("workspace", usual), options.get("branch"), inherited)
        if spec.task.project:
            with step.node.blamed(), self._session.read() as tx:
                fill_from_project(self._session, tx, spec)
        return spec.task

    def _parse(self, step: Step, options: Json, missing_profiles: Collection[str]) -> Task:
        masking = Masking(self._session.current)
        options = cleaned(options, masking)  # YAML's escapes can spell what the file's text did not hold
        for name, value in options.items():
            with step.fields[name].blamed():
                masking.refuse_broken({name: value})
        named = {option: options[option].strip().lower() for option in _PROFILE_OPTIONS if option in options}
        trusted = {option: name for option, name in named.items() if name in missing_profiles}
        rest = {name: value for name, value in options.items() if name not in trusted}
        task = task_creation.parse(self._session, "untitled", rest, lambda name: step.fields[name].blamed()).task
        for option, name in trusted.items():
            setattr(task, option, name)
        if trusted and task.assignee == task.reviewer:
            with step.fields["reviewer"].blamed():
                raise assignees.self_review(task.reviewer)
        return task

    def _place(self, spec: TaskSpec, workspace: str, branch: str | None, inherited: str | None) -> None:
        """Give the task its workspace. Git is asked once about each, and the answer is kept in the source."""
        task = spec.task
        if inherited and not task.project and workspace.strip().lower() == WorkspaceKind.WORKTREE:
            if not branch:
                task.workspace_kind = WorkspaceKind.WORKTREE
                task.repository = inherited
                return
            workspace = f"worktree:{inherited}"
        key = json.dumps([workspace, branch, task.project] if task.project else [workspace, branch])
        if key not in self.source.places:
            task_options.workspace.parse(self._session, spec, workspace)
            if branch is not None:
                task_options.branch.parse(self._session, spec, branch)
            self.source.places[key] = [task.workspace_kind, task.workspace_path, task.repository]
        kind, task.workspace_path, task.repository = self.source.places[key]
        task.workspace_kind = WorkspaceKind(kind or "")
        task.branch_name = branch

    def _check(self, step: Step, task: Task, parents: int, branches: set[tuple[str | None, str]]) -> None:
        """Refuse what is wrong only in the light of the whole workflow."""
        if not task.assignee and task.status is not Status.TRIAGE:
            raise step.node.mistake("It has no assignee. Give it one here, or under defaults.")
        if task.quorum and task.quorum > parents:
            raise step.fields["quorum"].mistake(f"It can never be met by {count(parents, 'card')} that the step needs.")
        tenant = self.root_task.tenant
        if task.tenant and tenant not in (None, task.tenant):
            raise step.fields["tenant"].mistake(f'The whole workflow belongs to "{tenant}". Leave it out.')
        if task.branch_name:
            if (task.repository, task.branch_name) in branches:
                raise step.fields["branch"].mistake(f'Two cards would share the branch "{task.branch_name}".')
            branches.add((task.repository, task.branch_name))

    def _outside(self, tx: Tx, step: Step, options: Json) -> list[Task]:
        """Return the tasks already on the board that this one waits for."""
        if "parents" not in options:
            return []
        with step.fields["parents"].blamed():
            return self._session.cards(tx, options["parents"])

    def put(
        self, tx: Tx, host: str, by: str | None = None, files: Staged | None = None
    ) -> tuple[Task, dict[str, list[Task]]]:
        """Store the drafts, whose folders are on `host`. Return the root and, if it is new, each step's tasks."""
        key = self.root.cards[0].get("idempotency_key") or None
        input_limits.names(key=key)
        existing = tasks.with_key(tx, key, self.root_task.tenant) if key else None
        if existing:
            return existing, {}
        root = self.root_task
        root.id = files.task_id if files else tasks.new_id(tx)
        root.kind = TaskKind.WORKFLOW
        root.awaiting = Awaiting.COMPLETE
        root.created_by = by or self._session.actor_name(tx)
        transitions.add(tx, root, [], key)
        if files:
            files.attach(tx, root)
        for step in self.steps:
            needs = self._needs(step)
            previous: list[Task] = []
            for options, task in zip(step.cards, self._drafts[step.name], strict=True):
                task.id = tasks.new_id(tx)
                task.part_of = root.id
                task.root_id = root.id
                task.depth = 1
                task.tenant = task.tenant or root.tenant
                task.created_by = by or task.created_by or root.created_by
                fill_workspace_defaults(task, host)
                parents = [*self._outside(tx, step, options), *needs, *previous]
                links.check_count(tx, len(parents))
                transitions.add(tx, task, parents)
                previous = [task] if step.in_series else []
        transitions.reconsider(tx, root)
        return root, self._drafts

    def check(self) -> set[str]:
        """Refuse any mistake, and change nothing. Return the starter profiles that are missing."""
        missing = self.starters().keys() - profile.names(self._session.home)
        self.draft(missing)
        return missing

    def require_one_tenant(self) -> None:
        """Refuse a step with a tenant of its own, which the files of a root that has none would not reach."""
        if self.root.cards[0].get("tenant"):
            return
        for step in self.steps:
            if any(options.get("tenant") for options in step.cards):
                raise step.fields["tenant"].mistake("Files stay in one tenant. Give the whole workflow that tenant.")

    def prepare(self) -> list[str]:
        """Check it, and set up the starter profiles that it names. Return what to tell the person."""
        missing = self.check()
        notes = []
        for name, model in self.starters().items():
            notes += onboarding.prepare(self._session, name, model)
        if missing:
            self.draft()
        return notes


def _first_repository(candidates: Sequence[Task]) -> str | None:
    return next((task.repository for task in candidates if task.repository), None)
