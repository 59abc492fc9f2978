"""URLs, email addresses, paths and file names."""

import re

from voiceloop.text.english import capitals, numbers
from voiceloop.text.english.characters import SYMBOLS
from voiceloop.text.rules import TOKEN_END, Match, NormalizationRule, parse_table, parse_word_set

SYMBOL_NAMES = (
    SYMBOLS
    | parse_table(
        r""".=dot, /=slash, \=backslash, -=dash, _=underscore, :=colon, ;=semicolon, ~=tilde,
        ?=question mark, !=exclamation mark, *=star, '=apostrophe, "=quote, $=dollar,
        (=open bracket, )=close bracket"""
    )
    | {",": "comma"}
)
_INITIALISMS = parse_word_set("io ai uk us ca de eu au edu api url")
_DOMAINS_AND_EXTENSIONS = (
    "com|org|net|edu|gov|info|io|ai|dev|app|co|uk|ca|de|fr|eu|au|ru|tv"
    "|txt|pdf|csv|html|json|yaml|py|js|md|docx?|png|jpe?g|wav|zip|exe"
    "|xlsx?|pptx?|xml|yml|toml|ini|cfg|css|php|gif|svg|mp[34]|flac|ogg|epub|tar|gz|biz|xyz|jp|cn|nl|nz"
)
_HOST = r"(?:[A-Za-z\d-]{1,63}+\.){1,8}"
# An address never includes the punctuation that follows it in a sentence.
_PATH = r"(?:[^\s<>\"—]*[A-Za-z\d/])?"


def _verbalize_address(match: Match) -> str:
    address = re.sub(r"(?i)^https?://", "", match[0]).rstrip("/")
    return " ".join(
        map(_verbalize_part, re.findall(r"[A-Z]?[a-zéñ]+|[A-Z]+(?![a-z])|\d+|.", address))
    )


def _verbalize_part(part: str) -> str:
    if part.isdecimal():
        return numbers.spell_digits(part)
    if part[0].isascii() and part.isalpha():
        should_spell = (
            len(part) == 1 or part.lower() in _INITIALISMS or not capitals.has_vowel(part)
        )
        return capitals.spell_letters(part) if should_spell else part.lower()
    return SYMBOL_NAMES.get(part, part.lower())


RULES = [
    NormalizationRule(rf"(?i:(?:https?|ftp|file):///?|www\.)[A-Za-z\d]{_PATH}", _verbalize_address),
    NormalizationRule(
        rf"[A-Za-z\d][\w.+&%-]{{0,63}}+@{_HOST}[A-Za-z]{{2,24}}(?:/{_PATH})?", _verbalize_address
    ),
    NormalizationRule(
        rf"{_HOST}(?:{_DOMAINS_AND_EXTENSIONS}){TOKEN_END}(?::\d{{2,5}})?(?:/{_PATH})?",
        _verbalize_address,
    ),
    NormalizationRule(
        r"(?<!\S)(?:[A-Za-z]:\\|~/|/(?=[\w.-]{2,60}/\w))" + _PATH, _verbalize_address
    ),
    NormalizationRule(rf"\.NET{TOKEN_END}", _verbalize_address),
    NormalizationRule(
        rf"(?<![^\s(\"'])\.(?:[Nn]et|env|gitignore|{_DOMAINS_AND_EXTENSIONS}){TOKEN_END}",
        _verbalize_address,
    ),
]
