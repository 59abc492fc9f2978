"""Verbalization of numbers that are given as digit strings."""

import re
import unicodedata

from voiceloop.text.rules import VULGAR_FRACTIONS

# Spaces group thousands, unless two numbers are as likely: "2 500 ml bottles", "100 200 300".
_SPACE_GROUPED = (
    r"(?<!\d )(?=[1-9]\d |[1-9] \d{3} \d|\d{1,3}(?: \d{3}){0,5} 0|\d{3} \d\d[1-9] \d{3} [a-z])"
    r"[1-9]\d{0,2}(?: \d{3}){1,6}(?![\d/]|[ ,-]\d|-[a-z])"
)
_LAKHS = r"[1-9]\d?(?:,\d\d){1,4},\d{3}(?!\d)"
INTEGER = rf"(?:[1-9]\d{{0,2}}(?:[,']\d{{3}}){{1,6}}(?!\d)|{_LAKHS}|{_SPACE_GROUPED}|\d++)"
DECIMAL = rf"(?:{INTEGER}(?:\.\d++)?|(?<![\w.])\.\d++)"
# As continental Europe writes it: "1.234,5". This is ambiguous except beside a unit or a currency.
COMMA_DECIMAL = r"(?<!\d,)(?:[1-9]\d{0,2}(?:[. ]\d{3}){1,6}|\d{1,12}),\d\d?(?!,?\d)"
FRACTION = r"(?:(?:\d{1,3}[ -])?\d{1,3}/\d{1,4}(?![\d/])" rf"|(?:\d{{1,3}} ?)?[{VULGAR_FRACTIONS}])"
AMOUNT = rf"(?>{FRACTION}|{DECIMAL})"

_MAX_NUMBER_DIGITS = 21  # scale names beyond quintillions are not understood
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def spell_digits(number: str) -> str:
    """Name each digit of `number`, and ignore its other characters."""
    return " ".join(_DIGIT_NAMES[int(character)] for character in number if character.isdecimal())


def strip_group_separators(number: str) -> str:
    """Remove the thousands separators from `number`."""
    return re.sub("[,' ]", "", number)


def convert_continental_separators(number: str) -> str:
    """Rewrite a `number` such as "1.234,5" or "1.234.567" with English separators."""
    is_continental = re.search(r",\d\d?$", number) or number.count(".") > 1
    return number.translate(str.maketrans(". ,", ",,.")) if is_continental else number


def verbalize_cardinal(number: str) -> str:
    """Verbalize the integer `number`, digit by digit if it has a leading zero or is too long."""
    digits = strip_group_separators(number)
    if len(digits) > (12 if digits == number else _MAX_NUMBER_DIGITS) or digits.startswith("0"):
        return spell_digits(digits)
    return _convert_to_words(int(digits), "cardinal")


def verbalize_ordinal(number: str) -> str:
    """Verbalize the integer `number` as an ordinal."""
    digits = strip_group_separators(number)
    if len(digits) > _MAX_NUMBER_DIGITS:
        return f"{spell_digits(digits[:-1])} {verbalize_ordinal(digits[-1])}"
    return _convert_to_words(int(digits), "ordinal")


def verbalize_in_pairs(number: str) -> str:
    """Verbalize a `number` of 3 or 4 digits like a year: "nineteen oh five"."""
    head, tail = number[:-2], number[-2:]
    if len(number) not in (3, 4) or number[0] == "0" or number[1:3] == "00":
        return verbalize_cardinal(number)
    return f"{verbalize_cardinal(head)} {'hundred' if tail == '00' else verbalize_digit_pair(tail)}"


def verbalize_digit_pair(number: str) -> str:
    """Verbalize the two digits of `number` like the end of a year or a time: "oh five"."""
    return f"oh {spell_digits(number[1])}" if number[0] == "0" else verbalize_cardinal(number)


def verbalize_amount(number: str) -> str:
    """Verbalize any `number` that `AMOUNT` matches."""
    if number[-1] in VULGAR_FRACTIONS:
        number = f"{number[:-1]} {unicodedata.normalize('NFKC', number[-1])}".replace("⁄", "/")
    if "/" in number:
        return verbalize_fraction(*re.findall(r"\d+", number))
    integer_part, point, decimals = number.partition(".")
    words = verbalize_cardinal(integer_part) if integer_part else ""
    return f"{words} point {spell_digits(decimals)}".strip() if point else words


def verbalize_fraction(*parts: str) -> str:
    """Verbalize `parts`: an optional integer part, a numerator and a denominator."""
    *integer_part, numerator, denominator = parts
    name = {"2": "half", "4": "quarter"}.get(denominator) or verbalize_ordinal(
        denominator
    ).removeprefix("one ")
    if int(denominator) < 2 or (
        int(denominator) > 20 and int(denominator) not in (32, 64, 100, 1000)
    ):
        words = f"{verbalize_cardinal(numerator)} over {verbalize_cardinal(denominator)}"
    elif numerator == "1":
        words = f"{'one' if not integer_part else 'an' if name[0] == 'e' else 'a'} {name}"
    else:
        words = f"{verbalize_cardinal(numerator)} {pluralize_number(name)}"
    return f"{verbalize_cardinal(integer_part[0])} and {words}" if integer_part else words


def pluralize_number(words: str) -> str:
    """Pluralize the last of the number `words`: "halves", "sixties"."""
    if words.endswith("half"):
        return words[:-1] + "ves"
    if words.endswith("y"):
        return words[:-1] + "ies"
    return words + ("es" if words.endswith("x") else "s")


def _convert_to_words(number: int, form: str) -> str:
    # Imported late: it loads every language, which would slow down text without numbers.
    from num2words import num2words

    return " ".join(
        word for word in re.findall(r"\w+", num2words(number, to=form)) if word != "and"
    )
