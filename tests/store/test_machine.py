import os

import pytest

from crewboard import Board
from crewboard.domain.errors import StorageError
from crewboard.store import mounts


@pytest.mark.parametrize(
    ("table", "refused"),
    [
        ("a / ext4 rw 0 0\nb {home} nfs4 rw 0 0", True),
        ("a / fuse.sshfs rw 0 0", True),
        ("a / nfs rw 0 0\nb {home} ext4 rw 0 0", False),
        ("a / ext4 rw 0 0\nb {home} autofs rw 0 0\nc {home} cifs rw 0 0", True),
        ("a / ext4 rw 0 0\nb {home}/boa nfs rw 0 0", False),
    ],
)
def test_a_home_on_a_network_file_system_is_refused(tmp_path, monkeypatch, table, refused):
    home = tmp_path.resolve() / "my 家"
    monkeypatch.setattr(mounts, "TABLE", tmp_path / "mounts")
    mounts.TABLE.write_text(table.format(home=str(home).replace(" ", "\\040")), "utf-8")
    if refused:
        with pytest.raises(StorageError, match="network file system"), Board(home=home) as board:
            board.create("a")
    else:
        with Board(home=home) as board:
            board.create("a")
    assert (home / "boards/default").exists() is not refused


@pytest.mark.parametrize("ruin", [lambda file: os.truncate(file, 8192), os.unlink])
def test_an_open_board_acknowledges_no_write_once_its_file_is_ruined(home, ruin):
    with Board() as board:
        board.create("before")
        ruin(home / "boards/default/kanban.db")
        with pytest.raises(StorageError, match=r"kanban\.db"):
            board.create("after")
