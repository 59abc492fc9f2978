import pytest

from voiceloop.text.frontend import phonemize_text
from voiceloop.text.generic.language import EspeakLanguage, parse_operator_words
from voiceloop.text.languages import LANGUAGES, get_language
from voiceloop.text.normalize import normalize_text


class FinnishLanguage(EspeakLanguage):
    operator_words = parse_operator_words("miinus, plus, kertaa, per, on, potenssiin, viiva, ja")

    def get_phone_override(self, word):
        return ("t", "ˈe") if word == "on" else ()


@pytest.fixture
def register_finnish():
    LANGUAGES.register("fi", FinnishLanguage)
    yield
    LANGUAGES.unregister("fi")


@pytest.mark.usefixtures("register_finnish")
def test_one_registry_entry_changes_normalization_and_phones():
    assert normalize_text("10⁶", "fi")[0].spoken == "10 potenssiin 6"
    assert phonemize_text("2=2", "fi")[1].phones == ("t", "ˈe")


def test_unregistered_code_gets_generic_language():
    language = get_language("fi")
    assert (type(language), language.code) == (EspeakLanguage, "fi")
    assert not language.has_recognizer


@pytest.mark.parametrize("code", ["en", "en-us", "en-GB", "EN-US"])
def test_region_and_case_do_not_affect_lookup(code):
    assert get_language(code).primary_code == "en"
    assert get_language(code).has_recognizer


@pytest.mark.parametrize(
    "code", [code for code in LANGUAGES if code[:2] != "en" and code != "espeak"]
)
def test_registered_language_names_every_operator(code):
    spoken = " ".join(span.spoken for span in normalize_text("-1+2×3÷4=5⁶ 7/10", code))
    assert not set(spoken) & set("−+×÷=^/")
    assert len(spoken.split()) >= 14
