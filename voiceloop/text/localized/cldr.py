"""Unicode's locale data: number words from unicode-rbnf, and names and plural rules from Babel.

Both are imported on first use, so text without numbers loads neither.
"""

import re
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, Literal

from voiceloop.text.localized.grammar import NounForms
from voiceloop.text.rules import parse_table, parse_word_set

if TYPE_CHECKING:
    from babel import Locale
    from unicode_rbnf import RbnfEngine

SOFT_HYPHEN = "\xad"
UNIT_IDS = parse_table(
    """%=percent, ‰=permille, °=degree, °C=celsius, ºC=celsius, ° C=celsius, ℃=celsius,
    °F=fahrenheit, km=kilometer, m=meter, dm=decimeter, cm=centimeter, mm=millimeter, µm=micrometer,
    μm=micrometer, nm=nanometer, km²=square-kilometer, km2=square-kilometer, m²=square-meter,
    m2=square-meter, cm²=square-centimeter, ha=hectare, m³=cubic-meter, m3=cubic-meter,
    cm³=cubic-centimeter, l=liter, L=liter, hl=hectoliter, dl=deciliter, cl=centiliter,
    ml=milliliter, mL=milliliter, t=tonne, kg=kilogram, g=gram, mg=milligram, µg=microgram,
    μg=microgram, h=hour, min=minute, s=second, ms=millisecond, km/h=kilometer-per-hour,
    m/s=meter-per-second, mph=mile-per-hour, W=watt, kW=kilowatt, MW=megawatt, GW=gigawatt,
    kWh=kilowatt-hour, kwh=kilowatt-hour, Km=kilometer, Kg=kilogram,
    V=volt, A=ampere, mA=milliampere, Ω=ohm, Hz=hertz, kHz=kilohertz,
    MHz=megahertz, GHz=gigahertz, kJ=kilojoule, kcal=kilocalorie, hPa=hectopascal, mbar=millibar,
    kB=kilobyte, KB=kilobyte, MB=megabyte, GB=gigabyte, TB=terabyte, Mbit=megabit, Gbit=gigabit"""
)
# A language's own table has the commonest currencies, by their short names.
CURRENCY_CODES = parse_table("₹=INR, ₩=KRW, ₴=UAH, ₺=TRY, ₪=ILS, R$=BRL") | {
    code: code
    for code in parse_word_set(
        "ARS AUD BRL CAD CHF CLP CNY COP CZK DKK HUF INR JPY KRW MXN NOK NZD PLN RUB SEK TRY UAH"
    )
}
_PLURAL_SAMPLES = 1, 2, 5  # one number for each of `NounForms`


def spell_number(value: int, ruleset: str, locale: str) -> str:
    """Spell `value` by the spell-out `ruleset`, with soft hyphens inside compound words."""
    from unicode_rbnf import FormatOptions

    return (
        _load_engine(locale)
        .format_number(
            value, ruleset_names=[f"spellout-{ruleset}"], options=FormatOptions.PRESERVE_SOFT_HYPENS
        )
        .text
    )


def get_plural_category(value: Decimal, locale: str) -> str:
    """Return `one`, `few`, `many` or `other`: the form of a noun that `value` counts."""
    return str(_load_locale(locale).plural_form(value))


@cache
def get_unit_forms(unit_id: str, locale: str) -> NounForms:
    """Return the names of the unit with the CLDR identifier `unit_id`."""
    from babel.units import format_unit

    phrases = (format_unit(count, unit_id, "long", locale=locale) for count in _PLURAL_SAMPLES)
    return tuple(" ".join(re.sub(r"\d", "", phrase).lower().split()) for phrase in phrases)


def get_currency_forms(code: str, locale: str) -> NounForms:
    """Return the names of the currency with the ISO 4217 `code`."""
    from babel.numbers import get_currency_name

    return tuple(get_currency_name(code, count, locale).lower() for count in _PLURAL_SAMPLES)


@cache
def list_month_names(locale: str, in_date: bool = True) -> list[str]:
    """Return the months from January, as they stand after a day, or else alone."""
    names = _load_locale(locale).months["format" if in_date else "stand-alone"]["wide"]
    return [names[month].lower() for month in range(1, 13)]


@cache
def get_abbreviated_names(kind: Literal["months", "days"], locale: str) -> dict[str, int]:
    """Return the number of each abbreviation, without its dot. January is 1, and Monday 0."""
    names = getattr(_load_locale(locale), kind)["format"]["abbreviated"]
    return {name.lower().removesuffix("."): number for number, name in names.items()}


def get_weekday_name(number: int, locale: str) -> str:
    """Return the name of the weekday `number`, where Monday is 0."""
    return str(_load_locale(locale).days["format"]["wide"][number]).lower()


@cache
def _load_locale(locale: str) -> Locale:
    from babel import Locale

    return Locale.parse(locale)


@cache
def _load_engine(locale: str) -> RbnfEngine:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(locale)
