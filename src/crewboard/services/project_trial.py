"""Trying a project's set-up and check on its base commit, before any model is paid to work with them."""

from dataclasses import dataclass
from pathlib import Path

from crewboard.access.session import Session
from crewboard.domain.errors import Invalid
from crewboard.domain.projects import Project
from crewboard.services import project_checkouts
from crewboard.workspaces.git import bases, checkouts
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share


@dataclass
class Trial:
    """How a project's commands went in a fresh checkout."""

    base: str
    commit: str
    passed: bool
    steps: list[project_checkouts.Result]  # the set-up and the check, as far as they ran

    @property
    def place(self) -> str:
        return f"Tried in a fresh checkout of {self.base} ({self.commit[:12]})."

    def __str__(self) -> str:
        return "\n".join([self.place, *map(str, self.steps)])


def run(session: Session, project: Project) -> Trial:
    """Run both in a throwaway checkout."""
    source = Git(Path(project.repository))
    commit = bases.tip(project)
    share = Share(session.home, session.board, source, None)
    with project_checkouts.temporary_folder(session) as place:
        folder = place / "checkout"
        checkouts.make(source.folder, commit, folder, share)
        steps = [project_checkouts.make_ready(session, project, folder)]
        if steps[0].passed:
            steps.append(project_checkouts.check(session, project, folder))
    return Trial(project.base, commit, steps[-1].passed, [step for step in steps if step.summary])


def try_out(session: Session, project: Project) -> None:
    """Raise `Invalid`, with the output, unless both pass."""
    if not (project.setup or project.verify or project.copies):
        return
    trial = run(session, project)
    if not trial.passed:
        raise Invalid(f"{trial.place} {trial.steps[-1]}")
