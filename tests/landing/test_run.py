"""`kanban run`, while its cards land."""

import subprocess
import sys

from crewboard.dispatch import landers
from tests.support.git import git


def test_run_names_each_landed_card_in_order(crew, kanban, board):
    board.profiles_create("planner", command=board.profiles_show("coder").command, may_assign=["coder"])
    create = 'kanban create {} --assignee coder {} | grep -o "t_[0-9a-f]*"'
    goal = crew.card("The goal", assignee="planner", workspace="scratch")
    plan = f"""cd {crew.scripts}; test -e planned && exit; touch planned
    a=$({create.format("First", "")}); b=$({create.format("Second", "--parent $a")})
    echo touch a > $a; echo touch b > $b"""
    crew.script(goal, plan)

    done = kanban.run("run", "--resume", goal.id)

    ids = {card.title: card.id for card in board.list()}
    first, second = (git(crew.repo, "rev-parse", name)[:12] for name in ("main^", "main"))
    lines = f"{ids['First']} landed on main as {first}: First\n{ids['Second']} landed on main as {second}: Second\n"
    assert lines in done.stderr


def test_run_waits_out_a_failed_fetch(pushing, kanban, board):
    card = pushing.queued("echo one > one.txt")
    away = pushing.remote.rename(pushing.remote.with_name("away"))
    process = kanban.start("run", "--resume", card.id, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True)
    assert any("is tried again" in line for line in process.stderr)

    away.rename(pushing.remote)
    landers.look_again(board)  # in place of the queue's 15 s

    assert process.wait(60) == 0
    assert pushing.on_main("one.txt", pushing.remote) == "one"


def test_run_gives_up_on_a_remote_that_stays_away(pushing):
    card = pushing.queued("echo one > one.txt")
    pushing.remote.rename(pushing.remote.with_name("away"))
    impatient = "import runpy, crewboard.cli.run as run; run._PATIENCE = 0.2"
    impatient += "; runpy.run_module('crewboard', run_name='__main__')"

    done = subprocess.run(
        [sys.executable, "-c", impatient, "run", "--resume", card.id], capture_output=True, check=False
    )

    assert done.returncode == 1
    assert b"is tried again" in done.stderr and b"cannot land on main" in done.stderr
