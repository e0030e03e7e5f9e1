"""Checks of one board as a whole: pauses, undelivered notices, purges and snapshots."""

from collections import defaultdict

from crewboard.access.session import Session
from crewboard.board import notices, outages, pausing
from crewboard.board.purging import deletion
from crewboard.domain.text import count
from crewboard.services.doctor.findings import Finding, Findings
from crewboard.settings.config import MB
from crewboard.workspaces.undo.snapshots import UndoStore

_LATE_SECONDS = 60


def check_pauses(session: Session, subject: str) -> Findings:
    with session.read() as tx:
        paused = pausing.paused(tx)
        ongoing = [outage for outage in outages.current(tx).values() if outage.until > tx.now]
    if paused:
        yield Finding("problem", subject, f"It is paused ({paused}).", f"kanban resume --board {session.board}")
    for outage in ongoing:
        fix = "Give it a new key: kanban setup" if outage.rejected else "Wait, or give the profile a fallback_model."
        yield Finding("problem", subject, f"{outage.task_id}: {outage}", fix)


def check_notices(session: Session, subject: str) -> Findings:
    late = defaultdict(list)
    with session.read() as tx:
        for notice in notices.undelivered(tx):
            if notice.error or tx.now - notice.created_at > _LATE_SECONDS:
                late[notice.to, notice.failed].append(notice)
    for (address, failed), group in late.items():
        cause = next((f": {notice.error}" for notice in group if notice.error), ".")
        which = f"{count(len(group), 'notice')} to {address}"
        if failed:  # nothing can deliver these, so they must not fail every later check-up
            fix = "Let the bot back into that chat, or `kanban notify-unsubscribe`."
            yield Finding("note", subject, f"{which} given up{cause}", fix)
        else:
            fix = f"Run a gateway with {address.platform} set up, and they are sent."
            yield Finding("problem", subject, f"{which} waiting{cause}", fix)


def check_purges(session: Session, subject: str) -> Findings:
    with session.read() as tx:
        is_unfinished = bool(deletion.pending(tx))
    if is_unfinished:
        fix = f"kanban gc --board {session.board} --older-than {session.settings.gc_days:g}d"
        yield Finding("problem", subject, "A purge has not finished, so its text may still be on the disk.", fix)


def check_snapshots(session: Session, subject: str) -> Findings:
    store = UndoStore(session.home, session.board)
    size = store.size()
    if size:
        yield Finding("ok", subject, f"Snapshots for `kanban undo` take {size / MB:,.1f} MB in {store.root}.")
