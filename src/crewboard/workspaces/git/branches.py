"""The user's repository that a card works in, and the card's branch there."""

from pathlib import Path

from crewboard.domain.errors import Invalid
from crewboard.domain.records import Task
from crewboard.settings.home import Home
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.tenancy import Share


def repository(home: Home, folder: str, branch: str | None) -> str:
    """Return the repository that `folder` lies in, if a card can have that branch there."""
    found = Git(Path(folder))
    if found.run("rev-parse", "--git-dir", allow=[128])[0]:
        raise Invalid(f"{folder} is not in a git repository of yours. Name one: --workspace worktree:PATH")
    top = found.run("rev-parse", "--show-toplevel", allow=[128])[1] or found("rev-parse", "--absolute-git-dir")
    if Path(top).is_relative_to(home.boards):
        raise Invalid(f"{top} is a card's workspace. Name your own repository, and make that card a parent.")
    if not found.commit("HEAD"):
        raise Invalid(f"{top} has no commit to start from. Make one first.")
    if branch is not None:
        if found.run("check-ref-format", "--branch", branch, allow=[128]) != (0, branch):
            raise Invalid(f'"{branch}" cannot be the name of a git branch. Try one such as fix/login.')
        if branch in found.checked_out():
            raise Invalid(f'"{branch}" is checked out, and a card never changes your checkout. Name another branch.')
        if not found.commit(f"refs/heads/{branch}"):
            remote_tip(found, branch)
            if other := _in_the_way(found, branch):
                raise Invalid(f'Git cannot have a branch "{branch}" beside your branch "{other}". Name another.')
    return top


def possible_branch(task: Task) -> str | None:
    """Return the card's branch, or kanban-ID for kanban/ID where the user's branch `kanban` rules that name out."""
    if task.branch_name == f"kanban/{task.id}" and source_of(task).commit("refs/heads/kanban"):
        return f"kanban-{task.id}"
    return task.branch_name


def own_branch_names(task: Task) -> tuple[str, str]:
    """Return the names that the board itself gives to the card's branch."""
    return f"kanban/{task.id}", f"kanban-{task.id}"


def require_own_branch(home: Home, board: str, task: Task) -> None:
    """Refuse a card that names the branch of another tenant's card. `worktrees.prepare` does so too."""
    Share(home, board, source_of(task), task.tenant).require_free(task.branch_name or "")


def checkouts(task: Task) -> set[str]:
    """Return the folders that share the card's repository, as those of `git worktree add` do."""
    return checkouts_of(source_of(task))


def checkouts_of(source: Git) -> set[str]:
    return {str(source.folder), *source.worktrees()}


def branch_tip(task: Task) -> str | None:
    """Return the commit that the card's branch is at now, or None if there is no such branch."""
    return source_of(task).commit(f"refs/heads/{task.branch_name}")


def source_of(task: Task) -> Git:
    assert task.repository
    return Git(Path(task.repository))


def remote_tip(source: Git, branch: str) -> str | None:
    """Return the tip of a branch that only a remote has."""
    if source.commit(f"refs/remotes/{branch}"):
        raise Invalid(f'"{branch}" is the branch of a remote. Leave out the name of the remote.')
    tips = set(source("for-each-ref", "--format=%(objectname)", f"refs/remotes/*/{branch}").split())
    if len(tips) > 1:
        raise Invalid(f'The remotes differ on "{branch}". Choose one: git branch {branch} REMOTE/{branch}')
    return next(iter(tips), None)


def _in_the_way(source: Git, branch: str) -> str | None:
    """Return a branch whose name is a folder of this name, or lies in it."""
    names = (ref.removeprefix("refs/heads/") for ref in source.refs(f"refs/heads/{branch.partition('/')[0]}"))
    return next((name for name in names if name.startswith(f"{branch}/") or branch.startswith(f"{name}/")), None)
