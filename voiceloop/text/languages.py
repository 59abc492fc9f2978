"""The language registry. To add a language, subclass `EspeakLanguage` and list it here."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from voiceloop.runtime.registry import Registry
from voiceloop.text.questions import QuestionRules
from voiceloop.text.terms import SpokenTerm


@dataclass(frozen=True)
class Language(ABC):
    """How one language's text is read, and which of VoiceLoop's components support it.

    Args:
        code: An espeak language code, such as `en-us` or `de`.
    """

    code: str

    has_pretrained_aligner: ClassVar[bool] = False  # an MFA acoustic model is bundled
    has_recognizer: ClassVar[bool] = False  # word error can be measured
    has_festival_phones: ClassVar[bool] = False  # the original release's phone set covers it
    keeps_hyphens: ClassVar[bool] = False  # espeak needs them to link the parts of a word
    supports_say_as: ClassVar[bool] = False
    default_whisper_size: ClassVar[str] = "small"
    compound_phones: ClassVar[Mapping[str, str]] = {}  # espeak's phones that are split or renamed
    ipa_substitutions: ClassVar[Mapping[str, str]] = {}  # dictionaries' IPA to espeak's
    question_rules: ClassVar[QuestionRules | None] = None  # None leaves questions to the model
    math_words: ClassVar[Mapping[str, str]] = {}  # for the symbols and commands of LaTeX

    @property
    def primary_code(self) -> str:
        """The code without its region: `en` for `en-US`."""
        return get_primary_code(self.code)

    @abstractmethod
    def verbalize_pieces(self, pieces: list[str]) -> Iterable[tuple[int, str]]:
        """Yield the length and the words of each run of `pieces` that is read as a unit.

        A piece is a whitespace-separated part of the text. Its punctuation stays as typed.
        """

    @abstractmethod
    def is_speakable(self, character: str) -> bool:
        """Return whether `character` may appear in a word that is passed to espeak."""

    @abstractmethod
    def get_character_name(self, character: str) -> str | None:
        """Return the words for `character` when it is the whole text, or None if it has none."""

    @abstractmethod
    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        """Return whether the dot after `stem` ends a sentence, given the adjacent pieces."""

    def verbalize_as(self, pieces: list[str], kind: str, format: str) -> str | None:
        """Return the words for `pieces` as the say-as `kind`, or None for the default reading."""
        return None

    def resolve_homographs(self, terms: Sequence[SpokenTerm]) -> Sequence[SpokenTerm]:
        """Return the `terms` of a sentence, with phones on those whose context decides them."""
        return terms

    def get_phone_override(self, word: str) -> tuple[str, ...]:
        """Return the phones of a `word` that espeak misreads, or an empty tuple for any other."""
        return ()

    def correct_phones(self, word: str, phones: tuple[str, ...]) -> tuple[str, ...]:
        """Return the `phones` that espeak gave to `word`, with its systematic errors corrected."""
        return phones

    def parse_respelling(self, word: str) -> tuple[str, ...]:
        """Return the phones of a `word` respelled with its stress, or else an empty tuple."""
        return ()


class _LanguageRegistry(Registry[type[Language]]):
    """A registry whose changes clear the cache of `get_language`."""

    def register(self, name: str, entry: type[Language] | str) -> None:
        super().register(name, entry)
        get_language.cache_clear()

    def unregister(self, name: str) -> None:
        super().unregister(name)
        get_language.cache_clear()


_FALLBACK_NAME = "espeak"

# A key also serves the longer codes that start with it: `de` serves `de-at`.
LANGUAGES = _LanguageRegistry(
    "language",
    {
        _FALLBACK_NAME: "voiceloop.text.generic.language:EspeakLanguage",
        "en": "voiceloop.text.english.language:EnglishLanguage",
        "en-029": "voiceloop.text.english.british:BritishEnglishLanguage",
        "en-gb": "voiceloop.text.english.british:BritishEnglishLanguage",
        "de": "voiceloop.text.localized.german:GermanLanguage",
        "es": "voiceloop.text.localized.spanish:SpanishLanguage",
        "es-419": "voiceloop.text.localized.spanish:LatinAmericanSpanishLanguage",
        "fr": "voiceloop.text.localized.french:FrenchLanguage",
        "it": "voiceloop.text.localized.italian:ItalianLanguage",
        "nl": "voiceloop.text.localized.dutch:DutchLanguage",
        "pt": "voiceloop.text.localized.portuguese:PortugueseLanguage",
        "pt-br": "voiceloop.text.localized.portuguese:BrazilianPortugueseLanguage",
        "ru": "voiceloop.text.localized.russian:RussianLanguage",
        "pl": "voiceloop.text.generic.operator_words:PolishLanguage",
        "sv": "voiceloop.text.generic.operator_words:SwedishLanguage",
        "uk": "voiceloop.text.generic.operator_words:UkrainianLanguage",
    },
)


@lru_cache
def get_language(code: str) -> Language:
    """Return the registered language for the espeak `code`, or else the generic one.

    The code is not validated here: espeak rejects an unknown one when it first reads text.
    """
    name = code.lower()
    while name and name not in LANGUAGES:
        name = name.rpartition("-")[0]
    return LANGUAGES[name or _FALLBACK_NAME](code)


def get_primary_code(code: str) -> str:
    """Return `code` in lower case, without its region."""
    return code.lower().partition("-")[0]
