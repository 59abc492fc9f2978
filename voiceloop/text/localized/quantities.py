"""Numbers, with any sign, scale word, unit or currency, and ordinals that have a suffix."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from voiceloop.text.localized import cldr
from voiceloop.text.localized.grammar import (
    FEMININE,
    LETTER,
    MASCULINE,
    WORD_END,
    Currency,
    Inflection,
    NounForms,
    get_neighbors,
)
from voiceloop.text.localized.words import get_final_period
from voiceloop.text.rules import (
    VULGAR_FRACTIONS,
    Match,
    NormalizationRule,
    build_alternation,
    parse_word_set,
)

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

GROUPED_INTEGER = r"[1-9]\d{0,2}(?:(?:\.\d{3}){1,5}|(?: \d{3}){1,5}|(?:'\d{3}){1,5})(?![\d/])"
_COMMA_GROUPED = r"[1-9]\d{0,2}(?:,\d{3}){1,5}(?!\d)"
_FRACTION = (
    r"(?:(?P<whole>[1-9]\d{0,2}) ?)??"
    rf"(?P<fraction>[{VULGAR_FRACTIONS}]|(?<![\d/])(?:1/(?:1000|100|[1-9]\d)|[1-9]/(?:1000|100|10|[2-9]))"
    r"(?![\d/]|[.,]\d))"
)
_MAX_UNGROUPED_DIGITS = 12
_PRICE_ONLY_SCALES = parse_word_set("k K M")
_AMBIGUOUS_UNITS = parse_word_set("A А В с ha")  # also words, so units only where none follows


class _Amount(NamedTuple):
    """A parsed number. One with a `fraction` is `integer` plus that."""

    integer: str
    separator: str = ""
    decimals: str = ""
    fraction: tuple[int, ...] = ()

    @property
    def value(self) -> Decimal:
        """The value that selects a noun's plural form. A bare fraction counts as one."""
        if self.fraction:
            return Decimal(f"{self.integer}.5" if self.integer else 1)
        digits = self.integer[-18:]
        return Decimal(f"{digits}.{self.decimals[:6]}" if self.decimals else digits)


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for ordinals and for quantities. The last matches any digits."""
    suffixes = build_alternation(language.ordinal_suffixes) or "(?!)"
    return [
        NormalizationRule(
            rf"([1-9]\d{{0,3}})(?:\.(?=[ºª°]|er\b))?({suffixes})(?!\w| [CF]\b)",
            partial(_verbalize_ordinal, language),
        ),
        NormalizationRule(
            _build_quantity_pattern(language), partial(_verbalize_quantity, language)
        ),
    ]


def _build_quantity_pattern(language: LocalizedLanguage) -> str:
    symbols = [*language.currencies, *cldr.CURRENCY_CODES]
    prefix = build_alternation(symbol for symbol in symbols if not symbol.rstrip(".").islower())
    unit = build_alternation({*cldr.UNIT_IDS, *language.unit_ids} - _AMBIGUOUS_UNITS)
    scale = build_alternation(_get_scales(language).keys() - _PRICE_ONLY_SCALES)
    price_scale = build_alternation(_PRICE_ONLY_SCALES & language.scales.keys()) or "(?!)"
    ambiguous_unit = build_alternation(_AMBIGUOUS_UNITS & {*cldr.UNIT_IDS, *language.unit_ids})
    # A comma groups digits in Mexico, and elsewhere if it cannot be the decimal separator.
    comma_cue = "" if language.groups_with_comma else r"(?=\d+,\d{3}[,.]\d{2,3}(?!\d))"
    unit_end = rf"(?:(?<!{LETTER})|(?![\w']|/m\b))"  # Dutch "t/m" is "up to"
    return (
        r"(?P<sign>(?<![\w)%°€.,])[-−+])?"
        rf"(?:(?P<prefix>{prefix}) ?(?P<inner_sign>[-−])?)?"
        rf"(?:{_FRACTION}|(?P<integer>{comma_cue}{_COMMA_GROUPED}|{GROUPED_INTEGER}|\d++)"
        r"(?:(?P<separator>[.,])(?P<decimals>\d++)(?!,\d)|,[-—](?!\w))?)"
        rf"(?: ?(?P<scale>(?:{scale}){WORD_END}"
        rf"|(?:{price_scale})(?(prefix){WORD_END}|(?= ?[€$£]))))?"
        rf"(?(prefix)|(?: ?(?:(?P<currency>{build_alternation(_get_currencies(language))}"
        rf"|{build_alternation(cldr.CURRENCY_CODES)}){WORD_END}"
        rf"|(?P<unit>(?:{unit}){unit_end}|(?:{ambiguous_unit})(?! ?\w|['-]))))?)"
        rf"(?:(?P<per>/)(?:(?P<per_unit>{unit})(?!\w)|(?<!\d/)(?={LETTER})))?"
    )


@cache
def _get_scales(language: LocalizedLanguage) -> dict[str, NounForms]:
    """Return the scale words by their abbreviations, and by their names in both cases."""
    return {
        written: forms
        for symbol, forms in language.scales.items()
        for written in (symbol, *forms, *map(str.title, forms))
    }


@cache
def _get_currencies(language: LocalizedLanguage) -> dict[str, Currency]:
    """Return the currencies by their symbols, and the euro also by its names: "3,50 Euro"."""
    euro = language.currencies["€"]
    names = [*euro.major, *map(str.title, euro.major), "eur"]
    return dict.fromkeys(names, euro) | dict(language.currencies)


def _verbalize_ordinal(language: LocalizedLanguage, match: Match) -> str | None:
    value, suffix, neighbors = int(match[1]), match[2], get_neighbors(match)
    precedes_noun = len(neighbors.next_word) > 1 and not language.is_function_word(
        neighbors.next_word
    )
    if suffix == "°" and not precedes_noun:
        return None  # degrees
    gender = language.ordinal_suffixes[suffix]
    if gender == MASCULINE and not precedes_noun and suffix != "er":
        gender = ""  # Spanish has "primer" only before a noun
    return language.spell_ordinal(value, Inflection(gender)) + "s" * suffix.endswith("s")


def _parse_amount(match: Match) -> _Amount:
    if match["fraction"]:
        parts = re.split("[/⁄]", unicodedata.normalize("NFKC", match["fraction"]))
        return _Amount(match["whole"] or "", fraction=tuple(map(int, parts)))
    digits = re.sub(r"\D", "", match["integer"])
    return _Amount(digits, match["separator"] or "", match["decimals"] or "")


def _verbalize_quantity(language: LocalizedLanguage, match: Match) -> str:
    amount, neighbors = _parse_amount(match), get_neighbors(match)
    case = language.infer_case(neighbors._replace(next_word=""))
    currency = _find_currency(language, match["prefix"] or match["currency"])
    forms = currency.major if currency else _find_unit(language, match["unit"])
    is_grouped = (match["integer"] or "") != amount.integer
    if forms or re.fullmatch(language.hour_marker_pattern, neighbors.next_word.lower()):
        amount = amount._replace(integer=re.sub(r"^0(?=\d$)", "", amount.integer))  # "08 h"
    if match["scale"]:
        words = _verbalize_scaled_amount(language, amount, match, forms, case)
    elif currency and currency.minor and 0 < len(amount.decimals) <= 2:
        words = _verbalize_price(language, amount, currency, case)
    elif forms:
        words = _verbalize_count(language, amount, forms, case)
    elif len(amount.integer.rstrip("0")) > _MAX_UNGROUPED_DIGITS and not is_grouped:
        words = _spell_as_digits(language, amount)
    elif len(match[0]) == 4 and match[0].isdecimal() and language.is_year(int(match[0]), neighbors):
        words = language.spell_year(int(match[0]))
    else:
        inflection = language.infer_inflection(int(amount.value), neighbors)
        words = _spell_amount(language, amount, inflection)
    if sign := match["sign"] or match["inner_sign"]:
        words = f"{language.get_operator_word(sign.replace('-', '−'))} {words}"
    if match["per"]:
        per_forms = _find_unit(language, match["per_unit"]) or ("",)
        words += f" {language.per_word} {per_forms[0]}"
    return words + get_final_period(language, match)


def _find_unit(language: LocalizedLanguage, symbol: str | None) -> NounForms:
    if not symbol:
        return ()
    unit_id = language.unit_ids.get(symbol) or cldr.UNIT_IDS[symbol]
    return cldr.get_unit_forms(unit_id, language.locale)


def _find_currency(language: LocalizedLanguage, symbol: str | None) -> Currency | None:
    if not symbol:
        return None
    return _get_currencies(language).get(symbol) or Currency(
        cldr.get_currency_forms(cldr.CURRENCY_CODES[symbol], language.locale), ()
    )


def verbalize_count(language: LocalizedLanguage, count: int, unit_id: str) -> str:
    """Verbalize `count` times the CLDR unit `unit_id`."""
    forms = cldr.get_unit_forms(unit_id, language.locale)
    return _verbalize_count(language, _Amount(str(count)), forms, Inflection().case)


def _verbalize_count(
    language: LocalizedLanguage, amount: _Amount, forms: NounForms, case: str
) -> str:
    """Verbalize `amount` and the noun that it counts, in agreement."""
    inflection = Inflection(_guess_phrase_gender(language, forms[0]), case)
    if language.has_half_after_noun and amount.integer and amount.fraction == (1, 2):
        whole = _verbalize_count(language, _Amount(amount.integer), forms, case)
        half = _spell_fraction(language, _Amount("", fraction=(1, 2)), inflection).split()[-1]
        return language.mixed_half_template.format(whole=whole, half=half)
    noun = language.inflect_noun(forms, amount.value, case)
    is_whole_millions = not amount.decimals and re.fullmatch(r"[1-9]\d*0{6}", amount.integer)
    words = _spell_amount(language, amount, inflection)
    return f"{words} {language.connect_scale(noun) if is_whole_millions else noun}"


def _guess_phrase_gender(language: LocalizedLanguage, phrase: str) -> str:
    """Guess the gender of a unit's name from all of it ("livre sterling") or its first word."""
    genders = language.guess_gender(phrase), language.guess_gender(phrase.split()[0])
    return FEMININE if FEMININE in genders else genders[1]


def _verbalize_scaled_amount(
    language: LocalizedLanguage, amount: _Amount, match: Match, forms: NounForms, case: str
) -> str:
    scale = match["scale"]
    scale_forms = _get_scales(language)[scale]
    # An invariable word for a thousand is no noun, so the number agrees with what follows it.
    counted_noun = scale_forms[0] if len(scale_forms) > 1 else get_neighbors(match).next_word
    inflection = Inflection(language.guess_gender(counted_noun), case)
    is_abbreviated = scale.lower() not in scale_forms
    noun = language.inflect_noun(scale_forms, amount.value, case) if is_abbreviated else scale
    words = f"{_spell_amount(language, amount, inflection)} {noun.lower()}"
    if not forms:
        return words
    is_thousand = scale_forms == next(iter(language.scales.values()))
    return f"{words} {forms[-1] if is_thousand else language.connect_scale(forms[-1])}"


def _verbalize_price(
    language: LocalizedLanguage, amount: _Amount, currency: Currency, case: str
) -> str:
    minor_count = int(amount.decimals.ljust(2, "0"))
    major = _verbalize_count(language, _Amount(amount.integer), currency.major, case)
    minor = _verbalize_count(language, _Amount(str(minor_count)), currency.minor, case)
    if not minor_count:
        return major
    if amount.value < 1:
        return minor
    return language.price_template.format(
        major=major, minor=minor, minor_number=language.spell_cardinal(minor_count)
    )


def _spell_amount(language: LocalizedLanguage, amount: _Amount, inflection: Inflection) -> str:
    if amount.fraction:
        return _spell_fraction(language, amount, inflection)
    has_leading_zero = len(amount.integer) > 1 and int(amount.integer[0]) == 0
    if has_leading_zero or len(amount.integer) > 18:
        return _spell_as_digits(language, amount)
    integer = int(amount.integer)
    if amount.separator == ".":
        decimals = language.spell_digit_group(amount.decimals)
        return f"{language.spell_cardinal(integer)} {language.punctuation_names['.']} {decimals}"
    if amount.decimals:
        return language.spell_decimal(integer, amount.decimals, inflection.case)
    return language.spell_cardinal(integer, inflection)


def _spell_as_digits(language: LocalizedLanguage, amount: _Amount) -> str:
    separator = language.punctuation_names.get(amount.separator, "")
    return f" {separator} ".join(map(language.spell_digits, (amount.integer, amount.decimals)))


def _spell_fraction(language: LocalizedLanguage, amount: _Amount, inflection: Inflection) -> str:
    numerator, denominator = amount.fraction
    whole = language.spell_cardinal(int(amount.integer), inflection) if amount.integer else ""
    if amount.fraction == (1, 2):
        is_feminine = inflection.gender == FEMININE
        if not whole:
            return language.half_words[bool(inflection.gender) + is_feminine]
        if amount.integer == "1" and language.one_and_a_half_words:
            return language.one_and_a_half_words[is_feminine]
        half = language.half_words[1 + is_feminine].split()[-1]
        return language.mixed_half_template.format(whole=whole, half=half)
    if numerator < denominator:
        words = language.spell_fraction(numerator, denominator)
    else:
        words = f" {language.get_operator_word('÷')} ".join(
            map(language.spell_cardinal, amount.fraction)
        )
    return f"{whole} {language.get_operator_word('and')} {words}" if whole else words
