from types import SimpleNamespace

from crewboard.agent.tool_results import File, ToolResult, content


def test_a_tools_file_replaces_no_earlier_one(board, tmp_path):
    job = SimpleNamespace(session=board, workspace=tmp_path, readable=[])
    said = content(job, ToolResult(files=[File("a.csv", b"first"), File("a.csv", b"second")]))
    assert said.endswith("tool-files/a-2.csv]")
    assert [(tmp_path / "tool-files" / name).read_text() for name in ("a.csv", "a-2.csv")] == ["first", "second"]
