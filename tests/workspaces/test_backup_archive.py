import os

from crewboard.workspaces import backup_archive


def test_an_archive_is_written_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("as on FAT")

    (stick := tmp_path / "stick").mkdir()
    monkeypatch.setattr(os, "link", refuse)
    with backup_archive.writing(stick / "crew.tar.gz", backup_archive.Manifest("backup", "home", "host", ["default"])):
        pass
    assert os.listdir(stick) == ["crew.tar.gz"]
    assert backup_archive.unpack(stick / "crew.tar.gz", tmp_path).boards == ["default"]
