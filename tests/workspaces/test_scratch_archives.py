import os
import tarfile

import pytest

from crewboard.domain.errors import Invalid, TooLarge
from crewboard.workspaces import scratch_archives


def test_a_folder_comes_back_whole_in_place_of_what_was_there(tmp_path):
    (source := tmp_path / "source/空 folder").mkdir(parents=True)
    (source / "run.sh").write_text("echo 你好")
    (source / "run.sh").chmod(0o755)
    os.link(source / "run.sh", source / "twin")
    (source / "inward").symlink_to(source / "run.sh")
    (source / "outward").symlink_to(tmp_path)
    os.mkfifo(source / "pipe")
    (copy := tmp_path / "copy").mkdir()
    (copy / "stale").touch()
    with (tmp_path / "snapshot").open("wb") as file:
        assert scratch_archives.pack(source.parent, file, 10_000)
    scratch_archives.unpack(tmp_path / "snapshot", copy, 10_000)
    (inner,) = copy.iterdir()
    assert sorted(os.listdir(inner)) == ["inward", "outward", "run.sh", "twin"]
    assert (inner / "twin").read_text() == "echo 你好"
    assert os.access(inner / "run.sh", os.X_OK)
    assert (inner / "inward").resolve() == inner / "run.sh"
    assert (inner / "outward").readlink() == tmp_path
    with pytest.raises(TooLarge, match="scratch_bytes"):
        scratch_archives.unpack(tmp_path / "snapshot", copy, 1000)


@pytest.mark.parametrize("name", ["../../outside/x", "{outside}/x", "link/x", "link", "hard"])
def test_a_snapshot_cannot_write_outside_its_folder(tmp_path, name):
    (outside := tmp_path / "outside").mkdir()
    (folder := tmp_path / "folder").mkdir()
    (folder / "kept").touch()
    link, entry = tarfile.TarInfo("link"), tarfile.TarInfo(name.format(outside=outside))
    link.type, link.linkname = tarfile.SYMTYPE, str(outside)
    if name == "hard":
        entry.type, entry.linkname = tarfile.LNKTYPE, str(folder / "kept")
    with tarfile.open(tmp_path / "snapshot", "w") as archive:
        archive.addfile(link)
        archive.addfile(entry)
    with pytest.raises(Invalid, match="damaged"):
        scratch_archives.unpack(tmp_path / "snapshot", folder, 10_000)
    assert (os.listdir(outside), os.listdir(folder)) == ([], ["kept"])
