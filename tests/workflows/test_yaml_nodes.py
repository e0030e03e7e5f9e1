import json
import random

import pytest

from crewboard.domain.errors import CrewboardError, Invalid
from crewboard.settings.config import Settings
from crewboard.workflows import yaml_nodes
from crewboard.workflows.expansion import Expansion

PIECES = [
    *"\n\n\n  :-[]{},\"'#&*!|>?%\\\t\r\0\x85\ufeff",
    "{{",
    "}}",
    "{{ a }}",
    "调研",
    "😀",
    "no",
    "---",
    "*x",
    "&x ",
]
GOOD = """title: T {{ a }}
params: {a: [x, y], b: 012}
defaults: &d {assignee: w}
steps:
  one: *d
  two:
    needs: [one]
    for_each: "{{ a }}"
    in_series: true
    priority: "{{ index }}"
    skills: [s]
    verify: test '{{ item }}' = "$(echo {{ b }})"
"""


def bare(node):
    if isinstance(node.value, dict):
        return {key: bare(one) for key, one in node.value.items()}
    return [bare(one) for one in node.value] if isinstance(node.value, list) else node.value


@pytest.mark.parametrize("typed", ["no", "012", "1.10", "2030-01-31", "null", "~", "1:30", "0x1F", "1e3", "调研"])
def test_a_scalar_stays_as_typed(typed):
    assert bare(yaml_nodes.read("f", f"\ufeff{typed}: {typed}\r\nb: |\r\n  x\r\n  y\r\n")) == {
        typed: typed,
        "b": "x\ny\n",
    }


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BOMB, "aliases written out"),
        ("a: " + "[" * 500_000, "nest"),
        ("a: " + "[" * 20, "nested more than"),
        ("a: &a [*a]", "No &a"),
        ("a: !!python/name:os.getcwd x", "Tags"),
        ("a: 1\nb: 2\na: 3", "line 3, a: It is given twice, first on line 1"),
        ("a: 1\nb: {{ x }} y", "line 2, b: .*quotes"),
        ("a: 1\nb: c: d", "line 2: This is not YAML"),
        ("a:\n\tb: 1", "There is a tab"),
        ("a:\u00a01\nb: 2", "non-breaking"),
        ("a: 调研调研\nb: \x01\n\n", "line 2: .*control"),
        ("a: 1\n---\nb: 1", "line 2: .*one workflow"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_workflow_is_refused(text, said):
    with pytest.raises(Invalid, match=said):
        yaml_nodes.read("f", text)


def test_any_quoted_text_is_read_back():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices([one for one in PIECES if one not in "\0\x85"], k=chance.randrange(12)))
        assert bare(yaml_nodes.read("f", f"a: [{json.dumps(text, ensure_ascii=False)}]")) == {"a": [text]}


def test_a_damaged_workflow_is_refused_at_a_line_or_gives_a_whole_graph():
    chance, whole = random.Random(2), 0
    kinds = {"assignee": str, "priority": int, "skills": list, "verify": str}
    for _ in range(3000):
        text = GOOD
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice([*PIECES, ""]) + text[at + chance.choice([0, 0, 1, 6]) :]
        try:
            _, steps = Expansion(Settings(), kinds, lambda _: ["x"]).expand("f", text, {})
        except CrewboardError as error:
            assert str(error).startswith("f, line "), text
            continue
        whole += 1
        for place, step in enumerate(steps):
            assert len(step.cards) == step.size > 0
            assert set(step.needs) <= {earlier.name for earlier in steps[:place]}
    assert whole > 100
