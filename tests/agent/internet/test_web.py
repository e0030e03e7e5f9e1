import gzip
import io
import json
import ssl
import subprocess
import threading
from datetime import date

import ddgs
import typst
from ddgs.exceptions import DDGSException
from PIL import Image

from crewboard import Board
from crewboard.agent.internet import downloads, pages
from crewboard.profiles import profile
from crewboard.workers import launch_message
from tests.support import needs
from tests.support.model import call, together
from tests.support.site import Reply, as_json, redirect


def fetch(agent, *urls):
    return agent.results(together(*[call("web_fetch", url=url) for url in urls]))


def search(agent, home, settings, query="alder", **options):
    (home / "config.toml").write_text(settings)
    return agent.results(call("web_search", query=query, **options))[0]


def test_a_page_arrives_as_text_whatever_its_encoding(agent, site):
    article = "<p>Alder keeps notes offline, and costs eight dollars. <a href='/plans'>Plans</a> differ.</p>" * 5
    site.routes |= {
        "/old": redirect("/a"),
        "/a": Reply(f"<html><title>Alder</title><script>hidden()</script><article>{article}</article></html>"),
        "/gbk": Reply("<meta charset=gbk><p>价格很低</p>".encode("gbk"), "text/html"),
        "/json": Reply('\ufeff{"a":\r\n1}', "application/json"),
    }
    page, chinese, data = fetch(agent, *(site.url + path for path in ("/old", "/gbk", "/json")))
    assert page.startswith(f"{site.url}/a\nAlder\nFetched 20")
    assert f"[Plans]({site.url}/plans)" in page and "hidden" not in page
    assert "价格很低" in chinese
    assert data.startswith(f"{site.url}/json\n") and data.endswith('\n\n{"a":\n1}')


def test_a_long_text_is_paged_from_one_download(agent, site):
    site.routes["/long"] = Reply("word " * 3000 + "END", "text/plain")
    first, second, third = agent.results(
        together(*[call("web_fetch", url=f"{site.url}/long", page=n) for n in (1, 2, 3)])
    )
    assert first.endswith("page=2]") and second.endswith("END") and "The last is 2" in third
    assert len(site.requests) == 1


def test_what_cannot_be_read_is_explained(agent, site):
    cases = {
        "damaged": Reply(b"%PDF-1.7", "application/pdf"),
        "is video/mp4": Reply(b"\0", "video/mp4"),
        "binary file": Reply(b"\x7fELF\0", "application/octet-stream"),
        "answered 503": Reply(status=503),
        "larger than 5 MB": Reply(gzip.compress(b"a" * 6_000_000), headers=[("Content-Encoding", "gzip")]),
        "more than 10 times": redirect("/5"),
        "not a web address": redirect("file:///nothing"),
        "was not found": redirect("http://nowhere.test/"),
        "No text": Reply(""),
    }
    site.routes |= {f"/{number}": reply for number, reply in enumerate(cases.values())}
    for words, result in zip(cases, fetch(agent, *(f"{site.url}/{n}" for n in range(len(cases)))), strict=True):
        assert words in result


def test_a_page_that_never_ends_is_given_up(agent, site, monkeypatch):
    def trickle():
        while not done.wait(0.02):
            yield b"a"

    done, site.routes["/slow"] = threading.Event(), Reply(trickle())
    monkeypatch.setattr(downloads, "SECONDS", 0.4)
    (result,) = fetch(agent, f"{site.url}/slow")
    done.set()
    assert "did not arrive" in result


def test_private_addresses_are_refused_by_number_name_and_redirect(agent, site, forbidden):
    site.routes["/away"] = redirect(forbidden.url)
    results = fetch(agent, forbidden.url, f"http://localhost:{forbidden.port}", f"{site.url}/away")
    assert ["is a private address" in result for result in results] == [True] * 3
    assert forbidden.requests == []


def test_tls_checks_the_name_though_it_is_looked_up_only_once(agent, site, names, tmp_path, monkeypatch):
    pem, key = tmp_path / "site.pem", tmp_path / "site.key"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=wiki.test -addext subjectAltName=DNS:wiki.test"
    subprocess.run([needs.program("openssl", "openssl"), *options.split(), "-out", pem, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    site.secure(context)
    site.page("/", "Wiki", "Private knowledge.")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    named, numbered = fetch(agent, f"https://wiki.test:{site.port}/", f"https://{site.host}/")
    assert "Private knowledge." in named and "certificate" in numbered
    assert names.count("wiki.test") == 1
    assert [request.headers["host"] for request in site.requests] == [f"wiki.test:{site.port}"]


def test_searxng_is_searched_with_the_query_as_text(agent, site, home):
    url = site.page("/alder", "Alder", "Eight dollars.")
    settings = f'search_engine = "SearXNG"\nsearch_url = "{site.url}/"'
    assert search(agent, home, settings, "alder 价格 &format=rss") == f"Alder\n{url}\nEight dollars."
    assert "No results" in search(agent, home, settings, "birch")
    site.routes["/search"] = Reply(status=403)
    assert "JSON format" in search(agent, home, settings)
    site.routes["/search"] = Reply("<p>Sign in")
    assert "check search_url" in search(agent, home, settings)
    assert "no search engine" in search(agent, home, 'search_engine = "other"')


def test_brave_and_tavily_get_their_keys(agent, site, home):
    brave, tavily = (f'search_engine = "{name}"\nsearch_url = "{site.url}"' for name in ("brave", "tavily"))
    site.routes |= {
        "/res/v1/web/search": as_json({"web": {"results": [{"title": "B", "url": "u", "description": "b"}]}}),
        "/search": as_json({"results": [{"title": "T", "url": "u", "content": "t"}]}),
    }
    assert "set BRAVE_API_KEY" in search(agent, home, brave)
    (home / ".env").write_text("BRAVE_API_KEY=brave-secret\nTAVILY_API_KEY=tavily-secret")
    assert (search(agent, home, brave), search(agent, home, tavily)) == ("B\nu\nb", "T\nu\nt")
    assert site.requests[0].headers["x-subscription-token"] == "brave-secret"
    assert site.requests[1].headers["authorization"] == "Bearer tavily-secret"


def test_a_search_key_reaches_the_supervisor_but_not_the_environment(agent, site, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "brave-secret")
    task = agent.board.claim(agent.card())
    with Board() as session:
        run = agent.board.show(task.id).runs[-1]
        order = launch_message.write(session, task, run, profile.load(session.home, "writer"), agent.choice)
    assert order.private["BRAVE_API_KEY"] == "brave-secret" and "BRAVE_API_KEY" not in order.environment


def test_the_default_search_needs_no_key(agent, site, home, monkeypatch):
    class Keyless:
        def __init__(self, proxy):
            proxies.append(proxy)

        def text(self, query, max_results, timelimit):
            limits.append(timelimit)
            if query != "alder":
                raise DDGSException("No results found.")
            return [{"title": "Alder", "href": "u", "body": "a"}]

    proxies = []
    limits = []
    monkeypatch.setattr(ddgs, "DDGS", Keyless)
    assert search(agent, home, "", recent="month") == "Alder\nu\na"
    (home / ".env").write_text("ALL_PROXY=socks://proxy.test:1")
    failure = search(agent, home, "", "birch")
    assert "Try other words" in failure and "search_engine tavily" in failure
    assert limits == ["m", None]
    assert proxies == [None, "socks5h://proxy.test:1"]


def test_bytes_are_decoded_as_a_browser_would(agent, site):
    cases = {
        "朱镕基€": Reply("<meta charset=gb2312>朱镕基€".encode("gb18030"), "text/html"),
        "“€5”": Reply("“€5”".encode("cp1252"), "text/html; charset=iso-8859-1"),
        "marked é": Reply("<p>marked é".encode("utf-16"), "text/html; charset=gbk"),
        "header é": Reply("<meta charset=gbk>header é".encode(), "text/html; charset=utf-8"),
        "张三,销售部": Reply("姓名,部门\r\n张三,销售部\r\n".encode("gbk"), "application/vnd.ms-excel"),
    }
    site.routes |= {f"/{number}": reply for number, reply in enumerate(cases.values())}
    for words, result in zip(cases, fetch(agent, *(f"{site.url}/{n}" for n in range(len(cases)))), strict=True):
        assert words in result


def test_a_document_is_read_and_an_image_is_shown(agent, site):
    picture = io.BytesIO()
    Image.new("RGB", (40, 30)).save(picture, "PNG")
    modified = [("Last-Modified", "Tue, 03 Mar 2026 10:00:00 GMT")]
    site.routes["/get"] = Reply(typst.compile(b"Alder costs eight dollars."), "binary/octet-stream", headers=modified)
    site.routes["/chart"] = Reply(picture.getvalue(), "image/png")
    document, image = fetch(agent, f"{site.url}/get", f"{site.url}/chart")
    assert "Alder costs eight dollars." in document and "Modified 2026-03-03" in document
    assert "40 x 30 pixels" in image


def test_each_part_of_a_csv_has_its_header_and_whole_rows(agent, site):
    site.routes["/a.csv"] = Reply("name,price\n" + "Alder notes,8\n" * 1000, "text/csv")
    (second,) = agent.results(call("web_fetch", url=f"{site.url}/a.csv", page=2))
    assert second.startswith("[The first line again:]\nname,price\n[Continued:]\nAlder notes,8\n")


def test_a_file_whose_encoding_is_a_guess_says_so(agent, site):
    site.routes["/a.csv"] = Reply("姓名,城市\n张三,北京\n".encode("gbk"), "text/csv")
    (text,) = fetch(agent, f"{site.url}/a.csv")
    assert "张三,北京" in text and "not valid UTF-8, and was read as gbk" in text


def test_a_page_that_is_too_slow_to_parse_is_given_up(agent, site, monkeypatch):
    site.routes["/deep"] = Reply("<div>" * 900_000)
    monkeypatch.setattr(pages, "PARSING_SECONDS", 0.3)
    assert "too large or tangled" in fetch(agent, f"{site.url}/deep")[0]


def test_each_engine_is_asked_for_recent_results_and_gives_their_dates(agent, site, home):
    brave, tavily, searxng = (
        f'search_engine = "{name}"\nsearch_url = "{site.url}"' for name in ("brave", "tavily", "searxng")
    )
    site.page("/old", "Alder", "Old.", days_old=20)
    url = site.page("/new", "Alder", "New.", days_old=0)
    assert search(agent, home, searxng, recent="week") == f"Alder\n{url}\nDated {date.today()}\nNew."
    site.routes |= {
        "/res/v1/web/search": as_json({"web": {"results": [{"url": "u", "page_age": "2026-03-01T08:00:00"}]}}),
        "/search": as_json({"results": [{"url": "u", "published_date": "Tue, 03 Mar 2026 10:00:00 GMT"}]}),
    }
    (home / ".env").write_text("BRAVE_API_KEY=brave-secret\nTAVILY_API_KEY=tavily-secret")
    assert "Dated 2026-03-01" in search(agent, home, brave, recent="week")
    assert "Dated 2026-03-03" in search(agent, home, tavily, recent="year")
    assert site.requests[1].query["freshness"] == "pw"
    assert json.loads(site.requests[2].body)["time_range"] == "year"
