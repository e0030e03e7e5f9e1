"""What of a card's checkout reaches the base, and what reaches a backup."""

import tarfile
from pathlib import Path

from crewboard import Board
from tests.support.git import git
from tests.support.landing import Crew

LEAVE = "mkdir -p target report; touch target/CACHEDIR.TAG target/app report/index.html .coverage ignored.log"


def test_what_the_check_leaves_does_not_land(board, kanban, tmp_path):
    crew = Crew(board, tmp_path, check=f"{LEAVE}; ! grep -qs bad one.txt")
    crew.commit(crew.repo, {".gitignore": "*.log\n"})
    first = "echo bad > one.txt; mkdir __pycache__; touch __pycache__/one.pyc"
    second = "echo good > one.txt; mkdir report; echo mine > report/notes.txt"
    card = crew.card(f"if test -e one.txt; then {second}; else {first}; fi")

    kanban("dispatch")

    landed = git(crew.repo, "ls-tree", "-r", "--name-only", "main").split()
    assert landed == [".gitignore", "old.txt", "one.txt", "report/notes.txt", "shared.txt"]
    folder = Path(crew.now(card).workspace_path)
    assert (folder / "target/app").exists() and (folder / "ignored.log").exists()


def test_backup_leaves_out_what_a_checkout_gets_again(board, kanban, tmp_path, monkeypatch):
    crew = Crew(board, tmp_path)
    (crew.repo / ".env").write_text("KEY=not-for-backups\n")
    board.projects_edit("app", setup="mkdir -p deps; cp .env deps/lib; touch deps/pinned", copies=[".env"])
    git(crew.repo, "config", "kanban.allow", "deps/pinned")
    crew.queued("echo one > one.txt")
    card = crew.card("echo two > two.txt; git add -f deps/pinned", reviewer="human")
    kanban("dispatch")

    board.backup(str(tmp_path / "crew.tar.gz"))

    with tarfile.open(tmp_path / "crew.tar.gz") as tar:
        names = tar.getnames()
        assert not [one.name for one in tar if one.isfile() and b"not-for-backups" in tar.extractfile(one).read()]
    assert not [name for name in names if "/caches" in name]
    assert {f"boards/default/workspaces/{card.id}/{name}" for name in ("two.txt", "deps/pinned")} <= set(names)

    monkeypatch.setenv("KANBAN_HOME", str(tmp_path / "restored"))
    kanban("restore", tmp_path / "crew.tar.gz")
    crew.script(card, "test -e .env; test -e deps/lib; test -e two.txt")
    with Board() as restored:
        restored.resume()
        restored.request_changes(card.id, "Again")
        kanban("dispatch")
        assert restored.show(card.id).task.status == "review"
