"""What an ACP agent has spent. Its steps count as requests, and it may report tokens, dollars, both or neither."""

import math
from dataclasses import replace

from acp import schema

from crewboard.access.session import Session
from crewboard.domain.spend import Spend
from crewboard.runs import reporting


class _Total:
    """A figure that an agent gives for its whole session, of which earlier runs have recorded a part."""

    def __init__(self, earlier: float) -> None:
        self._earlier = earlier

    def of_this_run(self, reported: float) -> float:
        if 0 < reported < self._earlier and not math.isclose(reported, self._earlier):  # it counts from zero again
            self._earlier = 0
        return reported - self._earlier


class Meter:
    def __init__(self, earlier: Spend) -> None:
        self._earlier = earlier
        self._session_usd = _Total(earlier.cost_usd or 0)
        self._session_tokens = _Total(earlier.input_tokens + earlier.output_tokens)
        self._total = Spend()
        self._step_has_call = True
        self._usd_with_tokens = 0.0  # the dollars for which tokens were reported too
        self._contexts: dict[int, int] = {}  # the size of its context at each step whose tokens are unknown
        self._priced_steps = 0
        self._recorded = Spend()
        self._recorded_assumed = (0, 0)

    def begin_turn(self) -> None:
        self._step_has_call = True
        self.note_words()

    def note_words(self) -> None:
        """Count a new step if these are the first words after a call."""
        if self._step_has_call:
            self._total.requests += 1
            self._total.unknown_requests += 1
        self._step_has_call = False

    def note_call(self) -> None:
        """Count a step for a call, unless the words before it began one."""
        self.note_words()
        self._step_has_call = True

    def note_usage(self, update: schema.UsageUpdate) -> None:
        """Take the size of its context, and its totals so far. An agent that knows no price reports zero."""
        cost = update.cost
        usd = self._session_usd.of_this_run(cost.amount) if cost and cost.currency.upper() == "USD" else 0
        if (self._total.cost_usd or 0) < usd < math.inf:
            self._total.cost_usd = usd
            self._priced_steps = self._total.requests
        if self._total.unknown_requests:
            self._contexts[self._total.requests] = max(update.used, 0)
        else:
            self._usd_with_tokens = self._total.cost_usd or 0
        if update.cumulative_usage:
            self.note_tokens(update.cumulative_usage, is_total=True)

    def note_tokens(self, reported: schema.CumulativeUsage, *, is_total: bool) -> None:
        """Take its tokens so far, or else those since its last report."""
        total = self._total
        output = reported.output_tokens or 0
        sent = reported.total_tokens - output
        if is_total:
            if self._session_tokens.of_this_run(reported.total_tokens) < reported.total_tokens:
                sent -= self._earlier.input_tokens
                output -= self._earlier.output_tokens
            sent -= total.input_tokens
            output -= total.output_tokens
        if sent + output > 0:
            total.input_tokens += max(sent, 0)
            total.output_tokens += max(output, 0)
            total.unknown_requests = 0
            self._contexts.clear()
            self._usd_with_tokens = total.cost_usd or 0

    def _assumed(self, session: Session) -> tuple[int, int]:
        """Return the tokens that budgets count for its unknown steps, and how many of them no dollars cover.

        Each step sends about its context. Dollars count at the ratio of the default limits.
        """
        settings = session.settings
        usd_alone = (self._total.cost_usd or 0) - self._usd_with_tokens
        for_dollars = round(usd_alone * settings.tree_tokens / settings.tree_usd) if settings.tree_usd else 0
        unpriced = sum(size for step, size in self._contexts.items() if step > self._priced_steps)
        return max(for_dollars, sum(self._contexts.values())), unpriced

    def record(self, session: Session, name: str) -> None:
        """Tell the board what has been spent since the last time."""
        now = self._total
        before = self._recorded
        tokens, unpriced = self._assumed(session)
        if now == before and (tokens, unpriced) == self._recorded_assumed:
            return
        more = Spend(
            now.requests - before.requests,
            now.input_tokens - before.input_tokens,
            now.output_tokens - before.output_tokens,
            None if now.cost_usd is None else now.cost_usd - (before.cost_usd or 0),
            unknown_requests=now.unknown_requests - before.unknown_requests,
        )
        tokens_before, unpriced_before = self._recorded_assumed
        reporting.record_steps(session, name, more, tokens - tokens_before, unpriced - unpriced_before)
        self._recorded = replace(now)
        self._recorded_assumed = (tokens, unpriced)
