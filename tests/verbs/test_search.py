import pytest

from crewboard.board import retention, search_index, tasks
from crewboard.services import search
from crewboard.store import piece_index
from tests.support.cli import until


def titles(board, words):
    return [hit.task.title for hit in search.hits(board, words, 10)]


def proposed(board, words):
    with board.read() as tx:
        ranges = search_index.candidates(tx, tasks.Filter(search=words), postgres=board.in_fleet)
        return [seq for found in ranges for seq in found]


@pytest.mark.parametrize("is_indexed", [False, True])
def test_words_are_found_in_titles_bodies_results_and_comments(board, is_indexed):
    first = board.create("Été report", body="100% a_b")
    second = board.create("市场调研")
    board.comment(first.id, "请看第三季度的收入")
    board.complete(second.id, summary="Revenue rose in Zürich")
    board.create("reven venue")  # has each piece of "revenue", and not the word
    if is_indexed:
        search.catch_up(board)
        assert proposed(board, "季度") == [1]
    for words in ("éTÉ", "port", "0%", "a_", "季度", "季", "第三季度的 REPORT", first.id):
        assert titles(board, words) == [first.title], words
    for words in ("调研", "revenue", "ZÜRICH 市场"):
        assert titles(board, words) == [second.title], words
    for words in ("季收", "a%b", "调研 report", '"', " "):
        assert titles(board, words) == [], words
    assert search.hits(board, "report 收入", 10)[0].excerpt == "请看第三季度的收入"


def test_a_change_is_found_before_the_index_has_it_and_after(board, monkeypatch):
    monkeypatch.setattr(search_index, "_BATCH_TASKS", 2)
    monkeypatch.setattr(search_index, "_FIRST_RANGE", 1)
    cards = [board.create(f"card {number}", body="stale") for number in range(5)]
    search.catch_up(board)
    board.edit(cards[0].id, body="fresh")
    board.comment(cards[1].id, "fresh")
    board.complete(cards[3].id, summary="fresh")
    board.create("fresh")
    for _ in range(2):
        assert titles(board, "fresh") == ["fresh", "card 3", "card 1", "card 0"]
        assert "card 0" not in titles(board, "stale")
        search.catch_up(board)
    assert proposed(board, "fresh") == [6, 4, 2, 1]


def test_a_change_whose_event_gc_erased_is_still_found(board):
    task = board.create("old")
    search.catch_up(board)
    board.complete(task.id, summary="walrus")
    board.create("later")
    with board.write() as tx:
        assert retention.erase_events(tx, 0)
    assert titles(board, "walrus") == ["old"]


def test_purge_leaves_no_piece_even_of_a_batch_that_was_being_read(board):
    going, staying = board.create("zq7marker"), board.create("stays")
    board.complete(going.id)
    with board.read() as tx:
        late = search_index.next_batch(tx)
    search.catch_up(board)
    piece = search_index._number("zq7")
    board.purge([going.id], yes=True)
    with board.write() as tx:
        search_index.store(tx, late, postgres=board.in_fleet)
        assert piece_index.holding(tx.rows, [piece], 0, 10, postgres=board.in_fleet) == []
        if not board.in_fleet:
            assert tx.value("SELECT SUM(length(block)) FROM search_pieces_data") < 20  # only its header
    assert titles(board, "stays") == [staying.title]


def test_a_search_has_an_index_that_is_far_behind_made_in_the_background(board, monkeypatch):
    monkeypatch.setattr(search_index, "MOST_BEHIND", 0)
    board.create("walrus")
    board.create("seal")
    assert titles(board, "walrus") == ["walrus"]
    until(lambda: proposed(board, "walrus") == [1] and not search._indexing.locked())


def test_a_person_who_is_held_to_tenants_finds_only_their_cards(board):
    for tenant in ("acme", "beta", "zeta"):
        board.create(f"plan of {tenant}", tenant=tenant)
    search.catch_up(board)
    board.create("plan of nobody")
    for tenants in (("acme",), ("beta", "acme")):
        with board.on(board.board, board.actor._replace(access="viewer", tenants=tenants)) as held:
            assert titles(held, "plan") == [f"plan of {tenant}" for tenant in tenants]
