"""A chat in Chinese is answered in Chinese, with no setting."""

import pytest

from crewboard.domain.errors import Invalid
from crewboard.domain.reason_sentences import Code
from crewboard.domain.reasons import Reason, words
from crewboard.domain.serialization import plain
from crewboard.domain.states import BlockKind
from crewboard.domain.text import cleaned, phrase
from crewboard.domain.translations import translated
from crewboard.services import languages
from tests.support.chats.telegram import Telegram
from tests.support.cli import until
from tests.support.kernel import ask


def test_a_whole_conversation_follows_its_people(board, kanban, tmp_path):
    with Telegram() as chat:
        chat.configure(board)
        kanban.gateway()
        phone = {"id": int(chat.user), "is_bot": False, "first_name": "Ada", "language_code": "zh-hans"}
        chat.write("/start", **{"from": phone})
        chat.wait_for("直接写下你想做的事")
        chat.sent.clear()
        chat.say("/kanban create 写周报 {title}")
        assert "写周报 {title}" in chat.wait_for("已创建").text
        (task,) = board.list()
        (tmp_path / "a.txt").write_text("a")
        board.attach(task.id, str(tmp_path / "a.txt"))
        for command, reply in {
            f"/kanban attachments {task.id}": "a.txt（附件，",
            "/help": "直接写下你想做的事",
            "/kanban help create": "用一句话说明要做什么",
            "/kanban list": "— 尚未分配",
            f"/kanban why {task.id}": "（就绪）：尚未分配",
            f"/kanban show {task.id}": "工作区  scratch",
            f"/kanban comment {task.id} 简短一些": "已评论",
            "/kanban show t_00000000": "没有卡片 t_00000000",
            "/kanban lsit": "没有“lsit”这个命令。是不是“list”？",
            "/kanban list --board nowhere": "没有名为“nowhere”的看板",
            "/kanban create x --assignee nobody": "没有名为“nobody”的角色",
            "/kanban create x --budget lots": "不是有效的预算",
            "/kanban create x --max-runtime soon": "不是有效的时长",
        }.items():
            chat.say(command)
            chat.wait_for(reply)

        ask(board, task, "Done.", BlockKind.LIMIT)
        stopped = chat.wait_for("已停止")
        assert "Done." in stopped.text  # a worker's words, though the catalogue has the same
        assert stopped.buttons == {"继续": "continue", "取消": "cancel"}
        chat.press(stopped, "取消")
        chat.wait_for(f"已取消 {task.id}。")
        chat.say(f"/kanban cancel {task.id}")
        chat.wait_for("状态是“已取消”")
        chat.say(f"/kanban why {task.id} --json")
        chat.wait_for("it was cancelled")

        board.profiles_create("sleeper", command="sleep 600")
        running = board.create("Sleep", assignee="sleeper")
        until(lambda: board.show(running.id).task.status == "running")
        chat.say(f"/kanban comment {running.id} 先停一下")
        chat.wait_for(f"只能重启：kanban reclaim {running.id}")

        kanban("config", "set", "language", "EN")
        chat.say("/kanban create 再写一份")
        chat.wait_for("Created")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("比较一下 Kafka 和 RabbitMQ", "zh"),
        ("继续", "zh"),
        ("/kanban create 写报告 --assignee writer", "zh"),
        ("@researcher 看看https://example.com/a/long/english/path", "zh"),
        ("Please compare the two brokers", "en"),
        ("この二つを比べてください", "en"),
        ("OK", None),
        ("send back", None),
        ("/kanban create Write the weekly report", None),
        ("What does 你好 mean in English?", None),
    ],
)
def test_only_a_message_that_shows_its_language_changes_the_chats(text, language):
    assert languages.written_in(text) == language


def test_a_reason_is_translated_around_a_persons_words():
    reason = Reason(Code.NEEDS_PERSON, reason=words("it is done {task}"))

    assert translated(reason, "zh") == "需要人工处理：it is done {task}"
    assert translated(Reason(Code.PARENTS, parents=[["done", "running"]]), "zh") == "等待 done (运行中)"


@pytest.mark.parametrize("kind", [BlockKind.GAVE_UP, BlockKind.LIMIT, BlockKind.OBSTACLE])
def test_every_choice_of_a_stopped_step_is_translated(board, kind):
    step = board.create("Step")
    board.create("Next", parents=[step.id])
    ask(board, step, "Stopped.", kind)

    effects = {action.words: translated(action.effect, "zh") for action in board.show(step.id).offer.actions}
    assert "skip" in effects
    assert not any(effect.isascii() for effect in effects.values())


def test_a_phrase_is_stored_and_masked_as_plain_english():
    said = phrase("I heard: {words}", words="secret")

    assert translated(Invalid(said), "zh") == "我听到的是：secret"
    assert plain([said]) == ["I heard: secret"]
    assert cleaned(said, lambda text: text.replace("secret", "***")) == "I heard: ***"
