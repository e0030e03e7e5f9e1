import re
import threading

import psutil

from crewboard.agent.toolsets import browser
from crewboard.board import sources
from tests.support.browser import chromium
from tests.support.model import call
from tests.support.site import Reply, redirect

FORM = """<title>Shop</title><form action=/found><input name=q aria-label=Find>
<select name=size aria-label=Size><option>Small<option>Large</select></form>
<button onclick="this.textContent = 'Costs ' + 2 * 4">Price</button><a href=/found target=_blank>More</a>"""


def drive(agent, *steps):
    """Each step is a call, or a function from the latest result to one."""
    chromium()

    def script(request):
        step = [*steps, call("kanban_complete", summary="ok")][len(agent.model.requests) - 1]
        return step(request.results[-1]) if callable(step) else step

    agent.model.script = script
    agent.run()
    return [request.results[-1] for request in agent.model.requests[1:]]


def on(label, tool, **arguments):
    return lambda outline: call(tool, ref=re.search(rf'"{label}".*?\[ref=(\w+)', outline)[1], **arguments)


def test_an_agent_clicks_types_and_takes_a_picture(agent, site, home):
    site.routes |= {"/": Reply(FORM), "/found": lambda request: Reply(f"<h1>Got {list(request.query.values())}</h1>")}
    results = drive(
        agent,
        call("browser_open", url=site.url),
        on("Price", "browser_click"),
        on("Size", "browser_type", text="Large"),
        on("Find", "browser_type", text="雪松", enter=True),
        call("browser_click", ref="e999"),
        call("browser_screenshot", path="../outside.png"),
        call("browser_screenshot", path="page.png"),
        call("browser_open", url=site.url),
        on("More", "browser_click"),
    )
    assert "Costs 8" in results[1] and "Got ['雪松', 'Large']" in results[3]
    assert "There is no e999" in results[4] and "outside your workspace" in results[5]
    assert "1280 x 720 pixels" in results[6] and "See file" in results[6] and "Got []" in results[8]
    assert next(home.rglob("page.png")).read_bytes().startswith(b"\x89PNG")
    assert not [child for child in psutil.Process().children(recursive=True) if "chrom" in child.name()]


def test_nothing_in_a_page_reaches_a_private_address(agent, site, forbidden):
    site.routes["/away"] = redirect(forbidden.url)
    site.routes["/"] = Reply(f"""<img src={forbidden.url}/a><img src=/away><iframe src={forbidden.url}/b></iframe>
        <script>
        const socket = new Promise(done => new WebSocket("ws://{forbidden.host}/c").onerror = done)
        Promise.allSettled([socket, fetch("http://localhost:{forbidden.port}/d")])
            .then(() => fetch("/tried"))
        </script><img src=/hold>""")

    # The page is not loaded until its script has tried everything.
    tried = threading.Event()
    site.routes["/tried"] = lambda _: tried.set() or Reply()
    site.routes["/hold"] = lambda _: tried.wait(20) and Reply()

    direct, redirected, file, page = drive(
        agent,
        *(call("browser_open", url=url) for url in (forbidden.url, f"{site.url}/away", "file:///nothing", site.url)),
    )
    assert all(f"{forbidden.host} is a private address" in result for result in (direct, redirected, page))
    assert "not a web address" in file
    assert tried.is_set() and forbidden.requests == []


def test_a_missing_browser_is_named(agent, site, monkeypatch):
    monkeypatch.setattr(browser, "PROGRAMS", ())
    assert "no Chromium" in agent.results(call("browser_open", url=site.url))[0]


def test_only_pages_that_loaded_count_as_opened(agent, site):
    site.routes |= {"/old": redirect("/"), "/": Reply(FORM), "/found": Reply("<img src=/old>Found")}
    opens = [call("browser_open", url=site.url + path) for path in ("/missing", "/old")]
    drive(agent, *opens, on("More", "browser_click"))
    (task,) = agent.board.list()
    with agent.board.read() as tx:
        opened = sources.of(tx, [task.id], sources.State.OPENED)
    assert sorted(opened) == [site.url + path for path in ("/", "/found", "/old")]
