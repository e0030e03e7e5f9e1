"""Checking what a person typed for a project. Nothing here stores it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from crewboard.access.remarks import remark
from crewboard.access.session import Session
from crewboard.board import projects, tasks
from crewboard.board.connection import Tx
from crewboard.domain.errors import Conflict, Invalid, NotFound, TooLarge, suggestion
from crewboard.domain.projects import Land, Project
from crewboard.domain.text import joined, phrase, slug
from crewboard.profiles import profile, starters
from crewboard.services import input_limits, onboarding, project_proposals, project_trial, reviewers
from crewboard.workspaces import folders
from crewboard.workspaces.git import branches
from crewboard.workspaces.git.commands import Git

MAX_PROJECTS = 200
MAX_COPIES = 50


def proposed(session: Session, path: str, name: str | None, base: str | None) -> Project:
    """Return a project of the repository at `path`, with the commands that its files suggest."""
    folder = os.path.realpath(folders.named(path, remote=session.actor.is_remote))
    if Git(Path(folder)).run("rev-parse", "--git-dir", allow=[128])[0]:
        raise Invalid(phrase("{folder} is not in a git repository of yours. Give the path of one.", folder=folder))
    repository = branches.repository(session.home, folder, None)
    base = base or Git(Path(repository))("branch", "--show-current")
    if not base:
        raise Invalid(
            phrase(
                "No branch is checked out in {repository}. Name the base branch, which work starts from.",
                repository=repository,
            )
        )
    project = Project(slug(name or _name_of(repository), "project"), repository, base, session.home.host)
    with session.read() as tx:
        refuse_twin(tx, project)
    proposal = project_proposals.propose(project)
    project.setup = proposal.setup or None
    project.verify = proposal.check or None
    return project


def _name_of(repository: str) -> str:
    words = re.findall(r"[^\W_]+", Path(repository).name.removesuffix(".git"))
    return "-".join(words).encode()[:50].decode(errors="ignore") or "project"


def refuse_twin(tx: Tx, project: Project) -> None:
    """Refuse a new project whose name or repository another has, or that is one too many."""
    present = projects.everything(tx)
    for other in present:
        if (other.host, other.repository) == (project.host, project.repository):
            raise Conflict(
                phrase(
                    '{repository} is the project "{name}" already. Edit that project instead.',
                    repository=other.repository,
                    name=other.name,
                )
            )
    if any(other.name == project.name for other in present):
        raise Conflict(phrase('There is a project "{name}" already. Choose another name.', name=project.name))
    if len(present) >= MAX_PROJECTS:
        raise TooLarge(phrase("A board has at most {most} projects. Remove one first.", most=MAX_PROJECTS))


def change(
    session: Session,
    project: Project,
    setup: str | None,
    check: str | None,
    copies: Sequence[str] | None,
    reviewer: str | None,
    land: str | None,
    push: bool,
) -> None:
    """Set each value that is not None. An empty one removes what was there."""
    if project.host != session.home.host:
        raise Conflict(
            phrase(
                'The repository of "{name}" is on {host}. Change the project there.',
                name=project.name,
                host=project.host,
            )
        )
    if setup is not None:
        project.setup = _command(setup)
    if check is not None:
        project.verify = _command(check)
    if copies is not None:
        project.copies = _copies(project, [copies] if isinstance(copies, str) else copies)
    if reviewer is not None:
        project.reviewer = _reviewer(session, reviewer)
    if land is not None:
        project.land = Land(land)
        project.push = project.push and project.land is Land.MERGE
    project.push = project.push or push
    require_repository(project)


def try_out(session: Session, project: Project, advice: str) -> None:
    """Try the project's commands on its base commit, and say what is being waited for."""
    commands = {"Set-up": project.setup, "Check": project.verify}
    if listed := [f"  {name}: {command}" for name, command in commands.items() if command]:
        remark("\n".join([f"Trying a fresh checkout of {project.base}, in the sandbox:", *listed]))
    try:
        project_trial.try_out(session, project)
    except Invalid as error:
        raise Invalid(joined("\n\n", [error, advice])) from None


def pass_on(tx: Tx, before: Project, project: Project) -> None:
    """Give a new check and reviewer to the cards that have the old ones, unless it is too late for a card."""
    for task in projects.unfinished(tx, project.name):
        if not task.repository:
            continue
        if task.verify == before.verify:
            tasks.update(tx, task, verify=project.verify)
        can_change = not task.started_at and project.reviewer != task.assignee
        if task.reviewer == before.reviewer and can_change:
            tasks.update(tx, task, reviewer=project.reviewer)


def require_repository(project: Project) -> None:
    """Refuse a project whose repository lacks its base branch, a file to copy or a remote to push to."""
    _require_branch(project)
    for name in project.copies:
        if not Path(project.repository, name).exists():
            raise NotFound(phrase("There is no file {path} to copy.", path=Path(project.repository, name)))
    if project.push:
        _require_pushable(project)


def _require_branch(project: Project) -> None:
    refs = Git(Path(project.repository)).refs("refs/heads")
    names = [ref.removeprefix("refs/heads/") for ref in refs]
    if project.base not in names:
        hint = suggestion(project.base[:60], names)
        raise NotFound(
            phrase(
                '{repository} has no branch "{branch}".{hint}',
                repository=project.repository,
                branch=project.base[:60],
                hint=hint,
            )
        )


def _require_pushable(project: Project) -> None:
    if project.land is not Land.MERGE:
        raise Invalid(phrase('Pushing sends merged work to the remote. Land by "merge", or do not push.'))
    if not Git(Path(project.repository))("remote"):
        raise Invalid(
            phrase("{repository} has no remote to push to. Add one, or do not push.", repository=project.repository)
        )


def _command(typed: str) -> str | None:
    return input_limits.command(typed) if typed.strip() else None


def _copies(project: Project, typed: Sequence[str]) -> list[str]:
    """Return the files as paths from the top of the repository."""
    if len(typed) > MAX_COPIES:
        raise TooLarge(
            phrase("A project copies at most {most} files. Have its set-up make the others.", most=MAX_COPIES)
        )
    top = Path(project.repository)
    found = []
    for one in filter(None, typed):
        path = Path(os.path.normpath(top / os.path.expanduser(one)))
        if not path.is_relative_to(top) or ".git" in path.relative_to(top).parts:
            raise Invalid(
                phrase('"{name}" is not among the files of {folder}. Give its path from there.', name=one, folder=top)
            )
        name = str(path.relative_to(top))
        if Git(top).run("ls-tree", f"refs/heads/{project.base}", "--", name, allow=[128])[1]:
            raise Invalid(phrase('"{name}" is in git, so each checkout has it already. Leave it out.', name=name))
        found.append(name)
    return list(dict.fromkeys(found))


def _reviewer(session: Session, typed: str) -> str | None:
    name = typed.strip().lower()
    if not name:
        return None
    create_if_starter(session, name)
    return reviewers.find(session, name)


def create_if_starter(session: Session, name: str) -> None:
    """Create the starter profile of this name, if it is missing."""
    if name in starters.NAMES and name not in profile.names(session.home):
        for note in onboarding.prepare(session, name, None):
            remark(note)
