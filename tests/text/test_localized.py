import datetime
import random
import re
from decimal import Decimal
from pathlib import Path

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words
from unicode_rbnf import RbnfEngine

from voiceloop.text.frontend import phonemize_text
from voiceloop.text.languages import get_language
from voiceloop.text.localized import cldr
from voiceloop.text.normalize import normalize_say_as, normalize_text
from voiceloop.text.sentences import split_sentences

CODES = ["de", "es", "fr-fr", "it", "nl", "pt", "pt-br", "ru"]
CASES = Path(__file__).with_name("localized_cases.txt").read_text("utf-8").splitlines()
FRAGMENT_TABLE = """0 1 2 05 21 1984 000 ½ ² ⁻ ٣ ０ . , : / - – — − + = ( ) ' % ° º ª € $ ₹ h
    г. в. XIV I V km Mio. млн руб. Mai mai мая er e -й de am Uhr M. z.B. etc. @ www
    İ ſ ǅ ß \u0301"""
FRAGMENTS = FRAGMENT_TABLE.split() + [" "] * 12


def join_spoken(spans):
    return " ".join(span.spoken for span in spans if span.spoken)


def get_spoken_text(text, language):
    sentences = split_sentences([text], language)
    return " ¶ ".join(join_spoken(normalize_text(item.text, language)) for item in sentences)


def extract_letters(text):
    return re.sub(r"\W", "", text.lower().translate(str.maketrans("ёéë", "еee")))


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_text_is_read_as_a_native_reader_would(case):
    language, written, spoken = case.split(" | ")
    assert get_spoken_text(written, language) == spoken


@pytest.mark.parametrize("language", ["de", "es", "fr-fr", "it", "nl", "pt-br", "ru"])
def test_cardinals_agree_with_the_library_that_is_not_used(language):
    engine = RbnfEngine.for_language("ru")
    for value in range(1000):
        if language == "ru":
            expected = engine.format_number(value).text
        else:
            expected = num2words(value, lang={"pt-br": "pt_BR"}.get(language, language[:2]))
        spoken = get_language(language).spell_cardinal(value)
        # Both "centootto" and "centotto" are correct Italian. num2words misspells 118.
        expected = expected.replace("dicotto", "diciotto").replace("oo", "o")
        assert extract_letters(spoken.replace("oo", "o")) == extract_letters(expected)


@pytest.mark.parametrize("code", CODES)
def test_locale_formats_are_read_by_value(code):
    language, generator = get_language(code), random.Random(0)
    for _ in range(30):
        value = generator.randrange(2, 10 ** generator.randrange(1, 12))
        words = language.spell_cardinal(value)
        written = format_decimal(-value, locale=language.locale)
        assert get_spoken_text(written, code) == f"{language.get_operator_word('−')} {words}"
        price = format_currency(Decimal(value * 10 + 5), "EUR", locale=language.locale)
        expected = f"{language.spell_cardinal(value * 10 + 5)} {language.currencies['€'].major[-1]}"
        assert get_spoken_text(price, code) == expected
        day = datetime.date(1900, 1, 1) + datetime.timedelta(generator.randrange(50_000))
        forms = [format_date(day, style, locale=language.locale) for style in ("medium", "long")]
        readings = {get_spoken_text(form, code).rstrip(".") for form in [*forms, day.isoformat()]}
        assert len(readings) == 1, forms


@pytest.mark.parametrize("code", CODES)
def test_every_unit_and_currency_has_a_name(code):
    language = get_language(code)
    symbols = [*cldr.UNIT_IDS, *language.unit_ids, *language.currencies, *cldr.CURRENCY_CODES]
    for symbol in symbols:
        number, *name = get_spoken_text(f"7 {symbol}", code).rstrip(".").split()
        assert number == language.spell_cardinal(7)
        assert name and name != [symbol.lower()], symbol


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.sampled_from(CODES))
def test_any_text_is_covered_and_has_no_digit_left(text, language):
    kinds = ["cardinal", "ordinal", "date", "time", "duration", "telephone", "characters"]
    for spans in (
        normalize_text(text, language),
        normalize_say_as(text, kinds[len(text) % 7], None, language),
    ):
        assert [piece for span in spans for piece in span.written.split()] == text.split()
        assert not re.search(r"\d", join_spoken(spans))


@pytest.mark.parametrize(
    ("language", "kind", "format", "written", "spoken"),
    [
        ("de", "characters", None, "ab1", "A B eins"),
        ("de", "ordinal", None, "3", "dritte"),
        ("de", "cardinal", None, "1984", "eintausend neunhundert vierundachtzig"),
        ("de", "time", None, "1430", "vierzehn uhr dreißig"),
        ("de", "currency", None, "3 €", "drei euro"),
        ("es", "date", "mdy", "05/03/2020", "tres de mayo de dos mil veinte"),
        ("es", "digits", None, "120", "uno dos cero"),
        (
            "fr-fr",
            "telephone",
            None,
            "0612345678",
            "zéro six, douze, trente-quatre, cinquante-six, soixante-dix-huit",
        ),
        ("it", "date", None, "1/5", "primo maggio"),
        ("nl", "cardinal", None, "XIV", "veertien"),
        ("pt-br", "duration", None, "2:01", "duas horas um minuto"),
        ("ru", "time", "ms", "2:21", "две минуты двадцать одна секунда"),
        ("ru", "date", None, "завтра", "завтра"),
        ("en-gb", "date", None, "3/4", "the third of april"),
    ],
)
def test_say_as_follows_language(language, kind, format, written, spoken):
    assert join_spoken(normalize_say_as(written, kind, format, language)) == spoken


@pytest.mark.parametrize(
    ("word", "expected"),
    [("за́мок", "z ˈa m ɐ k"), ("замо́к", "z a m ˈo k"), ("сорок", "s ˈo r ɐ k")],
)
def test_russian_stress_follows_accent(word, expected):
    assert " ".join(phonemize_text(word, "ru")[0].phones) == expected
