"""Every reason that the board can give, and the English for each.

A code is stored and printed in JSON, so it is never renamed. A text is a whole sentence or clause with named
placeholders. A pair of texts is the singular and the plural, chosen by the value `count`. After a colon, a placeholder
may name one of the formats in `reasons.py`, or one of Python's.
"""

from enum import StrEnum, auto


class Code(StrEnum):
    WORDS = auto()  # a person's or a worker's own, or a text that release 0.1 stored

    # Why a task waits: its status and its graph
    ABOUT_TO_START = auto()
    IN_TRIAGE = auto()
    NEEDS_PERSON = auto()
    ASKS_UNTIL = auto()
    NEEDS_REVIEW = auto()
    NEEDS_REVIEW_WITH_NOTE = auto()
    WITH_REVIEWER = auto()
    REVIEW_UNASSIGNED = auto()
    RUNNING = auto()
    CANCELLED = auto()
    SKIPPED = auto()
    DONE = auto()
    HELD_BY_PLANNER = auto()
    PARENTS_UNFINISHED = auto()
    PARENTS = auto()
    MANY_PARENTS = auto()
    PARENT_CANCELLED = auto()
    QUORUM_UNMET = auto()
    QUORUM_LOST = auto()
    QUORUM_TOO_LARGE = auto()
    SUBTASKS = auto()
    MANY_SUBTASKS = auto()
    TREE_HELD = auto()
    STARTS_LATER = auto()
    RETRIES_LATER = auto()

    # Why a task waits: capacity
    UNASSIGNED = auto()
    BOARD_PAUSED = auto()
    PROFILE_UNUSABLE = auto()
    MODEL_UNUSABLE = auto()
    HOST_DOWN = auto()
    NO_HOST = auto()
    NO_LIVE_HOST = auto()
    HOST_TROUBLE = auto()
    HOSTS_FULL = auto()
    KEY_REJECTED = auto()
    PROVIDER_PAUSED = auto()
    PROVIDER_PROBED = auto()
    NO_GATEWAY = auto()
    DRAINING = auto()
    PROFILE_FULL = auto()
    SLOTS_FULL = auto()
    FOLDER_BUSY = auto()
    DISK_LOW = auto()
    DISK_LOW_ON_FILES = auto()

    # Why a task is blocked
    CREATED_ON_HOLD = auto()
    PUT_ON_HOLD = auto()
    ON_HOLD_AGAIN = auto()
    SUBTASK_CANCELLED = auto()
    NEEDED_SUBTASK_CANCELLED = auto()
    PERMISSION = auto()
    HOSTS_REFUSED = auto()
    DEFAULT_DUE = auto()
    DEFAULT_TAKEN = auto()
    GAVE_UP = auto()
    OUTAGE = auto()
    FILTERED = auto()
    NO_SNAPSHOT = auto()
    OBSTACLE = auto()
    CHECK_NOT_RUN = auto()
    SETUP_FAILED = auto()
    HELD_BACK = auto()
    HELD_BACK_FROM_PERSON = auto()
    WITH_SUMMARY = auto()
    NOT_UPLOADED = auto()
    NOT_CHECKED = auto()
    NOT_SAVED = auto()
    UNSEEN_NEWS = auto()
    NOT_COMMITTED = auto()
    NOT_SHARED = auto()

    # Landing
    LANDING = auto()
    LANDING_HELD = auto()
    LANDING_HOST_DOWN = auto()
    LANDING_ERROR = auto()
    BASE_FAILS = auto()
    UNCOMMITTED_WORK = auto()
    CHECKOUT_BUSY = auto()
    NOT_LANDED = auto()
    LANDED = auto()
    NOT_MERGED = auto()
    IN_PULL_REQUEST = auto()
    ISSUE_CHANGED = auto()

    # Limits
    AT_LIMIT = auto()
    MAX_RUNS = auto()
    MAX_RUNS_WITH_ERROR = auto()
    RUN_REQUESTS = auto()
    RUN_RESOURCES = auto()
    TREE_CARDS = auto()
    TREE_DEPTH = auto()
    TREE_TOKENS = auto()
    TREE_USD = auto()
    BUDGET_TOKENS = auto()
    BUDGET_USD = auto()
    SUBTREE_TOKENS = auto()
    SUBTREE_USD = auto()
    SUBTREE_BUDGET_TOKENS = auto()
    SUBTREE_BUDGET_USD = auto()
    WITH_UNPRICED_TOKENS = auto()
    WITH_ASSUMED_TOKENS = auto()

    # Why a person reviews a task
    REVIEWER_IS_AUTHOR = auto()
    REVIEW_CLOSED = auto()
    REVIEW_CANCELLED = auto()
    REVIEW_ROUNDS = auto()
    NO_WORK_SEEN = auto()
    UNJUDGED_CHANGES = auto()
    EVERY_CALL_FAILED = auto()

    # Why the board cancelled a task
    LEFT_REVIEW = auto()
    HAS_QUORUM = auto()
    OWNER_CANCELLED = auto()
    STARTED_OVER = auto()

    # What a result lacks
    MISSING_STEPS = auto()

    # Why a board is paused
    PAUSED_BY = auto()
    DAILY_TOKENS = auto()
    DAILY_USD = auto()
    BOARD_REMOVED = auto()
    BOARD_RESTORED = auto()
    BOARD_IMPORTED = auto()
    HERMES_IMPORTED = auto()
    PAUSE_NOTICE = auto()

    # Why a schedule started nothing
    SCHEDULE_OVERLAP = auto()
    SCHEDULE_REFUSED = auto()
    SCHEDULE_NOTICE = auto()

    # What a reminder says
    REMINDER = auto()
    LATE_REMINDER = auto()
    SCHEDULE_ASK = auto()


ENGLISH: dict[Code, str | tuple[str, str]] = {
    Code.WORDS: "{text}",
    Code.ABOUT_TO_START: "about to start",
    Code.IN_TRIAGE: "in triage; `kanban promote {task}` sends it to work",
    Code.NEEDS_PERSON: "needs a person: {reason:line}",
    Code.ASKS_UNTIL: 'takes "{choice}" at {at:time} unless a person answers: {reason:line}',
    Code.NEEDS_REVIEW: 'needs a person\'s review; `kanban approve {task}` or `kanban request-changes {task} "…"`',
    Code.NEEDS_REVIEW_WITH_NOTE: (
        'needs a person\'s review ({note:short}); `kanban approve {task}` or `kanban request-changes {task} "…"`'
    ),
    Code.WITH_REVIEWER: "waiting for {reviewer} to review it in {review} ({status}); `kanban why {review}`",
    Code.REVIEW_UNASSIGNED: "waiting for nobody to review it in {review} ({status}); `kanban why {review}`",
    Code.RUNNING: "it is running",
    Code.CANCELLED: "it was cancelled",
    Code.SKIPPED: "it was skipped",
    Code.DONE: "it is done",
    Code.HELD_BY_PLANNER: "held until {planner} has finished planning",
    Code.PARENTS_UNFINISHED: "waiting for its parents",
    Code.PARENTS: "waiting for {parents:statuses}",
    Code.MANY_PARENTS: "waiting for {parents:statuses} and {more:,} more",
    Code.PARENT_CANCELLED: (
        "its parent {parent} was cancelled; `kanban retry {parent}` or `kanban skip {parent}` lets it go on"
    ),
    Code.QUORUM_UNMET: "{succeeded} of its quorum of {quorum} have succeeded; {rest}",
    Code.QUORUM_LOST: (
        "its quorum of {quorum} can no longer be met: {succeeded} succeeded, {cancelled} cancelled, "
        "{unfinished} unfinished; `kanban retry {parent}` gives it another chance"
    ),
    Code.QUORUM_TOO_LARGE: (
        "its quorum of {quorum} can no longer be met: {succeeded} succeeded, {cancelled} cancelled, "
        "{unfinished} unfinished; `kanban link PARENT {task}` gives it another chance"
    ),
    Code.SUBTASKS: "waiting for its subtasks: {subtasks:list}",
    Code.MANY_SUBTASKS: "waiting for its subtasks: {subtasks:list} and more",
    Code.TREE_HELD: "its tree is held at {root}: {reason:short}",
    Code.STARTS_LATER: "starts at {at:time}",
    Code.RETRIES_LATER: "retries at {at:time}",
    Code.UNASSIGNED: "nobody is assigned; `kanban assign {task} PROFILE`",
    Code.BOARD_PAUSED: "the board is paused ({reason}); `kanban resume`",
    Code.PROFILE_UNUSABLE: "{error}",
    Code.MODEL_UNUSABLE: "{error}",
    Code.HOST_DOWN: 'it runs only on {host}, which is not up with the role "{profile}"',
    Code.NO_HOST: 'no live host has the role "{profile}"',
    Code.NO_LIVE_HOST: 'no live host has the role "{profile}" ({hosts:states})',
    Code.HOST_TROUBLE: "on {host}: {error}",
    Code.HOSTS_FULL: "every worker slot is taken on {hosts:list}",
    Code.KEY_REJECTED: "its profile is paused until its key works or its settings change: {error:line}",
    Code.PROVIDER_PAUSED: "its provider is paused until {until:time}: {error:line}",
    Code.PROVIDER_PROBED: "its provider is paused while one card tries it: {error:line}",
    Code.NO_GATEWAY: "no gateway is running; `kanban gateway start`",
    Code.DRAINING: "the gateway is draining; once it has stopped, `kanban gateway start`",
    Code.PROFILE_FULL: "{profile} is at its limit of {limit} at once",
    Code.SLOTS_FULL: "every worker slot is taken ({slots})",
    Code.FOLDER_BUSY: "{writer} is writing in {folder}",
    Code.DISK_LOW: (
        "the disk of {folder} has {free_mb:,} MB free, under the floor of {floor_mb:,} MB "
        "(setting disk_floor_mb); free some space, or run `kanban gc`"
    ),
    Code.DISK_LOW_ON_FILES: "the disk of {folder} can hold only {files:,} more files; remove some, or run `kanban gc`",
    Code.CREATED_ON_HOLD: "Created on hold.",
    Code.PUT_ON_HOLD: "Put on hold by {by}.",
    Code.ON_HOLD_AGAIN: "It was on hold before, and is again.",
    Code.SUBTASK_CANCELLED: (
        'Its subtask {subtask} ("{title}") was cancelled. Skip it to finish without it. '
        "Or run it again: kanban retry {subtask}"
    ),
    Code.NEEDED_SUBTASK_CANCELLED: (
        'Its subtask {subtask} ("{title}") was cancelled. Skip it to finish without it. '
        "{child} needs it, and is then told that it is missing. Or run it again: kanban retry {subtask}"
    ),
    Code.DEFAULT_DUE: 'With no answer by {time}, the default is "{choice}".',
    Code.DEFAULT_TAKEN: 'Nobody answered {title:short} ({task}) in time, so its default was taken: "{choice}".',
    Code.HOSTS_REFUSED: "Its commands tried to reach hosts that are not on the list: {hosts}. May they?",
    Code.PERMISSION: "The agent asks for permission.\n\n{request}",
    Code.GAVE_UP: (
        "Gave up after {count:,} failure in a row. The last: {error}",
        "Gave up after {count:,} failures in a row. The last: {error}",
    ),
    Code.OUTAGE: (
        "Its provider has been failing for {seconds:span} (setting outage_seconds): {error}\nRetry once it is back."
    ),
    Code.FILTERED: (
        "Its provider's content filter refuses the card's own text. "
        "Reword the card or give it another model, then continue.\n{error}"
    ),
    Code.NO_SNAPSHOT: (
        "No snapshot of {folder} can be taken: {error}. Nothing has run. Continue to run the card anyway: "
        "if there is still no snapshot then, what it changes or deletes cannot be undone."
    ),
    Code.OBSTACLE: "{error}",
    Code.CHECK_NOT_RUN: "Its check could not be run. {error}\nContinue once that is fixed.",
    Code.SETUP_FAILED: "Its checkout could not be set up. {error}\nContinue once that is fixed.",
    Code.HELD_BACK: "{reason}\nContinue once that is fixed.",
    Code.HELD_BACK_FROM_PERSON: "{reason}\nComplete it again once that is fixed.",
    Code.WITH_SUMMARY: "{reason}\n\nThe summary: {summary}",
    Code.NOT_UPLOADED: "The run's files on {host} did not reach the file store.",
    Code.NOT_CHECKED: "The run ended before its check had passed.",
    Code.UNSEEN_NEWS: "A comment or change came as the run finished, so the card runs again to see it.",
    Code.NOT_SAVED: "The run ended before its work was saved to {branch}.",
    Code.NOT_COMMITTED: "The work is in {folder}, but could not be committed. {error}",
    Code.NOT_SHARED: "The work is on the host {host}, but could not be shared. {error}",
    Code.LANDING: "waiting to land on {base}",
    Code.LANDING_HELD: "cannot land on {base} yet: {reason}",
    Code.LANDING_HOST_DOWN: "waiting to land on {base}, but its host {host} is down",
    Code.LANDING_ERROR: "{error:line}",
    Code.BASE_FAILS: "{base} itself fails at {commit}, and needs a commit or a card that repairs it. {error:line}",
    Code.UNCOMMITTED_WORK: "it would change uncommitted work in {folder}: {files:short}. Commit or stash that.",
    Code.CHECKOUT_BUSY: "a merge or rebase is under way in {folder}. Finish or abort it.",
    Code.NOT_LANDED: ("Its work could not land. {facts}", "Its work could not land, in {count} attempts. {facts}"),
    Code.LANDED: "Landed on {base} as {commit}.",
    Code.NOT_MERGED: "Not merged: the work is on the branch {branch}. To merge it: {command}",
    Code.IN_PULL_REQUEST: "waiting for its pull request to be merged: {url}",
    Code.ISSUE_CHANGED: (
        "Its issue changed after it was labelled, and its author has no write access. The card has this text:\n\n{text}"
    ),
    Code.AT_LIMIT: "{limit} Continue to reset the limit.",
    Code.MAX_RUNS: "It has had {runs} runs since a person last acted, which is the limit (setting max_runs).",
    Code.MAX_RUNS_WITH_ERROR: (
        "It has had {runs} runs since a person last acted, which is the limit (setting max_runs). The last: {error}"
    ),
    Code.RUN_REQUESTS: "The run made its {requests} model requests (setting run_requests).",
    Code.RUN_RESOURCES: "The run was stopped: {error}",
    Code.TREE_CARDS: "The tree reached its limit of {limit:,} cards (setting tree_cards).",
    Code.TREE_DEPTH: "The tree reached its limit of {limit} levels of subtasks (setting tree_depth).",
    Code.TREE_TOKENS: "The tree used {used:,} tokens; its limit is {limit:,} (setting tree_tokens).",
    Code.TREE_USD: "The tree cost {used:dollars}; its limit is {limit:dollars} (setting tree_usd).",
    Code.BUDGET_TOKENS: "The tree used {used:,} tokens; its limit is {limit:,} (its budget).",
    Code.BUDGET_USD: "The tree cost {used:dollars}; its limit is {limit:dollars} (its budget).",
    Code.SUBTREE_TOKENS: "The tree of {task} used {used:,} tokens; its limit is {limit:,} (setting tree_tokens).",
    Code.SUBTREE_USD: "The tree of {task} cost {used:dollars}; its limit is {limit:dollars} (setting tree_usd).",
    Code.SUBTREE_BUDGET_TOKENS: "The tree of {task} used {used:,} tokens; its limit is {limit:,} (its budget).",
    Code.SUBTREE_BUDGET_USD: "The tree of {task} cost {used:dollars}; its limit is {limit:dollars} (its budget).",
    Code.WITH_UNPRICED_TOKENS: "{reason} That counts {tokens:,} tokens of unknown price as {usd:dollars}.",
    Code.WITH_ASSUMED_TOKENS: "{reason} That counts {tokens:,} unknown tokens, judged by their cost or context.",
    Code.REVIEWER_IS_AUTHOR: "{reviewer} had a hand in the work, so may not review it.",
    Code.REVIEW_CLOSED: "Its review was closed by {by} with no decision.",
    Code.REVIEW_CANCELLED: "Its review ended with no decision. {reason}",
    Code.REVIEW_ROUNDS: "{reviewer} still wants changes after round {round}: {comments}",
    Code.NO_WORK_SEEN: (
        "{model} used no tool that did any work. Its server has no tool calls, so its word alone is not taken."
    ),
    Code.UNJUDGED_CHANGES: (
        "{model} changed or deleted {files}. Its server has no tool calls, so its word alone is not taken. "
        "To put your files back: kanban undo {task}"
    ),
    Code.EVERY_CALL_FAILED: "Every tool call that {model} made failed or was refused.",
    Code.LEFT_REVIEW: "{task} is no longer in review.",
    Code.HAS_QUORUM: "{task} has its quorum.",
    Code.OWNER_CANCELLED: "{task} was cancelled",
    Code.STARTED_OVER: "{task} started over",
    Code.MISSING_STEPS: "Skipped, and so missing from this result: {steps:list}",
    Code.PAUSED_BY: "by {by}",
    Code.DAILY_TOKENS: "it used {used:,} tokens today, and daily_tokens is {limit:,}",
    Code.DAILY_USD: "it cost ${used:.2f} today, and daily_usd is {limit:.2f}",
    Code.BOARD_REMOVED: "it was removed",
    Code.BOARD_RESTORED: "the board was restored",
    Code.BOARD_IMPORTED: "the board was imported",
    Code.HERMES_IMPORTED: "it was imported from Hermes",
    Code.PAUSE_NOTICE: "the board is paused: {reason}. `kanban resume` lifts that.",
    Code.SCHEDULE_OVERLAP: "Its last card, {task}, has not ended. `kanban why {task}` says what it waits for.",
    Code.SCHEDULE_REFUSED: "{error}",
    Code.SCHEDULE_ASK: 'Say GO to start this ("{schedule}"). If you say nothing, nothing starts.',
    Code.SCHEDULE_NOTICE: 'The schedule "{schedule}" started nothing. {reason}',
    Code.REMINDER: "Reminder: {text}",
    Code.LATE_REMINDER: "Late reminder, due {time}: {text}",
}
