"""Approved work lands on the base, through real landers and repositories."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from crewboard import CrewboardError
from crewboard.board import notices
from crewboard.board.notices import Address
from crewboard.landing import merging
from crewboard.rendering.notices import text
from crewboard.workspaces.git import diffs
from tests.support.checkouts import shell
from tests.support.dashboard import Dashboard
from tests.support.git import add_commit, git
from tests.support.landing import CHECK, Crew
from tests.support.model import call


def diff(board, card):
    return diffs.diff(board.home, board.board, board.show(card.id).task)


def test_card_is_done_when_it_has_landed_and_its_child_starts_from_there(crew, kanban, board):
    first = crew.queued("echo one > one.txt")
    child = crew.card("cat one.txt theirs.txt > both.txt", parents=[first.id])
    crew.commit(crew.repo, {"theirs.txt": "theirs\n"})
    assert "cannot land on main yet: no gateway is running" in kanban("why", first.id)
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
        git(crew.repo, "checkout", "-q", commit)
        subprocess.run(CHECK, shell=True, cwd=crew.repo, check=True)


@pytest.mark.parametrize(
    "resolving",
    [
        "echo both > shared.txt",
        "echo more > more.txt; git add -A; git commit -qm Early; echo both > shared.txt; git commit -qam Resolve",
    ],
)
def test_no_commit_with_conflict_markers_reaches_the_base(crew, board, resolving):
    card = crew.queued("echo mine > shared.txt")
    first = git(crew.repo, "rev-parse", card.branch_name)
    crew.commit(crew.repo, {"shared.txt": "theirs\n"})
    crew.land()
    board.claim(card.id)
    shell(crew.now(card).workspace_path, resolving)
    board.complete([card.id])

    crew.land()

    history = git(crew.repo, "rev-list", "main").split()
    assert {git(crew.repo, "show", f"{one}:shared.txt") for one in history} == {"start", "mine", "theirs", "both"}
    assert first in history
    assert crew.on_main("shared.txt") == "both"
    assert ("more.txt" in crew.files()) == ("more.txt" in resolving)


@pytest.mark.parametrize(
    ("work", "branch", "is_caught_up"),
    [("true", None, True), ("echo begun > begun.txt", None, False), ("true", "release", False)],
)
def test_card_that_asked_before_it_changed_anything_goes_on_from_the_new_base(crew, board, work, branch, is_caught_up):
    card = crew.card("true", branch=branch)
    board.claim(card.id)
    folder = Path(crew.now(card).workspace_path)
    shell(folder, work)
    board.block(card.id, "Which default?")
    crew.commit(crew.repo, {"overnight.txt": "landed\n"})
    board.unblock([card.id])

    board.claim(card.id)

    assert (folder / "overnight.txt").exists() == is_caught_up
    assert "overnight.txt" not in diff(board, card)


def test_what_lands_is_the_commit_that_was_approved(crew, board):
    card = crew.queued("echo seen > new.txt", reviewer="human")
    board.approve(card.id)
    later = add_commit(crew.repo, card.branch_name)
    assert board.complete([card.id])[0].status == "todo"

    crew.land()

    assert crew.on_main("new.txt") == "seen"
    assert later not in git(crew.repo, "rev-list", "main")
    assert git(crew.repo, "rev-parse", card.branch_name) == later


def test_reviewer_sees_what_the_resolution_changed(crew, kanban, board, tmp_path):
    seen = f"cat resolution.diff changes.diff > {tmp_path}/diffs; kanban context > {tmp_path}/told; kanban approve"
    board.profiles_create("critic", command=f"sh -c '{seen}'")
    card = crew.queued("echo mine > shared.txt; echo same > other.txt", reviewer="critic")
    board.approve(card.id)
    crew.script(card, f"kanban context > {tmp_path}/back; echo both > shared.txt")
    crew.commit(crew.repo, {"shared.txt": "theirs\n", "unrelated.txt": "x\n"})

    kanban("dispatch")

    resolution, whole = (tmp_path / "diffs").read_text().split(f"# {card.id}")
    assert "-theirs" in resolution and "-mine" in resolution and "+both" in resolution
    assert "other.txt" not in resolution and "other.txt" in whole and "unrelated.txt" not in whole
    assert "resolution.diff" in (tmp_path / "told").read_text()
    assert "It conflicts with main in: shared.txt." in (tmp_path / "back").read_text()
    assert "You cannot merge" in (tmp_path / "back").read_text()
    assert "cover all of the card's work" in (tmp_path / "back").read_text()
    assert crew.on_main("shared.txt") == "both"


def test_person_who_reviews_sees_first_what_the_resolution_changed(crew, kanban, board):
    card = crew.queued("echo mine > shared.txt; echo same > other.txt", reviewer="human")
    board.approve(card.id)
    crew.script(card, "echo both > shared.txt")
    crew.commit(crew.repo, {"shared.txt": "theirs\n"})

    kanban("dispatch")

    resolution, whole = kanban("diff", card.id).split("# All of the card's changes")
    assert "-theirs" in resolution and "-mine" in resolution and "+both" in resolution
    assert "other.txt" not in resolution and "other.txt" in whole

    with closing(Dashboard(kanban).http) as http:
        drawer = http.get(f"/cards/{card.id}/drawer?view=resolution").text
        shown = http.get(f"/cards/{card.id}/diff?view=resolution").text
    assert "Since it could not land" in drawer and "conflicts with main" in drawer and "lands it on main" in drawer
    assert "<code>theirs</code>" in shown and "<code>both</code>" in shown and "other.txt" not in shown


def test_card_waits_while_a_person_rebases_the_base(crew):
    card = crew.queued("echo one > one.txt")
    crew.commit(crew.repo, {"mine.txt": "mine\n"})
    before = git(crew.repo, "rev-parse", "main")
    git(crew.repo, "-c", "sequence.editor=echo break >>", "rebase", "-qi", "HEAD^")

    crew.land()
    assert "under way" in crew.now(card).waiting
    assert git(crew.repo, "rev-parse", "main") == before

    git(crew.repo, "rebase", "--continue")
    crew.land()
    assert crew.files() == {"shared.txt", "old.txt", "mine.txt", "one.txt"}
    assert git(crew.repo, "status", "--porcelain") == ""


def test_comment_returns_a_queued_card_to_its_agent_and_then_to_review(crew, kanban, board, model):
    done = call("kanban_complete", summary="Written")
    rude, polite = (call("terminal", command=f"echo {word} > one.txt") for word in ("rude", "polite"))
    steps = iter([rude, done, polite, done])
    model.script = lambda _: next(steps)
    board.profiles_create("agent", toolsets=["terminal"])
    card = crew.card("Greet", assignee="agent", reviewer="human", workspace="worktree")
    kanban("dispatch")
    board.approve(card.id)
    board.comment(card.id, "Be polite")
    crew.land()
    assert "one.txt" not in crew.files()

    kanban("dispatch")
    assert "Be polite" in model.requests[-1].text
    assert crew.now(card).status == "review"
    assert "one.txt" not in crew.files()

    board.approve(card.id)
    crew.land()
    assert crew.on_main("one.txt") == "polite"


def test_person_is_asked_only_after_the_last_round(crew, kanban, board):
    board.config_set("landing_rounds", "1")
    card = crew.queued("echo bad > new.txt", verify="true")

    kanban("dispatch")

    assert crew.events(card).count("sent_back") == 2
    assert crew.events(card).count("blocked") == 1
    assert "could not land, in 2 attempts" in crew.now(card).block_reason
    assert "new.txt" not in crew.files()


def test_base_that_fails_blames_no_card_and_takes_a_repair(crew):
    card = crew.queued("echo one > one.txt")
    crew.commit(crew.repo, {"old.txt": "bad\n"})
    crew.land()
    assert "main itself fails" in crew.now(card).waiting

    crew.queued("echo good > old.txt")
    crew.land()

    assert crew.now(card).status == "done"
    assert "sent_back" not in crew.events(card)


def test_batches_shrink_after_a_failure_and_grow_after_a_pass(crew, monkeypatch):
    monkeypatch.setattr(merging, "MOST_CARDS", 8)
    bad = crew.queued("echo bad > 0.txt")
    good = [crew.queued(f"echo good > {number}.txt") for number in range(1, 11)]

    crew.land()

    moves = git(crew.repo, "reflog", "--format=%H", "main").split()
    landed_by_then = [int(git(crew.repo, "rev-list", "--count", "--merges", commit)) for commit in reversed(moves)]
    assert landed_by_then == [0, 4, 10]
    assert {crew.now(card).status for card in good} == {"done"}
    assert "sent_back" in crew.events(bad)


def test_uncommitted_work_holds_only_the_cards_that_would_touch_it(crew, kanban):
    edits = crew.queued("echo card > shared.txt")
    adds = crew.queued("echo card > notes.local")
    (crew.repo / ".git/info/exclude").write_text("notes.local\n")
    free = crew.queued("echo card > free.txt")
    for name in ("shared.txt", "notes.local", "old.txt"):
        (crew.repo / name).write_text("mine\n")

    crew.land()

    assert crew.now(free).status == "done"
    assert f"uncommitted work in {crew.repo}: shared.txt" in crew.now(edits).waiting
    assert "notes.local" in crew.now(adds).waiting
    assert {(crew.repo / name).read_text() for name in ("shared.txt", "notes.local", "old.txt")} == {"mine\n"}

    git(crew.repo, "checkout", "shared.txt")
    kanban("dispatch")

    assert (crew.repo / "shared.txt").read_text() == "card\n"
    assert git(crew.repo, "status", "--porcelain") == "M old.txt"
    assert crew.events(adds).count("landing_held") == 1


def test_uncommitted_work_keeps_no_card_from_the_remote(pushing, kanban):
    card = pushing.queued("echo card > shared.txt")
    (pushing.repo / "shared.txt").write_text("mine\n")

    pushing.land()

    assert pushing.now(card).status == "done"
    assert pushing.on_main("shared.txt", pushing.remote) == "card"
    assert pushing.on_main("shared.txt") == "start"
    assert "Landed on origin/main as" in kanban("show", card.id)
    assert (pushing.repo / "shared.txt").read_text() == "mine\n"


def test_cancel_hold_retry_and_pause_while_queued(crew, kanban, board):
    cancelled, held, retried = (crew.queued(f"echo old > {name}.txt") for name in ("cancelled", "held", "retried"))
    board.cancel([cancelled.id])
    board.block(held.id, "Not yet")
    with pytest.raises(CrewboardError, match="waits to land"):
        board.edit(retried.id, reviewer="human")
    crew.script(retried, "echo new > retried.txt")
    assert board.retry(retried.id).status == "ready"
    kanban("dispatch")
    assert crew.files() == {"shared.txt", "old.txt", "retried.txt"}
    assert crew.on_main("retried.txt") == "new"

    board.pause()
    board.unblock([held.id])
    kanban("dispatch")
    assert "paused" in crew.now(held).waiting

    board.resume()
    crew.land()
    assert crew.on_main("held.txt") == "old"


def test_landed_card_can_still_be_compared_collected_and_retried(crew, kanban, board):
    card = crew.queued("echo one > one.txt")
    crew.land()
    assert "+one" in diff(board, card)
    board.archive([card.id])
    board.gc(older_than=0)
    assert not Path(crew.now(card).workspace_path).exists()
    assert "+one" in diff(board, card)

    crew.commit(crew.repo, {"theirs.txt": "theirs\n"})
    crew.script(card, "cat theirs.txt >> one.txt")
    board.retry(card.id)
    kanban("dispatch")

    assert crew.on_main("one.txt") == "one\ntheirs"


def test_subtask_of_a_coding_card_lands_only_with_it(kanban, board, tmp_path):
    crew = Crew(board, tmp_path, check="")
    board.profiles_edit("coder", may_assign=["coder"])
    create = 'kanban create part --assignee coder | grep -o "t_[0-9a-f]*"'
    owner = crew.card(f"echo a > a.txt; echo cp a.txt b.txt > {crew.scripts}/$({create})", reviewer="human")
    kanban("dispatch")
    assert crew.now(owner).status == "review"
    assert crew.files() == {"shared.txt", "old.txt"}

    board.approve(owner.id)
    crew.land()

    assert crew.on_main("b.txt") == "a"
    assert git(crew.repo, "branch", "--format=%(refname:short)") == "main"


def test_card_left_on_its_branch_says_so_and_gives_the_command(board, kanban, tmp_path):
    crew = Crew(board, tmp_path, land="branch")
    card = crew.card("echo one > one.txt")
    chat = Address("telegram", "1", "")  # with no bot set up, so its notices stay unsent
    with board.write() as tx:
        notices.subscribe(tx, card.id, chat)
    kanban("dispatch")
    with board.read() as tx:
        (notice,) = notices.unsent(tx, chat)

    command = kanban("show", card.id).partition("To merge it: ")[2].splitlines()[0]
    assert f"Not merged: the work is on the branch {card.branch_name}. To merge it: {command}" in text(notice)
    subprocess.run(command, shell=True, check=True)
    assert crew.on_main("one.txt") == "one"
