import pytest

from crewboard.domain import host_lists
from crewboard.domain.errors import Invalid, TooLarge
from crewboard.domain.host_lists import parse


def test_a_list_is_stored_in_one_form():
    typed = ["Example.COM., *.example.org：8443", "例子.test，[::1]:80", "example.com", ""]
    assert host_lists.checked(typed) == ["example.com", "*.example.org:8443", "xn--fsqu00a.test", "[::1]:80"]


@pytest.mark.parametrize("typed", ["*", "a.*.test", "https://a.test", "a.test/x", "a.test:0", "a.test:70000", "127.1"])
def test_what_is_no_host_is_refused(typed):
    with pytest.raises(Invalid, match="is not a host"):
        host_lists.checked([typed])


def test_a_list_has_a_limit():
    with pytest.raises(TooLarge):
        host_lists.checked(f"h{number}.test" for number in range(host_lists.MOST + 1))


@pytest.mark.parametrize(
    ("entry", "place", "expected"),
    [
        ("a.test", "A.test.:22", True),
        ("a.test", "b.a.test:443", False),
        ("a.test:443", "a.test:80", False),
        ("*.a.test", "c.b.a.test:443", True),
        ("*.a.test", "a.test:443", False),
        ("*.a.test", "ba.test:443", False),
    ],
)
def test_what_an_entry_covers(entry, place, expected):
    assert parse(entry).covers(parse(place)) is expected
