"""From an event on the board to its notice at a fake Telegram server on loopback."""

import statistics
import time

from benchmarks.rig import Figure, gateway, rig
from tests.support.chats import BROKEN
from tests.support.chats.telegram import Telegram
from tests.support.cli import until

TIMES, DEAD = 30, 20


def measure():
    with Telegram() as chat, rig(**chat.variables) as made:
        gateway(made.kanban)
        until(lambda: chat.connected, "the bot to connect")
        made.board.notify_subscribe(platform="telegram", chat_id=chat.user)
        yield Figure("Event to sent notice", notice_ms(made.board, chat), "ms", under=100)

        stuck = made.board.create("stuck")
        for number in range(1, DEAD + 1):
            chat.dead[str(number)] = BROKEN
            made.board.notify_subscribe(stuck.id, platform="telegram", chat_id=str(number))
        made.board.complete(stuck.id)
        until(lambda: len(chat.refused) >= DEAD, "the dead chats to fail")
        yield Figure(f"The same, beside {DEAD} failing chats", notice_ms(made.board, chat), "ms", under=100)


def notice_ms(board, chat):
    """The clock starts before the event's own transaction."""
    taken = []
    for _ in range(TIMES):
        card = board.create("a card")
        start = time.time()
        board.complete(card.id, summary="finished")
        taken.append(chat.wait_for(card.id).time - start)
    return statistics.median(taken) * 1000
