"""What a raised number means: a power, a numerator, cents, or a note's marker."""

import re

from selectolax.lexbor import LexborNode

_SUPERSCRIPT_DIGITS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
_NUMBERS_PATTERN = re.compile(r"\[?\d+([,–-] ?\d+)*\]?|[-−]\d+|[*†‡§]+")
_PRICE_PATTERN = re.compile(r"[$£€¥] ?[\d,.]*\d\Z")
# A number that is no year, a variable, a unit or a formula in brackets.
_POWER_BASE_PATTERN = re.compile(
    r"((?<![\d,])(?!(1\d|20)\d\d\Z)[\d,.]*\d|(?<![^\W\d]|['’])([^\W\d]|[ckmdµμn]m|ft|in|yd|mi|mc|πr"
    r"|sin|cos|tan|sec|mol|kg)|[-+−*/=] ?\w+\))\Z"
)
_ELEMENT_SYMBOL_PATTERN = re.compile(
    r"(?!(A|I|O|He|In|As|At|Be|No|So|It|If|On|To|We)\b)[A-Z][a-z]?\b"
)


def read_superscript(node: LexborNode, preceding_text: str) -> str | None:
    """Return the text for the `<sup>` element `node`, or None if it is not a number.

    `preceding_text` is the end of its block so far.
    """
    number = node.text().strip()
    if not _NUMBERS_PATTERN.fullmatch(number):
        return None
    following_text = node.next.text() if node.next is not None else ""
    if not re.fullmatch(r"[-−]?\d+", number):
        return ""
    if following_text.strip() in ("/", "⁄") or re.match(r"[/⁄]\d", following_text):
        return f" {number}"
    if _PRICE_PATTERN.search(preceding_text):
        return f".{number}" if len(number) == 2 and number.isdecimal() else ""
    if _POWER_BASE_PATTERN.search(preceding_text) or not number.isdecimal():
        return number.translate(_SUPERSCRIPT_DIGITS)
    is_isotope = not preceding_text[-1:].strip() and _ELEMENT_SYMBOL_PATTERN.match(following_text)
    return f"{number} " if is_isotope else ""
