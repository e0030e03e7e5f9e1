"""The chat platforms that are installed, and the records of the built-in ones."""

from collections.abc import Callable, Mapping
from typing import cast

from crewboard.domain.errors import Invalid, NotFound
from crewboard.domain.platforms import Connection, Platform
from crewboard.settings import extensions

PLATFORMS = extensions.Group("crewboard.platforms", Platform, "chat platform")

TELEGRAM = Platform(
    "telegram",
    switch="TELEGRAM_BOT_TOKEN",
    connect="crewboard.chat.platforms.telegram:connect",
    api_url="https://api.telegram.org",
    private_chat_is_user_id=True,
)
DISCORD = Platform(
    "discord",
    switch="DISCORD_BOT_TOKEN",
    connect="crewboard.chat.platforms.discord:connect",
    api_url="https://discord.com",
)
FEISHU = Platform(
    "feishu",
    switch="FEISHU_APP_SECRET",
    connect="crewboard.chat.platforms.feishu:connect",
    settings=("FEISHU_APP_ID",),
    aliases=("lark",),
    api_url="https://open.feishu.cn",
)
SLACK = Platform(
    "slack",
    switch="SLACK_BOT_TOKEN",
    connect="crewboard.chat.platforms.slack:connect",
    secrets=("SLACK_APP_TOKEN",),
    api_url="https://slack.com",
)
WEBHOOK = Platform("webhook", switch="WEBHOOK_SECRET", connect="crewboard.delivery.webhook:connect", receives=False)


def find(typed: str) -> Platform:
    """Return the platform that a person named."""
    name = typed.strip().lower()
    for platform in PLATFORMS.working().values():
        if name in platform.aliases:
            return platform
    try:
        return PLATFORMS.get(name)
    except NotFound as error:
        raise Invalid(str(error)) from None


def switched_on(variables: Mapping[str, str]) -> list[Platform]:
    """Return the platforms whose switch is set."""
    return [platform for platform in PLATFORMS.working().values() if variables.get(platform.switch)]


def connector(platform: Platform) -> Callable[[Mapping[str, str]], Connection]:
    """Import the platform's code, and return the function that makes its connection."""
    return cast(Callable[[Mapping[str, str]], Connection], extensions.resolve(platform.connect))
