"""Loading an archive. All of it is unpacked, checked and loaded out of sight before anything in the home is touched."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from crewboard.access.session import DATABASE_URL, Session
from crewboard.board import backups, home_tables, hosts, runs, tasks
from crewboard.board.connection import HOME, REOPEN, Tx, in_sqlite
from crewboard.domain.errors import Conflict, Invalid, NotFound, StorageError
from crewboard.domain.records import Run
from crewboard.domain.states import WorkspaceKind
from crewboard.processes import locks, process_trees
from crewboard.services import file_storage
from crewboard.services.removal import removal_label
from crewboard.settings import disk
from crewboard.settings.config import Settings
from crewboard.settings.config_files import edit_toml, read_text, read_toml
from crewboard.settings.home import DEFAULT_BOARD, Home
from crewboard.workspaces import backup_archive, scratch_archives
from crewboard.workspaces.shared_stores import Store

Board = tuple[str, int, list[str]]  # its name, how many cards it has, and the schedules that were paused


def restore(session: Session, path: Path, replace: bool) -> tuple[list[Board], list[str], list[str]]:
    """Returns the boards, where things were moved aside to, and notes."""
    with _unpacked(session, path) as (staged, manifest):
        if manifest.kind != "backup":
            raise Invalid(f"{path} holds one exported board. Load it with: kanban boards import {path}")
        parts = [
            *(file for file in (staged.config, staged.current_board) if file.is_file()),
            *staged.profiles.glob("*"),
            *staged.threads.glob("*"),
        ]
        names = [part.relative_to(staged.path) for part in parts]
        taken = [f'the board "{board}"' for board in manifest.boards if _is_taken(session, board)]
        if _is_taken(session, HOME):
            taken.append("chat messages or ties")
        taken += [str(name) for name in names if os.path.lexists(session.home.path / name)]
        if taken and not replace:
            raise Conflict(
                f"This home already has {', '.join(taken[:10])}{' and more' * (len(taken) > 10)}. Nothing was changed. "
                f"Add --replace to move them to {session.home.removed}, or set KANBAN_HOME to a new folder."
            )
        for board in manifest.boards:
            _refuse_workers(session, board)
        notes = _keep_store(session, staged)
        boards, aside = _load(session, path, staged, manifest, {board: board for board in manifest.boards})
        return boards, aside + _put_in_place(session.home, staged, names), notes


def import_board(session: Session, path: Path, name: str | None) -> tuple[list[Board], list[str]]:
    with _unpacked(session, path) as (staged, manifest):
        if manifest.kind != "export" or len(manifest.boards) != 1:
            raise Invalid(f"{path} is the backup of a whole home. Load it with: kanban restore {path}")
        if _is_taken(session, board := name or manifest.boards[0]):
            raise Conflict(f'The board "{board}" exists already. Nothing was changed. Give another name with --as.')
        return _load(session, path, staged, manifest, {manifest.boards[0]: board})


@contextmanager
def _unpacked(session: Session, path: Path) -> Iterator[tuple[Home, backup_archive.Manifest]]:
    """The archive's contents, which are laid out as a home is. No gateway can start here meanwhile."""
    session.home.make()
    with ExitStack() as stack:
        for name in (locks.GATEWAY, locks.DISPATCHER):
            if not (seat := locks.HomeLock(session.home, name)).take():
                raise Conflict(f"A {name} is running for {session.home.path}. Stop it first: kanban gateway stop")
            stack.callback(seat.leave)
        if session.in_fleet:
            with session.on(DEFAULT_BOARD) as first:
                with first.read() as tx:
                    known = hosts.known(tx)
                if up := [host.name for host in known if host.state != "down" and host.name != session.home.host]:
                    raise Conflict(f"A gateway is running on {', '.join(up)}. Stop it first: kanban gateway stop")
                file_storage.agreed_store(first)
        staged = Home(stack.enter_context(TemporaryDirectory(dir=session.home.path, prefix=".incoming-")))
        yield staged, backup_archive.unpack(path, staged.path)


def _is_taken(session: Session, board: str) -> bool:
    """Any command makes the default board, so one that was never used is in nobody's way."""
    if board not in (DEFAULT_BOARD, HOME):
        return board in session.catalog.names()
    try:
        if board == HOME:
            with session.home_read() as tx:
                return home_tables.has_chats(tx)
        with session.on(board) as other, other.read() as tx:
            return not backups.is_unused(tx, postgres=session.in_fleet)
    except StorageError:
        return True


def _refuse_workers(session: Session, board: str) -> None:
    """Workers outlive a gateway that was killed."""

    def lives(run: Run, now: float) -> bool:
        if run.worker_pid and session.is_local(run):
            return bool(process_trees.find(run.worker_pid, run.worker_born or 0))
        return bool(run.worker_pid) and run.lease_ends_at > now

    with suppress(NotFound, StorageError), session.on(board) as other, other.read() as tx:
        if working := [run.task_id for run in runs.live(tx) if lives(run, tx.now)]:
            raise Conflict(
                f'Workers are still running on "{board}", for {", ".join(working[:10])}. Nothing was changed. '
                f"Wait for them, or stop each: kanban reclaim {working[0]} --board {board}"
            )


def _keep_store(session: Session, staged: Home) -> list[str]:
    """The backup's file store may be in use by the fleet that it came from."""
    if not staged.config.is_file():
        return []
    before = read_text(staged.config)
    edit_toml(staged.config, {"files_url": read_toml(session.home.config, Settings).get("files_url")})
    kept = (
        f"The setting files_url is not restored. This home's file store stays: {session.settings.files_url or 'none'}."
    )
    return [kept] * (read_text(staged.config) != before)


def _last_run(session: Session, board: str, staged_folder: Path) -> int:
    """The highest run id that a board of this name has used. Stray processes and other hosts' copies go by such ids.

    Logs are named for them, and outlast a board that is damaged, removed or restored twice.
    """
    store = file_storage.shared_store(session)
    logs = [str(log) for folder in (session.home.boards / board, staged_folder) for log in folder.glob("logs/*")]
    logs += store.keys(f"{board}/logs") if store else []
    used = [int(found[1]) for log in logs if (found := re.search(r"-(\d{1,15})\.log$", log))]
    with suppress(NotFound, StorageError), session.on(board) as other, other.read() as tx:
        used.append(backups.last_run(tx))
    return max(used, default=0)


def _load(
    session: Session, path: Path, staged: Home, manifest: backup_archive.Manifest, names: dict[str, str]
) -> tuple[list[Board], list[str]]:
    """`names` gives each board of the archive its name here."""
    home, url, loaded, aside = session.home, session.current.variables.get(DATABASE_URL), [], []
    reason = "the board was restored" if manifest.kind == "backup" else "the board was imported"
    with ExitStack() as undo:
        open_boards: dict[str, Tx] = {}
        drafts = {old: undo.enter_context(ExitStack()) for old in names}
        for old, board in names.items():
            (folder := staged.boards / old).mkdir(parents=True, exist_ok=True)
            rows, after = staged.path / "databases" / old, _last_run(session, board, folder)
            try:
                tx = drafts[old].enter_context(backups.loading(rows, folder, board, url, session.settings, after))
            except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
                raise backup_archive.damaged(path, error) from error
            backups.move_workspaces(tx, home.workspaces(board))
            if manifest.kind == "backup":
                backups.move_shared_folders(tx, Path(manifest.home, home.threads.name), home.threads)
            paused = backups.quieten(tx, reason, session.actor_name(tx), manifest.host)
            backups.move_host(tx, manifest.host, home.host)
            _gather(tx, staged, old)
            loaded.append((board, backups.card_count(tx), paused))
            open_boards[old] = tx
        home_draft = undo.enter_context(ExitStack())
        if manifest.kind == "backup":
            try:
                home_draft.enter_context(_loading_home(session, staged, manifest))
            except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
                raise backup_archive.damaged(path, error) from error
        elif DEFAULT_BOARD in names and home_tables.has_old_chat_rows(staged.path / "databases" / DEFAULT_BOARD):
            with session.home_write() as tx:
                rows = staged.path / "databases" / DEFAULT_BOARD
                home_tables.add_old_chat_rows(tx, rows, with_ties=names[DEFAULT_BOARD] == DEFAULT_BOARD)
        if store := file_storage.shared_store(session):
            for old, tx in open_boards.items():
                _share(tx, store, staged, old)
        os.sync()
        session.close()
        if manifest.kind == "backup":
            aside += _make_room(session, HOME)
            home_draft.close()
            if not url:
                staged.database.rename(home.database)
        for old, board in names.items():
            aside += _make_room(session, board)
            drafts[old].close()
            (staged.boards / old).rename(home.boards / board)
    disk.sync(home.boards)
    session.catalog.ring(REOPEN)
    return loaded, aside


@contextmanager
def _loading_home(session: Session, staged: Home, manifest: backup_archive.Manifest) -> Iterator[None]:
    rows = staged.path / "databases" / HOME
    url = session.current.variables.get(DATABASE_URL)
    staged.database.mkdir()
    with home_tables.loading(rows if rows.exists() else None, staged.database, url, session.settings) as tx:
        if DEFAULT_BOARD in manifest.boards:
            home_tables.add_old_chat_rows(tx, staged.path / "databases" / DEFAULT_BOARD, with_ties=True)
        home_tables.settle(tx, Path(manifest.home, session.home.threads.name), session.home.threads)
        yield


def _gather(tx: Tx, staged: Home, old: str) -> None:
    """Turn what came from a shared store into plain logs and folders, which need no store."""
    stored = staged.path / "shared"
    for log in (stored / old).glob("logs/*"):
        if not (target := staged.boards / old / "logs" / log.name).exists():
            target.parent.mkdir(exist_ok=True)
            os.link(log, target)
    for card in (stored / old).glob("snapshots/*"):
        latest = max((run.id for run in runs.of(tx, card.name) if run.snapshot_bytes is not None), default=0)
        with scratch_archives.version(folder := staged.workspaces(old) / card.name) as held:
            snapshot = stored / file_storage.snapshot_key(old, card.name, latest)
            if snapshot.is_file() and (held.get() < latest or not folder.is_dir()):
                scratch_archives.unpack(snapshot, folder, sys.maxsize)
                held.set(latest)


def _share(tx: Tx, store: Store, staged: Home, old: str) -> None:
    """Other hosts need the board's files too. What the store has already stays as it is."""
    stored = staged.path / "shared"
    for top, part in ((staged.boards / old, "files"), (staged.boards / old, "logs"), (stored / old, "snapshots")):
        file_storage.put_missing(store, tx.board, top / part)
    for folder in staged.workspaces(old).glob("*"):
        last = next(iter(runs.newest(tx, folder.name, 1)), None)
        if not last or last.snapshot_bytes == 0 or (stored / file_storage.snapshots_key(old, folder.name)).exists():
            continue
        if tasks.get(tx, folder.name).workspace_kind is WorkspaceKind.SCRATCH:
            with TemporaryFile(dir=staged.path) as packed:
                runs.update(tx, last, snapshot_bytes=scratch_archives.pack(folder, packed, sys.maxsize))
                packed.seek(0)
                store.put(file_storage.snapshot_key(tx.board, folder.name, last.id), packed, once=True)


def _make_room(session: Session, board: str) -> list[str]:
    home, label = session.home, removal_label(board.lstrip("."))
    worth_telling = _is_taken(session, board) or (session.in_fleet and board in in_sqlite(home))
    where = str(home.removed / label)
    session.close()
    if session.catalog.exists(board):
        session.catalog.retire(board, label)
        where += f", and the schema removed_{label}" * session.in_fleet
    elif session.catalog.folder(board).exists():  # of a board that was in another database
        home.removed.mkdir(exist_ok=True)
        session.catalog.folder(board).rename(home.removed / label)
        worth_telling = True
    return [where] if worth_telling else []


def _put_in_place(home: Home, staged: Home, names: list[Path]) -> list[str]:
    aside, moved = home.removed / removal_label("home"), []
    for name in names:
        if os.path.lexists(target := home.path / name):
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            moved.append(str(target.rename(aside / name)))
        target.parent.mkdir(exist_ok=True)
        (staged.path / name).rename(target)
    return moved
