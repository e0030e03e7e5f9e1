from tests.support.model import call


def test_note_reaches_later_prompts_of_its_tenant_and_no_other(agent, board):
    board.profiles_edit("writer", toolsets="memory")

    def prompt(tenant):
        agent.run(call("kanban_complete", summary="ok"), card=agent.card(tenant=tenant))
        return agent.model.requests[-1].text

    saving = call("memory_add", text="Acme likes tables") + call("memory_add", text="Acme is in Oslo")
    assert agent.results(saving, agent.card(tenant="a")) == ["Saved as note 1.", "Saved as note 2."]
    assert "[1] Acme likes tables\n[2] Acme is in Oslo" in prompt("a")
    assert "Acme" not in prompt("b") + prompt(None)

    changes = call("memory_replace", note=1, text="Acme likes charts") + call("memory_remove", note=2)
    slips = call("memory_remove", note=1) + call("memory_add", text="planted", tenant="b")
    *_, stale, planted = agent.results(changes + slips, agent.card(tenant="a"))
    assert "[3] Acme likes charts" in stale and "Wrong arguments" in planted
    assert [note.text for note in board.memory_list()] == ["Acme likes charts"]

    board.memory_add("newest", profile="writer", tenant="a")
    board.config_set("memory_chars", "10")
    assert "[4] newest\n(1 more note did not fit.)" in prompt("a")
