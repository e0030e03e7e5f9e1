"""A project's own `.env`: an agent sees its names and can add to it, and no value reaches the model."""

import pytest

from crewboard.settings import env_files
from tests.support import needs
from tests.support.model import call

ENV = """# was hunter0
export DB_PASSWORD=hunter1 # or hunter2
#OLD_KEY=hunter3
EMPTY=

PEM="-----BEGIN-----
hunter4=
-----END-----"
hunter5
"""
SHOWN = "#[secret]\nexport DB_PASSWORD=[secret]\n#OLD_KEY=[secret]\nEMPTY=\n\nPEM=[secret]\n[secret]\n"


def test_reading_and_searching_show_only_names(use, folder):
    (folder / ".env").write_text(ENV)
    (folder / ".env.local").write_text(ENV, encoding="utf-16")
    (folder / "link.txt").symlink_to(".env")
    (folder / ".env.example").write_text("DB_PASSWORD=changeme\n")
    reads = [call("read_file", path=path) for path in (".env", ".env.local", "link.txt", ".env.example")]
    searches = call("search_files", text="hunter") + call("search_files", text="db_pass", path=".env")
    assert use(sum(reads[1:], reads[0]) + searches) == [
        SHOWN,
        f"[Read as utf-16-le.]\n{SHOWN}",
        SHOWN,
        "DB_PASSWORD=changeme\n",
        "No matches.",
        ".env:2: export DB_PASSWORD=[secret]",
    ]


def test_an_edit_gives_no_value_away_and_loses_none(use, folder):
    (folder / ".env").write_bytes(ENV.replace("\n", "\r\n").encode())
    right, wrong, renamed, replaced, _ = use(
        call("edit_file", path=".env", old="DB_PASSWORD=hunter1", new="x")
        + call("edit_file", path=".env", old="DB_PASSWORD=hunter9", new="x")
        + call("edit_file", path=".env", old="DB_PASSWORD=", new="")
        + call("write_file", path=".env", content="PORT=80\n")
        + call("edit_file", path=".env", old="EMPTY=\n", new="EMPTY=\nPORT=80\n")
    )
    assert right == wrong
    assert "Leave its line as it is" in renamed
    assert "would erase values" in replaced
    assert (folder / ".env").read_bytes().decode() == ENV.replace("EMPTY=\n", "EMPTY=\nPORT=80\n").replace("\n", "\r\n")


def test_writing_back_what_was_shown_keeps_the_values(use, folder):
    (folder / ".env").write_text(ENV)
    use(call("write_file", path=".env", content=SHOWN + "PORT=80\n"))
    assert (folder / ".env").read_text() == ENV + "PORT=80\n"


def test_which_files_are_hidden():
    hidden = [".env", ".ENV.production", ".envrc", "prod.env", ".env~", ".env-prod", ".env_local", "prod.env~"]
    shown = ["env", "env.py", ".env.example", ".env.local.sample", "example.env", "vite-env.d.ts", ".environment"]
    shown += [".env-example", ".env_sample"]
    assert list(filter(env_files.is_one, hidden + shown)) == hidden


@pytest.mark.parametrize("toolset", ["files", "code"])
def test_no_other_file_gives_a_value_away(use, folder, agent, toolset):
    agent.board.profiles_edit("writer", toolsets=toolset)
    (folder / "keys.txt").write_text("STRIPE_KEY=sk_madeup_1111\nPIN=4711\n")
    (folder / ".env").symlink_to("keys.txt")
    (folder / "app.log").write_text("using sk_madeup_1111\n")
    reads = call("read_file", path="keys.txt") + call("read_file", path="app.log")
    search = {"files": {"text": "madeup"}, "code": {"regex": "madeup"}}[toolset]
    copy, log, found = use(reads + call("search_files", **search))
    assert "STRIPE_KEY=[secret]" in copy and "PIN=[secret]" in copy
    assert "using [secret]" in log
    assert found.startswith("No matches.")


def test_code_that_shares_a_plain_value_is_shown_as_it_is(use, folder):
    example = "API=http://api4test.example\n"
    (folder / ".env.example").write_text(example)
    (folder / ".env").write_text(f"{example}DB_PASSWORD=postgres\nSETTINGS=shop.settings\nNODE_ENV=production\n")
    code = (
        "FROM postgres\nENV NODE_ENV=production\nCMD serve shop.settings http://api4test.example http://localhost:80\n"
    )
    (folder / ".env.local").write_text("URL=http://localhost:80\nREGION=us-east-1\nSESSION_KEY=session_id\n")
    code += "LABEL us-east-1 session_id\n"
    (folder / "Dockerfile").write_text(code)
    assert use(call("read_file", path="Dockerfile") + call("read_file", path=".env.example")) == [code, example]


def test_a_random_value_and_a_urls_password_are_masked_whatever_their_names(use, folder):
    (folder / ".env").write_text("HOOK=https://chat.test/T0a1B2c3D4\nDB=postgres://app:Hunter-22@db/shop\n")
    (folder / "app.log").write_text("https://chat.test/T0a1B2c3D4 postgres://app:Hunter-22@db/shop\n")
    assert use(call("read_file", path="app.log")) == ["[secret] postgres://app:[secret]@db/shop\n"]


@pytest.mark.parametrize(
    "writing",
    [
        call("write_file", path="app.py", content="KEY = '[secret]'\n"),
        call("edit_file", path="app.py", old="None", new="'[secret]'"),
        call("terminal", command="echo \"KEY = '[secret]'\" > app.py"),
    ],
    ids=["write", "edit", "terminal"],
)
def test_the_mask_is_written_only_when_the_agent_insists(use, folder, agent, writing):
    needs.program("bwrap", "bubblewrap")
    agent.board.profiles_edit("writer", toolsets="files,terminal")
    (folder / "app.py").write_text("KEY = None\n")
    (refused,) = use(writing)
    assert "only stands for a value" in refused and (folder / "app.py").read_text() == "KEY = None\n"
    agent.run(writing, writing, call("kanban_complete"), card=agent.card(workspace=f"dir:{folder}"))
    assert (folder / "app.py").read_text() == "KEY = '[secret]'\n"


def test_a_value_stays_masked_after_its_file_is_renamed(use, folder, agent):
    needs.program("bwrap", "bubblewrap")
    agent.board.profiles_edit("writer", toolsets="files,terminal")
    (folder / ".env").write_text("STRIPE_KEY=sk_madeup_1111\n")
    commands = call("terminal", command="mv .env old") + call("terminal", command="cat old")
    assert use(commands + call("read_file", path="old"))[1:] == [
        "STRIPE_KEY=[secret]\n[Exit 0]",
        "STRIPE_KEY=[secret]\n",
    ]


def test_the_terminal_prints_no_value(use, folder, agent):
    needs.program("bwrap", "bubblewrap")
    agent.board.profiles_edit("writer", toolsets="terminal")
    (folder / "api").mkdir()
    (folder / "api/.env").write_text('PIN=4711\nSTAGE=production\nexport DB="postgres://app:Hunter-22@db/shop" # live')
    commands = ["cat api/.env", ". api/.env; echo $STAGE $DB", "echo wrong password: Hunter-22"]
    calls = [call("terminal", command=command) for command in commands]
    assert use(sum(calls[1:], calls[0])) == [
        "PIN=[secret]\nSTAGE=[secret]\nexport DB=[secret]\n[Exit 0]",
        "production [secret]\n[Exit 0]",
        "wrong password: [secret]\n[Exit 0]",
    ]


def test_a_failed_check_prints_no_value(agent, folder, kanban):
    needs.program("bwrap", "bubblewrap")
    (folder / ".env").write_text("TOKEN=Hunter-22-xyz\n")
    agent.board.profiles_create("idle", command="true")
    check = '. ./.env; echo "refused $TOKEN"; false'
    card = agent.board.create("a card", assignee="idle", workspace=f"dir:{folder}", verify=check, max_retries=1)
    kanban("dispatch")
    assert agent.board.show(card.id).runs[-1].error.endswith("refused [secret]")


def test_an_edit_of_a_cards_env_file_goes_to_a_copy_that_keeps_its_values(agent, board, folder, tmp_path):
    (tmp_path / ".env").write_text("OLD_NAME=hunter2\n")
    card = agent.card(workspace=f"dir:{folder}")
    board.attach(card, str(tmp_path / ".env"))
    miss = call("edit_file", path=".env", old="hunter2", new="x")
    refusal, done = agent.results(miss + call("edit_file", path=".env", old="OLD_NAME", new="# A note\nOLD_NAME"), card)
    assert "That text is not in .env" in refusal
    assert "new copy" in done
    assert (folder / ".env").read_text() == "# A note\nOLD_NAME=hunter2\n"
