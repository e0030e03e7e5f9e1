"""The files in Slack's messages."""

from slack_sdk.web.async_client import AsyncWebClient

from crewboard.chat.platforms.slack_api import Json, explained
from crewboard.domain.chat import ChatFile
from crewboard.domain.platforms import Link, Undeliverable

LIMIT = 100 << 20


def read(file: Json) -> ChatFile:
    is_voice = file.get("subtype") == "slack_audio"
    return ChatFile(file["id"], file.get("name") or file["id"], file.get("size") or 0, is_voice=is_voice)


async def locate(web: AsyncWebClient, root: str, file: ChatFile) -> Link:
    """Return the link with the bot's token. A file that is kept elsewhere has whatever address its sender chose."""
    with explained():
        about = (await web.files_info(file=file.ref))["file"]
    url = about.get("url_private_download") or about.get("url_private") or ""
    if about.get("is_external") or not is_slacks_own(url, root):
        raise Undeliverable("Slack holds only a link to it. Upload the file itself.")
    return Link(url, {"Authorization": f"Bearer {web.token}"})


def is_slacks_own(url: str, root: str) -> bool:
    """Say whether it is among the files of the API's host: those of slack.com are on files.slack.com."""
    hosts = (root, root.replace("://", "://files.", 1))
    return any(url.startswith(f"{host}/files-pri/") for host in hosts)
