from tools import api_stub


def test_the_stub_is_fresh():
    assert api_stub.FILE.read_text(encoding="utf-8") == api_stub.text(), "run `make docs`"
