from crewboard.delivery.splitting import split
from crewboard.domain.formatted import Span, unformatted, utf16_length


def within(limit):
    return lambda spans: utf16_length(unformatted(spans)) <= limit


def test_long_text_is_split_between_words_and_never_inside_a_character():
    text = "😀" * 30 + " word" * 30 + "\n" + "长" * 100
    pieces = [unformatted(piece) for piece in split([Span(text)], within(41))]
    assert "".join(pieces) == text
    assert "".join(piece + "|" for piece in pieces).count("word") == 30
    assert max(len(piece.encode("utf-16-le")) for piece in pieces) <= 82


def test_code_that_fits_a_message_moves_whole_to_the_next():
    code = Span("a\nb\nc\nd", listing=True)
    assert split([Span("words\n\n"), code], within(10)) == [[Span("words\n\n")], [code]]
