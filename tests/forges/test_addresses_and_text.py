import pytest

from crewboard.domain.errors import Invalid
from crewboard.forges import addresses, text


@pytest.mark.parametrize(
    ("remote", "page", "kind"),
    [
        ("git@github.com:ada/shop.git", "https://github.com/ada/shop", "github"),
        ("https://ada:pw@GitHub.com/ada/shop/", "https://github.com/ada/shop", "github"),
        ("ssh://git@codeberg.org:2222/ada/shop.git", "https://codeberg.org/ada/shop", "gitea"),
        ("http://nas:3000/git/ada/shop.git", "http://nas:3000/git/ada/shop", None),
        ("https://github.com.example.org/ada/shop", "https://github.com.example.org/ada/shop", None),
    ],
)
def test_a_remote_names_its_forge(remote, page, kind):
    assert (addresses.page(remote), addresses.kind(page)) == (page, kind)


@pytest.mark.parametrize("remote", ["/srv/git/shop.git", "https://github.com/ada", "http://[/a/b", ""])
def test_other_remotes_are_refused(remote):
    with pytest.raises(Invalid, match="--forge-url"):
        addresses.page(remote)


@pytest.mark.parametrize("words", ["@ada", "#1", "GH-1", "!1", "/issues/1", "&#64;", "<img", "![a](b)", "\r/merge"])
def test_a_quotation_holds_nothing_that_acts(words):
    assert words not in text.quoted(f"Fixes {words}")


def test_a_commits_trailer_keeps_its_address():
    assert text.inert("Co-authored-by: Ada <ada@example.org>") == "Co-authored-by: Ada <ada@example.org>"
