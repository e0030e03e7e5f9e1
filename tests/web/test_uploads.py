"""Files that are sent together with a new card or workflow."""

import json
from pathlib import Path

FLOW = "steps:\n  one: {title: One, triage: true}\n"


def send(dashboard, route, arguments, *files):
    parts = [("attach", file) for file in files]
    return dashboard.http.post(f"/api/upload/{route}", data={"arguments": json.dumps(arguments)}, files=parts)


def test_form_creates_the_card_with_its_files_or_leaves_nothing(dashboard, board, home):
    brief = ("简报 1.docx", b"brief")
    board.config_set("file_bytes", "5000")
    for arguments, files, status, words in [
        ({"title": "A", "parents": ["t_00000000"]}, [brief], 404, "t_00000000"),
        ({"titel": "A"}, [brief], 400, "title: Field required"),
        ({"title": "A"}, [brief, brief], 400, "Rename one"),
        ({"title": "A"}, [("..", b"")], 400, "Give the file a name"),
        ({"title": "A"}, [("large", b"x" * 5000)], 413, "file_bytes"),
    ]:
        reply = send(dashboard, "create", arguments, *files)
        assert reply.status_code == status
        assert words in reply.json()["error"]["message"]
    assert "multipart form" in dashboard.http.post("/api/upload/create", json={"title": "A"}).text
    assert board.list() == []
    assert not [*board.file_store.glob("*"), *home.glob("upload-*")]

    for route, arguments in {"create": {"title": "A"}, "workflow": {"text": FLOW}}.items():
        made = send(dashboard, route, arguments, brief, ("../../data.csv", b"1,2")).json()
        found = [(file.name, Path(file.path).read_bytes()) for file in board.attachments(made["id"])]
        assert found == [brief, ("data.csv", b"1,2")]


def test_the_files_of_a_goal_and_a_reply_are_not_held_to_the_limit_of_text(dashboard, board, model):
    for name in "text_bytes", "metadata_bytes", "max_parents":
        board.config_set(name, "1000")
    goal = send(dashboard, "goal", {"goal": "Compare"}, ("one.csv", b"x" * 50_000))
    assert goal.status_code == 200, goal.text
    goal_id = goal.json()["id"]
    reply = send(dashboard, "reply", {"task_id": goal_id, "text": "And this"}, ("two.csv", b"x" * 50_000))
    assert reply.status_code == 200, reply.text
    assert [file.size for file in board.attachments(goal_id)] == [50_000, 50_000]
