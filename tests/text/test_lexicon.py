import pytest

from voiceloop.text.frontend import pronounce_terms
from voiceloop.text.lexicon import PronunciationLexicon, read_lexicon
from voiceloop.text.normalize import normalize_text


def get_terms(entries, text):
    lexicon = PronunciationLexicon(entries, "en-us")
    spans = lexicon.merge_phrases(normalize_text(text, "en-us"))
    return [term for span in spans for term in lexicon.get_terms(span)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_lexicon_is_read_in_notepad_and_excel_encodings(tmp_path, encoding):
    (tmp_path / "list.csv").write_bytes("Zoë;zo ee\r\nO’Shea\toh shay\r\n".encode(encoding))
    assert read_lexicon(tmp_path / "list.csv") == {"Zoë": "zo ee", "O’Shea": "oh shay"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Visit “Des Moines”, then Des.", "visit duh moyn, then dez."),
        ("Des Moines River", "the river"),
        ("Des\nMoines's mayor", "duh moyn's mayor"),
        ("Des, Moines", "dez, moines"),
        ("LA JOLLA", "la hoya"),
    ],
)
def test_longest_phrase_entry_matches(text, expected):
    entries = {"Des": "dez", "Des Moines": "duh moyn", "Des Moines River": "the river"}
    terms = get_terms(entries | {"la jolla": "la hoya"}, text)
    assert " ".join(term.text + term.punctuation for term in terms) == expected


def test_phrase_entry_takes_ipa():
    words = pronounce_terms(get_terms({"La Jolla": "/lə ˈhɔɪə/"}, "In La Jolla now"), "en-us")
    assert ["".join(word.phones) for word in words[1:]] == ["ləhˈɔɪə", "nˈaʊ"]


@pytest.mark.parametrize(
    ("respelling", "expected"),
    [
        ("shiv-AWN", "ʃɪvˈɔːn"),
        ("SEER-shuh", "sˈɪɹʃə"),
        ("hur-MY-uh-nee", "hɚmˈaɪəni"),
        ("hah-lə-PAY-nyoh", "hɑːləpˈeɪnjoʊ"),
        ("KATE-lin", "kˈeɪtlɪn"),
        ("EE-fa", "ˈiːfə"),
        ("shiv-AWN oh-NEEL", "ʃɪvˈɔːn oʊnˈiːl"),
    ],
)
def test_capitals_in_respelling_mark_stress(respelling, expected):
    terms = get_terms({"name": respelling}, "Name")
    assert " ".join("".join(term.phones) for term in terms) == expected


@pytest.mark.parametrize("respelling", ["T-shirt", "SQL-ite", "NASA-like", "well-known"])
def test_other_hyphenated_respellings_are_read_as_text(respelling):
    assert get_terms({"name": respelling}, "name") == get_terms({}, respelling)
