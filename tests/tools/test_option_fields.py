from tools import option_fields


def test_fields_and_keywords_are_those_of_the_options():
    for file, text in option_fields.texts().items():
        assert file.read_text(encoding="utf-8") == text, "run `make docs`"
