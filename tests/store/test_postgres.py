import pytest

from crewboard import Board
from crewboard.domain.errors import StorageError


@pytest.mark.parametrize(
    ("scheme", "password"),
    [
        ("postgresql+psycopg", "hunter2hunter"),
        ("Postgresql", "hunter2hunter"),
        *(("postgresql", f"hunter{mark}hunter") for mark in ("%", " ", "@", "/", "%ff")),
    ],
)
def test_a_malformed_address_is_refused_without_its_password(postgres, monkeypatch, scheme, password):
    monkeypatch.setenv("KANBAN_DATABASE_URL", f"{scheme}://crew:{password}@127.0.0.1:{postgres.port}/crew")
    with Board() as board, pytest.raises(StorageError, match="malformed") as refusal:
        board.list()
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused(postgres, kanban, encoding):
    postgres.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    refusal = kanban.refused("create", "привет", env={"KANBAN_DATABASE_URL": postgres.url(encoding.lower())})
    assert f"its encoding is {encoding}" in refusal


def test_text_is_kept_and_found_whatever_the_locale(database, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    with Board() as board:
        card = board.create("ПРИВЕТ, мир ΟΔΟΣ")
        for words in ("привет", "МИР", "ΟΔΟΣ"):
            assert [found.title for found in board.list(search=words)] == [card.title]
        assert board.list(search="".join([*filter(str.islower, map(chr, range(128, 8000)))][:500])) == []
