import os
import shutil
import subprocess
import sys
from pathlib import Path

import crewboard
from crewboard.store.database import migrations
from tools import option_fields

DECLARATIONS = '''
@Option(editable=NOT_ENDED)
def colour(session: Session, spec: TaskSpec, typed: str) -> None:
    """Its colour."""
    spec.task.colour = typed.lower()


@Option(default=False)
def urgent(session: Session, spec: TaskSpec, wanted: bool) -> None:
    """It cannot wait."""
    spec.task.urgent = wanted


'''

MIGRATION = """
ALTER TABLE tasks ADD COLUMN colour TEXT;
ALTER TABLE tasks ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
"""

USE = """
import pytest
from crewboard import Board, CrewboardError
from crewboard.calls.parser import parse

with Board() as board:
    board.profiles_create("writer", model="ollama:small")
    colour = lambda task_id: board.show(task_id).task.colour

    task = board.create("Paint", assignee="writer", colour="RED", urgent=True)
    assert colour(task.id) == "red"
    assert board.show(task.id).task.urgent is True
    board.edit(task.id, colour="Green")
    assert colour(task.id) == "green"
    board.edit(task.id, clear="colour")
    assert colour(task.id) is None

    made = board.workflow("steps: {a: {assignee: writer, colour: Blue}}")
    assert colour(made.steps["a"][0]) == "blue"

    board.cron_add("@daily", "Paint", assignee="writer", colour="Pink")
    assert colour(board.cron_run("paint").last_task_id) == "pink"

    for command in (["create", "Paint"], ["edit", task.id], ["cron", "add", "@daily", "Paint"]):
        assert parse([*command, "--colour", "red"]).arguments["colour"] == "red"

    with Board(run_id=board.claim(task.id).current_run_id) as worker:
        worker.create("Help", assignee="writer")
        with pytest.raises(CrewboardError, match='Only a person may set "colour"'):
            worker.create("Help", assignee="writer", colour="red")
"""


def insert(file, before, text):
    source = file.read_text()
    assert source.count(before) == 1
    file.write_text(source.replace(before, text + before))


def test_new_option_is_one_declaration_and_a_migration(home, tmp_path):
    package = tmp_path / "source/crewboard"
    installed = Path(crewboard.__file__).parent
    shutil.copytree(installed, package)
    insert(package / "services/task_options.py", "OPTIONS = {", DECLARATIONS)
    earlier = migrations("board")
    folder = package / earlier[-1].parent.relative_to(installed)
    (folder / f"{len(earlier) + 1:04}_colour.sql").write_text(MIGRATION)

    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    subprocess.run([sys.executable, option_fields.__file__], env=environment, check=True)  # as `make docs` does
    ran = subprocess.run([sys.executable, "-c", USE], env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
