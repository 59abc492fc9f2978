import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop import VoiceLoopError
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.ipa import parse_ipa
from voiceloop.text.tokens import MARK_COUNT, tokenize_words
from voiceloop.text.words import deserialize_words, serialize_words

INVENTORY = PhoneInventory(
    [PAUSE, *["k", "h", "t", "d", "n", "s", "ʃ", "ɹ", "l", "w", "ə", "ɛ", "ɑː", "iː", "uː", "oʊ"]]
)


def get_word_phones(text, language="en-us"):
    return ["".join(word.phones) for word in phonemize_text(text, language)]


def test_words_joined_by_espeak_are_split_and_keep_weak_forms():
    assert get_word_phones("Top of the hill") == ["tˈɑːp", "ʌv", "ðə", "hˈɪl"]


def test_context_disambiguates_homographs():
    assert get_word_phones("I want to use the use of it")[3:6:2] == ["jˈuːz", "jˈuːs"]


def test_vowelless_interjections_are_not_spelled():
    assert get_word_phones("Shh, brr, mmm") == ["ʃʃ", "bˈɜː", "əmm"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Xi", "ʃˈiː"),
        ("Xi's", "ʃˈiːz"),
        ("Vi", "vˈaɪ"),
        ("Li", "lˈiː"),
        ("Joaquin", "wɑːkˈiːn"),
        ("jalapeños", "hˌɑːləpˈeɪnjoʊz"),
        ("JSON", "dʒˈeɪsən"),
    ],
)
def test_names_and_loanwords_have_their_phones(word, expected):
    assert get_word_phones(f"See {word} now")[1] == expected


@pytest.mark.parametrize("change_case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize("template", ["{}", "we saw {} there", "THE {} WINS", "{}-b", "{}'s"])
def test_espeak_never_announces_roman_numeral(template, change_case):
    units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
    numerals = [tens + unit for tens in ("", "x", "xx", "xxx", "xl", "l") for unit in units]
    phones = {
        numeral: "".join(get_word_phones(template.format(change_case(numeral))))
        for numeral in numerals
    }
    assert [numeral for numeral in numerals if "oʊmən" in phones[numeral]] == []


def test_transcripts_get_layout_processing():
    assert get_word_phones("An impor-\ntant **day**") == get_word_phones("An important day")


def test_isolated_capital_is_letter_name():
    assert get_word_phones("Plan A is a plan")[1::2] == ["ˈeɪ", "ɐ"]


def test_ukrainian_numbers_and_foreign_words_are_one_word_each():
    words = phonemize_text("Привіт, hello в 1990 році", "uk")
    assert [word.text for word in words] == ["привіт", "hello", "в", "1990", "році"]
    assert len(words[3].phones) > 15 and not any(
        "(" in phone for word in words for phone in word.phones
    )


@pytest.mark.parametrize(("language", "syllable"), [("en-us", "ba"), ("ru", "ба"), ("ja", "ば")])
def test_long_word_is_not_truncated(language, syllable):
    assert "".join(get_word_phones(syllable * 300, language)).count("b") == 300


@pytest.mark.parametrize("text", ["7" * 90, "777777 " * 15, "7," * 90, "7,7" + "7" * 88])
def test_long_digit_run_is_not_truncated(text):
    assert "".join(get_word_phones(text, "de")).count("iː") == 90  # sieben, siebzig


@pytest.mark.parametrize(
    ("language", "text"), [("ja", "漢字です"), ("cmn", "你好𠀀"), ("ko", "韓國")]
)
def test_unreadable_han_characters_are_rejected(language, text):
    with pytest.raises(VoiceLoopError, match=f"cannot read '.' in {language}: write it with"):
        phonemize_text(text, language)


def test_foreign_scripts_are_not_spelled():
    assert get_word_phones("漢字 und привет مرحبا ไทย", "de") == get_word_phones("und", "de")
    assert len(phonemize_text("你好", "cmn")[0].phones) == 4


def test_unknown_language_is_rejected():
    with pytest.raises(VoiceLoopError, match="unknown language 'english'"):
        phonemize_text("Hello", "english")


def test_pauses_follow_punctuation_unless_given():
    words = phonemize_text("Oh, no sir", "en-us")
    tokens = tokenize_words(words, INVENTORY)
    assert "".join(tokens.labels) == "_ˈoʊ_nˈoʊsˌɜː_"
    assert tokens.word_spans == [(1, 2), (3, 5), (5, 7)]
    assert (
        "".join(tokenize_words(words, INVENTORY, [False, True, False]).labels) == "_ˈoʊnˈoʊ_sˌɜː_"
    )


def test_question_mark_feature_covers_all_phones():
    statement_ids, question_ids = (
        tokenize_words(phonemize_text(f"He knows{punctuation}", "en-us"), INVENTORY).ids
        for punctuation in ".?"
    )
    assert (statement_ids != question_ids).any(1).all()


@pytest.mark.parametrize(
    ("unknown_phone", "nearest"),
    [
        ("ʒ", "ʃ"),
        ("x", "k"),
        ("ɑ̃", "ɑː"),
        ("r", "ɹ"),
        ("tʲ", "t"),
        ("i", "iː"),
        ("ɲ", "n"),
        ("ɬ", "s"),
    ],
)
def test_unknown_phone_maps_to_nearest(unknown_phone, nearest):
    assert INVENTORY.find_nearest_phone(unknown_phone) == nearest


def test_dictionary_ipa_parses_to_front_end_phones():
    assert parse_ipa("/ˈtʃeɪn.dʒɪŋ/", "en-us") == phonemize_text("changing", "en-us")[0].phones
    assert parse_ipa("'grəʊ", "en-us") == phonemize_text("grow", "en-us")[0].phones


@given(st.text() | st.text("abA é,.?'- 1"), st.sampled_from(["en-us", "ru", "fr-fr"]))
def test_any_text_gives_valid_tokens(text, language):
    words = phonemize_text(text, language)
    assert deserialize_words(serialize_words(words)) == words
    if words:
        tokens = tokenize_words(words, INVENTORY)
        assert tokens.labels[0] == tokens.labels[-1] == PAUSE
        assert [tuple(tokens.labels[start:end]) for start, end in tokens.word_spans] == [
            word.phones for word in words
        ]
        assert tokens.ids.min() >= 0 and tokens.ids[:, 1:].max() < MARK_COUNT
