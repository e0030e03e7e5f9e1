import json
from pathlib import Path

from tests.support.kernel import card, on_sqlite
from tests.support.workers import workspace


def earlier(board, task):
    return [(one.field, one.text) for one in board.history(task.id).revisions]


def test_no_way_of_replacing_a_cards_text_loses_it(board, start):
    task = card(board, "First title", body="First body", reviewer="human")
    start(task).complete(summary="draft")
    board.request_changes(task.id, "Shorter")
    start(task).complete(summary="short")
    board.complete(task.id, result="approved with changes")
    board.edit(task.id, title="Second title", body="First body", result="edited by hand")
    board.edit(task.id, body="")
    board.retry(task.id)
    assert earlier(board, task) == [
        ("result", "draft"),
        ("result", "short"),
        ("title", "First title"),
        ("result", "approved with changes"),
        ("body", "First body"),
        ("result", "edited by hand"),
    ]


@on_sqlite
def test_reworked_artifact_stays_and_the_command_shows_it(board, start, kanban):
    task = card(board)
    assert "has been replaced" in kanban("history", task.id)
    for text in ("long", "short"):
        worker = start(task)
        (workspace(board, task) / "report.md").write_text(text)
        worker.complete(summary=f"a {text} report", artifacts=["report.md"])
        board.retry(task.id)
    assert [Path(file.path).read_text() for file in board.attachments(task.id)] == ["short"]
    shown = json.loads(kanban("history", task.id, "--json"))
    assert [Path(file["path"]).read_text() for file in shown["files"]] == ["long"]
    assert [one["text"] for one in shown["revisions"]] == ["a long report", "a short report"]
    assert "a long report" in kanban("history", task.id)
