"""Boards as a release stored them. `python -m tests.store.release` adds one for the present schema version."""

import json
import os
import shutil
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from crewboard import Board
from crewboard.domain.serialization import plain
from crewboard.store import dumps
from crewboard.store.database import MIGRATIONS, migrations
from crewboard.store.postgres import Postgres
from crewboard.store.sqlite import Sqlite
from tests.support.cli import Kanban
from tests.support.model import ScriptedModel, call, steps

RELEASES = Path(__file__).parent / "releases"
HOME = Path("/tmp/ada/.kanban")  # it is stored in the rows, so it is the same wherever this runs
_WORKED_OUT = ("path", "waiting", "workspace_path", "host", "paused", "next_at")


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
    with tarfile.open(release / "home.tar.gz") as archive:
        archive.extractall(home, filter="data")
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


def fill(board, model):
    draft = steps(
        call("write_file", path="草稿.md", content="第一稿\n") + call("memory_add", text="Acme likes short notes"),
        call("kanban_block", reason="Formal or casual?"),
    )
    report = call("write_file", path="notes.md", content="three findings\n") + call(
        "kanban_complete", summary="found three", metadata={"sources": 3}, artifacts=["notes.md"]
    )
    model.script = lambda request: report if request.title == "Research" else draft(request)
    board.profiles_create("writer", model="scripted", base_url=model.url, toolsets="files,memory", input_usd=1)
    research = board.create("Research", assignee="writer", tenant="acme", budget="2")
    drafting = board.create("写草稿", body="For “Bob”", assignee="writer", tenant="acme", parents=[research.id])
    board.create("Publish", parents=[drafting.id], priority=3, reviewer="human", verify="test -f 草稿.md")
    board.cancel(board.create("An idea", triage=True).id, reason="not now")
    board.comment(research.id, "Start with the pricing page")
    board.notify_subscribe(drafting.id, platform="telegram", chat_id="7")
    Kanban()("dispatch")
    board.cron_add("@daily", "Morning note", tz="Europe/Berlin", assignee="writer")
    board.cron_pause(board.cron_list()[0].name)


def main():
    folder = RELEASES / f"schema-{len(list(MIGRATIONS.glob('*.sql')))}"
    if folder.exists() or HOME.parent.exists():
        sys.exit(f"{folder} or {HOME.parent} exists. A release's board is never made again.")
    folder.mkdir(parents=True)
    HOME.mkdir(parents=True)
    (HOME / "host").write_text("desk\n")
    os.environ.update(KANBAN_HOME=str(HOME), USER="ada")
    with Board() as board, ScriptedModel() as model:
        fill(board, model)
        (folder / "contents.json").write_text(json.dumps(contents(board), ensure_ascii=False, indent=1) + "\n")
        board.backup(str(folder / "backup.tar.gz"))
    shutil.rmtree(HOME / "live")
    with tarfile.open(folder / "home.tar.gz", "w:gz") as archive:
        archive.add(HOME, ".")
    shutil.rmtree(HOME.parent)


if __name__ == "__main__":
    main()
