"""A scripted model that plays one script to any of the real agents, over the agent's own wire.

    script = scenes({
        "": [shell("echo helo > a.txt"), board("kanban_complete", summary="Wrote it.")],
        "Mind the spelling": [shell("echo hello > a.txt"), lambda seen: board("kanban_complete", summary=seen.result)],
    })
    with AgentModel(script) as model:
        ...  # `agents.settle` points an agent at it. Then look at model.seen

A script is a function from what the model has `Seen` to a step. It keeps no state, as a step may be asked for twice.
"""

import json
from dataclasses import dataclass

from tests.real_agents import wires
from tests.real_agents.wires import Answer
from tests.support.model import CARD_LINE, Request, ScriptedModel, error

SHELLS = ("Bash", "bash", "exec_command", "run_shell_command", "terminal")
FINDERS = ("WaitForMcpServers", "tool_search")  # how Claude, and Qwen or Codex, get a tool that is not yet on offer
MOST_SEARCHES = 5


@dataclass
class Seen:
    """One request, whatever its wire."""

    request: Request
    tools: list
    messages: list

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def results(self):
        """What each step's call has returned in this conversation."""
        found = []
        searching = False
        for message in self.messages:
            if message.role == "assistant":
                searching = _is_search(message)
            elif message.role == "tool" and not searching:
                found.append(message.text)
        return found

    @property
    def result(self):
        return self.results[-1]

    @property
    def is_aside(self):
        """Whether the agent asks this for itself, as it does for a title."""
        return not self.tool(*SHELLS)

    def tool(self, *names):
        """The tool on offer that has one of these names, or None."""
        return next((tool for tool in self.tools if tool.name in names), None)

    def steps_after(self, position):
        return sum(m.role == "assistant" and not _is_search(m) for m in self.messages[position + 1 :])


def _is_search(message):
    return any(name in FINDERS for name in message.calls)


def say(text):
    return Answer(text)


def use(name, /, **arguments):
    """Call one of the agent's own tools."""

    def step(seen):
        assert seen.tool(name), f"{name} is not among {[tool.name for tool in seen.tools]}"
        return Answer(tool=seen.tool(name), arguments=arguments)

    return step


def shell(command):
    """Run a command with the agent's shell tool."""

    def step(seen):
        tool = seen.tool(*SHELLS)
        known = {"command": command, "cmd": command, "description": "Run a command", "is_background": False}
        return Answer(tool=tool, arguments={name: known[name] for name in tool.parameters["required"]})

    return step


def board(name, /, **arguments):
    """Call one of the board's tools, under whatever prefix the agent gives it. Search for it first, if need be."""

    def step(seen):
        if tool := next((tool for tool in seen.tools if tool.name.endswith(name)), None):
            return Answer(tool=tool, arguments=arguments)
        finder = seen.tool(*FINDERS)
        if not finder or sum(map(_is_search, seen.messages)) >= MOST_SEARCHES:
            return say(f"I was not given {name}.")
        if finder.kind == "tool_search":
            wanted = {"query": name}
        elif finder.name == "tool_search":
            wanted = {"query": f"select:mcp__kanban__{name}"}
        else:
            wanted = {}
        return Answer(tool=finder, arguments=wanted)

    return step


def scenes(by_cue):
    """A script that plays the steps of the cue that the model was told last, and then says that it has finished.

    A cue is text in a prompt or a tool's result, so a scene plays alike in a new session and in one that carries on.
    The cue "" opens every conversation. Of two cues in one message, the later in `by_cue` wins.
    """

    def script(seen):
        # Qwen puts a reply of its own making before the card.
        position = next((n for n, message in enumerate(seen.messages) if CARD_LINE.search(message.text)), -1)
        playing = by_cue.get("", ())
        for number, message in enumerate(seen.messages):
            for cue, scene in by_cue.items():
                if cue and cue in message.text and message.role != "assistant":
                    position, playing = number, scene
        played = seen.steps_after(position)
        return playing[played] if played < len(playing) else say("Finished.")

    return script


def steps(*scene):
    """A script that plays these steps in each conversation."""
    return scenes({"": scene})


class AgentModel(ScriptedModel):
    """`play` is the script. `seen` has the requests that it was asked about, and `requests` has the asides too."""

    def __init__(self, play):
        super().__init__(self._serve)
        self.play = play
        self.seen = []
        self.origin = self.url.removesuffix("/v1")

    def _serve(self, request):
        wire = wires.at(request.path)
        if not wire:
            return error(404, f"nothing at {request.path}")
        seen = Seen(request, wire.tools(request.body), list(wire.messages(request.body)))
        if seen.is_aside:
            answer = say("Scripted work")
        else:
            self.seen.append(seen)
            answer = self.play
        while callable(answer):
            answer = answer(seen)
        written = len(answer.text + json.dumps(answer.arguments))
        return wire.write(answer, request, (request.size // 4, written // 4 + 1))
