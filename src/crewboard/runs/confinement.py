"""What a run's commands may read, write and see."""

import os
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import links, tasks
from crewboard.domain.records import Task
from crewboard.domain.states import WorkspaceKind
from crewboard.processes.sandbox import Sandbox
from crewboard.profiles import skills
from crewboard.profiles.profile import Profile
from crewboard.services import task_sources
from crewboard.settings.home import Home
from crewboard.workspaces import folders, temporary
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, Git
from crewboard.workspaces.git.tenancy import Share


def launcher(home: Home) -> Path:
    """A folder with only this installation's `kanban`, which can lead PATH and hide none of the user's programs."""
    link, program = home.live.resolve() / "bin/kanban", Path(sysconfig.get_path("scripts"), "kanban")
    with suppress(OSError):  # PATH ends with the program's own folder
        if not link.is_symlink() or link.readlink() != program:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(program)
    return link.parent


@contextmanager
def sandbox(session: Session, task: Task, role: Profile) -> Iterator[Sandbox]:
    """Where this run's commands go. Call it in the run's process, whose environment is already cut down."""
    with session.read() as tx:
        readable = task_sources.readable(session, tx, task)
        cards = [task, *tasks.several(tx, [task.review_of] if task.review_of else links.parents(tx, task.id))]
    workspace = folders.location(session.home, session.board, task)
    readable += [(role.path / Path(path).expanduser()).resolve() for path in ("skills", *role.terminal_paths)]
    readable += [file.parent.resolve() for file in skills.files(role.path)]  # a skill may be a link
    readable.append(launcher(session.home))
    repositories = {Path(card.repository) for card in cards if card.repository and os.path.isdir(card.repository)}
    shares = [Share(session.home, session.board, Git(path), task.tenant) for path in repositories]
    readable += [share.objects for share in shares]
    hidden = [path for share in shares for path in share.hidden]
    readable = [path for path in readable if not path.is_relative_to(workspace)]
    if task.workspace_kind is WorkspaceKind.DIR:
        readable.append(workspace / ".git")  # the user's own git would run what was written there
    mask, keys = session.current.mask, (DATABASE_URL, role.api_key_env)
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in keys and (name in role.env or name not in mask.names)
    }
    for name in set(SETTINGS_VARIABLES).difference(role.env):  # a command has a home of its own
        environment.pop(name, None)
    if not role.terminal_unconfined:
        environment["KANBAN_SANDBOXED"] = "1"
    of_run = temporary.make(session.home, session.board, session.run_id or 0)
    with tempfile.TemporaryDirectory(prefix="", dir=of_run, ignore_cleanup_errors=True) as folder:
        place = Path(folder)
        confined = not role.terminal_unconfined
        yield Sandbox(
            workspace, place, environment, session.home.path, readable, role.terminal_network, confined, hidden
        )
