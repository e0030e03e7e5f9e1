"""A card's own checkout of a repository, whose work goes to the card's branch there."""

import os
from collections.abc import Collection, Sequence

from crewboard.domain.errors import Conflict
from crewboard.domain.records import Task
from crewboard.domain.text import clip
from crewboard.settings.home import Home
from crewboard.settings.masks import Masker
from crewboard.workspaces import folders
from crewboard.workspaces.git import checkouts as checkout_folders
from crewboard.workspaces.git import (
    commits,
    conflicts,
    copies,
    ignored_files,
    leftovers,
    protected_paths,
    side_work,
    snapshots,
    source_commits,
)
from crewboard.workspaces.git.branches import branch_tip, own_branch_names, remote_tip, source_of
from crewboard.workspaces.git.commands import Git, shown
from crewboard.workspaces.git.conflicts import Unresolved as Unresolved
from crewboard.workspaces.git.conventions import Conventions
from crewboard.workspaces.git.copies import Copy
from crewboard.workspaces.git.tenancy import Share
from crewboard.workspaces.git.worktree_states import State as State
from crewboard.workspaces.git.worktree_states import locked, state_file
from crewboard.workspaces.git.worktree_states import state as state


def prepare(
    home: Home,
    board: str,
    task: Task,
    sources: Sequence[Task],
    mask: Masker,
    *,
    start: str | None = None,
    merge: Sequence[str] = (),
    landed: Collection[str] = (),
) -> None:
    """Make the workspace hold the commits of `sources`. A conflict is refused once, then left to the worker.

    Args:
        start: Where a new card starts in place of `HEAD`, and in place of `sources` if it includes them.
        merge: Newer commits of the base. Their conflicts go straight to the worker, and the diff starts at the last.
        landed: The ids of the sources whose work is on the base. Any other whose commit is gone is refused once.
    """
    source = source_of(task)
    wanted, gone = source_commits.find(source, [(card, _last_saved(home, board, card, mask)) for card in sources])
    share = Share(home, board, source, task.tenant)
    share.claim(task.branch_name or "")
    if gone:
        wanted.append(start or share.head())
    with locked(home, board, task) as now:
        lost = [card for card in gone if card.id not in landed]
        source_commits.refuse_once(now, lost, "the project's base" if start else "the repository's HEAD")
        folder = folders.location(home, board, task)
        is_new = not (now.commit and folder.is_dir())
        folders.prepare(home, board, task)
        tip = branch_tip(task)
        is_at_tip = not is_new and tip == now.commit and os.path.lexists(folder / ".git")
        has_objects = now.lender == str(share.objects) and share.objects.is_dir()
        if is_at_tip and has_objects and all(source.includes(now.commit, one) for one in (*wanted, *merge)):
            now.unsaved = True
            return
        with copies.copy(source, folder, task.assignee or "kanban") as copy:
            first = tip or _first_commit(source, task, now, share, wanted, start)
            own = None
            merged = first
            files: list[str] = []
            if not is_new:
                own, off_branch = snapshots.take(copy, task, now)
                own = _without_protected(copy, task, now, own, mask)
                merged, files = snapshots.onto(copy, task, now, own, first)
                files += off_branch
            merged, files = snapshots.merge_all(copy, merged, files, wanted)
            joined = sorted({first, *wanted})
            if files and now.refused != joined:
                now.refused = joined
                raise _merge_conflict(task, sources, files)
            merged, files = snapshots.merge_all(copy, merged, files, merge)
            merged = commits.adopted(copy, merged, [first, *wanted, *merge], insist=False)
            _move_to(copy, task, now, share, own, merged)
            _note_conflicts(copy, now, files)
            now.conventions = now.conventions or Conventions(source, copy.settings, copy.author).for_worker(first)
        now.base = now.base or now.commit
        inherited = (state(home, board, other).origin for other in sources)
        now.origin = now.origin or next(filter(None, inherited), now.base)
        if merge and not source.includes(now.base, merge[-1]):
            now.base = merge[-1]
        now.unsaved = True


def _first_commit(source: Git, task: Task, now: State, share: Share, wanted: Sequence[str], start: str | None) -> str:
    """Return where a task starts whose branch does not exist."""
    if now.commit and source.commit(now.commit):
        return now.commit
    remote = remote_tip(source, task.branch_name or "")
    if remote:
        return remote
    if start and all(source.includes(start, one) for one in wanted):
        return start
    return wanted[0] if wanted else share.head()


def _merge_conflict(task: Task, sources: Sequence[Task], files: Sequence[str]) -> Conflict:
    branches = ", ".join(other.branch_name or "" for other in sources) or task.branch_name
    return Conflict(
        f"Merging {clip(branches or '', 500)} gives a conflict in: {shown(files)}. "
        "Resolve it on those branches and continue, or only continue to have the worker resolve it."
    )


def _last_saved(home: Home, board: str, card: Task, mask: Masker) -> str:
    """Return the commit that a card last saved. If it ended before it could save, that is done first."""
    if card.ending:
        save(home, board, card, mask, only_unsaved=True)
    return state(home, board, card).commit


def _note_conflicts(copy: Copy, now: State, files: Sequence[str]) -> None:
    """Add to the conflicts that the worker must resolve. Earlier ones stay until its work is saved as finished."""
    now.marked = sorted({*now.marked, *(shown([name]) for name in files)})
    now.stamps |= conflicts.stamps(copy.folder, files)
    now.sides = sorted({*now.sides, *copy.clashed})


def save(
    home: Home, board: str, task: Task, mask: Masker, *, only_unsaved: bool = False, finished: bool = True
) -> list[str]:
    """Commit what is uncommitted, and bring the card's branch up to date. Its processes must be gone.

    Work that is `finished` may hold no merge conflict, and may not all be off the branch. That of a card which only
    waits for its subtasks may.

    Returns:
        The remarks for the card. Those of earlier saves are among them, so a crash after a save loses none.
    """
    folder = folders.location(home, board, task)
    if not state_file(home, board, task).exists() or not folders.is_real(folder):
        return []
    with locked(home, board, task) as now:
        if now.commit and (now.unsaved or not only_unsaved):
            with copies.copy(source_of(task), folder, task.assignee or "kanban") as copy:
                _save(copy, task, now, Share(home, board, copy.source, task.tenant), mask, finished=finished)
        return [mask(remark) for remark in (now.passed_over, *now.remarks) if remark]


def _save(copy: Copy, task: Task, now: State, share: Share, mask: Masker, *, finished: bool) -> None:
    branch = task.branch_name or ""
    own, files = snapshots.take(copy, task, now)
    if files:
        raise Conflict(
            f"The workspace has left {branch}, and conflicts with it in: {shown(files)}. "
            f"In the workspace, commit and then merge {branch}."
        )
    leftovers.require_none(copy, own, now.commit)
    own = _without_protected(copy, task, now, own, mask)
    merged, files = snapshots.onto(copy, task, now, own, branch_tip(task) or own)
    if files:
        raise Conflict(f"{branch} has changed meanwhile, with a conflict in: {shown(files)}.")
    if finished:
        _require_finished(copy, task, now, merged)
        side_work.refuse_once_if_set_aside(copy, now, merged, branch)
    share.claim(branch)
    merged = commits.adopted(copy, merged, [now.commit], insist=True)
    now.passed_over = now.passed_over or mask(copy.passed_over)
    if finished and now.sides:
        merged = _drop_marked_commits(copy, task, now, merged)
    _move_to(copy, task, now, share, own, merged)
    if now.unsaved:
        ignored_files.note_new(copy, now)
    now.unsaved = False
    now.hooks = []
    if finished:
        now.marked = []
        now.stamps = {}
        now.sides = []
        now.set_aside = []


def _require_finished(copy: Copy, task: Task, now: State, commit: str) -> None:
    """Raise `Unresolved` if `commit` holds a merge conflict, or lacks all of the work."""
    conflicts.require_resolved(copy, commit, now.commit, now.sides, now.stamps)
    side_work.refuse_if_only_work(copy, now, commit, task.branch_name or "")


def _drop_marked_commits(copy: Copy, task: Task, now: State, resolved: str) -> str:
    """Take the commits with conflict markers off the branch, so that none reaches the base. Return its new tip.

    One that another ref has stays, and so does the one that the card's diff starts from.
    """
    branch = f"refs/heads/{task.branch_name}"
    others = [commit for ref, commit in copy.source.refs().items() if ref != branch]
    own = commits.history(copy, resolved, [now.base, *others])
    marked = [one.id for one in own if conflicts.holds_markers(copy, one.id, now.sides)]
    if not marked:
        return resolved
    clean = commits.without(copy, own, marked)
    if branch_tip(task) != now.commit:  # a person has committed to it, and their commits keep their ids
        return resolved
    copy.deliver(clean, branch, force=True)
    return clean


def refuse_unresolved(home: Home, board: str, task: Task) -> None:
    """Raise `Unresolved` if `save` would. This changes nothing, so the worker may still be running."""
    now = state(home, board, task)
    folder = folders.location(home, board, task)
    if not now.commit or not folders.is_real(folder):
        return
    merging = now.marked or os.path.lexists(folder / ".git/MERGE_MSG")
    if not merging and not side_work.may_exist(folder, task.branch_name or ""):
        return
    with copies.copy(source_of(task), folder, "kanban") as copy:
        _require_finished(copy, task, now, snapshots.preview(copy, task, now))


def is_off_branch(home: Home, board: str, task: Task) -> bool:
    """Return whether the workspace is on another commit, so that its files are not those that would be saved."""
    now = state(home, board, task)
    folder = folders.location(home, board, task)
    if not (now.commit and folders.is_real(folder) and side_work.may_exist(folder, task.branch_name or "")):
        return False
    with copies.copy(source_of(task), folder, "kanban") as copy:
        own = snapshots.take(copy, task, now)[0]
        return copy.write_tree() != copy("rev-parse", f"{own}^{{tree}}")


def is_saved(home: Home, board: str, task: Task) -> bool:
    """Return whether the user's repository holds all that the workspace does, but caches and installed packages."""
    now = state(home, board, task)
    folder = folders.location(home, board, task)
    if not now.commit or not folders.is_real(folder):
        return False
    source = source_of(task)
    try:
        with copies.copy(source, folder, "kanban") as copy:
            return (
                snapshots.take(copy, task, now)[0] == now.commit
                and not side_work.has_more(copy, now.commit)
                and not leftovers.exist(copy, now.commit)
                and bool(source("for-each-ref", "--count=1", "--contains", now.commit))
            )
    except (Conflict, OSError):
        return False


def can_start_anew(home: Home, board: str, task: Task, start: str) -> bool:
    """Return whether the card's own branch and its workspace hold no work, and `start` is ahead of them."""
    now = state(home, board, task)
    is_own = task.branch_name in own_branch_names(task)
    if not (is_own and now.commit and now.commit == now.base and now.commit != start):
        return False
    is_behind = branch_tip(task) == now.commit and source_of(task).includes(start, now.commit)
    return is_behind and is_saved(home, board, task)


def own_ignored_files(home: Home, board: str, task: Task) -> str:
    """Name the ignored files that only the workspace has. Empty if there are none, or git cannot tell."""
    folder = folders.location(home, board, task)
    if not folders.is_real(folder):
        return ""
    try:
        with copies.copy(source_of(task), folder, "kanban") as copy:
            snapshots.take(copy, task, state(home, board, task))  # fills the index, so tracked files are not listed
            return shown(ignored_files.own(copy))
    except (Conflict, OSError):
        return ""


def _without_protected(copy: Copy, task: Task, now: State, own: str, mask: Masker) -> str:
    return protected_paths.cleared(copy, own, now, snapshots.message(task), mask)


def _move_to(copy: Copy, task: Task, now: State, share: Share, present: str | None, commit: str) -> None:
    """Put `commit` on the branch and in the workspace, which gets a new `.git`."""
    branch = f"refs/heads/{task.branch_name}"
    if branch_tip(task) != commit:
        copy.deliver(commit, branch)
    before = copy.write_tree() if present else None
    if before != copy("rev-parse", f"{commit}^{{tree}}"):
        copy("read-tree", "-u", *(["-m", before] if before else ["--reset"]), commit)
    aside = copy.folder.with_name(f"{task.id}-{os.urandom(3).hex()}.git")
    is_kept = side_work.has_more(copy, commit, present or commit)
    left = side_work.find(copy, task.branch_name or "", now.commit, commit) if is_kept and present else []
    checkout_folders.lend(copy, commit, share, aside if is_kept else copy.store.with_name("old"), branch=branch)
    side_work.note_set_aside(now, left, aside)
    now.commit = commit
    now.lender = str(share.objects)
    now.index = copies.seal(copy.store / "index")
    checkout_folders.follow_submodules(copy, before, commit, share)
