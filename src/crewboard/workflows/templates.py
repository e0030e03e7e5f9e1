"""Filling in `{{ name }}` in a value. What is put in is never read again."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count

from crewboard.domain.errors import TooLarge, suggestion
from crewboard.domain.text import one_line
from crewboard.workflows.yaml_nodes import Node

PLACEHOLDER = re.compile(r"(\\?)\{\{\s*(\w[\w-]*(?:\.[\w-]+)?)\s*\}\}")
_SHELL_TOKEN = re.compile(r"\$\(|<<<?|(?P<comment>(?<![^\s;&|(])#)|.", re.DOTALL)
_SLOT = "\0"
_SUBSTITUTION = re.compile(r"\$\((?!\()(?:[^()]|\([^()]*\))*\)|`[^`]*`")
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s;&|"'])++"""
_CONDITION = re.compile(r"\[\[\s.*?\s\]\]", re.DOTALL)
_COMPARISON = re.compile(rf"(?<![^\s&|]){_WORD}\s+-(?:eq|ne|[lg][te])\s+{_WORD}")
_SUBSCRIPT = r"\[(?:[^][]|\[[^][]*\])*+\]"
_ARITHMETIC = re.compile(
    rf"""\$(?:\{{[#!]?\w+)?{_SUBSCRIPT}(?::(?![-=?+])[^}}]*)?  # a subscript, or $[ ]
    | \$\{{[\w@*]+:(?![-=?+])[^}}]*  # an offset
    | (?<![^\s;&|(`\\])(?:
        (?:let|(?:declare|typeset|local)\s+-\w*[iaA]\w*)(?:[ \t]+{_WORD})+
        | \w*{_SUBSCRIPT}\+?=
        | (?:(?:test|printf|[!&|(\[]+)\s+-v|(?:unset|read|declare|typeset|local)(?:[ \t]+{_WORD})*)
          [ \t]+["']?\w+{_SUBSCRIPT}  # the name of a variable, which is evaluated even in quotes
    )""",
    re.VERBOSE,
)
_PLAIN = {'"': "\t\n ;&|()", "'": "\t\n ;&|$()`", "comment": "\t ;&|$()`'\""}  # what is mere text there


class Template:
    """A node's text, split at its placeholders."""

    def __init__(self, node: Node, longest: int) -> None:
        self.node = node
        self._longest = longest
        self.names: list[str] = []
        self._texts = [""]
        text = node.text()
        end = 0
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
        """Return it as a shell command in which each placeholder is one variable, unsplit, whatever its quotes."""
        forms = []
        quotes = (opened[-1] for token, opened in _tokens(_SLOT.join(self._texts)) if token == _SLOT)
        for name, before, quote in zip(self.names, self._texts, quotes, strict=False):
            if quote != "'" and before.endswith("$") and not before.endswith("\\$"):
                raise self.node.mistake(f'Leave out the "$" before {{{{ {name} }}}}, or write "\\$" for the sign.')
            if quote == "<<":
                raise self.node.mistake(f'{{{{ {name} }}}} would not stay text after "{quote}". Use it elsewhere.')
            held = variable(name)
            forms.append(f"'\"${held}\"'" if quote == "'" else f'${{{held}+"${held}"}}')
        return self._joined(forms)

    def variables(self, known: Mapping[str, str]) -> dict[str, str]:
        """Return what `command` needs in its environment.

        No quoting keeps bash from evaluating a sum or a subscript, so values that could run there are refused.
        """
        values = self.values(known)
        after_bracket = self._has_open_subscript
        for place, (name, value) in enumerate(zip(self.names, values, strict=True)):
            if place in self._calculated and not re.fullmatch(r"[-+]?[0-9]+", value):
                raise self.node.mistake(f'{{{{ {name} }}}} must be a whole number here, not "{one_line(value, 60)}".')
            if re.search(r"`|\$(?!\d)", value if after_bracket else value.partition("[")[2]):
                raise self.node.mistake(f'{{{{ {name} }}}} has "$" or "`" after a "[", which bash may run as code.')
            after_bracket = after_bracket or "[" in value
        return dict(zip(map(variable, self.names), values, strict=True))

    @cached_property
    def _has_open_subscript(self) -> bool:
        """Whether a value could reach a subscript by way of a variable."""
        return bool(re.search(rf"\w\[[^]]*[${_SLOT}]", _SLOT.join(self._texts)))

    @cached_property
    def _calculated(self) -> set[int]:
        """The placeholders that stand in arithmetic. One in a command inside it, such as `$(wc -l FILE)`, does not."""
        places = count()
        found = set()
        code = []
        for token, opened in _tokens(_SLOT.join(self._texts).replace("\\\n", "")):
            if token == _SLOT:
                place = next(places)
                code.append(f"{_SLOT}{place}{_SLOT}")
                if next(one for one in reversed(opened) if one not in ("'", '"')) == "((":
                    found.add(place)
            else:
                code.append("_" if token in _PLAIN.get(opened[-1], "") else token)
        text = "".join(code)
        text = "\n".join([_SUBSTITUTION.sub("$_", text), *_SUBSTITUTION.findall(text)])
        sums = _ARITHMETIC.findall(text) + _COMPARISON.findall("\n".join(_CONDITION.findall(text)))
        return found | {int(place) for place in re.findall(rf"{_SLOT}(\d+){_SLOT}", " ".join(sums))}


def variable(name: str) -> str:
    """Return the shell variable that holds this parameter."""
    return "WORKFLOW_" + re.sub(r"[^A-Za-z0-9_]|_(?=_)", lambda match: f"__{ord(match[0]):x}_", name)


def _tokens(command: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each token, with the quotes and brackets that are open before it."""
    opened = [""]
    escaped = False
    for match in _SHELL_TOKEN.finditer(command):
        token = match.lastgroup or match[0]
        inside = opened[-1]
        yield match[0], opened
        if escaped or inside == "<<" or (inside, token) == ("((", "<<"):
            pass
        elif inside in ("'", "comment"):
            if token == ("'" if inside == "'" else "\n"):
                opened.pop()
        elif (token == inside and token in '"`') or (token == ")" and "(" in inside):
            opened.pop()
        elif token == "(" and "(" in inside and (inside == "((" or command[match.start() - 1] == "("):
            opened.append("((")
        elif token in ("$(", "`", '"') or (inside != '"' and token in ("'", "(", "<<", "comment")):
            opened.append(token)
        escaped = token == "\\" and not escaped and inside not in ("'", "comment")
