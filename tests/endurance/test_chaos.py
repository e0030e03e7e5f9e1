import subprocess
import sys
from pathlib import Path

import pytest

from tests.endurance.audit import Account, faults

DONE = Account("done", "work of run 2", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds orphans by adopting them")
def test_a_short_chaos_breaks_no_promise():
    command = [sys.executable, "-m", "tests.endurance.chaos", "--cards", "30", "--run-seconds", "3"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("lines", "account", "broken"),
    [
        ("start 1, start 2, end 2, acknowledged 2", DONE, []),
        ("start 2, end 2", None, ["lost"]),
        ("start 2", DONE, ["lost"]),
        ("start 1, overlap 2, start 2, end 2", DONE, ["overlapping"]),
        ("start 1, start 2, end 1, end 2", DONE, ["overlapping"]),
        ("start 1, end 1, acknowledged 1, start 2, end 2", DONE, ["completed twice"]),
        ("start 2, end 2", DONE._replace(completions=2), ["completed twice"]),
        ("start 2", Account("running", None, 0), ["stuck"]),
    ],
)
def test_the_audit_sees_each_broken_promise(tmp_path, lines, account, broken):
    (journal := tmp_path / "journal").write_text("".join(f"{one.replace(' ', ' a ')}\n" for one in lines.split(", ")))
    found = faults(journal, {"a": []}, {"a": account} if account else {})
    assert [name for name in found if found[name]] == broken
