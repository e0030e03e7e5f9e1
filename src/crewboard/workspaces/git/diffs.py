"""A card's work as a patch."""

import os

from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.settings import env_files
from crewboard.settings.home import Home
from crewboard.workspaces import folders
from crewboard.workspaces.git import copies, patches, snapshots
from crewboard.workspaces.git.branches import branch_tip, source_of
from crewboard.workspaces.git.worktree_states import state

DIFF_CHARS = 1_000_000


def diff(home: Home, board: str, task: Task) -> str:
    """Return the patch from the card's start to its branch's tip, with any unsaved work. Empty for other workspaces."""
    return clip(whole_diff(home, board, task), DIFF_CHARS)


def whole_diff(home: Home, board: str, task: Task, since: str | None = None) -> str:
    """Return `diff` uncut, or the part of it that came after the commit `since`."""
    if not task.repository:
        return ""
    now = state(home, board, task)
    if not now.commit:
        return ""
    options = ("diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", since or now.base)
    folder = folders.location(home, board, task)
    if folders.is_real(folder):
        with copies.copy(source_of(task), folder, "kanban") as copy:
            patch = copy(*options, snapshots.preview(copy, task, now))
    else:
        patch = source_of(task)(*options, branch_tip(task) or now.commit)
    return env_files.hidden_in_patch(patches.readable(os.fsencode(patch)))
