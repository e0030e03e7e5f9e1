"""Take one card to `done` with a real model on a real server, through the real gateway.

    pip install -e '.[real-model]' && python -m tests.real_model

The model is tiny and ignores tools, so this checks the wire and the weak-model path, not the quality of answers.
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
QUESTION = "What is the capital of France?"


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
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout


def main():
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on PATH. Install llama.cpp (from conda-forge or Homebrew, say) and try again.")
    weights = gguf_file(CACHE)
    with llama_server(weights) as url, tempfile.TemporaryDirectory() as home:
        kanban(home, "profiles", "create", "tiny", "--base-url", url, "--model", weights.stem)
        kanban(home, "gateway", "start")
        try:
            task_id = json.loads(kanban(home, "create", QUESTION, "--assignee", "tiny", "--json"))["id"]
            with suppress(subprocess.CalledProcessError):  # the log and the status below say why
                kanban(home, "wait", task_id, "--timeout", "5m")
        finally:
            kanban(home, "gateway", "stop")
        shown = json.loads(kanban(home, "show", task_id, "--json"))
        print(kanban(home, "log", task_id))
    status = shown["task"]["status"]
    print(f"Model:    {weights.stem}\nQuestion: {QUESTION}\nAnswer:   {shown['latest_summary']}\nStatus:   {status}")
    print(f"Runs:     {', '.join(run['outcome'] or 'open' for run in shown['runs'])}")
    if status != "done" or not shown["latest_summary"]:
        sys.exit("The card did not reach done with an answer.")


if __name__ == "__main__":
    main()
