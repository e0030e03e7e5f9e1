"""The process that sends spans to the collector. It makes a last round when its input closes, and exits."""

import logging
import select
import sys
import time
from contextlib import closing

from crewboard.access.session import Session
from crewboard.board import spans
from crewboard.domain.errors import CrewboardError
from crewboard.domain.extras import extra
from crewboard.runs.open_boards import Sessions
from crewboard.settings.home import Home

_ROUND_SECONDS = 1
_RETRY_SECONDS = 5
_DROP_SECONDS = 600


def main(home: Home) -> None:
    with closing(Sessions(home, "trace sender")) as boards:
        _drop_old(boards)  # first, so that the limit holds even if nothing can be sent
        dropped_at = time.monotonic()
        with extra("otel"):
            from crewboard.dispatch.otlp import Collector

        collector = Collector(boards.first.current.variables)

        def send_due(session: Session) -> None:
            while _any_due(session):
                with session.unfenced() as tx:
                    batch = spans.take_due(tx)
                if not batch:
                    return
                is_sent = collector.send(session.board, batch)
                with session.unfenced() as tx:
                    if not is_sent:
                        spans.postpone(tx, batch, _RETRY_SECONDS)
                        return
                    spans.forget(tx, batch)

        is_last = False
        while not is_last:
            is_last = bool(select.select([sys.stdin], [], [], _ROUND_SECONDS)[0])
            boards.refresh()
            for board, session in boards.open.items():
                with boards.guard(board):
                    send_due(session)
            if time.monotonic() - dropped_at > _DROP_SECONDS:
                _drop_old(boards)
                dropped_at = time.monotonic()


def _any_due(session: Session) -> bool:
    with session.read() as tx:
        return spans.any_due(tx)


def _drop_old(boards: Sessions) -> None:
    boards.refresh(reopen=True)
    for board, session in boards.open.items():
        with boards.guard(board), session.unfenced() as tx:
            spans.drop_old(tx)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s Traces: %(message)s", datefmt="%Y-%m-%d %H:%M:%S", level=logging.ERROR)
    try:
        main(Home(sys.argv[1]))
    except CrewboardError as error:
        logging.error("%s", error)
