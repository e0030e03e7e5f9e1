"""The attributes by which a form, button or field names its verb. `static/send.js` acts on them."""

import json
from collections.abc import Mapping
from functools import cache
from inspect import signature

from markupsafe import Markup

from crewboard.domain.serialization import plain
from crewboard.web import viewer


def sends(
    verb: str,
    arguments: Mapping[str, object] | None = None,
    *,
    confirm: str = "",
    done: str = "",
    then: str = "",
    draft: str = "",
    board: str = "",
    to: str = "",
) -> Markup:
    """Return the attributes that make an element send a verb, or hide it from a viewer who may not.

    Args:
        verb: Its name, such as "cron add".
        arguments: Those that no field gives.
        confirm: A question to ask first.
        done: A toast to show afterwards.
        then: An address to go to afterwards. "{id}" in it is that key of the result.
        draft: The name under which a form's draft is kept. Otherwise it goes by the verb and the arguments.
        board: The board, if it is not the page's.
        to: The route, for a verb that has none under /api.
    """
    if not viewer.may(verb):
        return Markup("hidden")
    given = plain(dict(arguments or {}))
    subject = [str(value) for name, value in given.items() if name != "state"]
    attributes = {
        "send": to or "/api/" + verb.replace(" ", "/"),
        "args": json.dumps(given, ensure_ascii=False) if given else "",
        "takes-state": "yes" if _takes_state(verb) else "",
        "draft": draft or " ".join([verb, *subject]),
        "confirm": confirm,
        "done": done,
        "then": then,
        "board": board,
    }
    return Markup(" ").join(Markup('data-{}="{}"').format(name, text) for name, text in attributes.items() if text)


@cache
def _takes_state(verb: str) -> bool:
    return "state" in signature(viewer.VERBS[verb].body).parameters
