"""A run's line to its models. Every request passes the limits and the pauses here, and is counted here."""

import asyncio
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent.job import Job
from crewboard.agent.models import client, schema_calls, token_estimates
from crewboard.agent.models.client import Fault, ProviderError
from crewboard.domain.records import Verdict
from crewboard.domain.spend import Spend
from crewboard.profiles import routes
from crewboard.profiles.routes import Route
from crewboard.runs import reporting

_UNKNOWN_WINDOW = 64_000
_LARGEST_WINDOW = 200_000  # past this, each request costs more than a summary loses
_CREDIT_PAUSE = 60
_BRIEF = 0.25  # a reply that takes longer is waited for without a database connection


class Stop(Exception):
    """The run must end with this verdict. It passes through tools, which catch only refusals."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


class ModelRouter:
    latest: client.ModelClient  # the one that carried the latest request

    def __init__(self, job: Job) -> None:
        self._job = job
        settings, variables, _ = job.session.current
        self._routes = routes.of(job.profile, job.model, settings, variables)
        self._connections: dict[Route, client.ModelClient] = {}
        self.by_schema: set[str] = set()  # the models whose servers have no tool calls

    async def connection(self, route: Route | None = None) -> client.ModelClient:
        job, route = self._job, route or self._routes[0]
        if route not in self._connections:
            key = job.session.current.variables.get(route.model.key_env or "")
            opening = client.connect(route.model, job.api_key if route.model == job.model else key)
            self._connections[route] = await job.exits.enter_async_context(opening)
        return self._connections[route]

    async def window(self) -> int:
        connection = await self.connection()
        known = connection.served_window or connection.model.context_window
        wanted = self._job.profile.context_tokens or min(known or _UNKNOWN_WINDOW, _LARGEST_WINDOW)
        return min(wanted, connection.served_window or wanted)

    async def clear_route(self) -> Route:
        """Wait out a short pause; a long one ends the run, which frees its slot."""
        while not isinstance(turn := reporting.turn(self._job.session, self._routes), Route):
            if isinstance(turn, Verdict):
                raise Stop(turn)
            await asyncio.sleep(turn)
        return turn

    async def ask(
        self, route: Route, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse | None:
        """Send one request. None if the route has been paused.

        A request that fails is counted here. The caller counts a reply, in the transaction that saves it.
        """
        session = self._job.session
        connection = await self.connection(route)
        self.latest = connection
        asked = token_estimates.of_request(messages, parameters.function_tools)
        no_reply = ModelResponse([], model_name=connection.model.model_name, provider_name=connection.model.system)
        reporting.begin_request(session, str(route.model), self.spend(route, _using(no_reply, asked, 0)))
        resting = asyncio.get_running_loop().call_later(_BRIEF, session.rest)
        try:
            if str(route.model) in self.by_schema:
                response = await schema_calls.ask(connection, messages, parameters)
            else:
                response = await connection.ask(messages, parameters)
        except ProviderError as error:
            if connection.receipt.billed:
                used = self.spend(route, _using(no_reply, *connection.receipt.tokens(asked)))
                reporting.record_request(session, str(route.model), used)
                self._job.log(f"[no usable reply] {used}")
            else:
                reporting.withdraw_request(session)
            if error.fault not in (Fault.OUTAGE, Fault.CREDIT, Fault.KEY):
                raise
            self._pause(route, error)
            return None
        finally:
            resting.cancel()
        return _using(response, *connection.receipt.tokens(asked, token_estimates.of_message(response)))

    def _pause(self, route: Route, error: ProviderError) -> None:
        self._job.log(f"[paused] {error}")
        wait = error.retry_after or (_CREDIT_PAUSE if error.fault is Fault.CREDIT else None)
        subject = route.server if error.fault is Fault.OUTAGE else route.key
        reporting.pause(self._job.session, subject, str(error), rejected=error.fault is Fault.KEY, retry_after=wait)

    def spend(self, route: Route, response: ModelResponse) -> Spend:
        role, used = self._job.profile, Spend(1, response.usage.input_tokens, response.usage.output_tokens)
        own_model = self._job.task.model in (None, role.model or self._job.session.settings.model)
        if (role.input_usd or role.output_usd) and own_model and route == self._routes[0]:
            used.cost_usd = (
                used.input_tokens * (role.input_usd or 0) + used.output_tokens * (role.output_usd or 0)
            ) / 1e6
        else:
            used.cost_usd = client.cost(response)
        return used


def _using(response: ModelResponse, input_tokens: int, output_tokens: int) -> ModelResponse:
    """Return the response with these counts. The rest of its usage, such as what was cached, still sets its price."""
    usage = copy(response.usage)
    usage.input_tokens = input_tokens
    usage.output_tokens = output_tokens
    return replace(response, usage=usage)
