"""A chat account that is linked to a person acts as them, and is where they are asked for reviews."""

import pytest

from crewboard import CrewboardError
from crewboard.board import notices
from tests.support.chats.discord import Discord
from tests.support.chats.feishu import Feishu
from tests.support.chats.slack import Slack
from tests.support.chats.telegram import Telegram
from tests.support.cli import until


def waiting(board):
    with board.read() as tx:
        return {str(to) for to in notices.waiting_addresses(tx)}


def submit(board, title="Draft", **options):
    card = board.create(title, **options)
    board.complete(card.id, summary="Ready.")
    return card


@pytest.mark.parametrize("platform", [Telegram, Discord, Feishu, Slack])
def test_unlisted_account_acts_as_its_person_and_is_asked_for_their_reviews(platform, board, kanban):
    with platform() as chat:
        chat.configure(board)
        board.users_add("mia", access="reviewer")
        board.users_link("mia", f"{chat.name}:{chat.stranger}")
        noted = board.create("Noted")
        kanban.gateway()
        chat.say(f"/kanban comment {noted.id} Hello", user=chat.stranger)
        until(lambda: board.audit(user="mia"), "the comment")
        assert [(one.verb, one.surface) for one in board.audit(user="mia")] == [("comment", "chat")]

        card = submit(board, "Her draft", reviewer="Mia")
        asked = chat.wait_for("Her draft")
        assert asked.chat == chat.private_chat(chat.stranger)
        chat.press(asked, "Approve", user=chat.stranger)
        until(lambda: board.show(card.id).task.status == "done", "the approval")
        assert board.audit(card=card.id)[-1].actor == "mia"


def test_removed_person_is_out_even_if_listed_and_hears_only_of_what_they_may_see(board, kanban):
    with Telegram() as chat:
        chat.configure(board)
        board.users_add("mia", access="member", tenant=["acme"])
        board.users_link("mia", f"telegram:{chat.user}")
        board.notify_subscribe(platform="telegram", chat_id=chat.user)
        submit(board, "For bolt", tenant="bolt")
        submit(board, "For acme", tenant="acme")
        kanban.gateway()
        chat.wait_for("For acme")

        board.users_rm("mia")
        submit(board, "After leaving", tenant="acme")
        chat.say("/kanban create Sneaked")
        chat.wait_for("Your id is")
        until(lambda: not waiting(board), "the outbox to empty")
        assert not chat.matching("For bolt") + chat.matching("After leaving")
        assert [one.outcome for one in board.audit(user=f"telegram:{chat.user}")] == ["refused"]

        assert "every chat command" in board.users_unlink(f"telegram:{chat.user}")
        chat.say("/kanban create Listed")
        chat.wait_for("Listed")
        assert "Sneaked" not in [card.title for card in board.list()]


def test_named_reviewer_is_asked_in_place_of_other_chats_while_they_can_be(board):
    board.users_add("mia", access="reviewer", tenant=["acme"])
    board.profiles_create("mia", command="true")
    board.users_link("mia", "telegram:7")
    board.notify_subscribe(platform="telegram", chat_id="100")
    card = submit(board, reviewer="mia", tenant="acme")
    assert (card.reviewer, waiting(board)) == ("human:mia", {"telegram:7"})
    assert [one.status for one in board.list()] == ["review"]

    submit(board, reviewer="human:mia", tenant="bolt")
    assert waiting(board) == {"telegram:7", "telegram:100"}
    board.users_edit("mia", access="viewer")
    with pytest.raises(CrewboardError, match="access to review"):
        board.create("Draft", reviewer="mia")
