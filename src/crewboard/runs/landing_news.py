"""What the worker and the reviewer of a project's card are told about its landing."""

import os
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import landings, projects, tasks
from crewboard.board.connection import Tx
from crewboard.domain.projects import Land
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.settings import env_files
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workspaces.folders import RESOLUTION_DIFF
from crewboard.workspaces.git import bases, branches, diffs, patches
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.merging import merges

_TO_WORKER = (
    "Your work was accepted, but could not land. The base branch, as it is now, has been merged into your checkout."
    " Make both work together, keeping what the others changed. Then finish again."
    " In a conflict, your side is above the ======= line, and the base's is below it."
)
_TO_REVIEWER = (
    "This work was approved before, but could not land, so its worker has changed it."
    f" {RESOLUTION_DIFF} in your workspace has just those changes. Check that they keep what both sides meant."
)


def why_it_is_back(tx: Tx, task: Task) -> tuple[str, str] | None:
    """Return what to do and the facts, if the task or the work that it reviews could not land."""
    landing = landings.sent_back(tx, task.review_of or task.id)
    if not landing:
        return None
    # The number makes facts that repeat the last attempt's news to a resumed run.
    return f"{_TO_REVIEWER if task.review_of else _TO_WORKER} Attempt {landing.ticket + 1}:", landing.facts or ""


def who_merges(tx: Tx, task: Task) -> str:
    """Return the line that keeps a worker from taking a merge in its own checkout for a real one."""
    project = projects.of(tx, task)
    then = "Your work stays on its branch, for a person to merge."
    if project and project.land is not Land.BRANCH:
        then = f"The board lands your work on {project.base} once it is accepted."
    return f"You cannot merge or push: your checkout is a private copy, so never report that you did. {then}"


def write_resolution(session: Session, judged_id: str, folder: Path) -> None:
    """Give a reviewer what the worker changed after its work was sent back."""
    patch = resolution_of(session, judged_id)
    if patch is not None:
        CheckedPath(folder, RESOLUTION_DIFF).save(f"{patch}\n".encode())


def diff_for_person(session: Session, task: Task) -> str:
    """Return the card's changes, with secrets masked. If it could not land, what was changed since comes first."""
    patch = diffs.diff(session.home, session.board, task)
    resolution = resolution_of(session, task.id) if patch else None
    if resolution is not None:
        since = resolution or "# Nothing."
        patch = f"# Changed since it could not land\n{since}\n\n# All of the card's changes\n{patch}"
    return session.current.mask(patch)


def resolution_of(session: Session, judged_id: str) -> str | None:
    """Return what the worker changed after its work was sent back. None if it was not."""
    with session.read() as tx:
        judged = tasks.get(tx, judged_id)
        landing = landings.sent_back(tx, judged_id)
        project = projects.of(tx, judged)
    tip = landing and branches.branch_tip(judged)
    if not (landing and project and tip):
        return None
    patch = merges.resolution(Git(Path(project.repository)), landing.earlier, tip, bases.tip(project))
    return clip(env_files.hidden_in_patch(patches.readable(os.fsencode(patch))), diffs.DIFF_CHARS)
