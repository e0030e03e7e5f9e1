"""What befalls a run from outside is not the card's failure, and does not make the run free."""

import threading

from tests.support.cli import until
from tests.support.model import complete_at_once
from tests.support.workers import outcomes, reaches


def test_a_stopped_request_is_counted_and_no_card_is_blamed_for_the_database_or_settings(kanban, board, model):
    answer = threading.Event()
    model.script = lambda request: answer.wait(30) and complete_at_once(request)
    board.profiles_create("worker", input_usd=1)
    kanban.gateway()

    stopped = board.create("stopped", assignee="worker")
    sent = model.wait_for(1)
    board.cancel(stopped.id)
    (run,) = board.runs(stopped.id)
    assert run.requests == 1 and sent.size / 8 < run.input_tokens < sent.size / 2 and run.cost_usd > 0

    slip, settings = board.create("slip", assignee="worker"), board.home.config.read_text()
    model.wait_for(2)
    with board.read() as tx:
        log = board.home.log(board.board, slip.id, board.card(tx, slip.id).current_run_id)
    board.home.config.write_text("max_workers = = 3")
    answer.set()
    until(lambda: "kanban_complete" in log.read_text(), "the reply to be acted on")
    board.home.config.write_text(settings)
    reaches(board, slip, "done")
    assert outcomes(board, slip) == ["completed"]

    with board.write() as tx:
        tx.rows(f"""CREATE TRIGGER trouble BEFORE INSERT ON transcripts WHEN NEW.run_id = {run.id + 2}
                    BEGIN SELECT RAISE(ABORT, 'disk I/O error'); END""")
    troubled = board.create("troubled", assignee="worker", max_retries=1)
    reaches(board, troubled, "done")
    assert outcomes(board, troubled) == ["reclaimed", "completed"]
    assert "disk I/O error" in board.runs(troubled.id)[0].error
