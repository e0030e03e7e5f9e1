import pytest

from crewboard import Board, CrewboardError
from crewboard.board import brandings

LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" width="80" height="20"><text y="15">ACME</text></svg>'


@pytest.fixture
def logo(tmp_path):
    file = tmp_path / "acme.svg"
    file.write_bytes(LOGO)
    return str(file)


def logo_of(board, tenant):
    with board.read() as tx:
        return brandings.logo_of(tx, tenant)


def test_each_part_is_set_and_cleared_by_itself(board, logo):
    board.branding_set("acme", name="Acme", color="F00", logo=logo)
    changed = board.branding_set("acme", name="")
    assert (changed.name, changed.color, changed.logo) == (None, "#ff0000", "acme.svg")
    assert logo_of(board, "acme") == LOGO
    board.branding_set("acme", logo="")
    assert logo_of(board, "acme") is None
    board.branding_rm("acme")
    assert board.branding_list() == []


def test_bad_input_changes_nothing(board):
    cases = {"not a colour": {"color": "teal"}, "cannot be drawn": {"logo": __file__}, "no file": {"logo": "gone.png"}}
    for words, given in cases.items():
        with pytest.raises(CrewboardError, match=words):
            board.branding_set("acme", name="Acme", **given)
    assert board.branding_list() == []


def test_a_backup_has_the_branding_and_a_purge_takes_it(board, logo, tmp_path, monkeypatch):
    board.branding_set("acme", logo=logo)
    board.branding_set("birch", name="Birch")
    board.backup(str(tmp_path / "backup.tar.gz"))
    assert "Erased 1 branding" in str(board.purge(tenant="acme", yes=True))
    assert [one.tenant for one in board.branding_list()] == ["birch"]
    monkeypatch.setenv("KANBAN_HOME", str(tmp_path / "other"))
    monkeypatch.delenv("KANBAN_DATABASE_URL", raising=False)
    with Board() as other:
        other.restore(str(tmp_path / "backup.tar.gz"))
    with Board() as other:
        assert logo_of(other, "acme") == LOGO
