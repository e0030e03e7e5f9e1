import json
import subprocess
import sys

from tests.agent.wire import anthropic_call, anthropic_reply, responses_call, responses_reply
from tests.support.model import call

# In a process of its own, since this one has imported everything already.
PROGRAM = """
import asyncio, gc, json, sys, threading

outward = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and outward.append(event))
from crewboard.agent import warmup
from crewboard.agent import tool_support
from crewboard.profiles.models import ModelChoice
from crewboard.settings.providers import installed

warmup.warm()
facts = {"anthropic unasked": "anthropic" in sys.modules}
facts["dialects unasked"] = "crewboard.agent.models.dialects" in sys.modules
warmup.warm("anthropic")
loops = [o for o in gc.get_objects() if issubclass(type(o), asyncio.AbstractEventLoop) and not o.is_closed()]
facts |= {"network": len(outward), "threads": threading.active_count(), "loops": len(loops)}
before = set(sys.modules)
for provider in [*(one.name for one in installed() if one.preloaded), "compatible"]:
    tool_support.check(ModelChoice(provider, "any/model", sys.argv[1].replace("127.0.0.1", "localhost")), None)
print(json.dumps(facts | {"late imports": sorted(set(sys.modules) - before)}))
"""


def in_any_format(request):
    if "/messages" in request.path:
        return anthropic_reply(request, anthropic_call("look"))
    return responses_reply(request, responses_call("look")) if "/responses" in request.path else call("look")


def test_warming_is_safe_to_fork_after_and_leaves_nothing_to_import(server):
    server.script = in_any_format
    output = subprocess.run([sys.executable, "-c", PROGRAM, server.url], stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(output) == {
        "anthropic unasked": False,
        "dialects unasked": False,
        "network": 0,
        "threads": 1,
        "loops": 0,
        "late imports": [],
    }
