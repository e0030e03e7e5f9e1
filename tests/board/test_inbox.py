from crewboard.board import inbox
from crewboard.domain.chat import Address, Incoming


def test_latest_keys_are_the_newest_of_each_recent_chat_of_one_platform(board):
    quiet = Address("discord", "1")
    channel = Address("discord", "2")
    thread = Address("discord", "2", "3")
    with board.home_write() as tx:
        for key, address in enumerate([quiet, channel, thread, channel, Address("telegram", "2")]):
            inbox.store(tx, Incoming(address, str(key), "7", "Ada", "hello"))
        assert inbox.latest_keys(tx, "discord", 2) == {channel: "3", thread: "2"}
