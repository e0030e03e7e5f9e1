"""A secret is what the home declares, and a person is told when one is taken out of their text."""

import pytest

from crewboard import Board
from crewboard.board import inbox, notices
from crewboard.chat import handling
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.errors import Invalid
from crewboard.mcp import editor
from tests.support.model import call, steps

PAT = "ghp_0123456789abcdef"


def test_no_name_in_the_shell_is_guessed_at(kanban, board):
    shell = {"POSTGRES_PASSWORD": "postgres", "CACHE_KEY": "v2-linux-x64", "DATABASE_URL": "sqlite:///app.db"}
    text = "postgres v2-linux-x64 sqlite:///app.db"
    kanban("create", text, "--verify", f"echo {text}", env=shell)
    (card,) = board.list()
    assert (card.title, card.verify) == (text, f"echo {text}")


@pytest.mark.parametrize("name", ["GITHUB_PAT", "SENTRY_DSN", "X"])
def test_every_value_of_the_homes_env_is_masked(board, name):
    board.config_set(name, PAT)
    assert board.create(f"use {PAT}").title == "use [secret]"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KANBAN_MODEL", "deepseek:deepseek-flash"),
        ("AWS_REGION", "eu-central-1"),
        ("HTTPS_PROXY", "http://127.0.0.1:7890"),
        ("TELEGRAM_ALLOWED_USERS", "123456789"),
        ("NODE_ENV", "production"),
        ("LEVEL", "v1.2"),
        ("TOOLS", "/usr/bin"),
    ],
)
def test_ordinary_values_of_the_homes_env_are_left_alone(board, name, value):
    board.config_set(name, value)
    assert board.create(f"use {value}").title == f"use {value}"


def test_a_proxys_password_is_masked_and_a_value_can_be_declared_no_secret(board):
    board.config_set("HTTPS_PROXY", "http://ada:Pr0xyPass@127.0.0.1:7890")
    board.config_set("CLUSTER", "staging-eu-1")
    assert board.create("Pr0xyPass staging-eu-1").title == "[secret] [secret]"
    board.config_set("not_secret", "CLUSTER")
    assert board.create("Pr0xyPass staging-eu-1").title == "[secret] staging-eu-1"


@pytest.mark.parametrize(
    "profile",
    [
        'api_key_env = "MINE"',
        'env = [\n  "OTHER",  # not SHELLS\n  "MINE",\n]',
        'env = "OTHER, MINE"',
        '[mcp.wiki]\nurl = "https://wiki.invalid"\nheaders = { Authorization = "Bearer ${MINE}" }',
    ],
)
def test_variable_that_a_profile_names_is_masked_wherever_it_comes_from(board, monkeypatch, profile):
    monkeypatch.setenv("MINE", PAT)
    monkeypatch.setenv("SHELLS", "not-a-secret-1")
    board.profiles_create("role")
    (board.home.profiles / "role/profile.toml").write_text(f'description = "${{SHELLS}}"\n{profile}\n')
    with Board() as later:
        assert later.create(f"{PAT} not-a-secret-1").title == "[secret] not-a-secret-1"


def test_running_process_learns_of_a_variable_that_a_profile_names_later(board, monkeypatch):
    monkeypatch.setenv("MINE", PAT)
    board.profiles_create("role", command="true")
    assert board.create(PAT).title == PAT
    board.profiles_edit("role", env="MINE")
    assert board.create(PAT).title == "[secret]"


def test_worker_masks_a_secret_that_only_the_dispatcher_has(kanban, board, model, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/notes.txt").write_text(f"{PAT} sk-ant-0123456789")
    model.script = steps(call("read_file", path="notes.txt"), call("kanban_complete", summary="read"))
    board.profiles_create("deployer", command="true", env="DEPLOY")
    board.profiles_create("reader")
    board.profiles_create("shell", command="cat notes.txt; env")
    cards = [board.create("look", assignee=role, workspace=f"dir:{tmp_path}/work") for role in ("reader", "shell")]
    kanban("dispatch", env={"DEPLOY": PAT, "ANTHROPIC_API_KEY": "sk-ant-0123456789"})
    assert model.requests[-1].results == ["[secret] [secret]"]
    log = "".join(board.log(cards[1].id))
    assert log.startswith("[secret] [secret]")
    assert log.count("[secret]") == 2


def test_person_is_told_in_python_at_the_command_line_and_over_mcp(board, kanban, caplog):
    board.config_set("GITHUB_PAT", PAT)
    told = "Your text held the value of GITHUB_PAT, which was stored as [secret]."
    card = board.create(PAT)
    assert told in caplog.text
    assert told in kanban.run("comment", card.id, PAT).stderr
    (create,) = [offer for offer in editor.OFFERS if offer.verb.name == "create"]
    assert told in editor.call(create, board, {"title": PAT})


def test_chat_is_told_and_gets_no_broken_check(board):
    here = Address("telegram", "7")

    def reply_to(text):
        """The text is as the gateway stores it, which is masked."""
        with board.home_write() as tx:
            inbox.store(tx, Incoming(here, text, "7", "Ada", text))
        handling.drain(board, here)
        with board.read() as tx:
            return notices.latest_for(tx, here, 1)[0].content["text"]

    assert "Write $NAME in its place" in reply_to("/kanban create deploy --verify 'login [secret]'")
    assert "A secret in your message was stored as [secret]" in reply_to("/kanban create use [secret]")
    assert [card.title for card in board.list()] == ["use [secret]"]


def test_command_or_path_that_a_mask_would_break_is_refused(board, kanban, tmp_path):
    board.config_set("GITHUB_PAT", PAT)
    board.profiles_create("role", command="true")
    with pytest.raises(Invalid, match=r"value of GITHUB_PAT.*--env NAME"):
        board.create("push", verify=f"login {PAT}")
    with pytest.raises(Invalid, match="The workspace holds"):
        board.create("push", workspace=f"dir:{tmp_path}/{PAT}")
    with pytest.raises(Invalid, match="The command holds"):
        board.cron_add("@daily", "push", assignee="role", verify=f"login {PAT}")
    workflow = f"title: Push\nsteps:\n  push:\n    assignee: role\n    verify: login {PAT}\n"
    with pytest.raises(Invalid, match="The command holds"):
        board.workflow(workflow)
    assert board.list() == board.cron_list() == []


def test_check_gets_a_secret_in_the_way_that_the_refusal_gives(board, kanban):
    board.config_set("GITHUB_PAT", PAT)
    board.profiles_create("role", command="true", env="GITHUB_PAT")
    card = board.create("push", assignee="role", verify=f'test "${{#GITHUB_PAT}}" = {len(PAT)}')
    kanban("dispatch")
    assert board.show(card.id).task.status == "done"
