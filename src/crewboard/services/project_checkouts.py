"""Making a checkout of a project ready, and running the project's check in it. Both are confined.

None of it may be called in a transaction. A note is kept beside the checkout, so give a throwaway one a parent
folder of its own.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.errors import Forbidden, Invalid
from crewboard.domain.projects import Project
from crewboard.domain.text import one_line
from crewboard.processes import missing_programs, own_installs, sandbox, toolchains
from crewboard.processes.environment import common_environment
from crewboard.processes.sandbox import Sandbox
from crewboard.settings.env_values import EnvValues
from crewboard.workspaces import cargo_mirrors, package_caches, setup_notes, temporary
from crewboard.workspaces.git import branches
from crewboard.workspaces.git.commands import SETTINGS_VARIABLES, Git
from crewboard.workspaces.git.tenancy import Share

SETUP_SECONDS = 1800
CHECK_SECONDS = 3600
OUTPUT_CHARS = 8000


class Status(StrEnum):
    PASSED = auto()
    FAILED = auto()
    NOT_STARTED = auto()


@dataclass(frozen=True)
class Result:
    """How a set-up or a check went."""

    status: Status = Status.PASSED
    summary: str = ""  # one sentence, with the command. Empty if there was nothing to run
    output: str = ""  # with secrets masked
    follows_change: bool = False  # a set-up that had passed here ran again, because files that it reads have changed
    refused: Sequence[str] = ()  # the hosts that a set-up asked for, and that are not on the list

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    def __str__(self) -> str:
        return f"{self.summary}\n{self.output}".strip()


def make_ready(
    session: Session,
    project: Project,
    folder: Path,
    *,
    tenant: str | None = None,
    seconds: float = SETUP_SECONDS,
    box: Sandbox | None = None,
    announce: Callable[[str], object] = str,
) -> Result:
    """Copy the project's files to a checkout and run its set-up, unless that has been done with the same inputs.

    `box` is a run's sandbox, to use in place of the plain one. `announce` is given the command, if it is to run.
    """
    folder = folder.resolve()
    try:
        _copy_files(project, folder)
    except Invalid as error:
        return Result(Status.NOT_STARTED, str(error))
    if not project.setup:
        return Result()
    cache = package_caches.location(session.home, session.board, project.name, tenant)
    cache_made = package_caches.make(cache)
    note = setup_notes.settle(folder)
    before = list(setup_notes.entries(folder, note.made))
    is_same_command = note.command == project.setup
    has_same_inputs = note.inputs == setup_notes.digest(folder, project.setup, before)
    is_whole = note.cache == cache_made and all(os.path.lexists(folder / path) for path in note.made)
    if is_same_command and has_same_inputs and is_whole:
        return Result()
    try:
        cargo_mirrors.pass_on(Path(package_caches.variables_for_use(cache)["CARGO_HOME"]))
    except Invalid as error:
        return Result(Status.NOT_STARTED, str(error))
    announce(project.setup)
    setup_notes.write(folder, replace(note, cache=0, before=before))
    with _sandbox(session, project, folder, tenant, box) as plain:
        environment = {**plain.environment, **package_caches.variables_for_setup(cache)}
        environment.pop("UV_NO_SYNC", None)
        online = replace(plain, environment=environment, network=True, writable=[cache])
        result = _run(session, online, "set-up", project.setup, seconds)
    note = setup_notes.settle(folder)
    setup_notes.tell_git(folder)
    if result.passed:
        inputs = setup_notes.digest(folder, project.setup, {*before, *note.made})
        setup_notes.write(folder, replace(note, command=project.setup, inputs=inputs, cache=cache_made))
    return replace(result, follows_change=is_same_command and not has_same_inputs, refused=online.refused)


def check(
    session: Session,
    project: Project,
    folder: Path,
    *,
    tenant: str | None = None,
    seconds: float = CHECK_SECONDS,
    command: str | None = None,
    variables: Mapping[str, str] | None = None,
) -> Result:
    """Run the project's check, or `command`, in a checkout that is ready. No check is a pass."""
    command = command or project.verify
    if not command:
        return Result()
    with _sandbox(session, project, folder.resolve(), tenant, None) as box:
        box = replace(box, environment={**box.environment, **(variables or {})})
        return _run(session, box, "check", command, seconds)


def for_code(box: Sandbox, repository: str) -> Sandbox:
    """Return the sandbox with the user's toolchains, and with imports of the repository led to the workspace."""
    return own_installs.redirected(toolchains.added(box), branches.checkouts_of(Git(Path(repository))))


def equipped(session: Session, project: Project, tenant: str | None, box: Sandbox) -> Sandbox:
    """Return the sandbox with the checkout's own environment, and the project's cache to read."""
    box = toolchains.led_by_checkout(box)
    if not project.setup:
        return box
    cache = package_caches.location(session.home, session.board, project.name, tenant)
    environment = {**box.environment, **package_caches.variables_for_use(cache)}
    if not box.network:
        environment["UV_NO_SYNC"] = "1"  # `uv run` would try to build the project again
    return replace(box, environment=environment, readable=[*box.readable, cache])


@contextmanager
def temporary_folder(session: Session) -> Iterator[Path]:
    """Make a folder in the home that no worker sees, and remove it afterwards."""
    session.home.temporary.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=".project-", dir=session.home.temporary)).resolve()
    try:
        yield folder
    finally:
        temporary.make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _sandbox(
    session: Session, project: Project, folder: Path, tenant: str | None, given: Sandbox | None
) -> Iterator[Sandbox]:
    if given:
        yield given
        return
    share = Share(session.home, session.board, Git(Path(project.repository)), tenant)
    withheld = session.current.mask.names.union(SETTINGS_VARIABLES)
    environment = {name: value for name, value in common_environment(os.environ).items() if name not in withheld}
    with temporary_folder(session) as place, ExitStack() as stack:
        (place / "home").mkdir()
        box = Sandbox(folder, place / "home", environment, session.home.path, share.readable, hidden=share.hidden)
        if project.terminal_hosts:
            from crewboard.processes.sandbox.listed_hosts import limited

            box = limited(box, stack, project.terminal_hosts, [], session.current.variables)
        yield equipped(session, project, tenant, for_code(box, project.repository))


def _run(session: Session, box: Sandbox, what: str, command: str, seconds: float) -> Result:
    subject = f"The {what} `{one_line(command, 500)}`"
    mask = EnvValues().look_in([box.workspace]).output_mask(session.current.mask)
    try:
        code, output = sandbox.run(box, command, seconds=seconds, limit=OUTPUT_CHARS, mask=mask)
    except (Forbidden, Invalid) as error:
        return Result(Status.NOT_STARTED, f"{subject} could not start.", str(error))
    if code == 0:
        return Result(Status.PASSED, f"{subject} passed.", output)
    output = f"{output.rstrip()}\n{mask(box.refusals)}" if box.refused else output
    if code is None:
        return Result(Status.FAILED, f"{subject} was stopped after {seconds:.0f} s.", output)
    missing = missing_programs.of(box, command) if code in missing_programs.EXIT_CODES else []
    if not all(map(missing_programs.is_in_workspace, missing)):  # the checkout's own scripts are part of the work
        return Result(Status.NOT_STARTED, f"{subject} could not start (exit code {code}).", output)
    return Result(Status.FAILED, f"{subject} failed with exit code {code}.", output)


def _copy_files(project: Project, folder: Path) -> None:
    """Copy the project's files that the checkout lacks or has an old copy of. Each is noted, so no commit gets it."""
    note = setup_notes.settle(folder)
    for name in map(os.path.normpath, project.copies):
        source = Path(project.repository, name)
        target = folder / name
        is_stale = name in note.copied and source.is_file() and target.is_file() and _is_newer(source, target)
        if os.path.lexists(target) and not is_stale:
            continue
        if not source.exists():
            raise Invalid(f"{source} is to be copied to each checkout, but does not exist.")
        if target.resolve() != target or not target.is_relative_to(folder):
            raise Invalid(f"{name} cannot be copied: its place is outside the checkout, or behind a link.")
        note.copied = sorted({*note.copied, name})
        setup_notes.write(folder, note)
        setup_notes.tell_git(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            target.unlink(missing_ok=True)
            shutil.copy(source, target)


def _is_newer(one: Path, other: Path) -> bool:
    return one.stat().st_mtime_ns > other.stat().st_mtime_ns
