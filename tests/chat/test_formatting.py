"""What a person sees of a notice on each platform: the outbox and the real SDK, against a fake on loopback."""

import asyncio
import re
from importlib import import_module

import pytest

from crewboard import Board
from crewboard.board import inbox, notices
from crewboard.chat import handling
from crewboard.delivery import outbox
from crewboard.domain.chat import Address, Incoming

ANSWER = """# 结论 😀

**推荐禅道。**理由如下，注意：**“企业版”**按年计费[^1]，见https://a.example/x_y。

Ask @everyone, see [the *price* list](https://b.example/p) and ~~not~~ `a*b`.

```python
print("**x**")
```

[^1]: 官网
"""


@pytest.fixture(params=["Telegram", "Feishu", "Discord", "Slack"])
def chat(request):
    with getattr(import_module(f"tests.support.chats.{request.param.lower()}"), request.param)() as fake:
        yield fake


def address(chat):
    return Address(chat.name, chat.private_chat(chat.user))


def deliver(board, chat):
    async def drain():
        connection = import_module(f"crewboard.chat.platforms.{chat.name}").connect(chat.variables)
        try:
            assert await outbox.drain(board, connection, address(chat)) is None
        finally:
            await connection.close()

    chat.sent.clear()
    asyncio.run(drain())
    return chat.sent


def finish(board, chat, summary, title="a card", **options):
    task = board.create(title, **options)
    board.notify_subscribe(task.id, platform=chat.name, chat_id=address(chat).chat_id)
    board.complete(task.id, summary=summary)
    return deliver(board, chat)


def styled(messages, style):
    return [words for sent in messages for kind, words in sent.styles if kind == style]


def test_a_result_has_the_platforms_own_formatting_and_its_title_none(board, chat):
    (sent,) = finish(board, chat, ANSWER, title="**Fix** __init__.py and *.csv")
    assert sent.text.startswith("✓ Done: **Fix** __init__.py and *.csv (t_")
    assert "\n\n推荐禅道。理由如下，注意：“企业版”按年计费[1]，见https://a.example/x_y。\n\n" in sent.text
    assert sent.text.endswith('Ask @everyone, see the price list and not a*b.\n\nprint("**x**")\n\n[1] 官网')
    assert styled([sent], "bold") == ["结论 😀", "推荐禅道。", "“企业版”"]
    assert styled([sent], "italic") == ["price"]
    assert styled([sent], "strikethrough") == ["not"]
    assert styled([sent], "pre") == ['print("**x**")']
    assert styled([sent], "https://a.example/x_y") == ["https://a.example/x_y"]
    assert "".join(styled([sent], "https://b.example/p")).replace(" ", "") == "thepricelist"
    if chat.name == "telegram":
        assert styled([sent], "code") == ["@everyone", "a*b"]


def test_a_commands_output_and_a_reply_are_not_markdown(board, chat):
    output = "# 2 files\n__init__\n*a*  `b`\n- c"
    board.profiles_create("lister", command="ls")
    (result,) = finish(board, chat, output, assignee="lister")
    with board.write() as tx:
        notices.say(tx, address(chat), output)
    (reply,) = deliver(board, chat)
    assert result.text.endswith(output)
    assert reply.text == output
    assert result.styles == reply.styles == []


def test_a_long_result_loses_no_formatting_and_keeps_its_code_whole(board, chat):
    words = [f"第{number}点" for number in range(130)]
    listing = "\n".join(f"line({number})" for number in range(150))
    long_listing = "\n".join(f"row {number} 😀{'x' * 60}" for number in range(300))
    prose = "，".join(f"**{word}**" for word in words)
    messages = finish(board, chat, f"{prose}\n\n{'filler ' * 480}\n\n```\n{listing}\n```\n\n```\n{long_listing}\n```")
    whole, *pieces = styled(messages, "pre")
    assert styled(messages, "bold") == words
    assert whole == listing
    assert len(pieces) > 1
    assert "\n".join(piece.strip("\n") for piece in pieces) == long_listing


def test_a_name_in_pieces_pings_nobody_and_no_label_is_lost(board, chat):
    (sent,) = finish(board, chat, "@**ada** [https://bank.example](https://b.example/p)")
    if chat.name == "telegram":
        assert styled([sent], "code") == ["@"]
    if chat.name == "discord":
        assert sent.text.endswith("@ada https://bank.example (https://b.example/p)")
    assert "@ada https://bank.example" in sent.text


def test_a_message_whose_formatting_is_refused_arrives_as_plain_text(board, chat):
    chat.refuses_formatting = True
    (sent,) = finish(board, chat, "**Yes**, see [the list](https://b.example/p).")
    assert sent.text.endswith("\n\nYes, see the list (https://b.example/p).")


def test_a_review_keeps_its_buttons_and_shows_no_marks(board, chat):
    task = board.create("a card", reviewer="human")
    board.notify_subscribe(task.id, platform=chat.name, chat_id=address(chat).chat_id)
    board.complete(task.id, summary="**Draft** one")
    (sent,) = deliver(board, chat)
    assert "\n\nDraft one\n\n" in sent.text
    assert "Approve" in sent.buttons


def test_attachments_sends_a_goals_files(board, chat, tmp_path):
    for name in ("brief.txt", "__报告__.txt"):
        (tmp_path / name).write_text(name)
    board.profiles_create("agent")
    goal = board.create("goal", assignee="agent")
    board.attach(goal.id, str(tmp_path / "brief.txt"))
    with Board(run_id=board.claim(goal.id).current_run_id) as planner:
        part = planner.create("write", assignee="agent")
        planner.complete(summary="planned")
    board.complete(part.id, summary="written", artifacts=[str(tmp_path / "__报告__.txt")])
    with board.home_write() as tx:
        inbox.store(tx, Incoming(address(chat), "1", chat.user, "Ada", f"/kanban attachments {goal.id}"))
    handling.drain(board, address(chat))
    listing, *files = deliver(board, chat)
    assert re.findall(r"• (\S+)", listing.text) == ["__报告__.txt", "brief.txt"]
    assert [(file.file_name, file.data.decode()) for file in files] == [("__报告__.txt",) * 2, ("brief.txt",) * 2]
