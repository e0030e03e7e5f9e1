from tests.support.model import call, say, steps, together

KEY = "sk-very-secret-0123456789"


def test_key_that_an_agent_repeats_is_stored_nowhere_and_reaches_no_other_profile(kanban, board, model, home):
    model.script = steps(
        together(say(f"my key is {KEY}"), call("kanban_heartbeat", note=KEY), call("memory_add", text=KEY)),
        together(call("kanban_create", title=KEY, triage=True), call("read_file", path=KEY)),
        call("kanban_complete", summary=KEY, metadata={"key": KEY}),
    )
    board.profiles_create("worker", api_key_env="MODEL_PASS", toolsets="files,memory")
    board.profiles_create("shell", command="env")
    leaky, other = board.create("leak", assignee="worker"), board.create("look", assignee="shell")
    kanban("dispatch", env={"MODEL_PASS": KEY})

    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert board.wait(leaky.id)[0].result == "[secret]"
    assert "MODEL_PASS" not in "".join(board.log(other.id))
    board.close()
    assert [path for path in home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == []
