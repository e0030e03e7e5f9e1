"""`GET /metrics`: every board that the caller may read, in Prometheus's text format."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from fastapi import APIRouter, Response

from crewboard.access.session import Session
from crewboard.domain.errors import Forbidden, NotFound, StorageError
from crewboard.verbs.metrics import Figures, metrics
from crewboard.web.request_session import RequestSession

if TYPE_CHECKING:
    from prometheus_client import Metric

router = APIRouter()

# A name that ends in `_total` is a counter.
_HELP = {
    "board_up": "Whether the board could be read.",
    "board_paused": "Whether the board is paused.",
    "cards": "Unfinished cards.",
    "cards_oldest_seconds": "The longest that a card has been in this status.",
    "runs_total": "Runs that have ended.",
    "model_requests_total": "Billed model requests.",
    "tokens_total": "Tokens that model requests used.",
    "cached_tokens_total": "Input tokens that a provider read from its cache.",
    "spend_usd_total": "What model requests cost in US dollars, where prices are known.",
    "outages": "Providers that are down, and keys that were rejected.",
    "notices_undelivered": "Notices that wait to be sent.",
    "notices_oldest_seconds": "The age of the oldest notice that waits to be sent.",
    "notices_failed": "Recent notices that were given up on.",
    "landings": "Approved cards that wait to land.",
    "landings_oldest_seconds": "The longest that a card has waited to land.",
}


class _Sample(NamedTuple):
    name: str
    value: float
    labels: Mapping[str, str] = {}


@router.get("/metrics", include_in_schema=False)
def scrape(session: RequestSession) -> Response:
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    return Response(generate_latest(_Collector(session)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Collector:
    def __init__(self, session: Session) -> None:
        self._session = session

    def collect(self) -> list["Metric"]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        families: dict[str, Metric] = {}
        for name, text in _HELP.items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            families[name] = kind(f"crewboard_{name}", text)
        for board in self._session.catalog.names():
            for name, value, labels in _of_board(self._session, board):
                families[name].add_sample(f"crewboard_{name}", {"board": board, **labels}, value)
        return list(families.values())


def _of_board(session: Session, board: str) -> list[_Sample]:
    try:
        with session.on(board) as on_board:
            return list(_samples(metrics(on_board)))
    except (Forbidden, NotFound):  # it is not the caller's, or has just been removed
        return []
    except StorageError:
        return [_Sample("board_up", 0)]


def _samples(figures: Figures) -> Iterator[_Sample]:
    yield _Sample("board_up", 1)
    if figures.paused is not None:
        yield _Sample("board_paused", figures.paused)
    for status, queue in figures.cards.items():
        yield _Sample("cards", queue.depth, {"status": status})
        yield _Sample("cards_oldest_seconds", queue.oldest_seconds, {"status": status})
    for outcome, count in figures.runs.items():
        yield _Sample("runs_total", count, {"outcome": outcome})
    yield _Sample("model_requests_total", figures.spend.requests)
    yield _Sample("tokens_total", figures.spend.input_tokens, {"direction": "input"})
    yield _Sample("tokens_total", figures.spend.output_tokens, {"direction": "output"})
    yield _Sample("cached_tokens_total", figures.spend.cached_tokens)
    yield _Sample("spend_usd_total", figures.spend.cost_usd or 0)
    for cause, count in figures.outages.items():
        yield _Sample("outages", count, {"cause": cause})
    yield _Sample("notices_undelivered", figures.notices.depth)
    yield _Sample("notices_oldest_seconds", figures.notices.oldest_seconds)
    yield _Sample("notices_failed", figures.failed_notices)
    yield _Sample("landings", figures.landings.depth)
    yield _Sample("landings_oldest_seconds", figures.landings.oldest_seconds)
