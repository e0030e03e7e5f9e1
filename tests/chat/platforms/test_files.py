"""Files through the real gateway and each platform's real SDK."""

import signal
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.chats import BROKEN, CUT, STALLED, Upload
from tests.support.chats.telegram import TOKEN, Telegram, media
from tests.support.cli import until


@pytest.fixture(params=["Telegram", "Feishu", "Discord", "Slack"])
def chat(request):
    with getattr(import_module(f"tests.support.chats.{request.param.lower()}"), request.param)() as fake:
        yield fake


def files_of(board, title):
    (card,) = [task for task in board.list() if task.title == title]
    return [(file.name, Path(file.path).read_bytes()) for file in board.attachments(card.id)]


def test_files_come_with_the_card_once_on_every_platform(chat, board, kanban):
    """The steps share a gateway, since starting one costs more than all of them."""
    board.pause()
    board.profiles_create("reader", command="true")
    chat.configure(board)
    kanban.gateway()
    until(lambda: chat.connected, "the bot to connect")

    chat.say("", user=chat.stranger, files=[Upload("intruder.txt", b"no")])
    chat.download_faults.append(CUT)
    chat.say("@reader Read it", files=[Upload("客户 简报.docx", b"the whole brief")], copies=2)
    chat.wait_for("Attached to")
    assert files_of(board, "Read it") == [("客户 简报.docx", b"the whole brief")]
    assert {upload.name for upload in chat.downloads} == {"客户 简报.docx"}

    photos = [Upload("", b"front", "photo"), Upload("", b"back", "photo")]
    chat.say("/kanban create Compare", files=photos, thread=chat.threads[0])
    chat.wait_for("Compare")
    assert [data for _, data in files_of(board, "Compare")] == [b"front", b"back"]

    chat.say("", files=[Upload("", b"not a sound", "voice")])
    chat.wait_for("I could not listen")
    chat.say("@reader Listen")
    chat.wait_for("Listen")
    ((name, data),) = files_of(board, "Listen")
    assert (Path(name).suffix, data) == (chat.voice_suffix, b"not a sound")
    until(lambda: not list(board.home.incoming.iterdir()), "the copies to be removed")


def test_a_kill_before_an_albums_caption_loses_no_part(board, kanban):
    def send(name, **fields):
        upload = Upload(name, name.encode())
        chat.uploads[upload.id] = upload
        chat.write(None, chat.group, **{"media_group_id": "1"} | media(upload) | fields)

    def kill_once_stored(gateway):
        until(lambda: not chat.unconfirmed, "the parts to be confirmed")
        gateway.send_signal(signal.SIGKILL)
        gateway.wait()

    board.pause()
    with Telegram() as chat:
        chat.configure(board)
        send("private.csv", media_group_id="2")
        send("strangers.csv", **{"from": {"id": int(chat.stranger), "is_bot": False, "first_name": "Eve"}})
        send("a.csv")
        kill_once_stored(kanban.gateway())
        send("b.csv", caption="/kanban create Sum")
        send("c.csv")
        kanban.gateway()
        chat.wait_for("Attached to")
    assert files_of(board, "Sum") == [(name, name.encode()) for name in ("a.csv", "b.csv", "c.csv")]
    assert len(chat.forms) == 1


def test_an_album_in_a_group_outlives_a_kill_during_its_download(board, kanban, capfd):
    board.pause()
    with Telegram() as chat:
        chat.configure(board)
        chat.download_faults.extend([STALLED, BROKEN])
        gateway = kanban.gateway()
        album = [Upload("a.csv", b"1,2"), Upload("../../b.csv", b"3,4")]
        said = chat.say("/kanban create Sum", files=album, thread=chat.threads[0])
        until(lambda: chat.downloads and not chat.unconfirmed, "the download to begin")
        gateway.send_signal(signal.SIGKILL)
        gateway.wait()
        assert board.list() == []
        kanban.gateway()
        chat.deliver(said)
        chat.wait_for("Attached to")
        chat.say("/kanban create Large", files=[Upload("scan.pdf", bytes((20 << 20) + 1))])
        chat.wait_for("Not taken: scan.pdf. It is over the 20 MB")
    assert len(board.list()) == 1
    assert files_of(board, "Sum") == [("a.csv", b"1,2"), ("b.csv", b"3,4")]
    log = "".join(capfd.readouterr())
    assert "telegram: connected" in log
    assert TOKEN not in log
