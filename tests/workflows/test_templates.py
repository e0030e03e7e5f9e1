import subprocess

import pytest

from crewboard.domain.errors import Invalid
from crewboard.workflows.templates import Template, variable
from crewboard.workflows.yaml_nodes import Node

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


@pytest.mark.parametrize("command", ["cat <<'E'\n{{v}}\nE", "echo ${{v}}"])
def test_a_place_where_it_would_not_is_refused(command):
    with pytest.raises(Invalid, match="f, line 1, verify"):
        template(command).command()


@pytest.mark.parametrize(
    "command",
    [
        "[[ 5 -ge {{v}} ]]",
        """[[ -n x && "{{v}}" -lt $(echo 5) ]]""",
        "(( (5) >= {{v}} ))",
        "test $(( $(echo 1) + {{v}} )) = 2",
        """test "$(echo $[ {{v}} ])" = 1""",
        "for ((i = 0; i < {{v}}; i++)); do :; done",
        """let "x = 1 && {{v}}" """,
        "declare -i x={{v}}",
        """x=abc; test "${x:0:{{v}}}" = a""",
        "a=(x y); test ${a[{{v}}]} = y",
        "a=(x y); test ${a[@]:{{v}}} = y",
        "a[1]=x; [[ -v a[{{v}}] ]]",
        """a[1]=x; test -v 'a[{{v}}]'""",
        """a=(x y); unset b "a[{{v}}]" """,
        """read -r "a[{{v}}]" <<< x""",
        "a[{{v}}]=x",
        ": `let x={{v}}`",
        "a=([{{v}}]=x)",
        """a=(x y); test "${a[b[0] + {{v}}]}" = y""",
        """echo "it's $(( ((1 << 2)) + "{{v}}" ))" """,
        """# it's "one\n: 'a "' "b '"; let x={{v}}""",
        """[[ "a b" && '{{v}}' -eq 1 ]]""",
    ],
)
def test_arithmetic_takes_only_a_whole_number(command):
    made = template(command)
    subprocess.run(["bash", "-c", made.command()], env=made.variables({"v": "1"}), check=True)
    for value in ("a[$(touch made)]", "$(touch made)", "PATH=0", "0 || 1", "ten", ""):
        with pytest.raises(Invalid, match=r"f, line 1, verify.*whole number"):
            made.variables({"v": value})


@pytest.mark.parametrize(
    ("command", "values"),
    [
        ("[[ -v {{v}} ]]", {"v": "a[$(touch made)]"}),
        ("x={{v}}; (( x ))", {"v": "a[`touch made`]"}),
        ("read {{v}}{{w}}", {"v": "a[", "w": "$(touch made)]"}),
        ("i={{v}}; let a[$i]", {"v": "$(touch made)"}),
        ("x='a[{{v}}]'; (( x ))", {"v": "$(touch made)"}),
    ],
)
def test_no_value_brings_code_to_a_subscript(command, values):
    with pytest.raises(Invalid, match="may run as code"):
        template(command).variables(values)


def test_a_value_beside_arithmetic_may_be_any_text():
    made = template("[[ $(wc -l < {{v}}) -ge 1 && {{v}} == x ]] && (( $(grep -c '(x)' {{v}}) )) && sed -ne {{v}} a")
    for value in (AWKWARD, "[draft] for $5"):
        assert made.variables({"v": value}) == {"WORKFLOW_v": value}


@pytest.mark.parametrize(
    "command",
    [
        'show -v "t.py::test_login[{{v}}]" -k "test_login[{{v}}]" crew[{{v}}]',
        """show -e '.data["{{v}}"]' f""",
        """show -e 'select((.n>0) and (.name=="{{v}}"))' f""",
        """show -c "import os; os.environ['{{v}}']; d['{{v}}']=((1, '{{v}}'))" """,
        "show '{exit !((s/NR) >= ({{v}}))}' '${a[{{v}}]} [[ {{v}} -ge 1 ]]'",
        """show -q "Don't let {{v}} in" f""",
        ": $((1<<2)) $(( (1<<2) )); show {{v}}",
        """show "$(cat <<< {{v}})" """,
    ],
)
def test_what_only_looks_like_arithmetic_takes_text(command):
    made = template(f'show() {{ printf "%s\\n" "$@"; }}; {command}')
    for value in ("chrome", "0.8", "PATH=0 || it's *"):
        printed = subprocess.check_output(["bash", "-c", made.command()], env=made.variables({"v": value}), text=True)
        assert printed.count(value) == command.count("{{v}}")


def test_a_value_is_put_in_once():
    assert template(r"{{a}} \{{ a }} {{ b }} {{.Go}}").fill({"a": "{{ b }}", "b": r"\1"}) == (
        r"{{ b }} {{ a }} \1 {{.Go}}"
    )
