"""Checks of the profiles: their models, skills, MCP servers and sandbox."""

import os
import shutil
from collections.abc import Callable, Mapping

from crewboard.access.session import Session
from crewboard.domain import encodings
from crewboard.domain.errors import Invalid
from crewboard.processes.environment import common_environment
from crewboard.processes.sandbox import back_ends
from crewboard.profiles import models, skills
from crewboard.profiles import profile as profile_files
from crewboard.profiles.models import ModelChoice
from crewboard.profiles.profile import Profile
from crewboard.services import capacity
from crewboard.services.doctor import coding_agents
from crewboard.services.doctor.findings import Finding, Findings, guarded

# Sends a model one request with this key. It returns a remark about the reply, or "", and raises if there is none.
Probe = Callable[[ModelChoice, str | None], str]


def check(session: Session, probe: Probe | None) -> Findings:
    checker = _Checker(session, probe)
    names = profile_files.names(session.home)
    if not names:
        yield Finding("note", "profiles", "There are none.", "kanban profiles create NAME")
    for name in names:
        yield from guarded(f"profile {name}", checker.check(name))
    yield _check_sandbox(checker.need_sandbox)


class _Checker:
    """Checks one profile after another, and probes a model that they share only once."""

    def __init__(self, session: Session, probe: Probe | None) -> None:
        self._session = session
        self._probe = probe
        # A running gateway may have other keys than this shell, and its own are the ones that count.
        self._settings, self._variables = capacity.as_dispatcher(session)
        self._remarks: dict[ModelChoice, str] = {}
        self.need_sandbox: list[str] = []

    def check(self, name: str) -> Findings:
        profile = profile_files.load(self._session.home, name)
        subject = f"profile {name}"
        if profile.terminal_hosts and profile.terminal_unconfined:
            message = "Its commands reach every host: terminal_hosts does nothing with terminal_unconfined."
            yield Finding("problem", subject, message, "Remove one of the two settings.")
        if profile.preset:
            if not profile.terminal_unconfined:
                self.need_sandbox.append(name)
            yield from coding_agents.check(self._session, profile, profile.preset, self._variables)
            return
        if not profile.is_agent:
            yield Finding("ok", subject, "It runs a program, which was not tried.")
            return
        profile.soul()  # raises if its prompt cannot be read
        if "terminal" in profile.toolsets and not profile.terminal_unconfined:
            self.need_sandbox.append(name)
        for skill in skills.of(profile.path):
            if skill.error:
                yield Finding("problem", subject, skill.error, "Fix that file, or remove the skill's folder.")
        yield from _check_encodings(profile)
        yield from _check_mcp_servers(profile, self._variables)
        states = [self._model_state(models.choose(None, profile, self._settings))]
        if profile.fallback_model:
            states.append(self._model_state(models.choose(profile.fallback_model, profile, self._settings)))
        yield Finding("ok", subject, "; ".join(states))

    def _model_state(self, choice: ModelChoice) -> str:
        key = None
        if choice.key_env:
            if not self._variables.get(choice.key_env):
                raise Invalid(f"{choice} needs a key. Run `kanban setup`, or `kanban config set {choice.key_env} KEY`.")
            key = self._session.current.variables.get(choice.key_env)
            if not (self._probe and key):
                return f"{choice}, with {choice.key_env} (no request was sent)"
        if not self._probe:
            return f"{choice} (no request was sent)"
        if choice not in self._remarks:
            self._remarks[choice] = self._probe(choice, key)
        if self._remarks[choice]:
            return f"{choice} answered a request. {self._remarks[choice]}"
        return f"{choice} answered a request"


def _check_encodings(profile: Profile) -> Findings:
    """Name each prompt whose encoding is a guess."""
    usable = [skill.file for skill in skills.of(profile.path) if not skill.error]
    for file in filter(os.path.isfile, [profile.path / profile_files.SOUL_FILE, *usable]):
        encoding = encodings.of_bytes(file.read_bytes())
        if encoding.is_guess:
            yield Finding("note", f"profile {profile.name}", encoding.warning(str(file)))


def _check_mcp_servers(profile: Profile, variables: Mapping[str, str]) -> Findings:
    subject = f"profile {profile.name}"
    for server in profile.servers:
        needs = f'The MCP server "{server.name}" needs'
        folder = profile.path / os.path.expanduser(server.cwd)
        program = folder / os.path.expanduser(server.command) if "/" in server.command else server.command
        path = server.env.get("PATH") or common_environment(os.environ)["PATH"]
        if server.command and "${" not in f"{path}{program}" and not shutil.which(program, path=path):
            fix = f"Install it, or fix [mcp.{server.name}] in {profile.path / profile_files.SETTINGS_FILE}."
            yield Finding("problem", subject, f'{needs} the program "{server.command}", which was not found.', fix)
        for name in server.required_variables:
            if name not in variables and not name.startswith(("KANBAN_", "HERMES_")):  # a run is given those
                fix = f"kanban config set {name} VALUE"
                yield Finding("problem", subject, f"{needs} {name}, which is not set.", fix)


def _check_sandbox(needed_by: list[str]) -> Finding:
    chosen, causes = back_ends.choose()
    cause = ", and ".join(causes)
    if chosen:
        return Finding("ok", "sandbox", f"Commands are confined by {chosen.NAME}{f', since {cause}' if cause else ''}.")
    message = f"{cause}, so no check or terminal command runs for {', '.join(needed_by) or 'an agent'}."
    fix = "Fix that, or accept the risk with the profile setting terminal_unconfined."
    return Finding("problem" if needed_by else "note", "sandbox", message, fix)
