import json
import sys

import pytest

from crewboard import Board
from tests.support.cli import until
from tests.support.workers import HELD, alive, now, outcomes, reaches, release, working, workspace

PLANNER = """
case "$(cat)" in
  *"part done"*) kanban complete --summary merged --metadata '{"parts": 1}' ;;
  *"blue"*) kanban create part --assignee part && kanban wait ;;
  *) kanban block "$KANBAN_TASK" "Which colour?"; sleep 100 ;;
esac
exit 3
"""


def work(board, kanban, command, env=None, **options):
    board.profiles_create("worker", command=command, **options)
    card = board.create("card", assignee="worker", tenant="acme")
    kanban("dispatch", env=env)
    return now(board, card)


def log_of(board, card):
    return "".join(board.log(card.id))


def test_a_command_blocks_creates_waits_and_completes_by_itself(board, kanban):
    board.config_set("grace_seconds", "0.3")
    board.profiles_create("part", command="echo part done")
    card = work(board, kanban, PLANNER, may_assign="part")
    assert (card.status, card.block_reason) == ("blocked", "Which colour?")
    board.answer(card.id, "blue")
    kanban("dispatch")
    assert outcomes(board, card) == ["blocked", "waiting", "completed"]
    assert (now(board, card).result, board.runs(card.id)[-1].metadata) == ("merged", {"parts": 1})


CALLS = f"""
calls() {{
  kanban comment "$KANBAN_TASK" "$1 中文"; echo "exit $?"
  kanban show t_00000000 --json; echo "exit $?"
  kanban comment --nonsense; echo "exit $?"
}}
calls same > supervisor.txt 2>&1
(export ANOTHER=variable; calls same > itself.txt 2>&1)
echo piped | kanban comment "$KANBAN_TASK" -
'{sys.executable}' -c 'import subprocess, sys; subprocess.run(sys.argv[1:])' kanban comment "$KANBAN_TASK" closed
echo made > made.txt && kanban complete --artifact made.txt
"""


def test_a_command_means_the_same_whether_or_not_the_supervisor_carries_it_out(board, kanban):
    card = work(board, kanban, CALLS)
    printed = (workspace(board, card) / "supervisor.txt").read_text()
    assert printed == (workspace(board, card) / "itself.txt").read_text()
    assert [line for line in printed.splitlines() if line.startswith("exit")] == ["exit 0", "exit 1", "exit 2"]
    shown = board.show(card.id)
    assert [one.body.strip() for one in shown.comments] == ["same 中文", "same 中文", "piped", "closed"]
    assert [file.name for file in shown.files] == ["made.txt"]


def test_a_commands_verdict_starts_no_second_copy_of_the_program(board, kanban):
    without_program = 'sed "s#[^ ]*/kanban #/bin/false #" "$(command -v kanban)" > only_client'
    card = work(board, kanban, f"{without_program}; sh only_client complete --summary served")
    assert (card.status, card.result) == ("done", "served")


def test_a_command_finds_a_database_that_only_the_dispatchers_environment_names(postgres_url, kanban):
    with Board() as board:
        assert work(board, kanban, "kanban complete --summary found").result == "found"


@pytest.mark.parametrize("fork", ["true", "false"])
def test_the_environment_is_the_allow_list_and_what_the_profile_names(board, kanban, fork):
    board.config_set("fork_workers", fork)
    board.config_set("OTHER_API_KEY", "another-profiles-key")
    outside = {"STRAY": "1", "WANTED": "yes", "LC_TIME": "C", "AWS_SECRET": "not-for-workers"}
    dump = f"'{sys.executable}' -c 'import os, json; print(json.dumps(dict(os.environ)))' > env.json"
    board.profiles_create("worker", command=dump, env="WANTED")
    card = board.create("card", assignee="worker", tenant="acme")
    kanban("dispatch", env=outside)
    seen = json.loads((workspace(board, card) / "env.json").read_text())
    own = {
        "KANBAN_HOME": str(board.home.path),
        "KANBAN_BOARD": "default",
        "KANBAN_TASK": card.id,
        "KANBAN_SUPERVISOR": seen["KANBAN_SUPERVISOR"],
        "KANBAN_RUN": "1",
        "KANBAN_PROFILE": "worker",
        "KANBAN_WORKSPACE": str(workspace(board, card)),
        "KANBAN_TENANT": "acme",
        "HERMES_TENANT": "acme",
        "WANTED": "yes",
        "LC_TIME": "C",
    }
    assert own.items() <= seen.items()
    usual = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_", "SSL_CERT_")
    by_the_shell = ("PWD", "OLDPWD", "SHLVL", "_")
    rest = [name for name in seen.keys() - own.keys() if not name.startswith(usual + by_the_shell)]
    assert set(rest) <= {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"}


def test_a_long_log_keeps_its_start_and_end_and_the_run_goes_on(board, kanban):
    board.config_set("log_bytes", "4096")
    card = work(board, kanban, "echo first; yes 看板 | head -n 100000; echo last")
    log = log_of(board, card)
    assert card.status == "done" and card.result.endswith("last")
    assert log.startswith("first") and log.rstrip().endswith("last") and log.count("middle was cut") == 1
    assert board.home.log("default", card.id, 1).stat().st_size <= 4096


@pytest.mark.parametrize("variable", ["SERVICE_API_KEY", "PLAINLY_NAMED"])
def test_a_secret_printed_in_two_chunks_is_stored_nowhere(board, kanban, variable):
    secret = "sk-0123456789abcdef"
    halves = f'printf %.9s "${variable}"; sleep 0.1; echo "${{{variable}#?????????}}"'
    card = work(board, kanban, halves, env={variable: secret}, api_key_env=variable)
    assert card.result == log_of(board, card).strip() == "[secret]"
    assert not [file for file in board.home.path.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]


def test_a_script_that_signals_its_own_group_spares_its_supervisor(board, kanban):
    card = work(board, kanban, "sleep 100 & trap '' TERM; kill 0; echo tidy")
    assert (card.result, outcomes(board, card)) == ("tidy", ["completed"])


def test_a_failing_command_gives_up_with_its_own_words(board, kanban):
    board.config_set("backoff_seconds", "0.1")
    card = work(board, kanban, "echo no such input >&2; exit 7")
    assert "exited with code 7. no such input" in card.block_reason
    assert outcomes(board, card) == ["failed"] * 3


def test_a_slip_in_the_settings_costs_no_running_work(board, kanban):
    board.profiles_create("held", command=f"{HELD}; sleep 0.7")
    kanban.gateway()
    card = board.create("card", assignee="held")
    _, pid = working(board, card)
    board.home.config.write_text("max_workers = = 3")
    (workspace(board, card) / "go").touch()
    until(lambda: not alive(pid))
    board.catalog.ring("default")
    until(lambda: "config.toml" in board.home.gateway_log.read_text(), "the gateway to complain")
    board.home.config.write_text("max_workers = 3")
    assert release(board, card).result == "finished"
    assert outcomes(board, card) == ["completed"]


def test_a_home_with_spaces_and_chinese_works_on_a_minimal_path(kanban, tmp_path):
    env = {"KANBAN_HOME": str(tmp_path / "我的 看板 home"), "PATH": "/nowhere", "LC_ALL": "C"}
    with Board(home=env["KANBAN_HOME"]) as board:
        board.profiles_create(
            "worker", command='grep -o 调研 > 结果.txt && kanban complete --summary "$(cat 结果.txt)"'
        )
        kanban.gateway(env=env)
        assert reaches(board, board.create("调研", assignee="worker"), "done").result == "调研"
