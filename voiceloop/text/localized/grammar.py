"""The grammatical forms that numbers and their nouns take, and the context that selects them."""

import re
from typing import NamedTuple

from voiceloop.text.rules import (
    SUPERSCRIPT_DIGITS,
    VULGAR_FRACTIONS,
    Match,
    get_left_context,
    get_right_context,
    parse_table,
)

LETTER = rf"[^\W\d_{SUPERSCRIPT_DIGITS}{VULGAR_FRACTIONS}]"
WORD_END = rf"(?!{LETTER})"
RANGE_DASH = "(?:-| – )"

MASCULINE, FEMININE, NEUTER, PLURAL = "masculine", "feminine", "neuter", "plural"
NOMINATIVE, GENITIVE, DATIVE, ACCUSATIVE = "nominative", "genitive", "dative", "accusative"
INSTRUMENTAL, PREPOSITIONAL = "instrumental", "prepositional"

# The singular, then any paucal, then the plural. An invariable noun has one form.
NounForms = tuple[str, ...]

_PREVIOUS_WORD = re.compile(rf"""(?<!{LETTER})({LETTER}++)[.']? ?["(]?$""")
_NEXT_WORD = re.compile(rf" ?({LETTER}+)")


class Inflection(NamedTuple):
    """The form of a number. Without a `gender`, it is the form for counting: "eins", "uno"."""

    gender: str = ""
    case: str = NOMINATIVE


COUNTING = Inflection()


class Neighbors(NamedTuple):
    """The words beside a match. Each is empty if punctuation or a number is there."""

    previous_word: str = ""  # in lower case
    next_word: str = ""  # as written


class Currency(NamedTuple):
    """The names of a currency and of its hundredth part."""

    major: NounForms
    minor: NounForms


def get_neighbors(match: Match) -> Neighbors:
    """Return the words before and after `match`."""
    previous_match = _PREVIOUS_WORD.search(get_left_context(match))
    next_match = _NEXT_WORD.match(get_right_context(match))
    return Neighbors(
        previous_match[1].lower() if previous_match else "", next_match[1] if next_match else ""
    )


def parse_nouns(entries: str) -> dict[str, NounForms]:
    """Parse comma-separated `entries` of the form `symbol other_symbol=singular/plural`.

    A symbol that ends in a dot is also listed without it.
    """
    return {
        variant: tuple(forms.split("/"))
        for symbols, forms in parse_table(entries).items()
        for symbol in symbols.split()
        for variant in (symbol, symbol.removesuffix("."))
    }


def parse_currencies(entries: str) -> dict[str, Currency]:
    """Parse `entries` as `parse_nouns` does, with a colon between the major and the minor forms."""
    currencies = {}
    for symbol, forms in parse_nouns(entries).items():
        major, _, minor = "/".join(forms).partition(":")
        currencies[symbol] = Currency(
            tuple(major.split("/")), tuple(minor.split("/")) if minor else ()
        )
    return currencies
