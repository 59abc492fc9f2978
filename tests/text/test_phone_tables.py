import pytest

from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import is_vowel
from voiceloop.text.ipa import parse_ipa
from voiceloop.text.lexicon import PronunciationLexicon
from voiceloop.text.normalize import normalize_text
from voiceloop.text.phone_tables import RUSSIAN_PHONES, rename_espeak_phones


def get_phones(text, language):
    return " ".join(phone for word in phonemize_text(text, language) for phone in word.phones)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en-gb", "bath", "b ˈɑː θ"),
        ("en-gb", "cat", "k ˈa t"),
        ("en-gb", "hair", "h ˈɛ ə"),
        ("en-gb", "zhou's", "dʒ ˈəʊ z"),
        ("en-us", "zhou's", "dʒ ˈoʊ z"),
        ("de", "kurz", "k ˈʊ ʁ t s"),
        ("es", "calle", "k ˈa ʝ e"),
        ("fr-fr", "sûr", "s ˈy ʁ"),
        ("it", "faccia", "f ˈa t tʃ a"),
        ("nl", "beetje", "b ˈeː t j ə"),
        ("pt-br", "porta", "p ˈɔ ɾ t ɐ"),
        ("ru", "юг", "j ˈu k"),
        ("ru", "цирк", "t s ˈɨ r k"),
    ],
)
def test_word_gets_shared_phones(language, text, expected):
    assert get_phones(text, language) == expected


def test_english_loan_word_keeps_english_phones():
    assert get_phones("parking", "fr-fr") == "p ˈɑː k ɪ ŋ"


def test_stress_mark_stays_on_vowel():
    phones = get_phones("Я пою, моя семья", "ru").split()
    assert all(is_vowel(phone) for phone in phones if phone.startswith("ˈ"))


@pytest.mark.parametrize(
    ("pronunciation", "expected"),
    [
        ("KAR-ter", "k ˈɑː t ə z"),
        ("ROB-oh", "ɹ ˈɒ b əʊ z"),
        ("mer-EESS", "m ə ɹ ˈiː s ɪ z"),
        ("/ˈməʊ/", "m ˈəʊ z"),
    ],
)
def test_british_lexicon_has_no_american_phones(pronunciation, expected):
    lexicon = PronunciationLexicon({"name": pronunciation}, "en-gb")
    (term,) = lexicon.get_terms(normalize_text("name's", "en-gb")[0])
    assert " ".join(term.phones) == expected


def test_ipa_follows_accent():
    assert parse_ipa("/ɡəʊ/", "en-gb") == parse_ipa("/ɡoʊ/", "en-gb") == ("ɡ", "əʊ")
    assert parse_ipa("/ɡəʊ/", "en-us") == ("ɡ", "oʊ")


def test_old_inventory_is_renamed_in_order():
    renamed = rename_espeak_phones(["_", "y", "ts", "ɑ", "a", "ɭ"], RUSSIAN_PHONES)
    assert renamed == ["_", "ɨ", "ts", "ɑ", "a", "ɫ"]
