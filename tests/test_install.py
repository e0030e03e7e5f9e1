"""Crewboard as pip installs it. The new environment borrows only the dependencies, so nothing is downloaded."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.cli import Kanban
from tests.support.dashboard import Dashboard

CHECKOUT = Path(__file__).parents[1]
OFFLINE = (
    "--quiet",
    "--no-deps",
    "--no-index",
    "--no-build-isolation",
    "--no-cache-dir",
    "--disable-pip-version-check",
)


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    git = needs.program("git", "git")
    shutil.copytree(CHECKOUT / "src", folder / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    run(git, "init", cwd=folder)
    run(git, "add", ".", cwd=folder)
    settings = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false")
    run(git, *settings, "commit", "--message=Release", cwd=folder)
    return f"git+{folder.as_uri()}"


def assert_runs_the_demo(program, folder):
    (folder / "notes").mkdir()
    (folder / "notes/a.txt").write_text("one\ntwo\n")
    assert "Write the report: 2 lines in 1 file;" in run(program, "demo", "notes", cwd=folder)


def assert_serves_the_first_run_in_chinese(program):
    with closing(Kanban(program)) as kanban, closing(Dashboard(kanban).http) as http:
        page = http.get("/start", headers={"Accept-Language": "zh-CN"}).text
        assert "选择模型" in page
        files = re.findall(r'"(/static/[^"]+)"', page)
        assert {"/static/start.js", "/static/style.css"} <= set(files)
        assert all(http.get(file).is_success for file in files)
        words_of_scripts = json.loads(re.search(r'id="words">(.*?)</script>', page)[1])
        assert "服务器列出的第一个" in words_of_scripts.values()


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    packages = next(environment.glob("lib/*/site-packages"))
    # Python reads no .pth files in a folder added this way, so the editable checkout stays out of sight.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    run(
        python,
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--ignore-installed",
        "--no-compile",
        source(tmp_path / "source"),
        cwd=tmp_path,
    )

    assert run(python, "-c", "import crewboard; print(crewboard.__file__)", cwd=tmp_path).startswith(str(packages))
    assert_runs_the_demo(environment / "bin/kanban", tmp_path)
    shipped = {path.relative_to(packages) for path in packages.glob("crewboard/**/*")}
    sources = (path for path in CHECKOUT.glob("src/crewboard/**/*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(CHECKOUT / "src") for path in sources} <= shipped
    if source is wheel:  # both ship the same files
        assert_serves_the_first_run_in_chinese(environment / "bin/kanban")
