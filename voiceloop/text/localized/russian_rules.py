"""Russian ordinals that are written as digits: years, centuries, days and "5-го"."""

import re
from functools import partial

from voiceloop.text.localized import dates
from voiceloop.text.localized.grammar import (
    ACCUSATIVE,
    DATIVE,
    FEMININE,
    GENITIVE,
    INSTRUMENTAL,
    MASCULINE,
    NEUTER,
    NOMINATIVE,
    PLURAL,
    PREPOSITIONAL,
    RANGE_DASH,
    WORD_END,
    Inflection,
    Neighbors,
    get_neighbors,
)
from voiceloop.text.localized.language import LocalizedLanguage
from voiceloop.text.localized.words import get_final_period
from voiceloop.text.roman_numerals import parse_numeral
from voiceloop.text.rules import Match, NormalizationRule

_CASES = NOMINATIVE, GENITIVE, DATIVE, ACCUSATIVE, INSTRUMENTAL, PREPOSITIONAL
# The singular and then the plural of "year" and "century", in the order of `_CASES`.
_PERIOD_NOUNS = {
    "г": "год года году год годом году годы годов годам годы годами годах",
    "в": "век века веку век веком веке века веков векам века веками веках",
}
_DASH = f"(?:{RANGE_DASH}|—| — )"


def build_word_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for years and centuries, which may be Roman numerals."""
    number = r"[1-9]\d{0,3}|[IVX]{1,6}"
    return [
        NormalizationRule(
            rf"({number})(?:{_DASH}({number}))? ?"
            rf"((?:год|век)(?:[аеуы]|о[вм]|ами?|ах)?{WORD_END}|(?:гг?|вв?)\.|гг?{WORD_END})",
            partial(_verbalize_period, language),
        ),
        NormalizationRule(r"[Вв] г\.(?= [А-Я])", lambda _: "в городе"),
    ]


def build_number_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for numbers with endings, ranges of days, and years without a noun."""
    return [
        NormalizationRule(
            rf"(\d{{1,4}})-(?:[оеыа]?(го|му|ми|[йяюемх])|(ти|ух|[её]х)){WORD_END}",
            partial(_verbalize_suffixed_number, language),
        ),
        NormalizationRule(
            rf"({dates.DAY})(?= ?(?:[-–—]|по|до|и) ?{dates.DAY} "
            rf"{dates.build_month_pattern(language)})",
            lambda match: language.spell_day(int(match[1]), get_neighbors(match).previous_word),
        ),
        NormalizationRule(
            r"(?:1\d|20)\d\d(?=[,.;)]?(?: |$))",
            partial(_verbalize_bare_year, language),
        ),
        NormalizationRule(
            r"(?:(?<=\b[Вв] )|(?<=\b[Нн]а ))[1-9]\d{0,2}"
            r"(?= (?:класс|этаж|мест|курс|квартал|тур|том|(страниц|глав|минут))е\b)",
            partial(_verbalize_unmarked_ordinal, language),
        ),
        NormalizationRule(
            r"([1-9]\d{0,2})-(?=[а-яё]{4})", partial(_verbalize_compound_prefix, language)
        ),
    ]


def _verbalize_period(language: LocalizedLanguage, match: Match) -> str | None:
    """Verbalize years or centuries as ordinals, in the case of their noun."""
    numbers = [number for number in match.group(1, 2) if number]
    values = [int(number) if number.isdecimal() else parse_numeral(number) for number in numbers]
    written, previous_word = match[3], get_neighbors(match).previous_word
    forms = _PERIOD_NOUNS[written[0]].split()
    if min(values) < 1 or _is_count(match[1], written, previous_word):
        return None
    case = language.infer_case(Neighbors(previous_word))
    case = PREPOSITIONAL if previous_word in ("в", "во") else case
    if written in forms:
        cases = [_CASES[index % 6] for index, form in enumerate(forms) if form == written]
        case, noun = case if case in cases else cases[0], written
    else:
        case = GENITIVE if _is_month(previous_word) else case
        noun = forms[_CASES.index(case) + 6 * (written[:2] in ("гг", "вв"))]
    ordinals = " ".join(
        language.spell_ordinal(value, Inflection(MASCULINE, case)) for value in values
    )
    return f"{ordinals} {noun}{get_final_period(language, match)}"


def _verbalize_bare_year(language: LocalizedLanguage, match: Match) -> str | None:
    previous_word, next_word = get_neighbors(match)
    if next_word and not (language.is_function_word(next_word) or _is_month(previous_word)):
        return None
    if previous_word in ("в", "во"):
        return language.spell_ordinal(int(match[0]), Inflection(MASCULINE, PREPOSITIONAL))
    if _is_month(previous_word) or previous_word == "с":
        return language.spell_ordinal(int(match[0]), Inflection(MASCULINE, GENITIVE))
    return None


def _verbalize_suffixed_number(language: LocalizedLanguage, match: Match) -> str | None:
    """Verbalize "5-го" or "2-х": the likeliest form that has the written ending."""
    value, ending = int(match[1]), match[2]
    next_word = get_neighbors(match).next_word
    is_decade = value % 10 == 0 and value > 10
    if match[3] or (ending == "х" and not is_decade) or (ending == "ми" and value in (7, 8)):
        return language.spell_cardinal(value, Inflection(case=GENITIVE))
    genders = [MASCULINE, FEMININE, NEUTER, PLURAL]
    if is_decade and ending == "е" and not next_word.endswith(("о", "е", "я")):
        genders = [PLURAL]
    elif ending == "й" and (next_word.endswith(("е", "ы", "и", "ой"))):
        genders = [FEMININE]
    cases = (PREPOSITIONAL, *_CASES) if ending == "м" and not next_word.endswith("м") else _CASES
    forms = (
        language.spell_ordinal(value, Inflection(gender, case))
        for gender in genders
        for case in cases
    )
    return next((form for form in forms if form.endswith(ending)), None)


def _verbalize_unmarked_ordinal(language: LocalizedLanguage, match: Match) -> str:
    """Verbalize the number of "на 5 этаже". Group 1 is set before a feminine noun."""
    gender = FEMININE if match[1] else MASCULINE
    return language.spell_ordinal(int(match[0]), Inflection(gender, PREPOSITIONAL))


def _verbalize_compound_prefix(language: LocalizedLanguage, match: Match) -> str:
    """Verbalize the number of "5-летний", which is in the genitive."""
    value = int(match[1])
    irregular_prefix = {1: "одно", 90: "девяносто", 100: "сто"}.get(value)
    return irregular_prefix or language.spell_cardinal(value, Inflection(case=GENITIVE))


def _is_month(word: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:январ|феврал|март|апрел|ма|июн|июл|август|сентябр|октябр|ноябр|декабр)[ьйаяею]?",
            word,
        )
    )


def _is_count(number: str, noun: str, previous_word: str) -> bool:
    """Return whether `number` counts `noun`, as in "2 года" and "500 г.", and names no period."""
    if not number.isdecimal():
        return False
    if noun.startswith("в"):
        is_paucal = noun == "века" and int(number) in (2, 3, 4)
        return int(number) > 21 or is_paucal or noun in ("веков", "веками", "векам")
    if noun.startswith("год"):
        return int(number) < 500 and not (noun == "году" and previous_word in ("в", "во"))
    is_year = 1000 < int(number) < 2100 or (previous_word == "в" and noun.endswith("."))
    return not is_year
