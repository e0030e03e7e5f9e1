import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest

from evals import play
from evals.__main__ import main, model_variables
from evals.job import Failed
from evals.played_model import PlayedModel
from evals.site import serving
from tests.support.model import ScriptedModel, call, together


def next_request(folder):
    deadline = time.monotonic() + 60
    while not play.waiting(folder):
        assert time.monotonic() < deadline, "no request came"
        time.sleep(0.02)
    return play.waiting(folder)[0], play.show(folder)


def test_a_player_does_a_job_from_the_requests_alone(tmp_path):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(main, ["read_the_page", "--model", "played", "--requests", str(tmp_path)])
        number, first = next_request(tmp_path)
        play.answer(tmp_path, {number: [{"web_search": {"query": "Pellory museum"}}]})
        number, found = next_request(tmp_path)
        play.answer(tmp_path, {number: [{"web_fetch": {"url": re.search(r"http://\S+/tickets", found)[0]}}]})
        number, page = next_request(tmp_path)
        play.answer(tmp_path, {number: [{"kanban_complete": {"summary": page}}]})

    assert run.result() == 0
    assert "[tool web_search]" in first
    assert "read_the_page" not in first
    assert "continues request 1" in found
    assert "[system]" not in found
    assert "26 euros" not in found
    assert "[system]" in (tmp_path / "2.request.txt").read_text()
    assert re.search(r"1 of 1 passed on played in \d+ s: 3 requests", play.show(tmp_path))


def test_a_wrong_answer_fails_and_the_users_key_is_used_but_never_copied(board, tmp_path, capsys):
    key = "sk-only-in-the-users-home"
    with ScriptedModel() as model:
        model.script = lambda request: call("kanban_complete", summary="200 minutes.")
        board.config_set("base_url", model.url)
        board.config_set("model", "scripted")
        board.config_set("api_key_env", "MY_API_KEY")
        board.config_set("MY_API_KEY", key)
        assert main(["trivial_goal", "--keep", str(tmp_path / "kept")]) == 1

    assert "205 is missing" in capsys.readouterr().out
    assert model.requests[0].headers["authorization"] == f"Bearer {key}"
    assert not any(key.encode() in path.read_bytes() for path in (tmp_path / "kept").rglob("*") if path.is_file())
    assert board.list() == []


def test_the_plan_and_the_files_of_a_whole_crew_reach_the_grader(model, capsys):
    def crew(request):
        if request.title == "Research":
            return call("kanban_complete", summary="Found.")
        if request.title == "Table":
            write = call("write_file", path="table.md", content="17, 29, 43")
            return write + call("kanban_complete", summary="Attached.", artifacts=["table.md"])
        if request.turns == 0:
            return together(
                *(call("kanban_create", title="Research", body=name, assignee="researcher") for name in "abc")
            )
        parents = [json.loads(result)["id"] for result in request.results]
        return call("kanban_create", title="Table", assignee="writer", parents=parents) + call("kanban_complete")

    model.script = crew

    assert main(["fan_out"]) == 0, capsys.readouterr().out


def test_a_missing_key_is_refused_before_any_job_starts():
    with pytest.raises(Failed, match=r"^openai:gpt-5\.5 needs a key"):
        main(["--model", "openai:gpt-5.5"])


def test_another_model_does_not_get_the_homes_server_or_other_secrets(board):
    board.config_set("base_url", "http://127.0.0.1:1/v1")
    board.config_set("model", "local")
    board.config_set("OPENAI_API_KEY", "sk-openai-key")
    board.config_set("KANBAN_DASHBOARD_TOKEN", "not-for-the-eval-at-all")

    variables = model_variables("openai:gpt-5.5", None, None)

    assert variables == {"KANBAN_MODEL": "openai:gpt-5.5", "OPENAI_API_KEY": "sk-openai-key"}


@pytest.mark.parametrize("stream", [False, True])
def test_the_sdk_reads_a_played_reply(tmp_path, stream):
    def ask(url):
        with openai.OpenAI(base_url=url, api_key="none", http_client=httpx2.Client(trust_env=False)) as client:
            messages = [{"role": "user", "content": "你好"}]
            reply = client.chat.completions.create(model="played", messages=messages, stream=stream)
            if stream:
                return next(chunk.choices[0].delta for chunk in reply if chunk.choices[0].delta.content)
            return reply.choices[0].message

    with serving(PlayedModel(tmp_path)) as model, ThreadPoolExecutor() as pool:
        asking = pool.submit(ask, model.url)
        number, shown = next_request(tmp_path)
        with pytest.raises(ValueError, match="Request 9 is not waiting"):
            play.answer(tmp_path, {number: ["Too early"], 9: ["Nobody asked"]})
        play.answer(tmp_path, {number: ["Looking.", {"read_file": {"path": "a"}}]})

    assert "你好" in shown
    assert asking.result().content == "Looking."
    assert json.loads(asking.result().tool_calls[0].function.arguments) == {"path": "a"}


def test_a_jobs_change_is_left_on_the_goal_while_the_work_runs(model, capsys):
    def crew(request):
        if request.title != "Research":
            research = call("kanban_create", title="Research", assignee="researcher")
            planned = call("kanban_complete", summary="Planned.")
            return planned if request.turns else research + planned
        if request.turns == 0:
            return call("web_search", query="queue service")
        return call("kanban_complete", summary="Pick: Ostrin" if "Europe" in request.text else "Pick: Harbel")

    model.script = crew

    assert main(["late_constraint"]) == 0, capsys.readouterr().out
