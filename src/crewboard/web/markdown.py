"""Untrusted Markdown as HTML that runs nothing and fetches nothing."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup

_TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    link_rel="noopener noreferrer nofollow",
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)


def _image_as_link(_: RendererHTML, tokens: Sequence[Token], at: int, options: OptionsDict, env: EnvType) -> str:
    """Render an image as a link. Fetching it would tell its host whatever an agent had put in the address."""
    address = str(tokens[at].attrs["src"])
    return f'<a href="{escape(address)}">Image: {escape(tokens[at].content or address)}</a>'


_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_PARSER.add_render_rule("image", _image_as_link)


@lru_cache(maxsize=256)  # an open drawer is rendered again at each change
def render(text: str) -> Markup:
    return Markup(_CLEANER.clean(_PARSER.render(text.removeprefix("\ufeff"))))
