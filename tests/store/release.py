"""Homes as a release stored them. `freeze.py` adds one."""

import fcntl
import hashlib
import json
import shutil
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path

from crewboard.domain.serialization import plain
from crewboard.store import dumps
from crewboard.store.database import MIGRATIONS, migrations
from crewboard.store.postgres import Postgres
from crewboard.store.sqlite import Sqlite

RELEASES = Path(__file__).parent / "releases"
PLACE = Path("/tmp/crewboard-release")  # rows and git's files name it, so it is the same wherever this runs
HOME = PLACE / ".kanban"
REPOSITORY = PLACE / "shop"
_WORKED_OUT = ("path", "waiting", "workspace_path", "host", "paused", "next_at")


@contextmanager
def empty_place():
    """Have `PLACE` to oneself, as tests run side by side."""
    with PLACE.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(PLACE, ignore_errors=True)
        PLACE.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(PLACE)


def unpack(file, folder):
    with tarfile.open(file) as archive:
        archive.extractall(folder, filter="data")


def migration_hashes():
    scripts = sorted(MIGRATIONS.rglob("*.sql"))
    return {str(path.relative_to(MIGRATIONS)): hashlib.sha256(path.read_bytes()).hexdigest() for path in scripts}


def assert_same_migrations(release):
    pinned, now = json.loads((release / "migrations.json").read_text()), migration_hashes()
    changed = [name for name in pinned if now.get(name) != pinned[name]]
    assert not changed, (
        f"{', '.join(changed)} changed after {release.name} was frozen. If that schema is not released yet, "
        "run `make freeze ARGS=--again`. If it is, undo the change and add a new migration."
    )


def contents(board):
    """All that a person can read, less what depends on the time or on where the home is."""

    def lasting(value):
        if isinstance(value, dict):
            return {key: lasting(item) for key, item in value.items() if key not in _WORKED_OUT}
        return [lasting(item) for item in value] if isinstance(value, list) else value

    cards = board.list(archived=True, sort="created")
    return lasting(
        {
            "cards": [plain(board.show(card.id)) for card in cards],
            "files": [Path(file.path).read_text() for card in cards for file in board.attachments(card.id)],
            "logs": ["".join(board.log(card.id)) for card in cards if card.started_at],
            "memory": plain(board.memory_list(profile="writer", tenant="acme")),
            "schedules": plain(board.cron_list()),
            "subscriptions": [[one.task_id, one.chat_id] for one in board.notify_list()],
            "projects": plain(board.projects_list()),
            "people": plain(board.users_list()),
            "tokens": plain(board.tokens_list()),
            "audit": [plain(board.audit(card=card.id)) for card in cards],
            "histories": [plain(board.history(card.id)) for card in cards],
            "spend": plain(board.stats().spend),
        }
    )


def assert_kept(stored, found, where="contents"):
    """A later release may add keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_kept(value, found[key], f"{where}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), where
        for index, pair in enumerate(zip(stored, found, strict=True)):
            assert_kept(*pair, f"{where}[{index}]")
    else:
        assert found == stored, where


def install(release, home, url, added_rows):
    """Put the release's home in place, with more rows by table. With `url` its board is in PostgreSQL, not migrated."""
    unpack(release / "home.tar.gz", home)
    folder = home / "boards/default"
    with closing(Sqlite("default", folder, 5)) as stored:
        for table, rows in added_rows.items():
            _insert(stored, table, rows)
        if not url:
            return
        with closing(Postgres(url, "default", 5)) as server, server.transaction(write=False):
            server.script("CREATE SCHEMA kanban_default")
            server.apply(migrations("default")[: stored.version()], 0)
            server.rows("DELETE FROM board")
            for table in dumps.tables(stored.rows, postgres=False):
                _insert(server, table, stored.rows(f"SELECT * FROM {table} ORDER BY rowid"))
            dumps.continue_keys(server)
    (folder / "kanban.db").unlink()


def _insert(database, table, rows):
    for row in rows:
        database.rows(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
