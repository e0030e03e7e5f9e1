"""Give three cards to a real small model on llama.cpp, through the real gateway.

    pip install -e '.[real-model]' && python -m tests.real_model

The model's template has no tools, so the server drops them. The model may well fail a card.
This fails only if a card is done with no work behind it, or the agent does not get as far as an outcome.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.real_model.weights import gguf_file

CACHE = Path(__file__).parents[2] / ".cache"
PRICES = "fruit,price\napple,0.52\nplum,7.31\npear,0.88\n"


@contextmanager
def llama_server(weights):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "--jinja", "--model", weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "8192", "--parallel", "1", "--temp", "0", "--repeat-penalty", "1.1", "--n-predict", "200"]
    command += ["--threads", "1"]  # more threads spin against each other on a busy machine
    log = CACHE / "llama-server.log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            _wait_until_healthy(server, f"http://127.0.0.1:{port}/health", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _wait_until_healthy(server, url, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.1)
    sys.exit(f"llama-server did not start. See {log}")


def kanban(home, *arguments):
    command = [sys.executable, "-m", "crewboard", *arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KANBAN_")}
    environment["KANBAN_HOME"] = home
    done = subprocess.run(command, env=environment, input="\n", stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout


def wrote_the_file(folder, answer):
    return (folder / "hello.txt").is_file()


def read_the_price(folder, answer):
    """No model guesses this price."""
    return "7.31" in answer


def named_the_city(folder, answer):
    return "paris" in answer.lower()


CARDS = {
    "write hello.txt": wrote_the_file,
    "what does a plum cost in prices.csv?": read_the_price,
    "what is the capital of France?": named_the_city,
}


def run_card(home, title, folder):
    """Run one card in a folder that holds prices.csv, print its log, and return what `show` has."""
    folder.mkdir()
    (folder / "prices.csv").write_text(PRICES)
    options = ["--assignee", "small", "--workspace", f"dir:{folder}", "--json"]
    options += ["--max-retries", "1"]  # at temperature 0, a second run repeats the first one's mistake
    task_id = json.loads(kanban(home, "create", title, *options))["id"]
    with suppress(subprocess.CalledProcessError):  # the log and the status say why
        kanban(home, "wait", task_id, "--timeout", "15m")
    print(kanban(home, "log", task_id), flush=True)
    return json.loads(kanban(home, "show", task_id, "--json"))


def judge(title, folder, shown):
    """Print a card's outcome, and return what is wrong with it, if anything."""
    task = shown["task"]
    answer = f"{shown['latest_summary'] or ''}\n{task['result'] or ''}"
    print(f"\nCard:   {title}\nStatus: {task['status']}\nAnswer: {shown['latest_summary']}")
    print(f"Reason: {task['review_note'] or task['block_reason']}")
    print(f"Runs:   {', '.join(run['outcome'] or 'open' for run in shown['runs'])}")
    if task["status"] == "done" and not CARDS[title](folder, answer):
        return f'"{title}" is done with no work behind it.'
    if task["status"] not in ("done", "review", "blocked") or not any(run["requests"] for run in shown["runs"]):
        return f'"{title}" reached no outcome.'
    return None


def main():
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on PATH. Install llama.cpp (from conda-forge or Homebrew, say) and try again.")
    weights = gguf_file(CACHE)
    with llama_server(weights) as url, tempfile.TemporaryDirectory() as scratch:
        home = f"{scratch}/home"
        folders = {title: Path(scratch, f"card{number}") for number, title in enumerate(CARDS)}
        print(kanban(home, "setup", "--model", weights.stem, "--base-url", url).splitlines()[0], flush=True)
        kanban(home, "profiles", "create", "small")
        kanban(home, "config", "set", "run_requests", "12")  # a small model can go round in circles
        kanban(home, "gateway", "start")
        try:
            shown = {title: run_card(home, title, folder) for title, folder in folders.items()}
        finally:
            kanban(home, "gateway", "stop")
        faults = [judge(title, folder, shown[title]) for title, folder in folders.items()]
    if any(faults):
        sys.exit("\n".join(filter(None, faults)))


if __name__ == "__main__":
    main()
