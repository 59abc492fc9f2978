"""The base class of the languages whose numbers are spelled out: its tables and its grammar."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar

from voiceloop.text.function_words import get_function_words
from voiceloop.text.generic.language import EspeakLanguage
from voiceloop.text.localized import cldr, say_as, verbalizer
from voiceloop.text.localized.grammar import (
    COUNTING,
    FEMININE,
    MASCULINE,
    NOMINATIVE,
    Currency,
    Inflection,
    Neighbors,
    NounForms,
)
from voiceloop.text.rules import NormalizationRule

_NO_MATCH = "(?!)"


class LocalizedLanguage(EspeakLanguage):
    """A language with rules for numbers, dates, times, prices, units and abbreviations.

    A subclass fills in the tables, and overrides the methods in which its grammar differs.
    Patterns are regular expressions for whole lower-case words.
    """

    supports_say_as = True

    locales: ClassVar[Mapping[str, str]] = {}  # CLDR's, where it is not the primary code
    feminine_pattern: ClassVar[str] = _NO_MATCH  # of nouns
    masculine_pattern: ClassVar[str] = _NO_MATCH  # the exceptions to `feminine_pattern`
    plural_pattern: ClassVar[str] = _NO_MATCH  # of nouns, if numbers above 1 agree with them
    compound_break_pattern: ClassVar[str] = _NO_MATCH  # espeak misreads longer number words
    labels: ClassVar[frozenset[str]] = frozenset()  # a number after one counts nothing: "page 1"
    ordinal_suffixes: ClassVar[Mapping[str, str]] = {}  # the gender of each
    half_words: ClassVar[Sequence[str]]  # 1/2 alone, before a masculine and a feminine noun
    mixed_half_template: ClassVar[str]
    has_half_after_noun: ClassVar[bool] = False  # "dos horas y media"
    one_and_a_half_words: ClassVar[Sequence[str]] = ()  # masculine and feminine, if it has a name
    fraction_names: ClassVar[Mapping[str, str]] = {}  # the denominators that are not ordinals
    groups_with_comma: ClassVar[bool] = False  # 1,234 is over a thousand
    ratio_word: ClassVar[str]
    per_word: ClassVar[str]

    unit_ids: ClassVar[Mapping[str, str]] = {}  # symbols that `cldr.UNIT_IDS` lacks
    scales: ClassVar[Mapping[str, NounForms]]
    scale_connector: ClassVar[str] = ""  # between a million and its unit
    currencies: ClassVar[Mapping[str, Currency]]
    price_template: ClassVar[str] = "{major} {minor_number}"

    date_connector: ClassVar[str] = ""  # before the month and the year
    year_cues: ClassVar[frozenset[str]] = frozenset()  # precede a year, which counts nothing
    year_noun_pattern: ClassVar[str] = ""  # may follow a date, if `spell_year` supplies the noun
    has_ordinal_first_day: ClassVar[bool] = False
    hour_marker_pattern: ClassVar[str]  # follows a time
    time_cues: ClassVar[frozenset[str]]  # precede a time
    time_templates: ClassVar[Sequence[str]]  # without and with minutes
    reads_telephone_groups: ClassVar[bool] = False  # as numbers, and not digit by digit

    abbreviations: ClassVar[Mapping[str, str]] = {}  # their dot never ends a sentence
    final_abbreviations: ClassVar[Mapping[str, str]] = {}  # their dot may end one
    letter_titles: ClassVar[Mapping[str, str]] = {}  # one letter and a dot, before a name
    letter_names: ClassVar[Mapping[str, str]] = {}  # of letters that espeak reads as words
    spelled_acronym_pattern: ClassVar[str] = _NO_MATCH  # espeak spells those without a vowel
    century_pattern: ClassVar[str]
    king_pattern: ClassVar[str]
    queen_pattern: ClassVar[str]
    max_regnal_ordinal: ClassVar[int] = 99

    @property
    def locale(self) -> str:
        """The identifier of the language in CLDR."""
        return self.locales.get(self.code.lower(), self.primary_code)

    def verbalize_pieces(self, pieces: list[str]) -> Iterable[tuple[int, str]]:
        return verbalizer.verbalize_pieces(self, self.prepare_pieces(pieces))

    def verbalize_as(self, pieces: list[str], kind: str, format: str) -> str | None:
        return say_as.verbalize_as(self, " ".join(self.prepare_pieces(pieces)), kind, format)

    def is_sentence_final_dot(self, previous_piece: str, stem: str, next_piece: str) -> bool:
        written = f"{stem}.".lower()
        if verbalizer.is_final_abbreviation(self, previous_piece, written):
            return self.is_sentence_start(next_piece)
        is_abbreviation = written in self.abbreviations and next_piece[:1].isalnum()
        if f"{written}{next_piece.lower().partition('.')[0]}." in self.final_abbreviations:
            return False  # the first half of "EE. UU."
        return not is_abbreviation and super().is_sentence_final_dot(
            previous_piece, stem, next_piece
        )

    def is_sentence_start(self, next_piece: str) -> bool:
        """Return whether `next_piece` opens a sentence, after a dot that need not end one."""
        return next_piece[:1].isupper()

    def is_function_word(self, word: str) -> bool:
        """Return whether `word`, in any case, is an article, a preposition or the like."""
        return word.lower() in get_function_words(self.primary_code)

    def build_number_rules(self) -> list[NormalizationRule]:
        """Build the language's own rules for digits, which are tried before the shared ones."""
        return []

    def build_word_rules(self) -> list[NormalizationRule]:
        """Build the language's own rules for text that need not have digits."""
        return []

    def guess_gender(self, noun: str) -> str:
        """Guess the gender of `noun` from its spelling."""
        noun = noun.lower()
        is_feminine = re.fullmatch(self.feminine_pattern, noun)
        return (
            FEMININE
            if is_feminine and not re.fullmatch(self.masculine_pattern, noun)
            else MASCULINE
        )

    def infer_case(self, neighbors: Neighbors) -> str:
        """Infer the grammatical case of a number between `neighbors`."""
        return NOMINATIVE

    def infer_inflection(self, value: int, neighbors: Neighbors) -> Inflection:
        """Infer the form of the cardinal `value`, which agrees with a noun that it counts."""
        noun = neighbors.next_word
        is_counted = (
            len(noun) > 1
            and not self.is_function_word(noun)
            and neighbors.previous_word not in self.labels
            and (value == 1 or re.fullmatch(self.plural_pattern, noun.lower()))
        )
        return Inflection(self.guess_gender(noun) if is_counted else "", self.infer_case(neighbors))

    def infer_ordinal_inflection(self, neighbors: Neighbors) -> Inflection:
        """Infer the form of an ordinal whose writing does not show it."""
        return Inflection(self.guess_gender(neighbors.next_word))

    def inflect_noun(self, forms: NounForms, value: Decimal, case: str = NOMINATIVE) -> str:
        """Return the form of a noun that `value` counts."""
        return forms[0 if cldr.get_plural_category(value, self.locale) == "one" else -1]

    def spell_number(self, value: int, ruleset: str) -> str:
        """Spell `value` by the CLDR `ruleset`."""
        words = cldr.spell_number(value, ruleset, self.locale).lower()
        return re.sub(self.compound_break_pattern, " ", words).replace(cldr.SOFT_HYPHEN, "")

    def spell_cardinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        """Spell the non-negative integer `value`."""
        gender = inflection.gender
        return self.spell_number(value, f"cardinal-{gender}" if gender else "numbering")

    def spell_ordinal(self, value: int, inflection: Inflection = COUNTING) -> str:
        """Spell the ordinal of `value`, which is below 10,000."""
        return self.spell_number(value, f"ordinal-{inflection.gender or MASCULINE}")

    def spell_digits(self, digits: str) -> str:
        """Name each digit of `digits`."""
        return " ".join(self.spell_cardinal(int(digit)) for digit in digits)

    def spell_digit_group(self, digits: str) -> str:
        """Name the leading zeros of `digits`, and spell the rest as one number if it is short."""
        rest = digits.lstrip("0")
        if not 0 < len(rest) <= 3:
            return self.spell_digits(digits)
        zeros = self.spell_digits(digits.removesuffix(rest))
        return f"{zeros} {self.spell_cardinal(int(rest))}".strip()

    def spell_decimal(self, integer: int, decimals: str, case: str = NOMINATIVE) -> str:
        """Spell a number with the digits `decimals` after its comma."""
        comma = self.punctuation_names[","]
        return f"{self.spell_cardinal(integer)} {comma} {self.spell_digit_group(decimals)}"

    def spell_fraction(self, numerator: int, denominator: int) -> str:
        """Spell a proper fraction with a `denominator` above 2."""
        name = self.spell_denominator(denominator)
        words = self.spell_cardinal(numerator, Inflection(MASCULINE))
        return f"{words} {self.pluralize_denominator(name) if numerator > 1 else name}"

    def spell_denominator(self, denominator: int) -> str:
        """Spell the singular name of a `denominator` above 2."""
        return self.fraction_names.get(str(denominator)) or self.spell_ordinal(denominator)

    def pluralize_denominator(self, name: str) -> str:
        """Return the plural of a denominator's `name`."""
        return name

    def spell_year(self, year: int) -> str:
        """Spell the `year` of a date."""
        return self.spell_cardinal(year)

    def is_year(self, value: int, neighbors: Neighbors) -> bool:
        """Return whether a bare `value` of four digits takes `spell_year`."""
        return neighbors.previous_word in self.year_cues and value < 2100

    def spell_day(self, day: int, previous_word: str) -> str:
        """Spell the `day` of a month, in the form that follows `previous_word`."""
        is_ordinal = day == 1 and self.has_ordinal_first_day
        return self.spell_ordinal(day) if is_ordinal else self.spell_cardinal(day)

    def spell_time(self, hour: int, minute: int, has_marker: bool, previous_word: str) -> str:
        """Spell a time of day. With `has_marker`, the word or symbol for hours was written."""
        hour_forms = cldr.get_unit_forms("hour", self.locale)
        return self.time_templates[minute > 0].format(
            hour=self.spell_cardinal(hour, Inflection(self.guess_gender(hour_forms[0]))),
            hour_noun=self.inflect_noun(hour_forms, Decimal(hour)),
            minute=self.spell_cardinal(minute),
        )

    def spell_regnal_number(self, value: int, name: str, gender: str) -> str:
        """Spell the number after the `name` of a monarch or a pope."""
        if value > self.max_regnal_ordinal:
            return self.spell_cardinal(value)
        return self.spell_ordinal(value, Inflection(gender))

    def connect_scale(self, noun: str) -> str:
        """Return `noun` as it follows the word for a million or more."""
        return f"{self.scale_connector} {noun}"
