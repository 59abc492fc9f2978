"""Parsing of pronunciations that users write in IPA."""

import re
import unicodedata

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.espeak import split_phones
from voiceloop.text.inventory import is_ipa_phone, is_vowel
from voiceloop.text.languages import get_language
from voiceloop.text.words import STRESS_MARKS

_KEYBOARD_TO_IPA = str.maketrans(
    {"'": "ˈ", ":": "ː", "g": "ɡ", "ʧ": "tʃ", "ʤ": "dʒ", "\u0361": "", "ɝ": "ɜː"}
)
_PHONE = re.compile(r"[ˈˌ]|(?:tʃ|dʒ|[aeɔ]ɪ|[aoə]ʊ|[^\s.])[ːʰʲʷ\u0300-\u036f]*")


def parse_ipa(ipa: str, language: str) -> tuple[str, ...]:
    """Parse `ipa` into the front end's phones for the espeak code `language`.

    A stress mark moves from the start of its syllable to the vowel.
    """
    text = unicodedata.normalize("NFC", ipa).strip().strip("/[]").translate(_KEYBOARD_TO_IPA)
    for dictionary_form, espeak_form in get_language(language).ipa_substitutions.items():
        text = text.replace(dictionary_form, espeak_form)
    phones, stress_mark = [], ""
    for phone in _PHONE.findall(text):
        if phone in STRESS_MARKS:
            stress_mark = phone
        elif not is_ipa_phone(phone):
            raise VoiceLoopError(f"{phone!r} in {ipa!r} is not IPA: write it like /təˈmɑːtoʊ/")
        elif is_vowel(phone):
            phones.append(stress_mark + phone)
            stress_mark = ""
        else:
            phones.append(phone)
    if not phones:
        raise VoiceLoopError(f"{ipa!r} has no sounds: write it like /təˈmɑːtoʊ/")
    return split_phones(" ".join(phones), language)


def append_s_suffix(phones: tuple[str, ...]) -> tuple[str, ...]:
    """Return the `phones` of an English word with the plural or possessive suffix."""
    last_letter = phones[-1][-1]
    if last_letter in "szʃʒ":
        return (*phones, "ᵻ", "z")
    return (*phones, "s" if last_letter in "ptkfθ" else "z")
