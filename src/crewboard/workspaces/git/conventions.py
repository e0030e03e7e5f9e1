"""How the user words their commits: the sign-off, Conventional Commits, their template and their commit-msg hook."""

import os
import re
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

from crewboard.domain.errors import Conflict
from crewboard.domain.text import clip, one_line
from crewboard.workspaces.git.commands import Git
from crewboard.workspaces.git.conflicts import Unresolved
from crewboard.workspaces.git.user_settings import UserSettings

_TYPED = re.compile(r"(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)]*\))?!?: ")
_RECENT = 20
_SHOWN = 5
_HOOK_SECONDS = 60


class Refused(Unresolved):
    """The user's hook refuses a commit's message, which its worker can change."""


class Conventions:
    def __init__(self, source: Git, settings: UserSettings, stand_in: str) -> None:
        self._source = source
        self._settings = settings
        self._name, self._email = settings.identity(stand_in)
        self.passed_over = ""  # what a hook that cannot judge here said of a message

    def typed(self, message: str) -> str:
        """Give a message of the board's a type, if most of the recent ones have one."""
        return f"chore: {message}" if self._has_types and not _TYPED.match(message) else message

    def applied(self, message: str, *, insist: bool) -> str:
        """Return the message with the user's sign-off, and as their hook leaves it."""
        if self._signs_off:
            trailer = f"Signed-off-by: {self._name} <{self._email}>"
            options = ("--no-divider", "--if-exists=addIfDifferent", "--trailer", trailer)
            message = self._source("interpret-trailers", *options, feed=message) + "\n"
        if not self._hook:
            return message
        passed, text = self._ask(self._hook, message)
        if passed:
            return text
        if not insist:
            return message
        subject = one_line(message.partition("\n")[0], 200)
        refusal = f'The repository\'s commit-msg hook refuses "{subject}": {text or "(no output)"}'
        if self._passes_any_recent(self._hook):
            raise Refused(
                f"{refusal}\n"
                "In the workspace, commit all of the work, and reword any commit, with a message that it accepts."
            )
        self.passed_over = (
            f"{refusal}\nIt was passed over, because it refuses the repository's own last {_SHOWN} commits too. "
            f"It runs in an empty folder, so see whether {self._hook} needs the checkout's files."
        )
        return message

    def for_worker(self, commit: str) -> list[str]:
        """Return the lines that show a worker how commits are worded in the history of `commit`."""
        subjects = [one_line(message.partition("\n")[0], 100) for _, message in self._log(commit, _SHOWN)]
        lines = ["What you leave uncommitted is committed under the card's title. To word it yourself, commit it."]
        if self._has_types:
            lines.append('A title with no type gets "chore:", so commit a fix or a feature yourself, with its type.')
        lines.append(f"Recent commits here: {' | '.join(subjects)}")
        template = self._settings.file("commit.template")
        if template and template.is_file() and not self._leads_out_of_checkout(template):
            lines.append(f"The commit template:\n{clip(template.read_text('utf-8-sig', 'replace').strip(), 1000)}")
        return lines

    def _leads_out_of_checkout(self, path: Path) -> bool:
        """A link among the tracked files may be a card's work, and could lead to any file of the user's."""
        return self._is_in_checkout(path) and not self._is_in_checkout(path.resolve())

    def _is_in_checkout(self, path: Path) -> bool:
        return path.is_relative_to(self._source.folder) and not path.is_relative_to(self._source.common)

    @cached_property
    def _recent(self) -> list[tuple[str, str]]:
        return self._log("HEAD", _RECENT)

    def _log(self, commit: str, count: int) -> list[tuple[str, str]]:
        """Return the author's address and the message of the latest commits."""
        options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%ae %B", f"-{count}")
        entries = self._source.names("log", *options, "--ignore-missing", commit, "--")
        readable = (os.fsencode(entry).decode(errors="replace").partition(" ") for entry in entries)
        return [(email, message) for email, _, message in readable]

    @cached_property
    def _has_types(self) -> bool:
        having = sum(bool(_TYPED.match(message)) for _, message in self._recent)
        return having * 2 > len(self._recent)

    @cached_property
    def _signs_off(self) -> bool:
        own = [message for email, message in self._recent if email == self._email]
        signed = sum("\nSigned-off-by: " in message for message in own)
        return signed * 2 > len(own) or self._settings.is_on("format.signoff")

    @cached_property
    def _hook(self) -> Path | None:
        """The user's commit-msg hook. One among the checkout's files is passed over: a card may have written it."""
        folders = (self._settings.file("core.hookspath"), self._source.common / "hooks")
        for hook in (folder / "commit-msg" for folder in folders if folder):
            places = (hook, hook.parent.resolve(), hook.resolve())
            if os.access(hook, os.X_OK) and not any(map(self._is_in_checkout, places)):
                return hook
        return None

    def _passes_any_recent(self, hook: Path) -> bool:
        """A hook that refuses the user's own commits too needs the checkout's files, and so cannot judge here."""
        return any(self._ask(hook, message)[0] for _, message in self._recent[:_SHOWN])

    def _ask(self, hook: Path, message: str) -> tuple[bool, str]:
        """Run the hook in an empty folder, as a filter is. Return its verdict, with the message or else its output."""
        with tempfile.TemporaryDirectory() as place:
            file = Path(place, "COMMIT_EDITMSG")
            file.write_bytes(os.fsencode(message))
            try:
                done = subprocess.run(
                    ["sh", "-c", '"$0" "$1"', hook, file],  # git too takes a script with no #! line
                    cwd=place,
                    env={**self._source.environment, "GIT_DIR": str(self._source.git_folder), "GIT_WORK_TREE": place},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    timeout=_HOOK_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                raise Conflict(f"The hook {hook} did not finish within {_HOOK_SECONDS} s.") from None
            if done.returncode:
                return False, clip(done.stdout.decode(errors="replace").strip(), 1000)
            return True, os.fsdecode(file.read_bytes())
