"""Crewboard as pip installs it. The new environment borrows only the dependencies, so nothing is downloaded."""

import subprocess
import sys
import venv
from importlib.metadata import distribution
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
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


def install(source, folder):
    """Install what `source` makes into a new environment in the folder, and return that environment."""
    environment = folder / "environment"
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    packages = next(environment.glob("lib/*/site-packages"))
    # Python reads no .pth files in a folder added this way, so the editable checkout stays out of sight.
    (packages / "dependencies.pth").write_text(str(distribution("pip").locate_file("")))
    options = (*OFFLINE, "--ignore-installed", "--no-compile")
    run(python, "-m", "pip", "install", *options, source(folder / "source"), cwd=folder)
    assert run(python, "-c", "import crewboard; print(crewboard.__file__)", cwd=folder).startswith(str(packages))
    return environment
