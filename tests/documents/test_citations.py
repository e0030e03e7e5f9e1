import pytest

from crewboard.documents.citations import cited, key, marked, mentioned

URL = "https://a.org/x"


@pytest.mark.parametrize(
    "other",
    [
        "https://a.org/价格?a=1&b=2#top",
        "http://WWW.A.org:80/%E4%BB%B7%E6%A0%BC/?b=2&a=1",
        "a.org/价格?utm_source=x&a=1&gclid=2&b=2",
    ],
)
def test_spellings_of_one_address_are_the_same(other):
    assert key(other) == key("https://a.org/价格?a=1&b=2")


def test_other_pages_are_not():
    others = ["https://a.org/X", "https://a.org/x?id=2", "https://a.org", "https://a.org:8443/x", "https://b.a.org/x"]
    assert key(URL) not in map(key, others)


def test_code_images_and_local_addresses_are_not_citations():
    text = f"`{URL}` ![a]({URL}) http://localhost:3000 http://192.168.1.2/ http://db/\n\n```\ncurl {URL}\n```"
    assert cited(text) == []


@pytest.mark.parametrize("host", ["printer.local", "wiki.internal", "nas.lan", "api.default.svc"])
def test_a_name_with_a_local_ending_is_not_a_citation(host):
    assert cited(f"http://{host}/ and {URL}") == [URL]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See @. Or `@`, or @y.", "See @ (not checked). Or `@`, or @y."),
        ('[a [1]](@ "t") and <@>', '[a [1]](@ "t") (not checked) and <@> (not checked)'),
        ("Claim[^1]\n\n[^1]: @\n\n```\n@\n```", "Claim[^1]\n\n[^1]: @ (not checked)\n\n```\n@\n```"),
        ("|a|b|\n|-|-|\n|@|**@**|", "|a|b|\n|-|-|\n|@ (not checked)|**@ (not checked)**|"),
        ("价格见@，按年计费。", "价格见@ （未核实），按年计费。"),
        ("[a][1]\n\n[1]: @", "[a][1]\n\n[1]: @\n\n@ (not checked)"),
    ],
)
def test_a_mark_follows_each_citation(text, expected):
    result = marked(text.replace("@", URL), [URL])
    assert result == expected.replace("@", URL)
    assert URL not in cited(result)


@pytest.mark.parametrize("text", [f"Read ({URL}).", f"请看{URL}，谢谢", f"name,{URL},3", f"`{URL}`", "see a.org/x."])
def test_an_address_is_found_however_a_person_writes_it(text):
    assert key(URL) in mentioned(text)
