"""What a run's commands may read, write and see."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import links, projects, tasks
from crewboard.domain.projects import Project
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.processes import launcher
from crewboard.processes.sandbox import Sandbox
from crewboard.profiles import skills
from crewboard.profiles.profile import Profile
from crewboard.services import task_sources
from crewboard.workspaces import folders, temporary
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, SIGNING_VARIABLES, Git
from crewboard.workspaces.git.tenancy import Share


@contextmanager
def sandbox(session: Session, task: Task, profile: Profile) -> Iterator[Sandbox]:
    """Set up the sandbox of this run's commands. Call it in the run's process, whose environment is cut down."""
    with session.read() as tx:
        readable = task_sources.readable(session, tx, task)
        cards = [task, *tasks.several(tx, [task.review_of] if task.review_of else links.parents(tx, task.id))]
        coded = cards[-1] if task.review_of else task
        project = projects.of(tx, coded)
    workspace = folders.location(session.home, session.board, task)
    throwaway = temporary.checkout(session.home, session.board, session.run_id or 0)
    has_code = bool(task.repository)
    if throwaway.is_dir():
        readable.append(workspace)
        workspace = throwaway
        has_code = True
    readable += profile.readable_paths
    readable += skills.folders(profile.path)  # a skill may be a link
    readable.append(launcher.folder(session.home))
    repositories = {Path(card.repository) for card in cards if card.repository and os.path.isdir(card.repository)}
    shares = [Share(session.home, session.board, Git(path), task.tenant) for path in repositories]
    readable += [path for share in shares for path in share.readable]
    hidden = [path for share in shares for path in share.hidden]
    readable = [path for path in readable if not path.is_relative_to(workspace)]
    if task.workspace_kind is WorkspaceKind.DIR:
        readable.append(workspace / ".git")  # the user's own git would run what was written there
    environment = _environment(session, profile)
    of_run = temporary.make(session.home, session.board, session.run_id or 0)
    with tempfile.TemporaryDirectory(prefix="", dir=of_run, ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        place = Path(folder)
        confined = not profile.terminal_unconfined
        box = Sandbox(
            workspace, place, environment, session.home.path, readable, profile.terminal_network, confined, hidden
        )
        hosts = listed_hosts(profile, project)
        if hosts:
            box = _limited(session, task, profile, box, hosts, stack)
        yield _for_code(session, coded, project, box) if has_code else box


def listed_hosts(profile: Profile, project: Project | None) -> list[str]:
    """Return the only hosts that the profile's commands reach in this project, or none if no list applies."""
    if profile.terminal_unconfined:
        return []
    return [*profile.terminal_hosts, *(project.terminal_hosts if project else ())]


def _limited(
    session: Session, task: Task, profile: Profile, box: Sandbox, hosts: list[str], stack: ExitStack
) -> Sandbox:
    from crewboard.processes.sandbox.listed_hosts import limited
    from crewboard.services import host_questions

    with session.read() as tx:
        granted = host_questions.granted(tx, task)
    return limited(box, stack, [*hosts, *granted], profile.allow_hosts, session.current.variables)


def _for_code(session: Session, card: Task, project: Project | None, box: Sandbox) -> Sandbox:
    from crewboard.services import project_checkouts

    box = project_checkouts.for_code(box, card.repository or "")
    return project_checkouts.equipped(session, project, card.tenant, box) if project else box


def _environment(session: Session, profile: Profile) -> dict[str, str]:
    """Return this process's variables, less the secrets and git settings that the profile does not pass on."""
    withheld = session.current.mask.names.union(SETTINGS_VARIABLES, SIGNING_VARIABLES).difference(profile.env)
    keys = (DATABASE_URL, profile.api_key_env)
    environment = {name: value for name, value in os.environ.items() if name not in withheld and name not in keys}
    if not profile.terminal_unconfined:
        environment["KANBAN_SANDBOXED"] = "1"
    return environment
