"""A verb is declared once, and every surface finds it."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crewboard
from crewboard import Board
from crewboard.access.actor import Surface
from crewboard.api import methods
from crewboard.calls import manual, remote
from crewboard.calls.parser import spellings
from crewboard.calls.registry import load
from crewboard.runs.sessions import BoardSession
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.dashboard import Dashboard
from tests.support.kernel import on_sqlite

GREET = '''
from crewboard.access.session import Session
from crewboard.calls.parameters import TaskId
from crewboard.calls.registry import verb
from crewboard.calls.verb import Permission, Section


@verb(permission=Permission.READ, section=Section.LOOK, render=lambda text, _: [f"{text}!"])
def greet(session: Session, task_id: TaskId, *, word: str = "Hello") -> str:
    """Greet a card.

    Args:
        task_id: The card.
        word: What to say.
    """
    with session.read() as tx:
        return f"{word}, {session.card(tx, task_id).title}"
'''


@pytest.fixture
def source_with_greet(tmp_path, monkeypatch):
    """Commands run from a copy of the source that has one more file."""
    copy = shutil.copytree(Path(crewboard.__file__).parent, tmp_path / "src" / "crewboard")
    (copy / "verbs" / "manners.py").write_text(GREET)
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))


@on_sqlite
@pytest.mark.usefixtures("no_writer")
def test_a_new_verb_is_one_function(source_with_greet, board, kanban):
    task = board.create("world")
    assert kanban("greet", task.id) == "Hello, world!\n"
    assert re.search(r"\nLook\n(  .*\n)*  greet +Greet a card", kanban("--help"))
    assert "Usage: kanban greet ID [options]" in kanban("greet", "--help")

    program = f"import crewboard; print(crewboard.Board().greet({task.id!r}))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "Hello, world\n"

    with Dashboard(kanban).http as http:
        assert http.get("/api/greet", params={"task_id": task.id, "word": "Hi"}).json() == "Hi, world"

    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        until(lambda: chat.connected, "the bot to connect")
        chat.say(f"/kanban greet {task.id} --word 你好")
        assert chat.wait_for("world").text == "你好, world!"


def test_python_has_a_method_for_every_verb_and_none_hides_another_attribute():
    verbs = methods.by_method_name()
    assert len(verbs) == len(remote.offered(Surface.PYTHON))
    for name, verb in verbs.items():
        assert inspect.unwrap(getattr(Board, name)) is verb.body
        assert not hasattr(BoardSession, name)


def test_a_group_that_is_also_a_verb_is_in_one_module():
    """A command stops looking at the module that has a verb of its first word."""
    listed = spellings()
    for name, verb in listed.items():
        if whole := listed.get(name.split()[0]):
            assert verb.body.__module__ == whole.body.__module__, name


def test_every_listed_verb_has_help(kanban):
    assert "Usage: kanban COMMAND" in kanban()
    assert "--mermaid" in kanban("graph", "--help")
    for name, verb in remote.offered(Surface.TERMINAL).items():
        assert verb.summary and all(parameter.help for parameter in verb.parameters)
        assert manual.help_text(name).startswith(f"Usage: kanban {name}")


def test_a_verb_without_a_section_is_no_command_or_route(kanban):
    unlisted = [name for name, verb in load().items() if verb.section is None]
    assert unlisted
    assert not remote.offered().keys() & unlisted
    in_help = {verb.name for groups in manual.sections().values() for verbs in groups.values() for verb in verbs}
    assert in_help.isdisjoint(unlisted)
    assert "There is no command" in kanban.refused(*min(unlisted).split(), code=2)
