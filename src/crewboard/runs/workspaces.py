"""Opening and saving a card's workspace. Git runs here, so none of it may be called in a transaction.

Every command imports this module, so what only some cards need is imported on use.
"""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from crewboard.access.session import Session
from crewboard.board import links, task_trees, tasks
from crewboard.board.connection import Tx
from crewboard.domain.records import Task
from crewboard.domain.states import Ending, WorkspaceKind
from crewboard.workspaces import folders


def prepare(session: Session, task: Task) -> Path:
    """Make the task's workspace ready, and return its folder."""
    if task.review_of:
        from crewboard.runs import landing_news

        folder = _prepare_review(session, task, task.review_of)
        landing_news.write_resolution(session, task.review_of, folder)
        return folder
    if task.repository or (task.tenant and task.workspace_kind is WorkspaceKind.DIR):
        _keep_tenants_apart(session, task)
    if not task.repository:
        return folders.prepare(session.home, session.board, task)
    from crewboard.board import landings, projects
    from crewboard.services import worktree_saves
    from crewboard.workspaces import repository_rules, setup_notes
    from crewboard.workspaces.git import bases, branches, worktrees

    folder = folders.location(session.home, session.board, task)
    setup_notes.settle(folder)
    worktree_saves.clear_cut_off_check(session, task)
    if (branch := branches.possible_branch(task)) != task.branch_name:
        with session.write() as tx:
            tasks.update(tx, task, branch_name=branch)
    checkouts = branches.checkouts(task)
    with session.read() as tx:
        sources = _sources(tx, task, checkouts)
        project = projects.of(tx, task)
        has_tried_to_land = bool(project and landings.get(tx, task.id))
        landed = {card.id for card in sources if _has_landed(tx, card)}
        follows_creator = any(owner.repository in checkouts for owner in task_trees.owners(tx, task)[:1])
    start = bases.tip(project) if project and project.repository in checkouts and not follows_creator else None
    newer = []
    if start and (has_tried_to_land or worktrees.can_start_anew(session.home, session.board, task, start)):
        newer = [start]
    mask = session.current.mask
    worktrees.prepare(session.home, session.board, task, sources, mask, start=start, merge=newer, landed=landed)
    base = start or worktrees.state(session.home, session.board, task).origin
    repository_rules.keep(session.home, session.board, task.id, Path(task.repository), base)
    return folder


def _has_landed(tx: Tx, task: Task) -> bool:
    """Return whether the task's work has landed, by itself or with that of a task which it is part of."""
    from crewboard.board import landings

    if not task.project:
        return False
    carriers = [owner for owner in task_trees.owners(tx, task) if owner.repository == task.repository]
    attempts = (landings.get(tx, card.id) for card in (task, *carriers))
    return any(attempt and attempt.has_landed for attempt in attempts)


def _keep_tenants_apart(session: Session, task: Task) -> None:
    from crewboard.workspaces.git import tenancy

    def tenants_branches() -> list[tuple[str, str, str]]:
        with session.read() as tx:
            return tasks.tenants_branches(tx)

    tenancy.note_earlier_branches(session.home, session.board, tenants_branches)
    if task.tenant and not task.repository:
        tenancy.require_unshared(folders.location(session.home, session.board, task), task.tenant)


def _prepare_review(session: Session, task: Task, judged_id: str) -> Path:
    from crewboard.runs import review_diffs
    from crewboard.services import approvals, worktree_saves

    folder = folders.prepare(session.home, session.board, task)
    with session.read() as tx:
        tree = [tasks.get(tx, judged_id)]
        for card in tree:
            tree += [one for one in task_trees.subtasks(tx, card.id) if one.ending is Ending.SUCCEEDED]
    work = [card for card in tree if card.repository]
    for card in work:  # its supervisor may have died before it could commit
        worktree_saves.save(session, card, only_unsaved=True)
    approvals.note_shown(session, tree[0], task.id)  # before the diff, so that a commit in between is refused
    review_diffs.write(session, folder, work)
    return folder


def _sources(tx: Tx, task: Task, checkouts: Collection[str]) -> list[Task]:
    """Return the tasks whose commits this one builds on: its creator, its parents, their subtasks and its own.

    A parent with no branch in the repository, such as a review, stands for its own parents.
    """
    found = [owner for owner in task_trees.owners(tx, task)[:1] if owner.repository in checkouts]
    queue = [*tasks.several(tx, links.parents(tx, task.id)), *task_trees.subtasks(tx, task.id)]
    seen = {task.id}
    for card in queue:
        if card.id in seen or card.ending is not Ending.SUCCEEDED:
            continue
        seen.add(card.id)
        queue += task_trees.subtasks(tx, card.id)
        if card.repository and (card.repository in checkouts or not os.path.isdir(card.repository)):
            found.append(card)
        if card.repository not in checkouts or not card.workspace_path:
            queue += tasks.several(tx, links.parents(tx, card.id))
    return found


def refuse_unresolved(session: Session, cards: Sequence[Task]) -> None:
    """Refuse to complete a card whose save would be refused as unresolved, while its worker can still put it right."""
    for task in cards:
        if task.repository and task.current_run_id and session.run_id in (None, task.current_run_id):
            from crewboard.workspaces.git import worktrees

            worktrees.refuse_unresolved(session.home, session.board, task)


def save(session: Session, cards: Sequence[Task]) -> None:
    """Commit the worktrees of these tasks."""
    for task in cards:
        if task.repository:
            from crewboard.services import worktree_saves

            worktree_saves.save(session, task)


def collect(session: Session, task: Task) -> bool:
    """Remove the task's folder, unless it holds the only copy of some work. Return whether it was removed."""
    if task.repository:
        from crewboard.workspaces import setup_notes
        from crewboard.workspaces.git import worktrees

        if not worktrees.is_saved(session.home, session.board, task):
            return False
        setup_notes.file(folders.location(session.home, session.board, task)).unlink(missing_ok=True)
    return folders.collect(session.home, session.board, task.id)
