"""Numbers in the generic languages: espeak reads the digits, and symbols are named here.

A symbol whose omission would change a number's value is never dropped. If the language has no word
for it, the text is rejected.

Within this module a space separates input pieces, a tab separates the words that a rule adds, and a
NUL stands for each space removed from inside one number.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text import espeak
from voiceloop.text.rules import (
    SUPERSCRIPT,
    VULGAR_FRACTIONS,
    Match,
    get_left_context,
)

if TYPE_CHECKING:
    from voiceloop.text.generic.language import EspeakLanguage

_CURRENCY = "[$£€¥₹₽]"
_GROUPED_NUMBER = re.compile(r"(?<![\d.,:+/])(?<!\d )[1-9]\d{0,2}(?:[ ']\d{3}){1,6}(?![\d/]| \d)")
_MAX_NUMBER_DIGITS = 14  # espeak truncates a much longer number


class NumberVerbalizer:
    """Replaces the symbols around numbers with the words of `language`."""

    def __init__(self, language: EspeakLanguage) -> None:
        self._language = language

    def verbalize_pieces(self, pieces: list[str]) -> Iterator[tuple[int, str]]:
        """Yield the length and the words of each run of `pieces` that is read as a unit."""
        text = _GROUPED_NUMBER.sub(_remove_group_separators, " ".join(pieces))
        if re.search(rf"[\d{VULGAR_FRACTIONS}]", text):
            text = self._verbalize_numbers(text)
        for run in text.split(" ") if pieces else ():
            yield 1 + run.count("\0"), run.replace("\0", "").replace("\t", " ")

    def _verbalize_numbers(self, text: str) -> str:
        number = rf"{_CURRENCY}?[\d{VULGAR_FRACTIONS}]"
        after_digit = r"(?:(?<=[\d\0])|(?<=[\d\0] ))"
        for pattern, replace in (
            (rf"(?<=[\d\0]){SUPERSCRIPT}", _convert_superscript),
            (rf"(?<![^\s(\[=\"^×*:;~≈$£€¥₹₽\u3000-\u9fff])-(?={number})", lambda _: "−"),
            (rf"{after_digit}[-–](?= ?\d[\d\0 .,+×*/−-]{{0,40}}=)", lambda _: "−"),
            (rf"{after_digit}[*x·](?= ?[\d−])", lambda _: "×"),
            (
                rf"(?:(?<![\d.,])(\d{{1,3}})( ?))?([{VULGAR_FRACTIONS}])",
                self._verbalize_vulgar_fraction,
            ),
            (
                r"(?<![\d/.,])(?:(\d{1,2})( ))?([1-9])/(10|[2-9])(?![\d/]|[.,]\d)",
                self._verbalize_slash_fraction,
            ),
            (r"(?<![\d.,-])([1-9]\d{0,8})-([1-9]\d{0,8})(?![\d-]|[.,]\d)", self._verbalize_range),
            (rf"({_CURRENCY})(−?\d[\d.,\0]{{0,30}}(?<![.,]))", lambda match: match[2] + match[1]),
            (rf"[−+](?= ?{number})|{after_digit}[×÷=^/](?= ?[\d\t−+])", self._verbalize_operator),
            (rf"\d{{{_MAX_NUMBER_DIGITS + 1},}}", lambda match: "\t".join(match[0])),
            (r"\d(?:[.,:]?\d){24,}", lambda match: re.sub("[.,:]", "\\g<0>\t", match[0])),
        ):
            text = re.sub(pattern, replace, text)
        return text

    def _get_symbol_name(self, symbol: str, match: Match) -> str:
        language = self._language
        name = language.get_operator_word(symbol) or language.punctuation_names.get(symbol)
        if name or espeak.has_symbol_name(symbol, language.code):
            return f" {name or symbol} ".replace(" ", "\t")
        follows_digit = get_left_context(match)[-2:].strip().isdigit()
        if symbol == "/" or (symbol == "+" and not follows_digit):
            return "\t"  # a date's separator, or the sign of a positive number
        excerpt = match.string[max(match.start() - 10, 0) : match.end() + 10].replace("\0", "")
        raise VoiceLoopError(
            f"cannot read {symbol!r} in {' '.join(excerpt.split())!r} in {language.code}: "
            "write it as a word"
        )

    def _verbalize_operator(self, match: Match) -> str:
        excerpt = match.string[max(match.start() - 6, 0) : match.end() + 6]
        is_date_separator = match[0] == "/" and re.search(r"\d/\d+/\d", excerpt)
        return "\t" if is_date_separator else self._get_symbol_name(match[0], match)

    def _verbalize_range(self, match: Match) -> str:
        low, high = match.groups()
        connector = self._language.get_operator_word("to") if int(low) < int(high) else ""
        is_telephone = (len(low), len(high)) == (3, 4) and not high.endswith("00")
        return f"{low}\t{connector}\t{high}" if connector and not is_telephone else match[0]

    def _verbalize_vulgar_fraction(self, match: Match) -> str:
        return self._verbalize_fraction(match, *unicodedata.normalize("NFKC", match[3]).split("⁄"))

    def _verbalize_slash_fraction(self, match: Match) -> str:
        is_proper = int(match[3]) < int(match[4])
        return self._verbalize_fraction(match, match[3], match[4]) if is_proper else match[0]

    def _verbalize_fraction(self, match: Match, numerator: str, denominator: str) -> str:
        """Verbalize a fraction. Groups 1 and 2 of `match` are an integer part and its space."""
        language = self._language
        conjunction = language.get_operator_word("and")
        integer_part = f"{match[1]}{match[2]}\t{conjunction}\t" if match[1] else ""
        has_division_word = bool(language.get_operator_word("÷"))
        symbol = "÷" if has_division_word or not espeak.has_symbol_name("/", language.code) else "/"
        return f"{integer_part}{numerator}{self._get_symbol_name(symbol, match)}{denominator}"


def _remove_group_separators(match: Match) -> str:
    return re.sub("[ ']", "", match[0]) + "\0" * match[0].count(" ")


def _convert_superscript(match: Match) -> str:
    return "^" + unicodedata.normalize("NFKC", match[0])
