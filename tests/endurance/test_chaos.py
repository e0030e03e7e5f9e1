import subprocess
import sys
from pathlib import Path

import pytest

from tests.endurance.audit import Account, Card, Count, faults, landing_faults, miscounted, not_on_branch
from tests.support.git import git, repository

DONE = Account("done", "work of run 2", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds orphans by adopting them")
def test_a_short_chaos_breaks_no_promise():
    command = [sys.executable, "-m", "tests.endurance.chaos", "--cards", "30", "--run-seconds", "3"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("lines", "account", "broken"),
    [
        ("start 1, start 2, end 2, acknowledged 2", DONE, []),
        ("start 2, end 2", None, ["lost"]),
        ("start 2", DONE, ["lost"]),
        ("start 1, overlap 2, start 2, end 2", DONE, ["overlapping"]),
        ("start 1, start 2, end 1, end 2", DONE, ["overlapping"]),
        ("start 1, end 1, acknowledged 1, start 2, end 2", DONE, ["completed twice"]),
        ("start 2, end 2", DONE._replace(completions=2), ["completed twice"]),
        ("start 2", Account("running", None, 0), ["stuck"]),
    ],
)
def test_the_audit_sees_each_broken_promise(tmp_path, lines, account, broken):
    assert broken_promises(tmp_path, lines, Card([]), account) == broken


@pytest.mark.parametrize(
    ("lines", "broken"),
    [
        ("start 2, end 2, checked 2, approved 0", []),
        ("start 1, end 1, checked 1, start 2, end 2, approved 0", ["done unchecked"]),
        ("start 1, end 1, approved 0, start 2, end 2, checked 2", ["done unreviewed"]),
    ],
)
def test_the_audit_wants_the_last_work_checked_and_reviewed(tmp_path, lines, broken):
    assert broken_promises(tmp_path, lines, Card([], checked=True, reviewed=True), DONE) == broken


def broken_promises(folder, lines, card, account):
    journal = folder / "journal"
    journal.write_text("".join(f"{one.replace(' ', ' a ')}\n" for one in lines.split(", ")))
    found = faults(journal, {"a": card}, {"a": account} if account else {})
    return [name for name in found if found[name]]


def test_the_audit_sees_a_branch_that_lacks_work(tmp_path):
    repo = repository(tmp_path)
    (repo / "saved.txt").write_text(DONE.result)
    (repo / "stale.txt").write_text("work of run 1")
    (repo / "child.txt").write_text(DONE.result)
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Work")
    cards = {name: Card([], worktree=True) for name in ("saved", "stale", "absent")}
    cards["child"] = Card(["absent"], worktree=True)
    for name in cards:
        git(repo, "branch", f"kanban/{name}")
    assert not_on_branch(repo, cards, dict.fromkeys(cards, DONE)) == ["stale", "absent", "child"]


def test_the_audit_sees_each_broken_promise_of_landing(tmp_path):
    repo = repository(tmp_path)
    start = git(repo, "rev-parse", "main")

    def land(card, text, *options):
        (repo / f"{card}.txt").write_text(text)
        git(repo, "add", f"{card}.txt")
        git(repo, "commit", "-qm", card, *options)
        return git(repo, "rev-parse", "main")

    checked = [start, land("twice", "work of run 1"), land("twice", DONE.result), land("stale", "work of run 1")]
    forced = land("good", DONE.result, "--amend")
    unchecked = land("waiting", DONE.result)
    waits = Account("review", None, 0)
    accounts = {**dict.fromkeys(("good", "twice", "stale", "absent"), DONE), "waiting": waits, "off": waits}
    assert landing_faults(repo, start, accounts, [*checked, forced]) == {
        "done and not on the base": ["stale", "absent"],
        "landed twice": ["twice"],
        "landed and not done": ["waiting"],
        "forced moves": [forced],
        "unchecked moves": [unchecked],
    }


@pytest.mark.parametrize(
    ("counted", "wrong"),
    [
        (Count(2, 2000), False),
        (Count(2, 1999), True),
        (Count(3, 3000), True),
        (Count(3, 3000, unsure=1), False),
        (Count(2, 3001, unsure=1), True),
        (Count(1, 1000, unsure=1), True),
    ],
)
def test_the_audit_sees_spend_that_differs_from_the_bill(counted, wrong):
    assert bool(miscounted({"a": counted}, {"a": Count(2, 2000)}, largest=1000)) == wrong
