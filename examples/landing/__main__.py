"""Land six cards on a copy of the library "inflection" while a colleague pushes, then audit the copy's remote."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from examples.landing import audit
from examples.landing.repositories import Repositories
from examples.landing.scripted import Script
from tests.support.model import ScriptedModel

UPSTREAM = "https://github.com/jpvanhal/inflection"
CARDS = Path(__file__).with_name("cards.yaml")


def kanban(*arguments, **options):
    print("$", shlex.join(["kanban", *map(str, arguments)]), flush=True)
    return subprocess.run([sys.executable, "-m", "crewboard", *arguments], text=True, check=True, **options)


def use_scripted_model(stack, folder, pushed):
    """Start the model, and point a new home at it."""
    model = stack.enter_context(ScriptedModel(Script(pushed)))
    for name in [name for name in os.environ if name.startswith("KANBAN_")]:
        del os.environ[name]
    os.environ.update(KANBAN_HOME=str(folder / "home"), KANBAN_MODEL="scripted", KANBAN_BASE_URL=model.url)


def main(folder, source, scripted, flags):
    copies = Repositories(folder, source)
    pushed = threading.Event()
    over = threading.Event()
    with ExitStack() as stack:
        if scripted:
            use_scripted_model(stack, folder, pushed)
        how = ["--name", folder.name, "--reviewer", "reviewer", "--land", "merge", "--push", *flags]
        project = json.loads(kanban("projects", "add", copies.own, *how, "--json", stdout=subprocess.PIPE).stdout)
        colleague = stack.enter_context(ThreadPoolExecutor()).submit(copies.push_after_first_landing, pushed, over)
        stack.callback(over.set)
        kanban("run", "-f", CARDS, "--project", folder.name)
    return audit.report(copies, project["setup"], project["verify"], colleague.result(), cards=6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m examples.landing", description=__doc__, epilog="Other flags go to `kanban projects add`."
    )
    parser.add_argument("folder", type=Path, help="a new folder for the copies. The project gets its name")
    parser.add_argument("--source", default=UPSTREAM, help="a clone of the library, in place of its upstream")
    parser.add_argument("--scripted", action="store_true", help="use a scripted model and a new home; needs no key")
    given, others = parser.parse_known_args()
    if given.folder.exists():
        parser.error(f"{given.folder} exists. Name a new folder.")
    try:
        sys.exit(not main(given.folder.resolve(), given.source, given.scripted, others))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Stopped, because this failed: {shlex.join(map(str, error.cmd))}")
