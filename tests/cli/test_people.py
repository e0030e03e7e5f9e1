"""What a person sees in a terminal."""

import os
import pty
import re
import signal
import subprocess

from wcwidth import wcswidth

from tests.support.cli import KANBAN


def test_list_aligns_chinese_and_shows_questions_and_the_hint(kanban, board):
    kanban("profiles", "create", "研究员", "--command", "true")
    board.create("调研看板", assignee="研究员", tenant="视频")
    asking = board.create("Paint\x1b[2J", tenant="acme")
    assert kanban("block", asking.id, "Which colour?").startswith(f"Blocked {asking.id} (unassigned): Paint")
    done = kanban.run("list")
    first, second = done.stdout.splitlines()
    assert wcswidth(first.partition("调研")[0]) == wcswidth(second.partition("Paint")[0])
    assert "[视频]" in first and "Which colour?" in second and "\x1b" not in done.stdout
    assert "kanban gateway start" in done.stderr
    assert kanban.run("list", "--json").stderr == ""
    assert f'kanban respond {asking.id} "continue"' in kanban("show", asking.id)
    board.pause()
    assert kanban.run("list").stderr == ""


def test_a_card_that_no_gateway_would_start_gets_no_hint_about_one(kanban):
    done = kanban.run("create", "for nobody")
    assert "(ready, unassigned)" in done.stdout and done.stderr == ""


def test_a_terminal_gets_colour_unless_it_declines(kanban, board):
    board.create("x")
    for no_colour in ("", "1"):
        screen, output = pty.openpty()
        kanban.start("list", stdout=output, env={"TERM": "xterm", "NO_COLOR": no_colour}).wait()
        assert (b"\x1b[" in os.read(screen, 4096)) == (not no_colour)
        os.close(screen)
        os.close(output)


def test_watch_prints_readable_lines_until_interrupted(kanban, board):
    card = board.create("写报告", tenant="acme")
    board.create("another tenant's")
    filters = ("--tenant", "acme", "--kinds", "created,blocked")
    watch = kanban.start("watch", "--after", "0", *filters, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert re.fullmatch(rf"\d\d:\d\d:\d\d  {card.id}  created +写报告 \(ada\)\n", watch.stdout.readline())
    board.comment(card.id, "left out")
    board.block(card.id, "How long?")
    assert watch.stdout.readline().endswith("blocked     How long? (ada)\n")
    watch.send_signal(signal.SIGINT)
    assert (watch.stderr.read(), watch.wait()) == ("", 130)


def test_graph_draws_each_card_once_and_mermaid_keeps_titles_as_text(kanban, board):
    top = board.create('say "hi" <b>')
    sides = [board.create(title, parents=[top.id]).id for title in ("left", "right")]
    last = board.create("merge", parents=sides)
    tree = kanban("graph")
    assert tree.count("merge") == 1 and f"{last.id} (see below)" in tree and "needs 2 cards" in tree
    chart = kanban("graph", "--mermaid")
    assert chart.startswith("flowchart TD\n") and chart.count("-->") == 4
    assert "say #34;hi#34; #60;b#62;" in chart


def test_log_follows_a_run_as_it_writes(kanban, board, tmp_path):
    go = tmp_path / "go"
    kanban("profiles", "create", "slow", "--command", f"echo 开始; until [ -e {go} ]; do sleep .02; done; echo end")
    card = board.create("x", assignee="slow")
    log = kanban.start("log", card.id, "-f", stdout=subprocess.PIPE, text=True)
    kanban.start("dispatch")
    assert log.stdout.readline() == "开始\n"
    go.touch()
    assert (log.stdout.read(), log.wait()) == ("end\n", 0)
    assert kanban("log", card.id, "--tail", "1") == "end\n"


def test_bash_completes_commands_flags_and_cards(board):
    card = board.create("x")
    script = 'eval "$(kanban completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _python_argcomplete kanban; '
    script += 'echo "${COMPREPLY[@]}"'
    env = {**os.environ, "PATH": f"{os.path.dirname(KANBAN)}:{os.environ['PATH']}"}
    for typed, offered in [("unbl", "unblock"), ("create --assi", "--assignee"), ("show t_", card.id)]:
        assert subprocess.check_output(["bash", "-c", script, "-", f"kanban {typed}"], env=env, text=True).split() == [
            offered
        ]
