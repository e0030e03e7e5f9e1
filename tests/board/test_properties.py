"""Random verbs, claims, crashes, late writes and clock jumps, with the board's guarantees checked after each step.

For a deep, unseeded search: PROPERTY_EXAMPLES=2000 pytest --timeout 0 tests/board/test_properties.py
"""

import itertools
import os
from contextlib import suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from crewboard import Board, CrewboardError, Outcome
from crewboard.access.actor import Actor
from crewboard.board import (
    claims,
    events,
    landing_outcomes,
    landings,
    merge_queue,
    projects,
    runs,
    tasks,
    transitions,
)
from crewboard.domain.errors import RunOver, StorageError
from crewboard.domain.projects import Land, Project
from crewboard.domain.reasons import words
from crewboard.domain.records import Verdict
from crewboard.runs import finalize

DEEP = int(os.environ.get("PROPERTY_EXAMPLES", "0"))
TABLES = ("landings", "revisions", "transcripts", "allowances", "comments", "events", "links", "runs", "tasks")
NO_PROCESS = claims.Worker("elsewhere", 2**30, 0)
REFUSED = object()

picks = st.integers(0, 11)
SHAPES = [{}, {}, {"triage": True}, {"assignee": None}, {"at": "10m"}, {"initial_status": "blocked"}, {"quorum": 1}]
SHAPES += [{"reviewer": "critic"}, {"reviewer": "human"}, {"max_retries": 1}, {"quorum": 2}]
SHAPES += [{"verify": "true"}, {"quorum": 1, "cancel_rest": True}]
SHAPES += [{"project": "app"}, {"project": "app", "reviewer": "human"}]
shapes = st.sampled_from(SHAPES)
STEERING = {
    **{name: getattr(Board, name) for name in ("unblock", "promote", "shelve", "reclaim", "retry", "cancel")},
    **{name: getattr(Board, name) for name in ("archive", "block", "complete", "approve", "skip")},
    "answer": lambda board, card: board.answer(card, "yes"),
    "request changes": lambda board, card: board.request_changes(card, "again"),
    "retry afresh": lambda board, card: board.retry(card, fresh=True),
    "retry downstream": lambda board, card: board.retry(card, downstream=True),
    "cancel tree": lambda board, card: board.cancel(card, tree=True),
    "unassign": lambda board, card: board.assign(card, "none"),
    "assign": lambda board, card: board.assign(card, "writer"),
    "assign critic": lambda board, card: board.assign(card, "critic"),
}
VERDICTS = {
    "complete": lambda worker, _: worker.complete(summary="done"),
    "wait": lambda worker, _: worker.wait(),
    "block": lambda worker, card: worker.block(card, "which?"),
    "approve": lambda worker, _: worker.approve(),
    "request changes": lambda worker, card: worker.request_changes(card, "again"),
}
LANDINGS = {
    "land": lambda tx, landing: landing_outcomes.landed(tx, landing, "main", "c0ffee"),
    "send back": lambda tx, landing: landing_outcomes.send_back(tx, landing, "It conflicts."),
    "hold": lambda tx, landing: landing_outcomes.hold(tx, landing, words("Not now."), 15),
}
ENDINGS = [Outcome(name) for name in ("crashed", "timed_out", "reclaimed", "limited", "completed", "review")]


class Snapshot:
    def __init__(self, board):
        with board.read() as tx:
            self.cards = {card.id: card for card in tasks.TASKS.select(tx, "ORDER BY seq")}
            self.runs = runs.RUNS.select(tx, "ORDER BY id")
            self.events = events.since(tx, 0, 10**6)
            self.links = tx.rows("SELECT parent_id, child_id, met FROM links ORDER BY 1, 2")
            self.comments = tx.rows("SELECT task_id, body FROM comments ORDER BY id")
            self.rest = tx.rows("SELECT * FROM board"), tx.rows("SELECT * FROM allowances ORDER BY 1")
        self.live = [run for run in self.runs if not run.ended_at]

    def parents(self, card):
        return [self.cards[parent] for parent, child, _ in self.links if child == card.id]

    def subtasks(self, card):
        """Those that hold it up."""
        own = (one for one in self.cards.values() if one.part_of == card.id and not one.review_of)
        return [one for one in own if one.assignee and not one.ending and one.status != "triage"]

    def has_parents_among(self, card, good):
        parents = self.parents(card)
        return sum(parent.id in good for parent in parents) >= (card.quorum or len(parents))

    def may_start(self, card):
        succeeded = {one.id for one in self.cards.values() if one.ending == "succeeded"}
        tree_held = card.root_id and self.cards[card.root_id].block_kind in ("hold", "tree_limit")
        waits = card.held_by or tree_held or card.start_at or (card.awaiting and self.subtasks(card))
        waits = waits or card.awaiting == "land"
        parents = self.parents(card)
        all_met = all(one.ending in ("succeeded", "skipped") for one in parents) and len(parents) >= (card.quorum or 0)
        return (all_met or self.has_parents_among(card, succeeded)) and not waits

    def deadlocked(self):
        """The cards that could not end even if every run succeeded and people answered all that they were asked."""
        ended = {card.id for card in self.cards.values() if card.ending}
        started = ended | {card.id for card in self.cards.values() if card.status in ("running", "review")}
        for _ in range(2 * len(self.cards)):
            for card in self.cards.values():
                short = len(self.parents(card)) < (card.quorum or 0)  # `why` asks a person for another parent
                if (short or self.has_parents_among(card, ended)) and card.held_by in (None, *started):
                    started.add(card.id)
                if card.id in started and all(one.id in ended for one in self.subtasks(card)):
                    ended.add(card.id)
        return self.cards.keys() - ended


class Life(RuleBasedStateMachine):
    def __init__(self, person, worker, advance):
        super().__init__()
        self.person, self.worker, self.advance = person, worker, advance
        with person.write() as tx:
            for table in TABLES:
                tx.rows(f"DELETE FROM {table}")
            tx.rows("UPDATE board SET paused = NULL, paused_cause = NULL")
        self.now = Snapshot(person)
        self.asked_to_skip = set()
        self.attempts = []
        self.titles, self.comments, self.numbers = {}, [], itertools.count()

    def card(self, pick):
        return [*self.now.cards][-1 - pick % len(self.now.cards)]

    def step(self, action, *, by_person=False):
        before = self.now
        try:
            result = action()
        except StorageError:
            raise
        except CrewboardError:
            result = REFUSED
        self.now = Snapshot(self.person)
        if result is REFUSED:
            assert vars(self.now) == vars(before), "a refused verb changed something"
        assert self.now.events[: len(before.events)] == before.events
        for old in before.cards.values():
            new = self.now.cards[old.id]
            # Its owner's end or a met quorum may cancel a blocked card, but nothing sends it back to work.
            if old.status == "blocked" and not by_person:
                assert new.status == "blocked" or new.ending == "cancelled"
            if old.ending and not by_person:
                assert (new.ending, new.result) == (old.ending, old.result)
            if new.status == "running" and old.status != "running":
                assert before.may_start(old)
            if new.ending == "succeeded" and not old.ending:
                assert not self.now.subtasks(new)
        return result

    def as_worker(self, run, action):
        self.worker._actor = Actor.run(run.id)
        return self.step(lambda: action(self.worker))

    def writing(self, pick):
        """A run that may still write, started now if there is none."""
        if all(run.verdict for run in self.now.live):
            self.claim(pick, supervised=pick % 2)
        found = [run for run in self.now.live if not run.verdict]
        return found[pick % len(found)] if found else None

    def create_as(self, actor, parents, shape):
        title = f"card {next(self.numbers)}"
        made = actor.create(title, parents=[*map(self.card, parents)], **{"assignee": "writer", **shape})
        self.titles[made.id] = title

    @initialize(shape=st.sampled_from([{}, {"reviewer": "critic"}, {"verify": "true"}, {"project": "app"}]))
    def begin(self, shape):
        for one in ({}, shape):
            self.create([], one)

    @rule(parents=st.lists(picks, max_size=3), shape=shapes)
    def create(self, parents, shape):
        self.step(lambda: self.create_as(self.person, parents, shape))

    @rule(run=picks, parents=st.lists(picks, max_size=2), shape=shapes)
    def create_subtask(self, run, parents, shape):
        if run := self.writing(run):
            self.as_worker(run, lambda worker: self.create_as(worker, parents, shape))

    @rule(verbs=st.lists(st.tuples(st.sampled_from([*STEERING]), picks), min_size=1, max_size=3))
    def steer(self, verbs):
        for verb, card in verbs:
            if verb == "skip":
                self.asked_to_skip.add(self.card(card))
            self.step(lambda verb=verb, card=card: STEERING[verb](self.person, self.card(card)), by_person=True)

    @rule(parent=picks, child=picks, run=st.none() | picks)
    def link(self, parent, child, run):
        pair = self.card(parent), self.card(child)
        if run is not None and (run := self.writing(run)):
            self.as_worker(run, lambda worker: worker.link(*pair))
        else:
            undo = any(link[:2] == pair for link in self.now.links)
            self.step(lambda: (self.person.unlink if undo else self.person.link)(*pair))

    @rule(card=picks, supervised=st.booleans())
    def claim(self, card, supervised):
        self.tick(0)
        ready = [one for one in self.now.cards.values() if one.status == "ready"]

        def dispatch():
            with self.person.write() as tx:
                claims.claim(tx, tasks.get(tx, chosen), "", 60, NO_PROCESS)

        chosen = ready[card % len(ready)].id if ready else self.card(card)
        self.step(dispatch if supervised else lambda: self.person.claim(chosen))

    @rule(run=picks, verdict=st.sampled_from(["complete", *VERDICTS]), exits=st.booleans())
    def give_verdict(self, run, verdict, exits):
        if not (run := self.writing(run)):
            return
        if self.as_worker(run, lambda worker: VERDICTS[verdict](worker, run.task_id)) is not REFUSED:
            assert all(one.verdict for one in self.now.live if one.id == run.id)
        if exits:
            self.finish(run, Outcome.CRASHED)

    @rule(run=picks, outcome=st.sampled_from(ENDINGS))
    def end_process(self, run, outcome):
        if candidates := self.now.live or self.now.runs:
            self.finish(candidates[run % len(candidates)], outcome)

    def finish(self, run, outcome):
        verdict = Verdict(outcome, error="it ended", checked=outcome is Outcome.COMPLETED)
        assert self.as_worker(run, lambda worker: finalize.finish(worker, worker.run_id, verdict)) is not REFUSED
        assert run.id not in {one.id for one in self.now.live}

    @rule(run=picks, verdict=st.sampled_from([*VERDICTS]))
    def write_late(self, run, verdict):
        if over := [one for one in self.now.runs if one.ended_at or one.verdict]:
            run = over[-1 - run % len(over)]
            assert self.as_worker(run, lambda worker: VERDICTS[verdict](worker, run.task_id)) is REFUSED
            with suppress(RunOver):
                raise AssertionError(self.worker.create("late"))

    @rule(card=picks, paused=st.sampled_from([False, False, False, True]))
    def comment_and_pause(self, card, paused):
        self.comments.append((self.card(card), f"comment {next(self.numbers)}"))
        assert self.step(lambda: self.person.comment(*self.comments[-1])) is not REFUSED
        self.step(self.person.pause if paused else self.person.resume)

    @rule(attempt=picks, outcome=st.sampled_from(["land", *LANDINGS]), is_late=st.booleans())
    def end_landing(self, attempt, outcome, is_late):
        """A lander acts on what it read, perhaps long ago. It moves the base only for a card that still waits."""

        def act():
            with self.person.write() as tx:
                if not is_late:
                    self.attempts = list(merge_queue.queued(tx, "app"))
                landing = self.attempts[attempt % len(self.attempts)] if self.attempts else None
                if landing and (outcome != "land" or landing_outcomes.waiting(tx, landing)):
                    LANDINGS[outcome](tx, landing)

        assert self.step(act) is not REFUSED

    @rule(seconds=st.sampled_from([1, 700, 90_000, -700]))
    def tick(self, seconds):
        def wake():
            with self.person.write() as tx:
                transitions.wake_due(tx)

        self.advance(seconds)
        assert self.step(wake) is not REFUSED

    @invariant()
    def acknowledged_writes_are_there(self):
        assert {card: self.now.cards[card].title for card in self.titles} == self.titles
        assert set(self.comments) <= set(self.now.comments)

    @invariant()
    def a_card_runs_exactly_while_it_has_its_one_live_run(self):
        cards = self.now.cards.values()
        assert sorted((run.task_id, run.id) for run in self.now.live) == sorted(
            (card.id, card.current_run_id) for card in cards if card.status == "running" or card.current_run_id
        )

    @invariant()
    def a_card_ends_once_between_retries(self):
        endings = {}
        for event in self.now.events:
            if event.kind == "retried":
                endings.pop(event.task_id, None)
            elif event.kind == "skipped":
                endings[event.task_id] = "skipped"
            elif event.kind in ("completed", "cancelled", "claimed"):
                assert event.task_id not in endings
                if event.kind != "claimed":
                    endings[event.task_id] = "succeeded" if event.kind == "completed" else "cancelled"
        assert endings == {card.id: card.ending for card in self.now.cards.values() if card.ending}
        assert all(bool(card.ending) == (card.status in ("done", "archived")) for card in self.now.cards.values())

    @invariant()
    def ready_is_exactly_what_may_start(self):
        for card in self.now.cards.values():
            if card.status in ("todo", "ready"):
                assert (card.status == "ready") == self.now.may_start(card), card

    @invariant()
    def a_card_of_the_project_succeeds_only_by_landing(self):
        for card in self.now.cards.values():
            if card.project and card.ending == "succeeded" and not card.review_of:
                kinds = [event.kind for event in self.now.events if event.task_id == card.id]
                assert kinds.count("landed") == kinds.count("completed")

    @invariant()
    def only_success_or_a_skip_satisfies_a_dependency(self):
        for parent, _, met in self.now.links:
            assert met == (self.now.cards[parent].ending in ("succeeded", "skipped"))

    @invariant()
    def only_a_card_that_somebody_named_is_skipped(self):
        assert {card.id for card in self.now.cards.values() if card.ending == "skipped"} <= self.asked_to_skip

    @invariant()
    def no_card_waits_for_nothing(self):
        for card in self.person.list():
            assert card.ending or card.status == "running" or card.waiting not in (None, "about to start"), card
            assert not card.held_by or not self.now.cards[card.held_by].ending, card
            assert not card.review_id or (card.status == "review" and not self.now.cards[card.review_id].ending), card
        assert not self.now.deadlocked()


def test_the_guarantees_hold_whatever_happens(board, advance, monkeypatch):
    board.profiles_create("critic", model="ollama:small")
    board.config_set("max_runs", "4")
    with board.write() as tx:
        projects.add(tx, Project("app", "/nowhere", "main", board.home.host, land=Land.MERGE))
    monkeypatch.setattr(landings, "is_needed", lambda _, task: not task.review_of)  # with no need of a repository
    numbers = itertools.count()
    monkeypatch.setattr(tasks, "new_id", lambda _: f"t_{next(numbers):08x}")
    # A supervised run that is told to stop lingers until `end_process`, as one on another host does.
    monkeypatch.setattr(Board, "finish_stopped", lambda *_: None)
    search = settings(
        max_examples=DEEP or (4 if board.in_fleet else 30),
        stateful_step_count=40,
        derandomize=not DEEP,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    with Board() as worker:
        run_state_machine_as_test(lambda: Life(board, worker, advance), settings=search)
