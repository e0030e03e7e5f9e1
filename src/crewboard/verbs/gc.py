"""The verb that removes scratch folders, and old events and logs."""

from dataclasses import dataclass

from crewboard.access.session import Session
from crewboard.board import runs, tasks
from crewboard.board.queries import totals
from crewboard.calls.parameters import Duration
from crewboard.calls.registry import verb
from crewboard.calls.verb import ON_HOST, Permission, Section
from crewboard.domain import clock
from crewboard.domain.text import count
from crewboard.runs import workspaces
from crewboard.services import input_limits
from crewboard.settings import disk_space


@dataclass
class Collected:
    """The cards whose folders were removed."""

    workspaces: list[str]
    snapshots: list[str]  # the cards that can no longer be undone
    kept: list[str]  # the cards whose folders stay, because they hold an only copy
    ignored: dict[str, str]  # of those cards, the ignored files that are an only copy
    events: int | None = None  # how many were erased; None unless that was asked for
    logs: int | None = None
    caches: int = 0  # projects' package caches

    def __str__(self) -> str:
        snapshots = f", and the snapshots of {count(len(self.snapshots), 'card')}" if self.snapshots else ""
        removed = f"Removed {count(len(self.workspaces), 'scratch folder')}{snapshots}."
        if self.caches:
            removed += f" Removed {count(self.caches, 'package cache')}."
        for noun, number in {"event": self.events, "log": self.logs}.items():
            if number is not None:
                removed += f" Erased {count(number, noun)}."
        if not self.kept:
            return removed
        kept = f"Kept, because they hold the only copy of some work (`kanban purge` erases it): {', '.join(self.kept)}"
        ignored = [f"{task_id} has files that git ignores: {names}" for task_id, names in self.ignored.items()]
        return "\n".join([removed, kept, *ignored])


@verb(permission=Permission.ADMIN, surfaces=ON_HOST, section=Section.MAINTAIN)
def gc(
    session: Session,
    *,
    older_than: Duration = 0,
    event_retention_days: int | None = None,
    log_retention_days: int | None = None,
) -> Collected:
    """Remove the scratch folders of archived cards that no unfinished card needs. An only copy stays.

    A scratch folder goes if each of its files is stored as an artifact or attachment. A worktree goes if all its work
    is in the repository. Its branch stays. The snapshots of a dir: folder go undo_days after their card ended. So do
    this host's copies of cards that were purged on another, at once, and the package caches of projects with no
    unfinished card. Long transcripts and their logs are compressed, where their workers did not do it.

    Args:
        older_than: Only those archived at least this long ago, such as 7d.
        event_retention_days: Also erase the events of cards whose whole tree ended at least this many days ago, unless
            an unfinished card needs it. Their results, runs and comments stay.
        log_retention_days: Also erase the logs of such cards, after this many days.
    """
    from crewboard.board import packed_runs, retention
    from crewboard.services import project_caches, purging, run_packing
    from crewboard.services.coding_agents import homes

    input_limits.number("--event-retention-days", event_retention_days, least=0)
    input_limits.number("--log-retention-days", log_retention_days, least=0)
    disk_space.release_reserve(session.home)
    _remove_temporary_folders(session)
    collected = _remove_workspaces(session, older_than)
    if log_retention_days is not None:
        collected.logs = _erase_logs(session, log_retention_days)
    if event_retention_days is not None:
        with session.write() as tx:
            collected.events = retention.erase_events(tx, event_retention_days)
    collected.caches = project_caches.collect(session)
    homes.collect(session)
    purging.finish(session)
    run_packing.pack_runs(session)
    with session.write() as tx:
        packed_runs.drop_unused(tx)
    return collected


def _remove_workspaces(session: Session, older_than: str | float) -> Collected:
    from crewboard.services import scratch_collection, undo_snapshots
    from crewboard.workspaces.git import worktrees

    with session.read() as tx:
        unneeded = tasks.several(tx, totals.unneeded_scratch(tx, tx.now - clock.seconds(older_than)))

    collected = Collected([], [], [], {})
    for task in unneeded:
        with session.read() as tx:  # removing the earlier ones may have taken minutes
            if totals.wanted_again(tx, task.id):
                continue
        collect = workspaces.collect if task.repository else scratch_collection.collect
        if collect(session, task):
            collected.workspaces.append(task.id)
        if (session.home.workspaces(session.board) / task.id).is_dir():
            collected.kept.append(task.id)
            if task.repository and (names := worktrees.own_ignored_files(session.home, session.board, task)):
                collected.ignored[task.id] = names
    collected.snapshots = undo_snapshots.collect(session)
    return collected


def _erase_logs(session: Session, days: int) -> int:
    """Erase the expired logs from this host and the shared store, and return how many."""
    from crewboard.board import retention
    from crewboard.services import file_storage, run_packing

    with session.read() as tx:
        expired = {file_storage.log_key(session.board, run): run for run in retention.expired_runs(tx, days)}
    erased = set()
    for key, run in expired.items():
        path = session.home.log(session.board, run.task_id, run.id)
        if run_packing.erase_log(session, run) or path.exists():
            erased.add(key)
        path.unlink(missing_ok=True)
        path.with_suffix(".part").unlink(missing_ok=True)
    if store := file_storage.agreed_store(session):
        shared = [key for key in store.keys(f"{session.board}/logs") if key in expired]
        store.remove(shared)
        erased.update(shared)
    return len(erased)


def _remove_temporary_folders(session: Session) -> None:
    """Remove those of runs that another host closed, as after this one lost its power."""
    from crewboard.workspaces import temporary

    found = temporary.runs_with_one(session.home, session.board)  # first, or a run that starts now would seem over
    with session.read() as tx:
        live = {run.id for run in runs.live(tx)}
    for run_id in set(found) - live:
        temporary.remove(session.home, session.board, run_id)
