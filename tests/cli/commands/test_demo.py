import json
import os
import pty
import subprocess
from pathlib import Path

from crewboard import Board


def report_in(output):
    return Path(output.partition("The report: ")[2].splitlines()[0]).read_text(encoding="utf-8")


def test_without_a_terminal_the_demo_takes_the_default_and_finishes_every_card(kanban):
    output = kanban("demo")

    assert "programs, not models" in output
    assert "started    Examine asyncio" in output
    modules = list(Path(json.__file__).parent.glob("*.py"))
    assert f"completed  Examine json: {len(modules)} files" in output
    assert "the default is taken" in output
    assert "kanban setup &&" in output.splitlines()[-1]
    report = report_in(output)
    assert "Ordered by size." in report
    assert all(f"| {package} |" in report for package in ("asyncio", "email", "json", "logging", "xml"))
    with Board("demo") as demo:
        assert [task.status for task in demo.list()] == ["done"] * 7

    assert "demo-examiner" in kanban("--board", "demo", "assignees")
    assert "demo-examiner" not in kanban("assignees")
    assert "only on the board demo" in kanban.refused("create", "work", "--assignee", "demo-examiner")


def test_the_demo_runs_again_after_an_interruption_and_asks_until_it_understands(kanban, tmp_path):
    folder = tmp_path / "my 代码"
    folder.mkdir()
    (folder / "bare.py").write_text("def long():\n" + "    pass\n" * 9)
    (folder / "说明.py").write_bytes(b'\xef\xbb\xbfdef short():\r\n    """Documented."""\r\n')
    keyboard, terminal = pty.openpty()

    def asking():
        demo = kanban.start("demo", folder, stdin=terminal, stdout=subprocess.PIPE, encoding="utf-8")
        assert any("asks you" in line for line in demo.stdout)
        return demo

    interrupted = asking()
    interrupted.terminate()
    interrupted.wait()
    demo = asking()
    os.write(keyboard, "colour\n“Docs”\n".encode())
    output = demo.stdout.read()
    os.close(keyboard)
    os.close(terminal)

    assert demo.wait() == 0
    assert output.count("How should the report be ordered") == 2
    report = report_in(output)
    assert report.index("| 说明.py | 1 | 2 | 0 | 100% of 1 |") < report.index("| bare.py | 1 | 10 | 0 | 0% of 1 |")
    assert "`long in bare.py`, 10 lines" in report
    with Board("demo") as board:
        assert [task.status for task in board.list()] == ["done"] * 4


def test_a_missing_or_empty_folder_is_refused_before_anything_is_made(kanban, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "has no files" in kanban.refused("demo", tmp_path / "empty")
    assert "is not a folder" in kanban.refused("demo", tmp_path / "absent")
    assert "demo" not in [board["slug"] for board in kanban.json("boards", "list")]
