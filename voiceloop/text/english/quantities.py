"""Prices and measurements."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import COUNT_NOUNS, DOTTED_UNITS, get_final_period
from voiceloop.text.english.locations import COMPASS_NAMES
from voiceloop.text.english.numbers import AMOUNT, COMMA_DECIMAL, DECIMAL
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    build_alternation,
    get_left_context,
    get_next_piece,
    get_next_word,
    get_previous_piece,
    get_right_context,
    parse_table,
    parse_word_set,
)

# Each value is the major unit, then its hundredth if that has a name.
_CURRENCIES = parse_table(
    """$=dollar/cent, US$=U S dollar/cent, A$=australian dollar/cent, C$=canadian dollar/cent,
    £=pound/penny, €=euro/cent, ¥=yen, ₹=rupee, ₽=ruble, ₩=won, USD=U S dollar/cent,
    GBP=pound/penny, EUR=euro/cent, JPY=yen, CHF=swiss franc, CAD=canadian dollar/cent,
    AUD=australian dollar/cent, INR=rupee, CNY=yuan, R$=real/centavo, BRL=real/centavo,
    Rs=rupee, Rs.=rupee, AU$=australian dollar/cent, CA$=canadian dollar/cent,
    HK$=hong kong dollar/cent, NZ$=new zealand dollar/cent, S$=singapore dollar/cent,
    NT$=taiwan dollar, MX$=mexican peso/centavo, ₱=peso/centavo, ₺=lira, ₪=shekel, ₴=hryvnia"""
)
_SCALES = parse_table(
    """k=thousand, K=thousand, m=million, M=million, mn=million, b=billion, B=billion, bn=billion,
    T=trillion, tn=trillion"""
)
UNITS = parse_table(
    """%=percent, ‰=per mille, ¢=cent, °=degree, °C=degree celsius, °F=degree fahrenheit,
    nm=nanometer, μm=micrometer, mm=millimeter, cm=centimeter, m=meter, km=kilometer, in=inch,
    ft=foot, yd=yard, yds=yard, mi=mile, ha=hectare, μg=microgram, mcg=microgram, mg=milligram,
    g=gram, kg=kilogram, oz=ounce, fl oz=fluid ounce, lb=pound, lbs=pound, ml=milliliter,
    mL=milliliter, dL=deciliter, l=liter, L=liter, gal=gallon, qt=quart, tsp=teaspoon,
    tbsp=tablespoon, ns=nanosecond, μs=microsecond, ms=millisecond, s=second, sec=second,
    secs=second, min=minute, mins=minute, h=hour, hr=hour, hrs=hour, wk=week, mo=month, yr=year,
    yrs=year, mph=mile per hour, kph=kilometer per hour, mpg=mile per gallon,
    rpm=revolution per minute, bpm=beat per minute, fps=frame per second, Hz=hertz, kHz=kilohertz,
    MHz=megahertz, GHz=gigahertz, dB=decibel, kB=kilobyte, KB=kilobyte, MB=megabyte, GB=gigabyte,
    TB=terabyte, KiB=kibibyte, MiB=mebibyte, GiB=gibibyte, kbps=kilobit per second,
    Mbps=megabit per second, Gbps=gigabit per second, V=volt, kV=kilovolt, mA=milliamp,
    mAh=milliamp hour, W=watt, kW=kilowatt, MW=megawatt, GW=gigawatt, kWh=kilowatt hour, Ω=ohm,
    kJ=kilojoule, cal=calorie, kcal=kilocalorie, Pa=pascal, kPa=kilopascal, hp=horsepower,
    psi=pound per square inch, px=pixel, hPa=hectopascal, MPa=megapascal, GPa=gigapascal,
    mbar=millibar, atm=atmosphere, mmHg=millimeter of mercury, inHg=inch of mercury, kt=knot,
    kts=knot, kn=knot, kmh=kilometer per hour, ppm=part per million, ppb=part per billion,
    cc=cubic centimeter, cl=centiliter, dl=deciliter, μl=microliter, μL=microliter, ng=nanogram,
    mol=mole, mmol=millimole, μmol=micromole, IU=international unit, mV=millivolt, μA=microamp,
    kA=kiloamp, Ah=amp hour, mW=milliwatt, Wh=watt hour, MWh=megawatt hour, GWh=gigawatt hour,
    TWh=terawatt hour, kVA=kilovolt amp, kΩ=kilohm, MΩ=megohm, μF=microfarad, nF=nanofarad,
    pF=picofarad, MJ=megajoule, eV=electron volt, keV=kilo electron volt, MeV=mega electron volt,
    GeV=giga electron volt, kN=kilonewton, Nm=newton meter, lm=lumen, lx=lux, THz=terahertz,
    dBm=decibel milliwatt, dBA=decibel, PB=petabyte, TiB=tebibyte, kbit=kilobit, Mbit=megabit,
    Gbit=gigabit, Mb=megabit, Gb=gigabit, bps=bit per second, dpi=dot per inch,
    ppi=pixel per inch, MP=megapixel, wpm=word per minute, mSv=millisievert, μSv=microsievert,
    wks=week, mos=month, deg=degree, °K=kelvin"""
)
_PLURALS = parse_table(
    """real=reais, foot=feet,
    inch=inches, penny=pence, percent=percent, per mille=per mille, yen=yen, won=won,
    yuan=yuan, lux=lux, kelvin=kelvin, horsepower=horsepower, degree celsius=degrees celsius,
    degree fahrenheit=degrees fahrenheit"""
)
# These are accepted in any case. Case distinguishes the others: mW and MW, Mb and MB.
UNITS |= {
    form: UNITS[unit]
    for unit in parse_word_set(
        "kg km lbs mph rpm Hz kHz MHz GHz kW kWh mAh hPa kPa psi kbps Mbps Gbps GB TB"
    )
    for form in (unit.lower(), unit.upper(), unit.title())
    if form not in UNITS
} | parse_table("mb=megabyte, kb=kilobyte, ug=microgram, uF=microfarad, \u2126=ohm")
# These letters are units only near a word of their subject: "seat 2A" has no amps.
_LETTER_UNITS = {
    "A": ("amp", r"\d ?V\b|amp|current|draw|fuse|charg|breaker|circuit|suppl|rated|output|volt"),
    "C": ("degree celsius", r"temp|oven|heat|bake|cool|warm|cold|\bhot\b|fever|outside|\d ?F\b"),
    "F": ("degree fahrenheit", r"temp|oven|heat|bake|cool|warm|cold|\bhot\b|fever|outside|\d ?C\b"),
    "K": ("kelvin", r"temp|heat|cool|boil|melt|warm"),
    "N": ("newton", r"force|thrust|load|tension|weigh"),
    "J": ("joule", r"energy|heat|work"),
    "t": ("tonne", r"weigh|mass|load|cargo|CO|emi[ts]"),
}
_POWERS = parse_table("²=square, 2=square, sq=square, ³=cubic, 3=cubic, cu=cubic")
_LENGTH_MARKS = {"'": "foot", '"': "inch"}
_EXTENT = re.compile("tall|long|wide|high|deep|thick|away|apart|across|from|above|below|were")
_LABELS = parse_word_set("seat row room gate apt apartment figure")
_NOT_NOUNS = parse_word_set("a an and at by each for in of on or per the to")

_UNIT = build_alternation(UNITS)
_CURRENCY = build_alternation(_CURRENCIES)
_SCALE = (
    rf"(?: (?:thousand|[mb]illion|trillion|lakhs?|crores?)|{build_alternation(_SCALES)}){TOKEN_END}"
)
_PERIODS = parse_table("d=day, y=year")
_PER = (
    rf"(?:(?:/| per )(?P<per>{_UNIT}|[dy]|second|minute|hour|day|week|month|year|night|person)"
    rf"(?P<per_power>[²³]|(?<=[mt])[23])?{TOKEN_END})?"
)


def _inflect_unit(singular: str, is_singular: bool) -> str:
    if is_singular or singular.endswith("hertz"):
        return singular
    head, *tail = re.split("(?= per | of )", singular)
    return _PLURALS.get(singular) or _PLURALS.get(head, f"{head}s") + "".join(tail)


def _verbalize_quantity(number: str, unit: str, is_singular: bool = False) -> str:
    return f"{numbers.verbalize_amount(number)} {_inflect_unit(unit, is_singular or number == '1')}"


def _qualifies_noun(match: Match) -> bool:
    """Return whether the quantity modifies a noun, so that its unit is singular: "a $5 bill"."""
    next_piece = get_next_piece(match)
    return (
        get_previous_piece(match).lower() in ("a", "an")
        and bool(next_piece)
        and next_piece not in _NOT_NOUNS
    )


def _verbalize_rate(match: Match) -> str:
    if not (unit := match["per"]):
        return ""
    name, power = UNITS.get(unit) or _PERIODS.get(unit, unit), _POWERS.get(match["per_power"], "")
    return (
        f" per {name} squared" if (name, power) == ("second", "square") else f" per {power} {name}"
    )


def _verbalize_money(number: str, currency: str, scale: str, is_singular: bool) -> str:
    number = numbers.convert_continental_separators(number)
    major_unit, _, minor_unit = _CURRENCIES[currency].partition("/")
    integer_part, _, cents = number.partition(".")
    if scale or not minor_unit or len(cents) != 2:
        unit = _inflect_unit(major_unit, is_singular or (number == "1" and not scale))
        return f"{numbers.verbalize_amount(number)} {scale} {unit}"
    parts = []
    if integer_part.strip("0") or cents == "00":
        unit = _inflect_unit(major_unit, is_singular or integer_part == "1")
        parts.append(f"{numbers.verbalize_cardinal(integer_part or '0')} {unit}")
    if cents != "00":
        unit = _inflect_unit(minor_unit, is_singular or cents == "01")
        parts.append(f"{numbers.verbalize_cardinal(cents.lstrip('0'))} {unit}")
    return " and ".join(parts)


def _expand_scale(written: str | None) -> str:
    return _SCALES.get(written, written) if written else ""


def _verbalize_price(match: Match) -> str:
    currency, is_singular = match["currency"], _qualifies_noun(match)
    words = _verbalize_money(match["high"], currency, _expand_scale(match["scale"]), is_singular)
    words += _verbalize_rate(match)
    sign = "minus " if match.groupdict().get("sign") else ""
    if not match["low"]:
        return sign + words
    low = numbers.convert_continental_separators(match["low"])
    if "." in low and not match["scale"]:
        low = _verbalize_money(low, currency, "", is_singular)
    else:
        low = f"{numbers.verbalize_amount(low)} {_expand_scale(match['low_scale'])}"
    return f"{sign}{low} to {words}"


def _verbalize_measure(match: Match) -> str | None:
    unit, gap = match["unit"], match["gap"]
    number = numbers.convert_continental_separators(match["high"])
    low = numbers.convert_continental_separators(match["low"] or "")
    low = low and f"{numbers.verbalize_amount(low)} to "
    if unit == "in" and gap and not (match["dot"] and get_next_piece(match)[:1].islower()):
        return None  # "5 in 10"
    if unit == "m" and not gap and get_next_word(match) in COUNT_NOUNS:
        return f"{low}{numbers.verbalize_amount(number)} million"
    if unit == "s" and not gap and number.isdecimal() and not match["per"]:
        return None  # "in her 30s"
    if len(unit) == 1 and unit.isupper() and match["dot"] and get_next_piece(match)[:1].isupper():
        return None  # "12 W. Main Street"
    is_singular = (number == "1" and not match["low"]) or gap == "-" or _qualifies_noun(match)
    is_singular = is_singular and not (match["scale"] and gap != "-")
    count = numbers.verbalize_amount(number) + (match["scale"] or "")
    name = UNITS[unit]
    if not number[-1].isdecimal() or "/" in number:
        is_proper_fraction = " and " not in count and not match["low"]
        is_singular = is_singular or is_proper_fraction
        if is_proper_fraction and unit != "%":
            count += " of an" if name.startswith(("i", "o", "hour")) else " of a"
    power = _POWERS.get(match["power"] or match["prefix"], "")
    period = get_final_period(match) if unit in DOTTED_UNITS else "."
    unit_words = f"{power} {_inflect_unit(name, is_singular)}{_verbalize_rate(match)}"
    return f"{low}{count} {unit_words}{period if match['dot'] else ''}"


def _verbalize_letter_unit(match: Match) -> str | None:
    name, subject = _LETTER_UNITS[match[2]]
    if get_next_piece(match).istitle() or not re.search(
        f"(?i){subject}", get_left_context(match) + get_right_context(match)
    ):
        return None
    if get_previous_piece(match).lower() in _LABELS:
        return None
    return _verbalize_quantity(match[1], name, _qualifies_noun(match))


def _verbalize_marked_length(match: Match) -> str | None:
    """Verbalize a length such as 12" or 20', unless the mark closes a quotation."""
    number, mark = match.groups()
    left_context = match.string[max(0, match.start() - 2000) : match.start()]
    is_in_quotation = re.search(rf"(?<![^\s(\[—]){mark}(?!\s)(?:[^{mark}]|\b'\b)*+$", left_context)
    precedes_speaker = get_next_piece(match) in ("said", "he", "she", "they", "I", "asked")
    if is_in_quotation or precedes_speaker or re.fullmatch(r"\d{4,}", number):
        return None
    precedes_noun = re.fullmatch(r"[a-z]{4,}\W?", get_next_piece(match)) and not _EXTENT.match(
        get_next_piece(match)
    )
    is_singular = bool(number == "1" or precedes_noun or _qualifies_noun(match) or "/" in number)
    return f"{numbers.verbalize_amount(number)} {_inflect_unit(_LENGTH_MARKS[mark], is_singular)}"


def _verbalize_height(match: Match) -> str:
    return f"{_verbalize_quantity(match[1], 'foot')} {_verbalize_quantity(match[2], 'inch')}"


def _verbalize_angle(match: Match) -> str:
    parts = zip(match.group(1, 2, 3), ("degree", "minute", "second"), strict=True)
    words = (
        _verbalize_quantity(re.sub(r"^0+(?=\d)", "", number), unit)
        for number, unit in parts
        if number
    )
    return f"{' '.join(words)} {COMPASS_NAMES.get(match[4], '')}"


_PRICE = rf"(?:{COMMA_DECIMAL}|[1-9]\d{{0,2}}(?:\.\d{{3}}){{2,6}}(?!\d)|{DECIMAL})"
_LOW = rf"(?:(?P<low>{_PRICE})(?P<low_scale>{_SCALE})?(?:-| – )(?:{_CURRENCY})?)?"
_HIGH = rf"(?P<high>{_PRICE})(?P<scale>{_SCALE})?"

PRICE_RULES = [
    NormalizationRule(
        rf"(?P<currency>{_CURRENCY}) ?(?P<sign>[-−])?{_LOW}{_HIGH}{_PER}", _verbalize_price
    ),
    NormalizationRule(
        rf"{_LOW}{_HIGH} ?(?P<currency>{_CURRENCY})(?! ?\d){TOKEN_END}{_PER}", _verbalize_price
    ),
]
MEASURE_RULES = [
    NormalizationRule(
        r"(\d{1,3})° ?([0-5]?\d(?:\.\d{1,9})?)'(?: ?([0-5]?\d(?:\.\d{1,9})?)(?:\"|''))?"
        rf"(?: ?([NESW]){TOKEN_END})?",
        _verbalize_angle,
    ),
    NormalizationRule(rf"(\d)' ?({AMOUNT})(?:\"|'')", _verbalize_height),
    NormalizationRule(
        rf"(?:(?!{numbers.FRACTION})(?P<low>{COMMA_DECIMAL}|{DECIMAL})%?(?:-| – ))?"
        rf"(?P<high>{COMMA_DECIMAL}|{AMOUNT})"
        r"(?P<scale> (?:thousand|[mb]illion|trillion))?"
        rf"(?P<gap>[ -]?)(?:(?P<prefix>sq|cu)\.? ?)?(?P<unit>{_UNIT})"
        rf"(?P<power>(?<=[mtn])[²³23])?(?![⁻⁺]){TOKEN_END}(?!'\w){_PER}(?P<dot>\.(?!\w))?",
        _verbalize_measure,
    ),
    NormalizationRule(
        rf"({DECIMAL}) ?({build_alternation(_LETTER_UNITS)}){TOKEN_END}(?!['-]|\.\w)",
        _verbalize_letter_unit,
    ),
    NormalizationRule(rf"({AMOUNT})([\"'])(?![^\Wx]|')", _verbalize_marked_length),
    NormalizationRule(
        rf"({DECIMAL})(?=/[A-Za-z]{{2}}){_PER}",
        lambda match: numbers.verbalize_amount(match[1]) + _verbalize_rate(match),
    ),
]
# For text known to be a measure, where "5 in" and "30s" are not ambiguous.
BARE_MEASURE_RULES = [
    NormalizationRule(
        rf"({DECIMAL}) ?({_UNIT})",
        lambda match: _verbalize_quantity(match[1], UNITS[match[2]]),
    )
]
