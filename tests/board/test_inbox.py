from crewboard.board import inbox
from crewboard.domain.chat import Address, Incoming


def test_recent_chats_are_those_of_one_platform(board):
    quiet = Address("discord", "1")
    channel = Address("discord", "2")
    thread = Address("discord", "2", "3")
    with board.home_write() as tx:
        for key, address in enumerate([quiet, channel, thread, channel, Address("telegram", "2")]):
            inbox.store(tx, Incoming(address, str(key), "7", "Ada", "hello"))
        assert inbox.recent_chats(tx, "discord", 2) == [channel, thread]


def test_a_platforms_position_never_goes_back(board):
    with board.home_write() as tx:
        for position in (1 << 60, 1 << 62, 1 << 61):
            inbox.advance(tx, "discord", position)
        assert (inbox.position(tx, "discord"), inbox.position(tx, "telegram")) == (1 << 62, None)
