import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.english.say_as import SAY_AS_KINDS
from voiceloop.text.normalize import (
    find_unspeakable_characters,
    get_character_name,
    normalize_say_as,
    normalize_text,
)
from voiceloop.text.spans import NormalizedSpan

WORD = re.compile(r"(?:[A-Z]|[a-zéñ]+(?:'[a-zéñ]+)*)[,.?!;:]?")
FRAGMENTS = [
    *"0123456789   .,:/-$%'\"()½°@+é…—",
    *("00", "1999", "May ", "Dr.", "No. ", "pm", "km", "th", "s", "I", "A", "King ", "VI", "www."),
    *("⁶", "⁻", "=", " 000", "h", "m", "x", "&amp;", "&#10;", "Mon", "code ", "call ", "a" * 49),
]
texts = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join)


def assert_span_contract(spans, text):
    assert [piece for span in spans for piece in span.written.split()] == text.split()
    assert all(WORD.fullmatch(word) for span in spans for word in span.spoken.split())


@settings(max_examples=300)
@given(texts)
def test_english_spans_cover_the_text_with_plain_words(text):
    assert_span_contract(normalize_text(text, "en-us"), text)


@given(texts, st.sampled_from(list(SAY_AS_KINDS)))
def test_say_as_keeps_the_same_contract(text, kind):
    assert_span_contract(normalize_say_as(text, kind), text)


@given(texts)
def test_other_languages_spans_cover_the_text(text):
    for language in "ru", "de":
        spans = normalize_text(text, language)
        assert [piece for span in spans for piece in span.written.split()] == text.split()


def test_spans_preserve_written_text():
    assert normalize_text("On  March 3,\n2021 — “yes”", "en-us") == [
        NormalizedSpan("On", "on"),
        NormalizedSpan("March 3,\n2021", "march third, twenty twenty one,"),
        NormalizedSpan("—", ""),
        NormalizedSpan("“yes”", "yes"),
    ]


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("ru", "«В л+есу» — +ёлка, 25 шт.", "в лесу, ёлка, двадцать пять штук."),
        ("ru", "кто-то мои\u0306", "кто то мой"),
        ("sv", "Det kostar 3,50.", "det kostar 3,50."),
        ("fr-fr", "L’été, déjà ?", "l'été, déjà?"),
        ("es", "¿Qué?", "qué?"),
        ("hi", "नमस्ते दुनिया।", "नमस्ते दुनिया."),
    ],
)
def test_other_languages_are_only_cleaned(language, written, spoken):
    assert (
        " ".join(span.spoken for span in normalize_text(written, language) if span.spoken) == spoken
    )


@pytest.mark.parametrize(
    ("language", "text", "dropped"),
    [
        ("en-us", "Hi 😀😀 ❤️ да", ["😀", "❤", "д", "а"]),
        ("en-us", "“Naïve” — $5 & 10%… \ufeff(ok)", []),
        ("ru", "л+ес 5% 😀", ["😀"]),
        ("de", "漢 und да", ["漢", "д", "а"]),
        ("ar", "5%", ["%"]),
    ],
)
def test_unspeakable_characters_are_found(language, text, dropped):
    assert find_unspeakable_characters(text, language) == dropped


@pytest.mark.parametrize(
    ("kind", "written", "spoken"),
    [
        ("characters", "Nasa 1", "N A S A one"),
        ("spell-out", "a.b", "A dot B"),
        ("digits", "1984", "one nine eight four"),
        ("cardinal", "1984", "one thousand nine hundred eighty four"),
        ("number", "XIV", "fourteen"),
        ("number", "-05", "minus five"),
        ("ordinal", "3", "third"),
        ("date", "3/4", "march fourth"),
        ("date", "2021-03-04", "march fourth, twenty twenty one"),
        ("time", "1430", "fourteen thirty"),
        ("telephone", "555 CAT", "five five five, two two eight"),
        ("fraction", "1+1/2", "one and a half"),
        ("unit", "5 in", "five inches"),
        ("currency", "$2.05", "two dollars and five cents"),
        ("ordinal", "hello", "hello"),
    ],
)
def test_say_as(kind, written, spoken):
    assert normalize_say_as(written, kind) == [NormalizedSpan(written, spoken)]


@pytest.mark.parametrize(
    ("kind", "format", "written", "spoken"),
    [
        ("date", "dmy", "03/04/2021", "the third of april twenty twenty one"),
        ("date", "mdy", "03/04/21.", "march fourth, twenty one."),
        ("date", "yyyymmdd", "20210304", "march fourth, twenty twenty one"),
        ("date", "dmy", "3rd Apr 2021", "the third of april twenty twenty one"),
        ("date", "md", "3/4", "march fourth"),
        ("date", "dm", "3.4", "the third of april"),
        ("date", "ym", "2021-03", "march twenty twenty one"),
        ("date", "my", "03/99", "march ninety nine"),
        ("date", "y", "1066", "ten sixty six"),
        ("date", "m", "5", "may"),
        ("date", "d", "5", "the fifth"),
        ("date", "dmy", "12/25/2021", "december twenty fifth, twenty twenty one"),
        ("date", "julian", "3/4", "march fourth"),
        ("time", "hms24", "14:30", "fourteen thirty"),
        ("time", "hms12", "2:30pm", "two thirty P M"),
        ("time", "ms", "2:30", "two minutes thirty seconds"),
        ("duration", "hms", "1:00:01", "one hour one second"),
        ("number", "ordinal", "3", "third"),
    ],
)
def test_say_as_with_a_format(kind, format, written, spoken):
    assert normalize_say_as(written, kind, format) == [NormalizedSpan(written, spoken)]


@pytest.mark.parametrize(
    ("language", "character", "name"),
    [
        ("en-us", "a", "A"),
        ("en-us", ",\n", "comma"),
        ("en-us", " ", "space"),
        ("en-us", "7", "seven"),
        ("en-us", "e\u0301", "E with acute"),
        ("en-us", "😀", "grinning face"),
        ("en-us", "漢", None),
        ("en-us", "ab", None),
        ("en-us", "", None),
        ("de", "?", "fragezeichen"),
        ("ru", "В", "в"),
        ("fi", "?", None),
    ],
)
def test_single_character_is_named(language, character, name):
    assert get_character_name(character, language) == name


def test_printable_ascii_characters_have_distinct_names():
    names = [get_character_name(chr(code), "en-us") for code in range(32, 127)]
    assert all(WORD.fullmatch(word) for name in names for word in name.split())
    assert len(set(names)) == len(names) - 26


def test_unknown_say_as_kind_is_rejected():
    with pytest.raises(VoiceLoopError, match="did you mean 'ordinal'"):
        normalize_say_as("3", "ordnal")


@pytest.mark.parametrize(
    "unit", ["9", "a", "A", "a.", "1,", "1-", "1 ", ",111", "$", "a@", "aB", "."]
)
def test_time_grows_linearly(unit):
    def measure_cpu_seconds(repeat_count):
        start = time.process_time()
        normalize_text(unit * repeat_count, "en-us")
        return time.process_time() - start

    assert measure_cpu_seconds(6000) < 30 * measure_cpu_seconds(600) + 0.05
