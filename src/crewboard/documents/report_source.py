"""A report's source: its Markdown, under a header that holds its title and whatever else was chosen for it."""

import re
from dataclasses import asdict, dataclass, replace

from crewboard.domain.errors import Invalid
from crewboard.domain.language import Language, guess_language, parse_language

_HEADER = re.compile(r"---\n((?:\w+:.*\n)+)---\n+")


@dataclass(frozen=True)
class Source:
    markdown: str = ""
    title: str = ""
    subtitle: str = ""
    language: str = ""
    brand: str = ""
    color: str = ""
    logo: str = ""

    def under(self, other: "Source") -> "Source":
        """Return this source, with each part that `other` has in place of its own."""
        return replace(self, **{name: value for name, value in asdict(other).items() if value.strip()})

    def written_in(self) -> Language:
        """Return the language that it names, or else the one that its text seems to be in."""
        return parse_language(self.language) if self.language else guess_language(self.title + self.markdown)

    def as_file(self) -> str:
        parts = asdict(self)
        markdown = parts.pop("markdown").removeprefix("\ufeff").replace("\r\n", "\n")
        header = "".join(f"{name}: {' '.join(value.split())}\n" for name, value in parts.items() if value)
        return f"---\n{header}---\n\n{markdown.rstrip()}\n"


def parse_source(text: str) -> Source:
    """Read a source file. One without a header is all Markdown."""
    header = _HEADER.match(text)
    if not header:
        return Source(text)
    known = [name for name in asdict(Source()) if name != "markdown"]
    parts = {}
    for line in header[1].removesuffix("\n").split("\n"):
        name, _, value = line.partition(":")
        if name not in known:
            raise Invalid(f'The source\'s header has "{name}", and can have only {", ".join(known)}.')
        parts[name] = value.strip()
    return Source(text[header.end() :], **parts)
