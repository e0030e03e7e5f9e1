"""`{{ name }}` in a value. What is put in is never read again."""

import re
from collections.abc import Iterator, Mapping

from crewboard.domain.errors import TooLarge, suggestion
from crewboard.workflows.nodes import Node

PLACEHOLDER = re.compile(r"(\\?)\{\{\s*(\w[\w-]*(?:\.[\w-]+)?)\s*\}\}")
_SHELL_TOKEN = re.compile(r"\$\(\(|\$\(|<<|(?P<comment>(?<![^\s;&|(])#)|.", re.DOTALL)
_SLOT = "\0"


class Template:
    def __init__(self, node: Node, longest: int) -> None:
        self.node, self._longest = node, longest
        self.names: list[str] = []
        self._texts, text, end = [""], node.text(), 0
        for match in PLACEHOLDER.finditer(text):
            self._texts[-1] += text[end : match.start()] + (match[0][1:] if match[1] else "")
            end = match.end()
            if not match[1]:
                self.names.append(match[2])
                self._texts.append("")
        self._texts[-1] += text[end:]

    def values(self, known: Mapping[str, str]) -> list[str]:
        try:
            return [known[name] for name in self.names]
        except KeyError as error:
            name = error.args[0][:60]
            hint = " Only a step with for_each has it." if name in ("item", "index") and "index" not in known else ""
            hint = hint or suggestion(name, known) or " Declare it under params."
            raise self.node.mistake(f'There is no parameter "{name}".{hint}') from None

    def fill(self, known: Mapping[str, str]) -> str:
        return self._joined(self.values(known)) if self.names else self._texts[0]

    def _joined(self, values: list[str]) -> str:
        if sum(map(len, values)) > self._longest:
            raise self.node.mistake(f"It grows past {self._longest:,} characters (setting text_bytes).", TooLarge)
        return "".join([text + value for text, value in zip(self._texts, [*values, ""], strict=True)])

    def command(self) -> str:
        """As a shell command in which each placeholder has become one variable, unsplit, whatever quotes it is in."""
        forms = []
        for name, before, quote in zip(self.names, self._texts, _quotes(_SLOT.join(self._texts)), strict=False):
            if quote != "'" and before.endswith("$") and not before.endswith("\\$"):
                raise self.node.mistake(f'Leave out the "$" before {{{{ {name} }}}}, or write "\\$" for the sign.')
            if quote in ("<<", "$(("):
                raise self.node.mistake(f'{{{{ {name} }}}} would not stay text after "{quote}". Use it elsewhere.')
            held = variable(name)
            forms.append(f"'\"${held}\"'" if quote == "'" else f'${{{held}+"${held}"}}')
        return self._joined(forms)


def variable(name: str) -> str:
    return "WORKFLOW_" + re.sub(r"[^A-Za-z0-9_]|_(?=_)", lambda match: f"__{ord(match[0]):x}_", name)


def _quotes(command: str) -> Iterator[str]:
    """What is open at each slot."""
    opened, escaped = [""], False
    for match in _SHELL_TOKEN.finditer(command):
        token, inside = match.lastgroup or match[0], opened[-1]
        if token == _SLOT:
            yield inside
        elif escaped or inside == "<<":
            pass
        elif inside in ("'", "comment"):
            if token == ("'" if inside == "'" else "\n"):
                opened.pop()
        elif (token == inside and token in '"`') or (token == ")" and "(" in inside):
            opened.pop()
        elif token == "$((":
            opened += [token, token]
        elif token in ("$(", "`", '"') or (inside != '"' and token in ("'", "(", "<<", "comment")):
            opened.append(inside if inside == "$((" and token == "(" else token)
        escaped = token == "\\" and not escaped and inside not in ("'", "comment")
