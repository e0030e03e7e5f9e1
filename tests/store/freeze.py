"""Store a home, its backup and its repository as the present code writes them, for `test_releases.py` to open."""

import argparse
import json
import os
import shutil
import sys
import tarfile

from crewboard import Board
from crewboard.store import database
from tests.store.release import HOME, PLACE, RELEASES, REPOSITORY, contents, empty_place, migration_hashes
from tests.support.cli import Kanban
from tests.support.git import git
from tests.support.model import ScriptedModel, call, steps


def add_cards(board, model):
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


def add_project(board, model):
    REPOSITORY.mkdir()
    (REPOSITORY / "README").write_text("A shop\n")
    git(REPOSITORY, "init", "-qb", "main", "--template=")
    git(REPOSITORY, "add", ".")
    git(REPOSITORY, "commit", "-qm", "Start")
    board.projects_add(str(REPOSITORY), setup="", check="test -f README", reviewer="human")
    model.script = steps(
        call("write_file", path="cart.py", content="TOTAL = 3\n"), call("kanban_complete", summary="added the cart")
    )
    cart = board.create("Add a cart", assignee="writer", project="shop", branch="cart")
    board.edit(cart.id, title="Add the cart")
    (PLACE / "需求.md").write_text("三件商品\n")
    board.attach(cart.id, str(PLACE / "需求.md"))
    Kanban()("dispatch")


def add_people(board):
    board.users_add("ann", access="member", daily_usd=50)
    board.users_add("bob", access="viewer", tenant=["acme"])
    board.tokens_create("nightly", user="ann", only=["create"])


def pack(folder, file):
    with tarfile.open(file, "w:gz") as archive:
        archive.add(folder, ".")


def write_json(value, file):
    file.write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n")


def freeze(folder):
    folder.mkdir()
    HOME.mkdir()
    (HOME / "host").write_text("desk\n")
    with Board() as board, ScriptedModel() as model:
        add_cards(board, model)
        add_project(board, model)
        add_people(board)
        write_json(contents(board), folder / "contents.json")
        board.backup(str(folder / "backup.tar.gz"))
    shutil.rmtree(HOME / "live")
    pack(HOME, folder / "home.tar.gz")
    pack(REPOSITORY, folder / "repository.tar.gz")
    write_json(migration_hashes(), folder / "migrations.json")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--again", action="store_true", help="replace the one of a schema that is not released yet")
    again = parser.parse_args().again
    board_version, home_version = (len(database.migrations(name)) for name in ("default", database.HOME))
    folder = RELEASES / f"schema-{board_version}-home-{home_version}"
    if folder.exists() and not again:
        sys.exit(f"{folder} exists. If that schema is not released yet, add --again.")
    for name in [name for name in os.environ if name.startswith("KANBAN_")]:
        del os.environ[name]
    os.environ.update(KANBAN_HOME=str(HOME), USER="ada")
    with empty_place():
        freeze(PLACE / "frozen")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(PLACE / "frozen", folder)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
