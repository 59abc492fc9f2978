"""The fallback for any language that espeak knows, and the base class of all but English."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import ClassVar

from voiceloop.text import espeak, unicode_scripts
from voiceloop.text.generic.numbers import NumberVerbalizer
from voiceloop.text.languages import Language
from voiceloop.text.phone_tables import COMMON_PHONES
from voiceloop.text.rules import WORD_SYMBOLS, parse_table, parse_word_set

_MINUS_WORDS = parse_table(
    """af=minus, ar=سالب, az=mənfi, be=мінус, bg=минус, bs=minus, ca=menys, cmn=负, cs=mínus,
    cy=minws, da=minus, el=μείον, eo=minus, et=miinus, eu=minus, fa=منفی, fi=miinus, he=מינוס,
    hi=माइनस, hr=minus, hu=mínusz, id=minus, is=mínus, ja=マイナス, ka=მინუს, kk=минус, ko=마이너스,
    lt=minus, lv=mīnus, mk=минус, ms=negatif, nb=minus, ro=minus, sk=mínus, sl=minus, sq=minus,
    sr=minus, sw=hasi, tr=eksi, vi=âm, yue=負"""
)
_OPERATOR_KEYS = ("−", "+", "×", "÷", "=", "^", "to", "and")
_COMPARISON_KEYS = "≠≤≥<>"
_PUNCTUATION_KEYS = ".,?!:;-/@ "
# These precede a capitalized name, so the next word's case does not show a sentence's end.
_TITLE_ABBREVIATIONS = parse_word_set(
    "dr prof st sr sra srta dra mme mlle hr fr nr sig dott bzw ca vgl ул им пр проф тов см"
)
_CYRILLIC_STRESS_MARK = re.compile(r"\+(?=[а-яё])|(?<=[а-яё])\+", re.IGNORECASE)
_ASCII_COMPARISONS = {"!=": "≠", "!==": "≠", "<=": "≤", ">=": "≥"}
_COMPARISON = re.compile(r"!==?|[<>]=|[≠≤≥]|^[<>]$|(?<=\d)[<>](?=-?\d)")
_SLASH_BESIDE_WORD = re.compile(r"(?<!\d)/|/(?!\d)")


def parse_operator_words(words: str) -> dict[str, str]:
    """Parse comma-separated `words` for `− + × ÷ = ^`, a range's "to" and a fraction's "and"."""
    return dict(zip(_OPERATOR_KEYS, map(str.strip, words.split(",")), strict=True))


def parse_comparison_words(words: str) -> dict[str, str]:
    """Parse comma-separated `words` for `≠ ≤ ≥ < >`."""
    return dict(zip(_COMPARISON_KEYS, map(str.strip, words.split(",")), strict=True))


def parse_punctuation_names(names: str) -> dict[str, str]:
    """Parse comma-separated `names` for `. , ? ! : ; - / @` and the space."""
    return dict(zip(_PUNCTUATION_KEYS, map(str.strip, names.split(",")), strict=True))


class EspeakLanguage(Language):
    """A language whose words and digits espeak reads. A subclass adds its words for symbols."""

    compound_phones = COMMON_PHONES
    operator_words: ClassVar[Mapping[str, str]] = {}
    comparison_words: ClassVar[Mapping[str, str]] = {}
    punctuation_names: ClassVar[Mapping[str, str]] = {}

    def get_operator_word(self, operator: str) -> str:
        """Return the word for `operator`, a key of `operator_words`, or an empty string."""
        default = _MINUS_WORDS.get(self.primary_code, "") if operator == "−" else ""
        return self.operator_words.get(operator, default)

    def verbalize_pieces(self, pieces: list[str]) -> Iterable[tuple[int, str]]:
        pieces = [
            _SLASH_BESIDE_WORD.sub("\t", piece).lower() for piece in self.prepare_pieces(pieces)
        ]
        return NumberVerbalizer(self).verbalize_pieces(pieces)

    def prepare_pieces(self, pieces: list[str]) -> list[str]:
        """Remove styling and stress marks from `pieces`, and name comparisons between tabs."""
        pieces = [_CYRILLIC_STRESS_MARK.sub("", _remove_styling(piece)) for piece in pieces]
        return [_COMPARISON.sub(self._verbalize_comparison, piece) for piece in pieces]

    def _verbalize_comparison(self, match: re.Match[str]) -> str:
        """Name a comparison, or return its Unicode symbol, which is reported as unspeakable."""
        symbol = _ASCII_COMPARISONS.get(match[0], match[0])
        return f" {self.comparison_words.get(symbol, symbol)} ".replace(" ", "\t")

    def is_speakable(self, character: str) -> bool:
        if unicodedata.category(character)[0] in "LM":
            return unicode_scripts.is_readable(character, self.code)
        if character in WORD_SYMBOLS:
            return espeak.has_symbol_name(character, self.code)
        return character.isdecimal()

    def get_character_name(self, character: str) -> str | None:
        if name := self.punctuation_names.get(character):
            return name
        # espeak names a letter or symbol that stands alone.
        return character.lower() if self.is_speakable(character) else None

    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        is_initial = len(stem.rpartition(".")[2]) == 1 and stem[-1].isalpha()
        return not (next_piece[:1].islower() or is_initial or stem.lower() in _TITLE_ABBREVIATIONS)


def _remove_styling(piece: str) -> str:
    """Replace the full-width, bold and ligature letters and digits of `piece` with plain ones."""
    characters = (
        unicodedata.normalize("NFKC", character)
        if (character.isalpha() or character.isdecimal()) and character > "\u2000"
        else character
        for character in piece.replace("－", "−").replace("％", "%")
    )
    return unicodedata.normalize("NFC", "".join(characters).replace(" ", "\t"))
