import subprocess

import pytest

from crewboard.domain.errors import Invalid
from crewboard.workflows.nodes import Node
from crewboard.workflows.templates import Template, variable

AWKWARD = 'a  b\'; touch made; "$(touch made)" `touch made` * \\ {{ v }}\n调研'


def template(text):
    return Template(Node("f", 1, "verify", text), 10_000)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("value", [AWKWARD, ""])
@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("""printf '<%s>' {{名-字}} "{{名-字}}" '{{名-字}}'""", "<@><@><@>"),
        ("""printf '<%s>' "it's {{名-字}}" 'a "{{名-字}}"' \\'{{名-字}}""", """<it's @><a "@"><'@>"""),
        ("""printf '<%s>' "$(printf %s '{{名-字}}' {{名-字}})" "`printf %s '{{名-字}}'`" """, "<@@><@>"),
        ("""# it's a comment\nprintf '<%s>' $((1 + (2))) a#'{{名-字}}' "\\"{{名-字}}" """, """<3><a#@><"@>"""),
    ],
)
def test_a_value_reaches_the_shell_as_text(shell, value, command, printed, tmp_path):
    environment = {variable("名-字"): value, "PATH": "/usr/bin:/bin"}
    ran = subprocess.run([shell, "-c", template(command).command()], env=environment, cwd=tmp_path, capture_output=True)
    assert ran.stdout.decode() == printed.replace("@", value)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("command", ["echo $(( {{v}} ))", "cat <<'E'\n{{v}}\nE", "echo ${{v}}"])
def test_a_place_where_it_would_not_is_refused(command):
    with pytest.raises(Invalid, match="f, line 1, verify"):
        template(command).command()


def test_a_value_is_put_in_once():
    assert template(r"{{a}} \{{ a }} {{ b }} {{.Go}}").fill({"a": "{{ b }}", "b": r"\1"}) == (
        r"{{ b }} {{ a }} \1 {{.Go}}"
    )
