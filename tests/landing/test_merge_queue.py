"""Approved work lands on the base, through real landers and repositories."""

from tests.support.git import git


def test_card_is_done_when_it_has_landed_and_its_child_starts_from_there(crew, kanban, board):
    first = crew.queued("echo one > one.txt")
    child = crew.card("cat one.txt theirs.txt > both.txt", parents=[first.id])
    crew.commit(crew.repo, {"theirs.txt": "theirs\n"})
    assert "waiting to land on main" in kanban("why", first.id)
    assert crew.now(child).status == "todo"

    kanban("dispatch")

    assert [crew.now(card).status for card in (first, child)] == ["done", "done"]
    assert crew.on_main("both.txt") == "one\ntheirs"
    assert (crew.repo / "both.txt").exists()
    assert git(crew.repo, "status", "--porcelain") == ""
    assert git(crew.repo, "branch", "--format=%(refname:short)") == "main"
    assert f"Landed on main as {git(crew.repo, 'rev-parse', 'main')[:12]}." in kanban("show", child.id)


def test_conflict_and_failed_check_go_back_to_their_workers(crew, kanban, board):
    crew.queued("echo first > shared.txt; git rm -q old.txt")
    textual = crew.queued("echo second > shared.txt")
    crew.script(textual, "grep -q '<<<<<<<' shared.txt; echo both > shared.txt")
    by_meaning = crew.queued("echo old.txt > needs")
    crew.script(by_meaning, "test ! -e old.txt; echo shared.txt > needs")
    innocent = crew.queued("echo last > last.txt")

    kanban("dispatch")

    assert (crew.on_main("shared.txt"), crew.on_main("needs")) == ("both", "shared.txt")
    assert crew.files() == {"shared.txt", "needs", "last.txt"}
    assert [crew.events(card).count("sent_back") for card in (textual, by_meaning, innocent)] == [1, 1, 0]
    for commit in git(crew.repo, "reflog", "--format=%H", "main").split():
        assert "old.txt" not in git(crew.repo, "ls-tree", "--name-only", commit) or not git(
            crew.repo, "ls-tree", commit, "needs"
        )
