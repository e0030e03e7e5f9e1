import pytest

from crewboard import Board
from crewboard.domain.errors import Invalid
from crewboard.settings import masks, secrets


def save(home, name, text, encoding="utf-8-sig"):
    home.mkdir(exist_ok=True)
    (home / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))


def test_files_saved_on_windows_are_read_and_edited(board, home):
    save(home, "config.toml", '# 我的设置\nMax-Workers = 3\nMODEL = "ollama:small"\n')
    save(home, ".env", 'A_KEY=first\nexport B_KEY="second one"\n')
    assert (board.settings.max_workers, board.settings.model) == (3, "ollama:small")
    board.config_set("max_workers", "4")
    board.config_set("model", "")
    board.config_set("A_KEY", "changed")
    assert (board.settings.max_workers, board.settings.model) == (4, None)
    assert secrets.stored(board.home) == {"A_KEY": "changed", "B_KEY": "second one"}
    assert "我的设置" in (home / "config.toml").read_text()


@pytest.mark.parametrize(
    ("name", "text", "encoding", "cause"),
    [
        ("config.toml", "max_wrkers = 3", "utf-8", 'config.toml.*Did you mean "max_workers"'),
        ("config.toml", "max_workers = 0", "utf-8", "at least 1"),
        ("config.toml", "max_workers = true", "utf-8", "whole number"),
        ("config.toml", "tree_usd = nan", "utf-8", "finite"),
        ("config.toml", "\nmodel = ", "utf-8", "config.toml"),
        ("config.toml", "max_workers = 3", "utf-16-le", "UTF-8"),
        (".env", "A=1\nnot a setting", "utf-8", "line 2"),
        (".env", "KANBAN_MAX_WORKERS=many", "utf-8", "KANBAN_MAX_WORKERS"),
    ],
)
def test_bad_file_is_refused_with_its_cause(board, home, name, text, encoding, cause):
    save(home, name, text, encoding)
    with pytest.raises(Invalid, match=cause):
        board.list()


@pytest.mark.parametrize(("key", "value"), [("max_workers", "x"), ("KANBAN_MAX_WORKERS", "x"), ("nope", "1")])
def test_bad_value_is_never_saved(board, key, value):
    with pytest.raises(Invalid):
        board.config_set(key, value)
    assert board.settings.max_workers == 8


def test_env_file_beats_the_environment_which_beats_the_config(home, monkeypatch):
    save(home, "config.toml", "max_workers = 1\nmax_runs = 1\nmax_failures = 1\n")
    save(home, ".env", "KANBAN_MAX_WORKERS=3\n")
    monkeypatch.setenv("KANBAN_MAX_WORKERS", "2")
    monkeypatch.setenv("KANBAN_MAX_RUNS", "2")
    settings = Board().settings
    assert (settings.max_workers, settings.max_runs, settings.max_failures) == (3, 2, 1)


@pytest.mark.parametrize("value", ["it's", 'a "b" #c', "${HOME}", "back\\slash\\\\", "two\nlines", "密钥"])
def test_secret_is_stored_exactly(board, value):
    board.config_set("ODD_KEY", value)
    assert secrets.stored(board.home) == {"ODD_KEY": value}


def test_secret_is_masked_wherever_a_stream_splits_it():
    mask, text = masks.Masker(["sk-0123456789", "none"]), "none is sk-0123456789."
    for cut in range(len(text)):
        shown, held = mask.split(text[:cut])
        assert shown + mask(held + text[cut:]) == "none is [secret]."


def test_misspelt_variable_is_refused_wherever_it_is_set(kanban, home):
    meant = "Did you mean KANBAN_DAILY_USD?"
    assert meant in kanban.refused("list", env={"KANBAN_DAYLY_USD": "1"})
    assert meant in kanban.refused("config", "set", "KANBAN_DAILY_US", "1")
    (home / ".env").write_text("KANBAN_DAILY_USDS=1\n")
    assert meant in kanban.refused("list")
    kanban("config", "set", "KANBAN_DAILY_USDS", "")
    kanban("list", env={"KANBAN_API_KEY": "mine", "KANBAN_SERVICE_HOST": "10.0.0.1"})


@pytest.mark.parametrize("setting", ["api_key_env sk-abc", "base_url localhost:8080", "KANBAN_SEARCH_ENGINE google"])
def test_setting_that_cannot_work_is_refused(setting, board):
    with pytest.raises(Invalid):
        board.config_set(*setting.split())


def test_key_that_only_a_profile_names_is_masked(board):
    board.config_set("MY_LLM", "a-key-of-its-own")
    board.profiles_create("local", api_key_env="MY_LLM")
    assert board.create("Use a-key-of-its-own").title == "Use [secret]"


@pytest.mark.parametrize(("password", "hidden"), [("Sup3rSecret", True), ("postgres", False)])
def test_database_password_is_a_secret_unless_it_is_a_plain_word(board, password, hidden):
    board.config_set("SHOP_DB", f"postgresql://crew:{password}@db/crew")
    assert (password in board.current.mask.secrets) == hidden
