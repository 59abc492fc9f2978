"""The readings that SSML's `say-as` element can request."""

import re
from typing import TYPE_CHECKING

from voiceloop.text.localized import codes, dates, quantities
from voiceloop.text.localized.grammar import Inflection
from voiceloop.text.localized.words import spell_letters
from voiceloop.text.roman_numerals import NUMERAL, parse_numeral
from voiceloop.text.rules import split_date_fields

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage


def verbalize_as(language: LocalizedLanguage, text: str, kind: str, format: str) -> str | None:
    """Return the words for `text` as the say-as `kind`, or None if the default reading applies."""
    if kind in ("characters", "spell-out") or (kind == "digits" and re.search(r"\d", text)):
        return " ".join(_spell_character(language, character) for character in text)
    body = text.rstrip(",.;:!?")
    punctuation = text[len(body) :]
    match kind:
        case "cardinal" | "number":
            value = _parse_integer(body)
            words = None if value is None else language.spell_cardinal(value)
        case "ordinal":
            words = _verbalize_ordinal(language, body)
            punctuation = punctuation.removeprefix(".")
        case "date":
            words = _verbalize_date(language, body, format)
        case "time" if format != "ms":
            words = _verbalize_time(language, body)
        case "time" | "duration":
            words = _verbalize_duration(language, body, format)
        case "telephone" if re.fullmatch(r"[\d ()+./–-]*\d", body):
            words = codes.verbalize_telephone(language, body)
        case _:
            words = None
    return words and words + punctuation


def _spell_character(language: LocalizedLanguage, character: str) -> str:
    if character.isdecimal():
        return language.spell_digits(character)
    if character.isalpha():
        return spell_letters(language, character)
    return "," if character.isspace() else language.punctuation_names.get(character, character)


def _parse_integer(text: str) -> int | None:
    if re.fullmatch(NUMERAL, text):
        return parse_numeral(text)
    is_integer = re.fullmatch(rf"{quantities.GROUPED_INTEGER}|\d{{1,18}}", text)
    return int(re.sub(r"\D", "", text)) if is_integer else None


def _verbalize_ordinal(language: LocalizedLanguage, text: str) -> str | None:
    value = _parse_integer(text)
    return language.spell_ordinal(value, Inflection()) if value and value < 10_000 else None


def _verbalize_date(language: LocalizedLanguage, text: str, order: str) -> str | None:
    if not order or sorted(order) != sorted(set(order) & set("dmy")):
        order = "y" if re.fullmatch(r"\d{3,4}", text) else "ymd" if text.isdecimal() else "dm"
    fields = split_date_fields(text, order)
    if fields is None:
        return None
    year, month, day = fields
    month_number = dates.parse_month(language, month)
    if (month and not month_number) or not re.fullmatch(
        rf"{dates.DAY}?/\d{{0,4}}", f"{day}/{year}"
    ):
        return None
    day_words = language.spell_day(int(day), "") if day else ""
    return dates.verbalize_date(language, day_words, month_number, year, in_date=bool(day))


def _verbalize_time(language: LocalizedLanguage, text: str) -> str | None:
    match = re.fullmatch(r"(2[0-4]|[01]?\d)[.:h]?([0-5]\d)", text)
    return match and language.spell_time(int(match[1]), int(match[2]), False, "")


def _verbalize_duration(language: LocalizedLanguage, text: str, format: str) -> str | None:
    if not re.fullmatch(r"\d{1,4}(?::\d\d){1,2}", text):
        return None
    counts = list(map(int, text.split(":")))
    unit_ids = ("hour", "minute", "second")[format == "ms" and len(counts) == 2 :]
    parts = [(count, unit_id) for count, unit_id in zip(counts, unit_ids, strict=False) if count]
    return " ".join(
        quantities.verbalize_count(language, *part) for part in parts or [(0, unit_ids[1])]
    )
