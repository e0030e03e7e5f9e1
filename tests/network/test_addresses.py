"""The rule alone: nothing here opens a connection."""

import pytest

from crewboard.domain.errors import Invalid
from crewboard.network.addresses import permitted, web_url

PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 224.0.0.1
:: ::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"""


def test_only_public_addresses_pass_by_default():
    assert [address for address in PRIVATE.split() if permitted("a.test", 80, address, [])] == []
    assert all(permitted("a.test", 80, one, []) for one in ("93.184.216.34", "2606:4700::1", "64:ff9b::5db8:d822"))


def test_an_allowance_covers_what_it_names_and_no_more():
    for entry in ("Wiki.Test", "wiki.test:8080", "http://wiki.test:8080/", "10.0.0.5", "10.0.0.5:8080", "10.0.0.0/8"):
        assert permitted("wiki.test", 8080, "10.0.0.5", [entry]), entry
    for entry in ("", "test", "a.wiki.test", "wiki.test:80", "wiki.test:x", "10.0.0.6", "10.1.0.0/16"):
        assert not permitted("wiki.test", 8080, "10.0.0.5", [entry]), entry


def test_only_http_and_https_are_web_addresses():
    assert web_url(" a.test:8080/x ") == "https://a.test:8080/x"
    for text in ("", "file:///a", "view-source:http://a.test", "javascript:1+1", "http://[", "http://a.test:99999"):
        with pytest.raises(Invalid, match="not a web address"):
            web_url(text)
