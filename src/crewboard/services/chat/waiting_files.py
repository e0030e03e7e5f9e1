"""Files from chat that no card has yet.

A message's row lists them, and a platform can give their bytes again. So this host's copies need no backup, and
another host can take over.
"""

import shutil
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path, PurePath

from crewboard.access.session import Session
from crewboard.board import albums, inbox, tasks
from crewboard.domain import choices
from crewboard.domain.chat import Address, ChatFile, Incoming, Uploads
from crewboard.domain.records import Task
from crewboard.services.chat import answers, tenants
from crewboard.services.chat.inbox import is_command
from crewboard.services.chat.receipts import reply_key
from crewboard.settings.home import Home

MOST = 20  # for one card
WAIT_SECONDS = 3600
LATE_SECONDS = 120  # time to find a file on a phone
_OVERHEARD_SECONDS = 2 * 86400  # Telegram keeps the rest of an album for a day
_ALBUM_SECONDS = 1.5  # nothing marks an album's last part, so it is whole when none has come for this long


def path(home: Home, address: Address, file: ChatFile) -> Path:
    """Return where this host keeps its copy."""
    return home.incoming / sha256(f"{address} {file.ref}".encode()).hexdigest()[:32] / file.name


def paths(home: Home, message: Incoming) -> Uploads:
    return Uploads(str(path(home, message.address, file)) for file in message.files)


def save(session: Session, message: Incoming) -> Incoming:
    """Store what has been learnt of a message's files, and return the message."""
    with session.home_write() as tx:
        inbox.rewrite(tx, message)
    return message


def now(session: Session) -> float:
    """Return the time by the inbox's clock."""
    with session.home_read() as tx:
        return tx.now


def join_album(session: Session, message: Incoming) -> bool:
    """Make one message of an album's parts. Return False if more may be coming."""
    with session.home_write() as tx:
        parts = inbox.album_parts(tx, message)
        if not parts:
            return True
        if tx.now - parts[-1].stored_at < _ALBUM_SECONDS:
            return False
        text = "\n".join(part.text for part in parts if part.text)
        files = _listed(file for part in parts for file in part.files)
        inbox.rewrite(tx, parts[0]._replace(text=text, files=files, album=""))
        for part in parts[1:]:
            inbox.rewrite(tx, part._replace(text="", files=()))
            inbox.mark_handled(tx, part)
    return True


def collect(session: Session, message: Incoming) -> tuple[Incoming, list[ChatFile]]:
    """Move the files that wait for a message to it. Return it, and the files that had waited too long."""
    with session.home_read() as tx:
        holders = inbox.holding_files_for(tx, message)
    if not holders and not message.files:
        return message, []
    fresh: list[ChatFile] = []
    stale: list[ChatFile] = []
    with session.home_write() as tx:
        for holder in holders:
            is_stale = _seconds_between(holder, message) > WAIT_SECONDS
            (stale if is_stale else fresh).extend(holder.files)
            inbox.clear_files(tx, holder)
        message = message._replace(files=_listed([*fresh, *message.files]))
        inbox.rewrite(tx, message)
    return message, stale


def late_for(session: Session, message: Incoming) -> str | None:
    """Return the unfinished task that the sender made or spoke to just before these files, if they may join it."""
    if any(file.remark for file in message.files):  # a voice note that was not understood may be a new request
        return None
    with session.home_read() as tx:
        before = inbox.previous(tx, message)
    if not before or _seconds_between(before, message) > LATE_SECONDS:
        return None
    with session.read() as tx:
        task_id = inbox.card_of_reply(tx, reply_key(before.address, before.key))
        task = tasks.get(tx, task_id) if task_id else None
    if not task or task.ending or not session.actor.sees(task.tenant):
        return None
    only_steered = task.created_at < before.stored_at and (is_command(before) or choices.named(before.text))
    return task.id if not only_steered and _is_for_one_client(session, message.address, task) else None


def _is_for_one_client(session: Session, address: Address, task: Task) -> bool:
    """Return whether a file in this chat can only be from the task's own client."""
    tenant = tenants.of_chat(session, address)
    if tenant or task.tenant:
        return task.tenant == tenant
    return not answers.on_any_board(session, lambda tx: inbox.has_tenants_cards(tx, address), session.board)


def _seconds_between(earlier: Incoming, later: Incoming) -> float:
    return (later.sent_at or later.stored_at) - (earlier.sent_at or earlier.stored_at)


def _listed(files: Iterable[ChatFile]) -> tuple[ChatFile, ...]:
    """Return each file once, under a name of its own. Those past the limit are refused."""
    listed: list[ChatFile] = []
    for file in {file.ref: file for file in files}.values():
        taken = {other.name.casefold() for other in listed}
        original = PurePath(file.name)
        number = 1
        while file.name.casefold() in taken:
            number += 1
            file = file._replace(name=f"{original.stem}-{number}{original.suffix}")
        if len(listed) >= MOST:
            file = file._replace(refusal=f"A card takes at most {MOST} files from chat at once.")
        listed.append(file)
    return tuple(listed)


def close(session: Session, message: Incoming, *, were_attached: bool) -> None:
    """Mark a message as handled. Unless a card has its files, they wait for the writer's next."""
    kept = [ChatFile(file.ref, file.name, file.size) for file in message.files if not file.refusal]
    with session.home_write() as tx:
        inbox.rewrite(tx, message._replace(files=() if were_attached else tuple(kept)))
        inbox.mark_handled(tx, message)
    sweep(session)


def forget_stale(session: Session) -> None:
    """Give up the files for which no message came."""
    with session.home_write() as tx:
        inbox.forget_files(tx, tx.now - WAIT_SECONDS)
        albums.forget(tx, tx.now - _OVERHEARD_SECONDS)
    sweep(session)


def sweep(session: Session) -> None:
    """Remove this host's copies of the files that no message lists."""
    # Listed first: a copy is made only after its row, so one that begins meanwhile is not taken for a stray.
    folders = set(session.home.incoming.glob("*"))
    if not folders:
        return
    with session.home_read() as tx:
        messages = inbox.with_files(tx)
    wanted = {path(session.home, message.address, file).parent for message in messages for file in message.files}
    for folder in folders - wanted:
        shutil.rmtree(folder, ignore_errors=True)
