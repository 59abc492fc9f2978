import pytest

from voiceloop import VoiceLoopError
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.normalize import find_unspeakable_characters, normalize_text


def get_phones(text, language):
    return "".join(
        phone for word in phonemize_text(text, language) for phone in word.unstressed_phones
    )


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("sv", "Det är -3 grader.", "det är minus 3 grader."),
        ("sv", "1½ liter", "1 och 1 delat med 2 liter"),
        ("sv", "10⁻³", "10 upphöjt till minus 3"),
        ("sv", "5-3=2", "5 minus 3 är 2"),
        ("sv", "10-20 %", "10 till 20 %"),
        ("sv", "$-20", "minus 20 $"),
        ("sv", "-1 000,5", "minus 1000,5"),
        ("sv", "030 123 456", "030 123 456"),
        ("sv", "3/4/2021", "3 4 2021"),
        ("sv", "E-post och/eller", "e post och eller"),
        ("sv", "x>=-2", "x minst minus 2"),
        ("pl", "3/4", "3 przez 4"),
        ("cmn", "是-5度", "是 负 5度"),
    ],
)
def test_number_normalization(language, written, spoken):
    assert (
        " ".join(span.spoken for span in normalize_text(written, language) if span.spoken) == spoken
    )


@pytest.mark.parametrize(
    ("language", "written", "words"),
    [("fr-fr", "1 000 000 euros", "un million d'euros"), ("de", "-5 %", "minus fünf prozent")],
)
def test_digits_and_words_have_same_phones(language, written, words):
    assert get_phones(written, language) == get_phones(words, language)


@pytest.mark.parametrize(("language", "written"), [("ta", "-5"), ("fi", "10⁶")])
def test_symbol_without_word_is_rejected(language, written):
    with pytest.raises(VoiceLoopError, match=f"in {language}: write it as a word"):
        normalize_text(written, language)


def test_comparison_without_word_is_reported_and_not_read_as_equality():
    assert find_unspeakable_characters("a != b", "fi") == ["≠"]
    assert get_phones("a != b", "fi") == get_phones("a b", "fi")
