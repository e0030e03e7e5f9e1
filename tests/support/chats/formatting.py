"""How each platform reads formatting. Each reader returns the text that is shown, and (style, words) pairs."""

import re


class Refused(Exception):
    """The platform would not accept this formatting."""


_TELEGRAM_STYLES = {"bold", "italic", "strikethrough", "code", "pre", "blockquote", "text_link"}


def read_telegram(text, entities):
    units = text.encode("utf-16-le")
    ranges = [(entity["offset"], entity["offset"] + entity["length"], entity) for entity in entities[:100]]
    styles = []
    for start, end, entity in ranges:
        if entity["type"] not in _TELEGRAM_STYLES or not 0 <= start < end <= len(units) // 2:
            raise Refused(f"can't parse entities: {entity}")
        if entity["type"] == "text_link" and not re.match(r"(?i)https?://[^/:]+\.[^/:]", entity["url"]):
            raise Refused(f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL")
        for other_start, other_end, other in ranges:
            kinds = {entity["type"], other["type"]}
            shares_code = kinds & {"code", "pre"} and "blockquote" not in kinds and other is not entity
            if start < other_start < end < other_end or (shares_code and start <= other_start < end):
                raise Refused("entities overlap")
        try:
            words = units[2 * start : 2 * end].decode("utf-16-le")
        except UnicodeDecodeError:
            raise Refused("entity ends in the middle of a UTF-16 symbol") from None
        styles.append((entity.get("url") or entity["type"], words))
    return text, styles


_DISCORD = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_)
      | ```(?:[\w+\#-]*\n)?(?P<pre>.+?)\n?```
      | (?P<ticks>``?)\ ?(?P<code>.+?)\ ?(?P=ticks)
      | \[(?P<label>(?:\\.|[^\]\\])+)\]\(<?(?P<address>https?://[^\s>]+?)>?\)
      | <(?P<bare>https?://[^\s>]+)>
      | (?P<written>https?://[^\s<\\]+)
      | \*\*(?P<bold>(?:\\.|[^\\])+?)\*\*(?!\*)
      | __(?P<underline>(?:\\.|[^\\])+?)__
      | \*(?=\S)(?P<italic>(?:\\.|[^\\*])+?)(?<=\S)\*
      | ~~(?P<strikethrough>.+?)~~
      | ^>\ (?P<blockquote>[^\n]*)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def read_discord(content):
    styles = []

    def shown(found):
        style = found.lastgroup
        words = found[style]
        if style in ("escaped", "written"):
            return words
        if style == "address":
            style = words
            words = _DISCORD.sub(shown, found["label"])
        elif style == "bare":
            style = words
        elif style not in ("pre", "code"):
            words = _DISCORD.sub(shown, words)
        styles.append((style, words))
        return words

    return _DISCORD.sub(shown, content), styles


_FEISHU_STYLES = {"bold": "bold", "italic": "italic", "lineThrough": "strikethrough", "underline": "underline"}
_FEISHU_FIELDS = {"text": {"text"}, "a": {"text", "href"}, "code_block": {"text"}}


def read_feishu(post):
    lines = post["zh_cn"]["content"]
    styles = []
    for line in lines:
        for element in line:
            if element["tag"] not in _FEISHU_FIELDS or _FEISHU_FIELDS[element["tag"]] - element.keys():
                raise Refused(f"content format of the post type is incorrect: {element}")
            if element["tag"] == "code_block":
                if len(line) > 1:
                    raise Refused("a code block must have its own paragraph")
                styles.append(("pre", element["text"]))
            if element["tag"] == "a":
                styles.append((element["href"], element["text"]))
            styles += [(_FEISHU_STYLES[style], element["text"]) for style in element.get("style", ())]
    return "\n".join("".join(element["text"] for element in line) for line in lines), styles


_SLACK_PARTS = {"rich_text_section": None, "rich_text_preformatted": "pre", "rich_text_quote": "blockquote"}
_SLACK_STYLES = {"bold": "bold", "italic": "italic", "strike": "strikethrough", "code": "code"}


def read_slack(block):
    lines = []
    styles = []
    for part in block["elements"]:
        if not part["elements"] or not all(element["text"] for element in part["elements"]):
            raise Refused("invalid_blocks")
        for element in part["elements"]:
            assert element["type"] in ("text", "link"), "the other elements ping people"
            styles += [(_SLACK_STYLES[style], element["text"]) for style in element.get("style", ())]
            if element["type"] == "link":
                styles.append((element["url"], element["text"]))
        lines.append("".join(element["text"] for element in part["elements"]))
        if style := _SLACK_PARTS[part["type"]]:
            styles.append((style, lines[-1]))
    return "\n".join(lines), styles
