"""Play the model: show the requests that wait, or answer some and show the next.

Replies are YAML or JSON, by request number. A reply is a list of tool calls and texts:

    3:
      - read_file: {path: notes.txt}
      - list_files: {}
    4:
      - A reply in prose.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import yaml

FOLDER = Path(".cache/played")
REPORT = "report.txt"
WHOLE = ".request.txt"
WAITING = ".waiting.txt"  # what is new in a request; there until it is answered or given up
REPLY = ".reply.json"
PAGE_CHARACTERS = 28_000
QUIET_SECONDS = 4
LONGEST_WAIT = 120


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m evals.play", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("replies", nargs="?", type=argparse.FileType(), help='a file of replies, or "-"')
    parser.add_argument("--after", type=int, default=0, metavar="N", help="show only requests after this one")
    parser.add_argument("--requests", type=Path, default=FOLDER, help=f"their folder (default: {FOLDER})")
    options = parser.parse_args(arguments)
    if options.replies:
        try:
            answer(options.requests, yaml.safe_load(options.replies))
        except (yaml.YAMLError, ValueError) as error:
            sys.exit(f"Nothing was answered. {error}")
    if not options.after:
        _wait_for_requests(options.requests)
    print(show(options.requests, options.after))


def waiting(folder: Path) -> list[int]:
    numbers = [int(file.name.removesuffix(WAITING)) for file in folder.glob(f"*{WAITING}")]
    return sorted(number for number in numbers if not (folder / f"{number}{REPLY}").exists())


def answer(folder: Path, replies: object) -> None:
    """Write every reply, or none if one is malformed."""
    if not isinstance(replies, dict):
        raise ValueError("Give the replies by request number. --help has an example.")
    open_numbers = [str(number) for number in waiting(folder)]
    for number, reply in replies.items():
        if str(number) not in open_numbers:
            raise ValueError(f"Request {number} is not waiting.")
        if not isinstance(reply, list) or not all(map(_is_text_or_call, reply)):
            raise ValueError(f"Reply {number} must be a list of texts and of calls like `tool: {{name: value}}`.")
    for number, reply in replies.items():
        write_whole(folder / f"{number}{REPLY}", json.dumps(reply, default=str))


def _is_text_or_call(part: object) -> bool:
    if isinstance(part, dict):
        return all(isinstance(arguments, dict) for arguments in part.values())
    return isinstance(part, str)


def _wait_for_requests(folder: Path) -> None:
    """Wait until the run has ended, or requests wait and no more are coming."""
    deadline = time.monotonic() + LONGEST_WAIT
    seen: list[int] = []
    while time.monotonic() < deadline and not (folder / REPORT).exists():
        now = waiting(folder)
        if now and now == seen:
            return
        seen = now
        time.sleep(QUIET_SECONDS if now else 0.2)


def show(folder: Path, after: int = 0) -> str:
    """Return a page of the waiting requests, or the report once the run has ended."""
    if (folder / REPORT).exists():
        return f"The run has ended.\n\n{(folder / REPORT).read_text()}"
    numbers = waiting(folder)
    texts: list[str] = []
    footer = f"===== Waiting: {', '.join(map(str, numbers)) or 'none. Is `make eval MODEL=played` running?'}"
    for number in numbers:
        if number <= after:
            continue
        text = (folder / f"{number}{WAITING}").read_text()
        if texts and sum(map(len, texts)) + len(text) > PAGE_CHARACTERS:
            footer += f". For those not shown: --after {number - 1}"
            break
        texts.append(text)
    return "\n\n".join([*texts, footer])


def clear(folder: Path) -> None:
    """Make the folder, and remove an earlier run's files from it."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.iterdir():
        if file.name == REPORT or file.name.endswith((WHOLE, WAITING, REPLY)):
            file.unlink()


def write_whole(file: Path, text: str) -> None:
    """Write a file so that another process never reads half of it."""
    partial = file.with_suffix(".partial")
    partial.write_text(text)
    partial.replace(file)


if __name__ == "__main__":
    main()
