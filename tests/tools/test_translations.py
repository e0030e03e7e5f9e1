"""The catalogues are whole, and the check of them names what is not."""

import pytest

from tools import translations


@pytest.mark.parametrize("catalogue", translations.CATALOGUES, ids=lambda path: path.name)
def test_every_message_is_translated(catalogue):
    found = translations.problems(catalogue, translations.messages())

    assert not found, "\n".join([f"Run `make translations`, then fill in {catalogue.name}:", *found])


def test_every_word_of_the_dashboard_is_translated():
    catalogues = translations.dashboard_catalogues()
    found = [f"{path.name}: {one}" for path, texts in catalogues.items() for one in translations.problems(path, texts)]

    assert catalogues
    assert not found, "\n".join(["Run `make translations`, then fill in web/locale:", *found])


def test_each_kind_of_fault_is_named_and_an_update_keeps_what_is_translated(tmp_path):
    catalogue = tmp_path / "zh.po"
    entries = [
        'msgid "Good {task}"\nmsgstr "好 {task}"',
        'msgid "Gone"\nmsgstr "没了"',
        '#, fuzzy\nmsgid "Unsure"\nmsgstr "也许"',
        'msgid "Wrong {task}"\nmsgstr "错 {card}"',
    ]
    catalogue.write_text(translations.HEADER.format(language="zh") + "\n\n".join(entries), encoding="utf-8")
    wanted = {"Good {task}", "New", "Unsure", "Wrong {task}"}
    left = ["missing: 'New'", "fuzzy: 'Unsure'", "other placeholders: 'Wrong {task}'"]

    assert translations.problems(catalogue, wanted) == ["stale: 'Gone'", *left]
    translations.update(catalogue, wanted)
    assert translations.problems(catalogue, wanted) == left


@pytest.mark.parametrize("call", ['phrase(f"Hello {name}")', 'phrase("Hello {name}", who=name)'])
def test_a_phrase_that_cannot_be_translated_is_named(tmp_path, call):
    (tmp_path / "greeting.py").write_text(call)

    with pytest.raises(ValueError, match=r"greeting\.py:1"):
        translations.messages(tmp_path)
