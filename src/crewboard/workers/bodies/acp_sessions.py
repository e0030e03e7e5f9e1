"""Opening an ACP agent's session: the one that its last run on the card had, or else a new one."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import acp
from acp import schema
from pydantic import BaseModel, ValidationError

from crewboard.agent import prompts
from crewboard.board import runs
from crewboard.domain.spend import Spend
from crewboard.domain.states import Outcome
from crewboard.runs import reporting
from crewboard.workers.bodies.arguments import BodyArguments

# After any other ending, the agent may not have stored its session, or the session may be what made it fail.
_CARRIES_ON_AFTER = (
    Outcome.COMPLETED,
    Outcome.BLOCKED,
    Outcome.WAITING,
    Outcome.REVIEW,
    Outcome.CHECK_FAILED,
    Outcome.LIMITED,
)
_Opened = schema.NewSessionResponse | schema.LoadSessionResponse | schema.ResumeSessionResponse | None


class _Saved(BaseModel):
    """What the card's transcript holds for each run. The agent keeps the messages itself."""

    session_id: str
    setting: list[str | None]  # the agent, model and folder, with any other of which the session is not used
    told: str
    run_id: int = 0


@dataclass
class Sessions:
    """Opens the session of one run, and words its first prompt."""

    given: BodyArguments
    agent: acp.Agent
    workspace: Path
    tools: schema.McpServerStdio
    log: Callable[[str, str], None]
    id: str = ""
    _past: reporting.Past | None = None  # set once an earlier session is open again
    _told: str = ""
    _earlier_runs: Sequence[int] = ()

    @property
    def _setting(self) -> list[str | None]:
        profile = self.given.profile
        return [profile.agent or profile.acp, self.given.task.model or profile.model, str(self.workspace)]

    async def open(self, can: schema.AgentCapabilities | None) -> None:
        opened = await self._reopen(can or schema.AgentCapabilities())
        if not self._past:
            opened = await self.agent.new_session(cwd=str(self.workspace), mcp_servers=[self.tools])
            self.id = opened.session_id
        preset = self.given.profile.preset
        if preset:
            await self._choose_mode(opened, preset.mode)
        elif self.given.task.model:  # a preset is given its model as it starts
            await self._choose_model(opened, self.given.task.model)

    async def _reopen(self, can: schema.AgentCapabilities) -> _Opened:
        past = reporting.past(self.given.session)
        saved = _read(past)
        if not (saved and saved[-1].setting == self._setting):
            return None
        ways: list[Callable[..., Awaitable[_Opened]]] = []
        if can.session_capabilities and can.session_capabilities.resume is not None:
            ways.append(self.agent.resume_session)
        if can.load_session:  # also after a failed resume, which Qwen Code offers and does not have
            ways.append(self.agent.load_session)
        for reopen in ways:
            try:
                opened = await reopen(
                    session_id=saved[-1].session_id, cwd=str(self.workspace), mcp_servers=[self.tools]
                )
            except acp.RequestError as error:
                self.log("not resumed", f"{error} {error.data or ''}")
                continue
            self.id = saved[-1].session_id
            self._past = past
            self._told = "\n".join(one.told for one in saved)
            self._earlier_runs = [one.run_id for one in saved]
            self.log("resumed", f"session {self.id}")
            return opened
        return None

    async def _choose_mode(self, opened: _Opened, wanted: str | None) -> None:
        modes = opened.modes if opened else None
        for mode in modes.available_modes if modes and modes.current_mode_id != wanted else ():
            if mode.id == wanted:
                await self.agent.set_session_mode(session_id=self.id, mode_id=mode.id)

    async def _choose_model(self, opened: _Opened, model: str) -> None:
        options = (opened and opened.config_options) or ()
        option = next((option for option in options if option.category == "model"), None)
        if option:
            await self.agent.set_config_option(config_id=option.id, session_id=self.id, value=model)
        else:
            self.log("model", f"The agent offers no choice of model, so it uses its own and not {model}.")

    def spent_before(self) -> Spend:
        """Return what earlier runs spent in this session, which the agent's totals may include."""
        preset = self.given.profile.preset
        if preset and preset.cost_starts_again:
            return Spend()
        with self.given.session.read() as tx:
            earlier = [run for run in runs.of(tx, self.given.task.id) if run.id in self._earlier_runs]
        return Spend(
            input_tokens=sum(run.input_tokens for run in earlier),
            output_tokens=sum(run.output_tokens for run in earlier),
            cost_usd=sum(run.cost_usd or 0 for run in earlier),
        )

    def first_prompt(self, rules: Sequence[str]) -> str:
        """Return the hand-off and rules, or for a session that carries on, what is new. It then counts as told."""
        if self._past:
            new_rules = [rule for rule in rules if rule not in self._told]
            parts = [prompts.RESUMED, *self._past.news(self._told), *new_rules]
        else:
            parts = [self.given.context, *rules]
        text = "\n\n".join(filter(None, parts))
        saved = _Saved(session_id=self.id, setting=self._setting, told=text, run_id=self.given.run.id)
        reporting.save(self.given.session, reporting.Unsaved([saved.model_dump_json()], replacing=not self._past))
        return text


def forget(given: BodyArguments) -> None:
    """Have the card's next run open a new session."""
    reporting.save(given.session, reporting.Unsaved([], replacing=True))


def _read(past: reporting.Past | None) -> list[_Saved]:
    if past and past.outcome in _CARRIES_ON_AFTER:
        with suppress(ValidationError):  # the profile was the built-in agent then
            return [_Saved.model_validate_json(message) for message in past.messages]
    return []
