import pytest

from crewboard import CrewboardError

HEAD = "defaults: {assignee: echo}\nsteps:\n"


@pytest.fixture(autouse=True)
def echo(board):
    board.profiles_create("echo", command="echo did $KANBAN_TASK")


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ("  b: {asignee: x}", 'line 4, steps.b.asignee: .*Did you mean "assignee"'),
        ("  b:\n    priority: 1\n    assignee: ecko", 'line 6, steps.b.assignee: .*Did you mean "echo"'),
        ("  b:\n    priority: 1\n    max_runtime: soon", "line 6, steps.b.max_runtime"),
        ("  b: {priority: high}", "steps.b.priority: It takes a whole number"),
        ("  b: {workspace: attic}", "steps.b.workspace: .*not a workspace"),
        ("  b: {title: ' '}", "steps.b.title: The title is empty"),
        ("  b: {assignee: }", "steps.b: It has no assignee"),
        ("  b: {needs: firts}", 'steps.b.needs: .*Did you mean "first"'),
        ("  b: {needs: c}\n  c: {needs: d}\n  d: {needs: b}", "line 4, steps.b.needs: .*b needs c needs d needs b"),
        ("  b: {needs: first, quorum: 2}", "steps.b.quorum: It can never be met by 1 card"),
        ("  b: {parents: t_00000000}", "steps.b.parents: There is no card"),
        ("  b: {title: '{{ topik }}'}\nparams: {topic: x}", 'steps.b.title: .*Did you mean "topic"'),
        ("  b: {title: '{{ item }}'}", "Only a step with for_each"),
        ("params: {topic: }", "line 4, params.topic: .*--set topic="),
        ("  b: {for_each: []}", "steps.b.for_each: It has no items"),
        ("  b: {for_each: {lines: names.txt}}", "steps.b.for_each.lines: .*reads no file"),
        (f"  b: {{for_each: [{'x,' * 10_000}]}}", "steps.b: .*10,000 cards .setting max_workflow_cards"),
        (f"  b: {{for_each: &x [{'x,' * 999}]}}\n  c: {{for_each: *x, needs: b}}", "steps.c: .*links"),
        (f"  b: {{for_each: [{'x,' * 999}], body: {'y' * 99_999}}}", "steps.b.body: .*characters"),
        ("budget: lots", "line 4, budget"),
    ],
    ids=lambda value: value[:30],
)
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_mistake_is_placed_and_creates_nothing(board, steps, said, dry_run):
    with pytest.raises(CrewboardError, match=said):
        board.workflow(f"{HEAD}  first: {{assignee: writer}}\n{steps}", dry_run=dry_run)
    assert board.list() == []
    assert [role.name for role in board.profiles_list()] == ["echo"]


def test_an_unknown_setting_gets_a_suggestion(board):
    with pytest.raises(CrewboardError, match='Did you mean "topic"'):
        board.workflow(f"{HEAD}  a:\nparams: {{topic: x}}", values=["topik=y"])
