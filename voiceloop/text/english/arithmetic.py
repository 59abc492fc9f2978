"""Signs, exponents and arithmetic, in which a hyphen is not a range and a slash not a date."""

import re
import unicodedata

from voiceloop.text.english import numbers
from voiceloop.text.english.numbers import DECIMAL
from voiceloop.text.rules import (
    SUPERSCRIPT,
    VULGAR_FRACTIONS,
    Match,
    NormalizationRule,
    get_left_context,
    get_right_context,
    parse_table,
)

_OPERATORS = parse_table("-=minus, –=minus, /=divided by, x=times, *=times, ·=times")
# Digits, operators, and letters that stand alone.
_EXPRESSION_CHARACTER = r"(?:[\d .,+*/×÷^()–−²³-]|(?<![A-Za-z])[a-z](?![A-Za-z]))"
_EXPRESSION_TAIL = rf"{_EXPRESSION_CHARACTER}*+(?:[=≈≠]|equals\b)?"
_QUESTION_CUE = r"(?i)\b(?:what is|what's|how much is|calculate|compute|solve) $"


def _is_arithmetic(match: Match) -> bool:
    left_context, right_context = get_left_context(match), get_right_context(match)
    head = re.match(rf"=?{_EXPRESSION_CHARACTER}*+=?", left_context[::-1])
    tail = re.match(_EXPRESSION_TAIL, right_context)
    assert head and tail
    expression = head[0][::-1] + match[0] + tail[0]
    if re.search(r"[-/]0\d|\d{3}-\d{4}", expression):
        return False  # a date or a phone number
    if range_match := re.fullmatch(r"= ?(\d+)-(\d+)\W*", expression):
        return int(range_match[1]) >= int(range_match[2])  # "n = 10-20"
    lead_in = left_context.removesuffix(head[0][::-1].lstrip())
    return bool(
        re.search(r"[=≈≠]|equals|[\d)] ?[+*×÷] ?[\d(]", expression)
        or (re.search(_QUESTION_CUE, lead_in) and not right_context[tail.end() :][:1].isalpha())
    )


def _verbalize_operation(match: Match) -> str | None:
    left_operand, sign = match.group("left", "sign")
    right_operand = re.match(r"\d+", get_right_context(match))
    is_fraction = (
        left_operand
        and right_operand
        and match[0] == f"{left_operand}/"
        and len(left_operand + right_operand[0]) <= 3
    )
    if (
        is_fraction and right_operand and float(left_operand) < int(right_operand[0])
    ) or not _is_arithmetic(match):
        return None
    return f"{numbers.verbalize_amount(left_operand) if left_operand else ''} {_OPERATORS[sign]}"


def _verbalize_coefficient(match: Match) -> str | None:
    return f"{numbers.verbalize_amount(match[1])} X" if _is_arithmetic(match) else None


def _verbalize_exponent(match: Match) -> str:
    exponent = unicodedata.normalize("NFKC", match[0]).lstrip("+")
    sign, magnitude = "minus " * exponent.startswith("−"), exponent.lstrip("−")
    left_context = get_left_context(match)
    if not sign and re.search(r"(?:\b(?:1[5-9]|20)\d\d|[A-Za-z]{3}|[^\w)]|^)$", left_context):
        return f", {numbers.verbalize_cardinal(magnitude)},"  # a footnote's mark
    name = {"2": "squared", "3": "cubed"}.get(exponent)
    return name or f"to the {sign}{numbers.verbalize_ordinal(magnitude)}"


_OPERAND = r"(?= ?(?:[-−(]?\.?\d|[a-z]\b))"

POWER_RULES = [NormalizationRule(SUPERSCRIPT, _verbalize_exponent)]
RULES = [
    NormalizationRule(
        rf"(?:(?<![^\s(\[{{=\"*×÷^/~≈<>≤≥;—])|(?<=[\d ][,x])|(?<=\D[:,?]))"
        rf"-(?=(?:[A-Z]{{0,2}}[$£€¥₹₽₩])?\.?[\d{VULGAR_FRACTIONS}])",
        lambda _: "minus",
    ),
    NormalizationRule(rf"({DECIMAL})x(?= ?[-+=])", _verbalize_coefficient),
    NormalizationRule(rf"(?P<left>{DECIMAL})(?P<sign>[-/x*·]){_OPERAND}", _verbalize_operation),
    NormalizationRule(
        rf"(?P<left>)(?:(?<=[\w)])|(?<=[\w)] ))(?P<sign>[-–/*·]){_OPERAND}", _verbalize_operation
    ),
    NormalizationRule(r"(?P<left>)(?<=[\d)] )(?P<sign>x)(?= \(?\d)", _verbalize_operation),
    NormalizationRule(
        r"\^(?=[-−]\d)|(?:(?<=\d)|(?<=\d ))\*\*(?= ?-?\d)", lambda _: "to the power of"
    ),
    NormalizationRule(r"(?<=[\d)]) ?\*(?= ?[-−(]\d)", lambda _: "times"),
]
