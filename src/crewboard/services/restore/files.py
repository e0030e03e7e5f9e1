"""A loaded board's files, on their way out of the archive's shared store and into this home's."""

import os
import sys
from tempfile import TemporaryFile

from crewboard.board import runs, tasks
from crewboard.board.connection import Tx
from crewboard.domain.states import WorkspaceKind
from crewboard.services import file_storage
from crewboard.settings.home import Home
from crewboard.workspaces import scratch_archives
from crewboard.workspaces.shared_stores import Store


def unpack_shared(tx: Tx, staged: Home, old: str) -> None:
    """Turn what came from a shared store into plain logs and folders. `old` is the board's name in the archive."""
    shared = staged.path / "shared"
    for log in (shared / old).glob("logs/*"):
        target = staged.boards / old / "logs" / log.name
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            os.link(log, target)
    for snapshots in (shared / old).glob("snapshots/*"):
        task_id = snapshots.name
        latest = max((run.id for run in runs.with_snapshot(tx, task_id)), default=0)
        snapshot = shared / file_storage.snapshot_key(old, task_id, latest)
        folder = staged.workspaces(old) / task_id
        with scratch_archives.version(folder) as version:
            if snapshot.is_file() and (version.get() < latest or not folder.is_dir()):
                scratch_archives.unpack(snapshot, folder, sys.maxsize)
                version.set(latest)


def upload(tx: Tx, store: Store, staged: Home, old: str) -> None:
    """Put the board's files in the store, for other hosts. What it has already stays as it is."""
    shared = staged.path / "shared"
    file_storage.put_missing(store, tx.board, staged.boards / old / "files")
    file_storage.put_missing(store, tx.board, staged.boards / old / "logs")
    file_storage.put_missing(store, tx.board, shared / old / "snapshots")
    for folder in staged.workspaces(old).glob("*"):
        task_id = folder.name
        last = next(iter(runs.newest(tx, task_id, 1)), None)
        has_snapshots = (shared / file_storage.snapshots_key(old, task_id)).exists()
        if not last or last.snapshot_bytes == 0 or has_snapshots:
            continue
        if tasks.get(tx, task_id).workspace_kind is WorkspaceKind.SCRATCH:
            with TemporaryFile(dir=staged.path) as packed:
                runs.update(tx, last, snapshot_bytes=scratch_archives.pack(folder, packed, sys.maxsize))
                packed.seek(0)
                store.put(file_storage.snapshot_key(tx.board, task_id, last.id), packed, once=True)
