"""Which language a person is spoken to in: the setting `language`, or else the one that they write in."""

import re

from crewboard.access.session import Session
from crewboard.board import chat_languages, tasks
from crewboard.board.connection import Tx
from crewboard.domain.chat import Address, Incoming
from crewboard.domain.language import guess_language
from crewboard.domain.records import Task
from crewboard.settings.config import Settings

NAMES = {"en": "English", "zh": "Chinese", "ja": "Japanese", "ko": "Korean"}
_SAMPLE_CHARS = 2000
_SENTENCE_WORDS = 4  # "OK", "send back" or a product's name is written so in any language
# A command's verb, a mention, a flag, a card's id, an address and code.
_NOT_PROSE = r"(?a)^\s*[/／]\S+\s+\S+|@\w+|--[\w-]+|\bt_\w+|\bhttps?://[!-~]+|`[^`]*`"


def of_task(tx: Tx, task: Task, settings: Settings) -> str | None:
    """Return the code of the language of the person who wants this task, by the setting or their goal's own words.

    None means that the words do not tell: Latin letters may be any of many languages.
    """
    if settings.language:
        return settings.language
    goal = tasks.get(tx, task.root_id) if task.root_id else task
    code = guess_language(_prose(f"{goal.title}\n{goal.body}")).code
    return None if code == "en" else code


def of_chat(session: Session, address: Address) -> str:
    """Return the language of the board's own words in a chat."""
    if session.settings.language:
        return session.settings.language
    with session.home_read() as tx:
        return chat_languages.of(tx, address) or "en"


def start_in_apps(session: Session, message: Incoming) -> None:
    """Give a chat that has shown no language that of the person's app, so that the welcome is in it."""
    if message.app_language.startswith("zh"):
        with session.home_write() as tx:
            if not chat_languages.of(tx, message.address):
                chat_languages.keep(tx, message.address, "zh")


def follow(session: Session, message: Incoming) -> str:
    """Remember the language that a message is written in, if it shows one. Return the language to reply in."""
    written = written_in(message.text)
    with session.home_read() as tx:
        known = chat_languages.of(tx, message.address)
    if written and written != known:
        with session.home_write() as tx:
            chat_languages.keep(tx, message.address, written)
    return of_chat(session, message.address)


def written_in(text: str) -> str | None:
    """Return "zh" for Chinese, "en" for a sentence in any other language, and None if the text does not tell."""
    prose = _prose(text)
    code = guess_language(prose).code
    if code != "en":
        return "zh" if code == "zh" else "en"
    is_command = text.lstrip().startswith(("/", "／"))
    has_chinese = re.search("[\u3400-\u9fff]", prose)
    if is_command or has_chinese or len(prose.split()) < _SENTENCE_WORDS:
        return None
    return "en"


def _prose(text: str) -> str:
    return re.sub(_NOT_PROSE, " ", text[:_SAMPLE_CHARS])
