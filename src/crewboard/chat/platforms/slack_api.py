"""Slack's Web API: a client that takes the home's route, and its errors in our words."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import aiohttp_socks
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from crewboard.domain.platforms import ChatError, Throttled, Undeliverable
from crewboard.network import http, proxies, tunnels

Json = dict[str, Any]

BAD_APP_TOKEN = "Slack refused SLACK_APP_TOKEN. Under Basic Information, generate one (xapp-…) with connections:write."
_BAD_BOT_TOKEN = "Slack refused SLACK_BOT_TOKEN. Copy the bot's token (xoxb-…) from OAuth & Permissions."
_NOT_THE_API = "Slack's answer was not what its API promises. Check SLACK_API_URL, if set."
_TOKEN_ERRORS = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_PASSING_ERRORS = {
    "fatal_error",
    "internal_error",
    "org_login_required",
    "request_timeout",
    "service_unavailable",
    "team_added_to_org",
}


class Refused(Undeliverable):
    """Slack will not do this, however often it is asked."""

    def __init__(self, error: str, needed_scope: str | None) -> None:
        advice = f" Add the scope {needed_scope} to the app, and install it again." if needed_scope else ""
        super().__init__(f"Slack answered {error}.{advice}")
        self.error = error


def session(proxy: proxies.Proxy | None) -> aiohttp.ClientSession:
    connector = aiohttp_socks.ProxyConnector(**tunnels.options(proxy)) if proxy else None
    return aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(300, sock_connect=15, sock_read=60))


def client(token: str, root: str, connections: aiohttp.ClientSession) -> AsyncWebClient:
    """Return a client that repeats no request by itself, as that could post a message twice."""
    web = AsyncWebClient(token, f"{root}/api/", ssl=http.tls(), session=connections, retry_handlers=[])
    web.proxy = None  # the SDK took the shell's, and the session has the right one
    return web


@contextmanager
def explained(bad_token: str = _BAD_BOT_TOKEN) -> Iterator[None]:
    """Turn the SDK's errors into ours."""
    try:
        yield
    except SlackApiError as error:
        raise _failure(error.response, bad_token) from error
    except (aiohttp_socks.ProxyError, aiohttp_socks.ProxyConnectionError, aiohttp_socks.ProxyTimeoutError) as error:
        raise ChatError(f"Slack cannot be reached through the proxy: {error}") from error
    except aiohttp.ClientResponseError as error:  # its words hold the socket's address, which is a secret
        raise ChatError(f"Slack answered HTTP {error.status}.") from None
    except (SlackClientError, aiohttp.ClientError, OSError) as error:
        raise ChatError(f"Slack cannot be reached: {str(error)[:200] or type(error).__name__}") from error
    except AttributeError as error:  # the SDK reads plain text under HTTP 200 as an object
        raise ChatError(_NOT_THE_API) from error


def _failure(response: object, bad_token: str) -> ChatError:
    if not isinstance(response, AsyncSlackResponse):
        return ChatError(_NOT_THE_API)
    body = response.data if isinstance(response.data, dict) else {}
    error = body.get("error")
    if response.status_code == 429 or error in ("ratelimited", "rate_limited"):
        return Throttled(float(response.headers.get("Retry-After", 30)))
    if error in _TOKEN_ERRORS:
        return ChatError(bad_token)
    if response.status_code != 200:
        return ChatError(f"Slack answered HTTP {response.status_code}.")
    if not error:
        return ChatError(_NOT_THE_API)
    if error in _PASSING_ERRORS:
        return ChatError(f"Slack answered {error}.")
    return Refused(error, body.get("needed"))
