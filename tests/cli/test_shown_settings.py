def test_a_list_is_printed_as_it_is_typed(kanban, board):
    assert kanban("config", "set", "not_secret", "A,B") == "not_secret is now A,B\n"
    assert kanban("config", "get", "not_secret") == "A,B\n"
    assert kanban("config", "set", "not_secret", "") == "not_secret is not set.\n"
    assert "[]" not in kanban("config", "list")


def test_only_a_profile_with_a_model_shows_its_vision(kanban, board):
    board.profiles_create("counter", command="true")
    board.profiles_create("scribe")
    assert "vision" not in kanban("profiles", "show", "counter").split()
    assert "vision" in kanban("profiles", "show", "scribe").split()
