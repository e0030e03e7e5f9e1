"""From the words on a command line to an exit code."""

import os
import sys
from itertools import takewhile

from crewboard.cli import output, terminal
from crewboard.domain.errors import CrewboardError
from crewboard.ops.parsing import Call, Help, Usage, parse
from crewboard.ops.session import Session


def run(words: list[str]) -> int:
    words = terminal.use_utf8(words)
    try:
        request = parse(words, own_card=os.environ.get("KANBAN_TASK"))
        if not isinstance(request, Help):
            with Session(request.board) as session:
                result = request.verb.function(session, **request.arguments)
                if request.json:
                    output.print_json(request.verb.name, result)
                elif result is not None:
                    print(result)
    except CrewboardError as error:
        output.print_error(error, "--json" in takewhile("--".__ne__, words))
        return 2 if isinstance(error, Usage) else 1
    return 0
