"""Speech as text, by a Whisper model on this machine. The model is only ever loaded in a child process."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.extras import extra
from crewboard.domain.platforms import PROXY_VARIABLES

SUFFIXES = frozenset({".aac", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav"})
LONGEST_MINUTES = 30  # this also bounds the child's memory, beside the model's own
SECONDS = 1800  # for one recording, with the model's first download
_PASSED_ON = {"HOME", "PATH", "TMPDIR", "XDG_CACHE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", *PROXY_VARIABLES}
_one_model_at_a_time = threading.Lock()


def require_extra() -> None:
    """Say what to install, if it is missing. This imports none of it."""
    with extra("voice"):
        if not find_spec("faster_whisper"):
            raise ModuleNotFoundError(name="faster_whisper")


def transcribe(path: Path, model: str, variables: Mapping[str, str]) -> str:
    """Return what is said in a recording, or "" if nothing is. `variables` may name a proxy or a mirror of the hub."""
    require_extra()
    command = [sys.executable, "-P", "-m", "crewboard.documents.speech_process", model]
    known = {**os.environ, **variables}
    environment = {name: value for name, value in known.items() if name in _PASSED_ON or name.startswith("HF_")}
    with _one_model_at_a_time, path.open("rb") as recording:
        try:
            child = subprocess.run(command, env=environment, stdin=recording, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            advice = "Choose a smaller model with the setting voice_model."
            raise TooLarge(f'"{path.name}" was not transcribed within {SECONDS // 60} minutes. {advice}') from None
    if child.returncode:
        last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise Invalid(f'"{path.name}" was not transcribed: its process ended with code {child.returncode}. {last_line}')
    answer = json.loads(child.stdout)
    if "error" in answer:
        raise Invalid(f'"{path.name}" was not transcribed. {answer["error"]}')
    return str(answer["text"])
