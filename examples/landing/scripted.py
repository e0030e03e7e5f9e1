"""What the scripted model says. Its changes are fixed; the tools, git, the checks and the landing are real."""

import threading

from tests.support.model import call, together

LIBRARY = "inflection/__init__.py"
WAIT_SECONDS = 300
RENAME = "git grep -lz transliterate | xargs -0 perl -pi -e 's/transliterate/to_ascii/g'"
KEEP_BOTH_SIDES = f"perl -ni -e 'print unless /^[<=>|]{{7}}( |$)/' {LIBRARY}"
TEST = """import unittest

from {module} import {function}


class Test(unittest.TestCase):
    def test_{function}(self):
        self.assertEqual({function}({given}), {expected!r})
"""
MODULE = """from inflection import {uses}


def {function}({parameters}):
    return {result}
"""


def irregular(singular, plural):
    test = TEST.format(module="inflection", function="pluralize", given=repr(singular), expected=plural)
    return together(
        call("terminal", command=f"echo \"_irregular('{singular}', '{plural}')\" >> {LIBRARY}"),
        call("write_file", path=f"test_{singular}.py", content=test),
    )


def new_module(name, **blanks):
    return together(
        call("write_file", path=f"inflection/{name}.py", content=MODULE.format(**blanks)),
        call("write_file", path=f"test_{name}.py", content=TEST.format(module=f"inflection.{name}", **blanks)),
    )


WORK = {
    "Make the plural of cactus cacti": irregular("cactus", "cacti"),
    "Make the plural of goose geese": irregular("goose", "geese"),
    "Rename transliterate to to_ascii": call("terminal", command=RENAME),
    "Add initials": new_module(
        "names",
        uses="transliterate",
        function="initials",
        parameters="name",
        result="''.join(word[0] for word in transliterate(name).split())",
        given=ascii("Émile Zola"),
        expected="EZ",
    ),
    "Add foreign_key": new_module(
        "keys",
        uses="underscore",
        function="foreign_key",
        parameters="name",
        result="underscore(name) + '_id'",
        given="'LineItem'",
        expected="line_item_id",
    ),
    "Add counted": new_module(
        "counts",
        uses="pluralize",
        function="counted",
        parameters="number, word",
        result="'{} {}'.format(number, word if number == 1 else pluralize(word))",
        given="2, 'post'",
        expected="2 posts",
    ),
}
# It repairs only what the board has told it of.
REPAIRS = {f"conflicts with main in: {LIBRARY}": KEEP_BOTH_SIDES, "cannot import name 'transliterate'": RENAME}


class Script:
    def __init__(self, pushed):
        self._pushed = pushed
        self._all_have_begun = threading.Barrier(len(WORK))

    def __call__(self, request):
        if "kanban_approve" in request.tools:
            return call("kanban_approve")
        news = str(request.messages[-1]["content"])
        for fact, command in REPAIRS.items():
            if fact in news:
                self._pushed.wait(WAIT_SECONDS)  # so that the colleague's push is not the last
                return call("terminal", command=command)
        if request.turns == 0:
            self._all_have_begun.wait(WAIT_SECONDS)  # so that all start from the same commit
            return WORK[request.title]
        return call("kanban_complete", summary=f"Done: {request.title}.")
