import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crewboard.calls.parser import Help, Usage, parse
from crewboard.chat.tokenizer import WITHHELD, command, mention, without_secret
from crewboard.domain.errors import TooLarge

QUOTES = ['""', "''", "“”", "‘’", "„“", "«»", "「」", "『』", "＂＂", "＇＇", "””"]
DASHES = ["--", "—", "–", "–-", "－－", "——"]
SPACES = [" ", "  ", "\u3000", "\u00a0", "\n", "\r\n", " \u200b", "\u200e "]
quick = settings(max_examples=200, derandomize=True, database=None, deadline=None)


def read(text):
    return parse(command(text)).arguments


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("@bot ／kanban　create “调研——Bob’s plan” —assignee writer", "调研——Bob’s plan"),
        ("/kanban create Bob's  plan — part 2 --assignee writer", "Bob's  plan — part 2"),
        ("\ufeff/Kanban@Crew_bot Create ‘Bob’s plan’ –-Assignee=writer", "Bob’s plan"),
        ("／ｋａｎｂａｎ ｃｒｅａｔｅ ＡＢ１ －－ａｓｓｉｇｎｅｅ＝ｗｒｉｔｅｒ", "ＡＢ１"),
        ("/kanban create“调研“AI”市场”—assignee“writer”", "调研“AI”市场"),
        ('/kanban create "--triage" --assignee writer', "--triage"),
        ('/kanban create Explain "git --body x" well --assignee writer', 'Explain "git --body x" well'),
        ('/kanban create "Dune", a review --assignee "writer"', '"Dune", a review'),
        ("/kanban create 「调研」报告 --assignee writer", "「调研」报告"),
        ("/kanban create '90s hits -- ls -la —really --assignee writer", "'90s hits -- ls -la —really"),
        ("/kanban --json cre\u200bate --assignee writer 👩\u200d💻 at work", "👩\u200d💻 at work"),
        ("/kanban create 调研—assignee writer", "调研"),
        ("/kanban create the plan--assignee=writer", "the plan"),
        ("/kanban create 调研-assignee writer", "调研"),
        ("/kanban create multi-tenant 调研——model的选择 --assignee writer", "multi-tenant 调研——model的选择"),
        ("/kanban create --assignee writer -- --triage it", "--triage it"),
    ],
)
def test_title_stays_as_typed(typed, title):
    assert read(typed) == {"title": title, "assignee": "writer"}


@pytest.mark.parametrize("quotes", QUOTES)
@pytest.mark.parametrize(
    "text",
    [
        'a 27" monitor',
        "a 27” monitor",
        '27" or 32" wide',
        '27"显示器',
        "the dogs' bowls",
        "the dogs’ bowls",
        'say "hi" now',
    ],
)
def test_an_inner_quote_does_not_defeat_the_outer_pair(quotes, text):
    quoted = quotes[0] + text + quotes[1]
    assert read(f"/kanban create {quoted} --body {quoted} --triage") == {"title": text, "body": text, "triage": True}


@pytest.mark.parametrize("title", ['"Dune" and "Emma"', '"Dune" and “Emma”', "“Dune” 和“Emma”", '"Dell" monitor 27"'])
def test_quotes_that_are_no_outer_pair_stay(title):
    assert read(f"/kanban create {title}") == {"title": title}


def test_marks_of_two_keyboards_still_pair():
    assert read('/kanban create “a b" --body “c”') == {"title": "a b", "body": "c"}
    assert read('/kanban create "a b” --body "c"') == {"title": "a b", "body": "c"}
    assert read('/kanban create --body “27" --triage it” Plan') == {"title": "Plan", "body": '27" --triage it'}


def test_ids_and_numbers_are_narrowed_and_bodies_keep_their_lines():
    assert read("/kanban edit ｔ＿１２ab —priority －３ —body One:\n- ａ\n\n- b\n") == {
        "task_id": "t_12ab",
        "priority": -3,
        "body": "One:\n- ａ\n\n- b",
    }
    assert read("/kanban comment t_1 It's\n  fine")["body"] == "It's\n  fine"
    assert read("/kanban request-changes t_1 make it  shorter")["feedback"] == "make it  shorter"
    assert parse(["request-changes", "t_1", "make", "it", "shorter"]).arguments["feedback"] == "make it shorter"
    assert read('/kanban complete t_1 ｔ_2 --metadata {"a": "b c"}') == {
        "task_ids": ["t_1", "t_2"],
        "metadata": {"a": "b c"},
    }
    assert read("/kanban Memory —profile writer") == {"profile": "writer"}
    assert parse(command("/kanban Board Create x —name “A b”")).verb.name == "boards create"


def test_other_words_pass_through():
    assert command("/kanban Here —workspace “a b”") == ["here", "--workspace", "a b"]
    assert parse(command("/kanban")) == Help("")
    assert parse(command("/kanban Help create")) == parse(command("/kanban create —help")) == Help("create")
    assert [command(text) for text in ("", "kanban list", "/kanbans", "try /kanban list", "@bot hi")] == [None] * 5


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("create “Plan --assignee writer", "never closed"),
        ("create Plan —asignee writer", "--assignee"),
        ("create Plan --assignee", "needs a value"),
        ("create Plan --body --triage", "needs a value"),
        ("create Plan --assignee writer now", "too many"),
        ("create 调研—body 详细", "may hold the option --body"),
        ("create 调研 —assignee写手", "may hold the option --assignee"),
        ("create Plan --assignee：writer", "may hold the option --assignee"),
        ("create", "TITLE is missing"),
        ("craete Plan", "no command"),
    ],
)
def test_a_mistake_is_named(typed, cause):
    with pytest.raises(Usage, match=cause):
        read(f"/kanban {typed}")


def test_mention_gives_the_name_and_the_request():
    assert mention("@Researcher look  into X") == ("researcher", "look  into X")
    assert mention("＠researcher，调研：Ｘ") == mention("@researcher调研：Ｘ") == ("researcher", "调研：Ｘ")
    assert mention("write to a@b.c") is mention("@ home") is mention("@张三 你好") is None


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("@研究员 调研", "研究员"),
        ("@研究员调研", "研究员"),
        ("@Rédacteur 调研", "rédacteur"),
        ("@re\u0301dacteur: 调研", "rédacteur"),
        ("@writer中文 调研", "writer中文"),
        ("@ｗriter调研", "writer"),
        ("@writers 调研", "writers"),
        ("@rédacteurs 调研", "rédacteurs"),
    ],
)
def test_mention_takes_the_longest_name_that_ends_a_word(typed, name):
    assert mention(typed, ["研究", "研究员", "r", "rédacteur", "writer", "writer中文"]) == (name, "调研")


def test_a_message_that_sets_a_key_is_withheld_however_it_is_mistyped():
    setting = ["/kanban config set KEY=sk-1", "@bot ／Kanban　—board x Config Set “KEY sk-1", "/kanban setup sk-1"]
    setting += ["/kanban config KEY sk-1", "kanban config set KEY sk-1"]
    assert {without_secret(text, ()) for text in setting} == {WITHHELD}
    others = ["/kanban --json create setup", "/kanban help config set", "/kanban config list", "kanban setup failed"]
    assert [without_secret(text, ()) for text in others] == others


@pytest.mark.parametrize(
    "text",
    [
        "/config set A_KEY sk-abc",
        "please run kanban config set GITHUB_PAT ghp_0123456789 for me",
        "$ kanban config set DB_PASSWORD swordfish",
        "Run this:\n```\nkanban config set A_KEY sk-abc\n```",
        "/kanban confg set A_KEY sk-1",
        "/kanban kanban config set A_TOKEN=sk-1 --json",
        "/kanban “config set A_KEY sk-1”",
        "Some words. " * 50 + "请Set　A_KEY to “sk-1” now",
        "set KANBAN_DATABASE_URL postgresql://me:secret@db/kanban",
    ],
)
def test_a_key_is_withheld_wherever_it_is_set(text):
    assert without_secret(text, {"A_KEY", "KANBAN_DATABASE_URL"}) == WITHHELD


@pytest.mark.parametrize(
    "text",
    [
        "document how to set API_KEY in the README",
        "/kanban create explain `kanban config set API_KEY` before the first run",
        "How do I set API_KEY correctly?",
        "1. set API_KEY\n2. run it",
        "set PORT 8080",
        "Please set PARTITION_KEY to user_id2",
        "In the config set SORT_KEY to created_2",
        "set CSRF_TOKEN=abc123 in the test",
    ],
)
def test_talk_of_a_key_is_kept(text):
    assert without_secret(text, {"API_KEY"}) == text


@pytest.mark.parametrize("unit", ["“a ", "'a ", '"', "—", "\u200b", "—a ", "-"])
def test_a_huge_message_is_read_whole(unit):
    title = "x " + unit * 20_000 + "x"
    assert read(f"/kanban create {title}") == {"title": title}
    assert command("@" + unit * 20_000) is None
    with pytest.raises(TooLarge, match="at most 150,000 characters"):
        command(f"/kanban create {unit * 600_000}")


@quick
@given(
    st.lists(st.sampled_from(["a", "调研", "Bob’s", "it's", " ", "\n", "——", " --triage ", "Ａ１", "="])).map("".join),
    st.sampled_from(QUOTES),
    st.sampled_from(DASHES),
    st.sampled_from(SPACES),
)
def test_quoted_text_survives_any_keyboard(text, quotes, dash, space):
    quoted = quotes[0] + text + quotes[1]
    typed = space.join(["／Kanban", "create", quoted, f"{dash}body", quoted, f"{dash}priority", "２"])
    assert read(typed) == {"title": text, "body": text, "priority": 2}


@quick
@given(
    st.sampled_from(["", "create ", "comment ", "complete ", "boards ", "memory ", "list ", "here "]),
    st.lists(st.sampled_from([*"".join(QUOTES), *DASHES, *SPACES, "body", "json", "=", "t_1"]) | st.text(max_size=3)),
)
def test_any_message_parses_or_is_refused_clearly(verb, parts):
    try:
        assert parse(command(f"/kanban {verb}{''.join(parts)}"))
    except Usage as error:
        assert str(error).endswith((".", "?"))
