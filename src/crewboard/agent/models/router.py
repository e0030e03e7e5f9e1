"""Sending a run's requests to its models. Every request passes the limits and the pauses here, and is counted here."""

import asyncio
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters

from crewboard.agent import tool_results
from crewboard.agent.job import Job
from crewboard.agent.models import client, own_prices, schema_calls, thinking, token_estimates
from crewboard.agent.models.errors import Fault, ProviderError
from crewboard.agent.models.live_text import LiveText
from crewboard.agent.models.open_request import OpenRequest
from crewboard.domain.spend import Spend
from crewboard.profiles import models, routes
from crewboard.profiles.routes import Route
from crewboard.runs import reporting
from crewboard.settings.config import trace_endpoint

_UNKNOWN_WINDOW = 64_000
_LARGEST_WINDOW = 200_000  # past this, each request costs more than a summary loses
_PAUSE_POLL = 0.1
_BRIEF = 0.25  # a reply that takes longer is waited for without a database connection


class ModelRouter:
    latest: client.ModelClient  # the one that carried the latest request

    def __init__(self, job: Job) -> None:
        self._job = job
        settings, variables, _ = job.session.current
        self._routes = routes.of(job.profile, job.model, settings, variables)
        self._connections: dict[Route, client.ModelClient] = {}
        self.live = LiveText(job)
        self.by_schema: set[str] = set()  # the models whose servers have no tool calls
        self._text_only: set[Route] = set()  # those that have refused a request with images
        self._latest_route = self._routes[0]
        self._overflowed_at: int | None = None

    @property
    def sees_images(self) -> bool:
        """Whether the latest request's model takes images, by its provider, the profile and its refusals so far."""
        connection = self._connections.get(self._latest_route)
        if connection and not connection.takes_images:
            return False
        return self._job.profile.vision and self._latest_route not in self._text_only

    async def connection(self, route: Route | None = None) -> client.ModelClient:
        job = self._job
        route = route or self._routes[0]
        if route not in self._connections:
            key = job.session.current.variables.get(route.model.key_env or "")
            opening = client.connect(
                route.model,
                job.api_key if route.model == job.model else key,
                seconds=job.session.settings.model_idle_seconds,
                options=models.request_options(route.model, job.profile, job.session.settings),
                on_text=self.live.add,
                variables=job.session.current.variables,
            )
            self._connections[route] = await job.exits.enter_async_context(opening)
        return self._connections[route]

    async def window(self) -> int:
        """Return how many tokens the conversation may have."""
        connection = await self.connection()
        known = connection.served_window or connection.model.context_window
        wanted = self._job.profile.context_tokens or min(known or _UNKNOWN_WINDOW, _LARGEST_WINDOW)
        return min(filter(None, (wanted, connection.served_window, self._overflowed_at)))

    def narrow_window(self, tokens: int) -> None:
        """Keep to this window from now on, since the model's own has turned out smaller than was thought."""
        self._overflowed_at = max(tokens, 1)

    async def clear_route(self) -> Route:
        """Return the route for the next request, after any short pause. A long one raises `Stop`."""
        while True:
            if route := reporting.next_route(self._job.session, self._routes):
                return route
            await asyncio.sleep(_PAUSE_POLL)

    async def send(
        self, route: Route, messages: Sequence[ModelMessage], parameters: ModelRequestParameters
    ) -> ModelResponse | None:
        """Send one request. None means that it must be sent again: the route is paused, or has refused images.

        A request that fails is counted here. The caller counts a reply, in the transaction that saves it.
        """
        session = self._job.session
        connection = await self.connection(route)
        self.latest = connection
        self._latest_route = route
        if not self.sees_images:
            messages = tool_results.without_images(messages)
        prefix = thinking.Prefix(str(route.model), messages, parameters)
        messages = prefix.messages
        asked = token_estimates.of_request(messages, parameters.function_tools)
        request = OpenRequest(session, connection, asked, partial(self._estimate, route))
        request.begin()
        self.live.begin(str(route.model))
        resting = asyncio.get_running_loop().call_later(_BRIEF, session.rest)
        try:
            if str(route.model) in self.by_schema:
                reply = schema_calls.request_by_schema(connection, messages, parameters)
            else:
                reply = connection.request(messages, parameters)
            if trace_endpoint(session.current.variables):
                from crewboard.agent.models import traced

                reply = traced.request(session, route.model, messages, reply, partial(self.spend, route))
            response = await reply
        except ProviderError as error:
            if connection.receipt.billed:
                used = request.so_far()
                reporting.record_request(session, str(route.model), used)
                self._job.log(f"[no usable reply] {used}")
            else:
                reporting.withdraw_request(session)
            if error.may_be_about_images and tool_results.has_images(messages):
                self._job.log(f"[images left out] {error}")
                self._text_only.add(route)
                return None
            if error.fault not in (Fault.OUTAGE, Fault.CREDIT, Fault.KEY):
                raise
            self._pause(route, error)
            return None
        finally:
            resting.cancel()
            request.stop_watching()
        self.live.end()
        response = prefix.stamped(response)
        return _using(response, *connection.receipt.tokens(asked, token_estimates.of_message(response)))

    def _pause(self, route: Route, error: ProviderError) -> None:
        self._job.log(f"[paused] {error}")
        subject = route.server if error.fault is Fault.OUTAGE else route.key
        # An account with no credit needs a person, as a wrong key does, unless the provider says when to come back.
        rejected = error.fault is Fault.KEY or (error.fault is Fault.CREDIT and not error.retry_after)
        reporting.pause(self._job.session, subject, str(error), rejected=rejected, retry_after=error.retry_after)

    def _estimate(self, route: Route, input_tokens: int, output_tokens: int) -> Spend:
        """Return what a request with no usable reply used."""
        model = self._connections[route].model
        no_reply = ModelResponse([], model_name=model.model_name, provider_name=model.system)
        return self.spend(route, _using(no_reply, input_tokens, output_tokens))

    def spend(self, route: Route, response: ModelResponse) -> Spend:
        """Return what a reply used, at the profile's own prices if it gives them for this model."""
        profile = self._job.profile
        used = Spend(1, response.usage.input_tokens, response.usage.output_tokens)
        used.cached_tokens = own_prices.cached_tokens(response.usage)
        own_model = self._job.task.model in (None, profile.model or self._job.session.settings.model)
        if (profile.input_usd or profile.output_usd) and own_model and route == self._routes[0]:
            used.cost_usd = own_prices.cost(profile, response.usage)
        else:
            used.cost_usd = client.cost(response)
        return used


def _using(response: ModelResponse, input_tokens: int, output_tokens: int) -> ModelResponse:
    """Return the response with these counts. The rest of its usage, such as what was cached, still sets its price."""
    usage = copy(response.usage)
    usage.input_tokens = input_tokens
    usage.output_tokens = output_tokens
    return replace(response, usage=usage)
