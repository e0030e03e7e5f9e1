import os
import shutil
import subprocess
import sys
from pathlib import Path

import crewboard
from crewboard.store.database import migrations

DECLARATION = """
    colour: Annotated[
        str | None,
        Option(
            "Its colour.",
            lambda session, spec, typed: setattr(spec.task, "colour", typed.lower()),
            editable=NOT_ENDED,
        ),
    ]
"""

USE = """
import pytest
from crewboard import Board, CrewboardError
from crewboard.calls.parser import parse

with Board() as board:
    board.profiles_create("writer", model="ollama:small")
    colour = lambda task_id: board.show(task_id).task.colour

    task = board.create("Paint", assignee="writer", colour="RED")
    assert colour(task.id) == "red"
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


def test_new_option_is_one_declaration_with_its_field_and_column(home, tmp_path):
    package = tmp_path / "source/crewboard"
    installed = Path(crewboard.__file__).parent
    shutil.copytree(installed, package)
    insert(package / "services/task_options.py", "    created_by: Annotated[", DECLARATION)
    insert(package / "domain/records.py", "    kind: TaskKind =", "    colour: str | None = None\n")
    earlier = migrations("board")
    folder = package / earlier[-1].parent.relative_to(installed)
    (folder / f"{len(earlier) + 1:04}_colour.sql").write_text("ALTER TABLE tasks ADD COLUMN colour TEXT;\n")

    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    ran = subprocess.run([sys.executable, "-c", USE], env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
