"""Grapheme-to-phoneme conversion by espeak-ng, through phonemizer."""

import os
import re
import threading
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING

import espeakng_loader

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.submodules import import_submodule
from voiceloop.text.languages import get_language, get_primary_code
from voiceloop.text.phone_tables import BRITISH_PHONES
from voiceloop.text.words import STRESS_MARKS

if TYPE_CHECKING:
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

# phonemizer's packages import joblib, which would be an eighth of the time that `synth` takes.
_wrapper = import_submodule("phonemizer.backend.espeak.wrapper")

_LANGUAGE_SWITCH = re.compile(r"\([\w-]+\)")
# espeak truncates a clause at about 1,000 phones, and one digit can expand to a dozen.
_MAX_CLAUSE_BYTES = 600
_BYTES_PER_DIGIT = 12
_LOCK = threading.Lock()  # espeak keeps its state in globals

if hasattr(os, "register_at_fork"):
    # A fork waits for espeak, or the child could inherit the lock from a thread that it lacks.
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


def _create_backend() -> EspeakWrapper:
    _wrapper.EspeakWrapper.set_library(espeakng_loader.get_library_path())
    _wrapper.EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    return _wrapper.EspeakWrapper()


@cache
def list_languages() -> Mapping[str, str]:
    """Return the English name of each of espeak's language codes."""
    with _LOCK:
        voices = _create_backend().available_voices()
    return {voice.language: voice.name.strip() for voice in reversed(voices)}


@cache
def load_backend(language: str) -> EspeakWrapper:
    """Load espeak with the voice for the code `language`. The result is not thread-safe."""
    backend = _create_backend()
    try:
        backend.set_voice(language)
    except RuntimeError:
        raise VoiceLoopError(
            f"unknown language {language!r}: use an espeak code such as en-us, de, fr-fr or ru"
        ) from None
    return backend


def pronounce_clause(clause: Sequence[str], language: str) -> list[tuple[str, ...]]:
    """Return the IPA phones of each word of `clause`, in context, in the code `language`.

    A stressed vowel starts with its stress mark.
    """
    text = unicodedata.normalize("NFD", " ".join(clause))
    byte_count = len(text.encode()) + _BYTES_PER_DIGIT * sum(map(str.isdecimal, text))
    if byte_count > _MAX_CLAUSE_BYTES and (middle := len(clause) // 2):
        halves = clause[:middle], clause[middle:]
        return [phones for half in halves for phones in pronounce_clause(half, language)]
    rules = get_language(language)
    pronunciations = zip(clause, _phonemize_words(clause, language), strict=True)
    return [
        rules.get_phone_override(word) or rules.correct_phones(word, phones)
        for word, phones in pronunciations
    ]


def _phonemize_words(clause: Sequence[str], language: str) -> list[tuple[str, ...]]:
    # The hyphen makes espeak read "A" as the letter's name, not as the article.
    words = [f"{word}-" if word == "A" else word for word in clause]
    with _LOCK:
        convert_to_ipa = load_backend(language).text_to_phonemes
        connected_ipa = convert_to_ipa(" ".join(words)).split()
        # espeak joins words ("of the") and splits others (numbers). Bars prevent joins, but also
        # hide the grammar that tells "to use" from "the use", so they only give the boundaries.
        isolated_ipa = convert_to_ipa(" | ".join(words)).split()
        if len(isolated_ipa) != len(words):
            isolated_ipa = [convert_to_ipa(word) for word in words]
        elif len(connected_ipa) == len(words):
            return _split_word_phones(connected_ipa, language)
    phones = split_phones(" ".join(connected_ipa), language)
    return _split_at_word_boundaries(phones, _split_word_phones(isolated_ipa, language))


def _split_word_phones(ipa_words: Sequence[str], language: str) -> list[tuple[str, ...]]:
    """Split each of `ipa_words`. A switch of language lasts until the next, in any word."""
    phones_by_word, switch = [], ""
    for ipa in ipa_words:
        phones_by_word.append(split_phones(switch + ipa, language))
        switch = [switch, *_LANGUAGE_SWITCH.findall(ipa)][-1]
    return phones_by_word


def convert_text_to_ipa(text: str, language: str) -> str:
    """Return espeak's own IPA for `text`, with underscores between the phones of a word."""
    with _LOCK:
        return load_backend(language).text_to_phonemes(text)


@cache
def has_symbol_name(symbol: str, language: str) -> bool:
    """Return whether espeak names `symbol` in `language` itself, without switching to English."""
    ipa = convert_text_to_ipa(symbol, language)
    return bool(split_phones(ipa, language)) and not _LANGUAGE_SWITCH.search(ipa)


def _split_at_word_boundaries(
    phones: tuple[str, ...], reference_words: list[tuple[str, ...]]
) -> list[tuple[str, ...]]:
    """Split `phones` by aligning them with `reference_words`, a slightly different reading."""
    reference = [phone.lstrip(STRESS_MARKS) for phone in chain(*reference_words)]
    target = [phone.lstrip(STRESS_MARKS) for phone in phones]
    target_indices = [len(phones)] * (len(reference) + 1)
    opcodes = SequenceMatcher(None, reference, target, autojunk=False).get_opcodes()
    for _, start, end, target_start, target_end in opcodes:
        target_indices[start:end] = [
            min(target_start + offset, target_end) for offset in range(end - start)
        ]
    boundaries = [0, *(target_indices[end] for end in accumulate(map(len, reference_words)))]
    return [
        phones[start:end] or reference_phones
        for (start, end), reference_phones in zip(
            pairwise(boundaries), reference_words, strict=True
        )
    ]


def split_phones(ipa: str, language: str) -> tuple[str, ...]:
    """Split `ipa` at spaces and underscores, and apply the `compound_phones` of `language`."""
    own_phones = replacements = get_language(language).compound_phones
    phones: list[str] = []
    for phone in _LANGUAGE_SWITCH.sub(r" \g<0> ", ipa).replace("_", " ").split():
        unstressed = phone.lstrip(STRESS_MARKS)
        if _LANGUAGE_SWITCH.fullmatch(phone):
            is_loan_word = phone == "(en)" and get_primary_code(language) != "en"
            replacements = BRITISH_PHONES if is_loan_word else own_phones
        elif any(map(str.isalpha, unstressed)):
            parts = replacements.get(unstressed, unstressed).split()
            if parts and unstressed != phone:
                nucleus_index = int(parts[0] == "j" and len(parts) > 1)
                parts[nucleus_index] = phone[0] + parts[nucleus_index]
            phones += parts
    return tuple(phones)
