"""A path that becomes a link just after its check, as a background process could make it."""

import errno
import os

import pytest

from crewboard.agent import paths
from crewboard.documents import branding, page_images, photos
from crewboard.domain.errors import Invalid
from crewboard.settings.checked_paths import CheckedPath
from crewboard.workspaces import local_store
from tests.support.model import call

NOTES = "sub/notes.txt"


@pytest.fixture
def work(tmp_path):
    for folder, text in ("work", "ours"), ("outside", "ours PRIVATE"):
        (tmp_path / folder / "sub").mkdir(parents=True)
        (tmp_path / folder / NOTES).write_text(text)
    (tmp_path / "outside/sub/PRIVATE").touch()
    return tmp_path / "work"


def swap(work, name):
    if not (work / name).is_symlink():
        (work / name).rename(work.parent / "aside")
        (work / name).symlink_to(work.parent / "outside" / name)


def swap_after(monkeypatch, module, check, work, name):
    """Let each check see the path as it was, and put the link there as the check ends."""
    original = getattr(module, check)

    def checked(*arguments):
        if (work / name).is_symlink():
            (work / name).unlink()
            (work.parent / "aside").rename(work / name)
        path = original(*arguments)
        swap(work, name)
        return path

    monkeypatch.setattr(module, check, checked)


@pytest.mark.parametrize("name", ["sub", NOTES])
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": NOTES}),
        ("list_files", {"path": "sub"}),
        ("search_files", {"regex": "ours", "path": "sub"}),
        ("write_file", {"path": NOTES, "content": "new"}),
        ("write_file", {"path": "sub/deeper/new.txt", "content": "new"}),
        ("edit_file", {"path": NOTES, "edits": [{"old": "ours", "new": "new"}]}),
        ("write_workbook", {"path": "sub/a.xlsx", "sheets": [{"name": "A", "rows": [["a"], [1]]}]}),
    ],
)
def test_a_tool_neither_reads_nor_writes_outside(agent, home, work, monkeypatch, name, tool, arguments):
    (home / "profiles/writer/profile.toml").write_text('toolsets = ["code", "report"]\n')
    swap_after(monkeypatch, paths, "_resolved", work, name)
    (told,) = agent.results(call(tool, **arguments), agent.card(workspace=f"dir:{work}"))
    outside = work.parent / "outside"
    assert (work.parent / "aside").exists() and "PRIVATE" not in told
    assert sorted(os.listdir(outside / "sub")) == ["PRIVATE", "notes.txt"]
    assert (outside / NOTES).read_text() == "ours PRIVATE"


@pytest.mark.parametrize("name", ["sub", NOTES])
def test_an_artifact_is_not_copied_from_outside(work, tmp_path, name):
    path = local_store.locate(NOTES, work, [work], 100)
    swap(work, name)
    with pytest.raises(OSError, match=NOTES):
        local_store.keep(tmp_path / "store", "t_1", path)
    assert not os.listdir(tmp_path / "store")


@pytest.mark.parametrize("name", ["sub", NOTES])
def test_no_reader_of_documents_or_images_follows_the_link(work, name):
    swap(work, name)
    for read in branding.read_image, lambda path: page_images.page_image(path, 1), photos.prepare:
        with pytest.raises((OSError, Invalid)) as refusal:
            read(CheckedPath(work, NOTES))
        assert (refusal.value.__context__ or refusal.value).errno in (errno.ELOOP, errno.ENOTDIR)


def test_a_pipe_in_its_place_does_not_hang_the_reader(work):
    os.mkfifo(work / "pipe")
    with pytest.raises(OSError, match="Not an ordinary file"):
        CheckedPath(work, "pipe").read_bytes()


def test_it_cannot_be_used_by_name(work):
    with pytest.raises(TypeError, match="follow no link"):
        CheckedPath(work, NOTES).write_text("new")
    assert (work / NOTES).read_text() == "ours"
