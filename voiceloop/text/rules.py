"""Normalization rules, the context that they may read, and the syntax of their tables."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

Match = re.Match[str]
Verbalizer = Callable[[Match], str | None]

TOKEN_END = r"(?![^\W_¹²³⁰⁴-⁹])"
VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SUPERSCRIPT = f"[⁻⁺]?[{SUPERSCRIPT_DIGITS}]{{1,9}}"
# Each is passed to espeak as a word of its own, if espeak has a name for it in the language.
WORD_SYMBOLS = frozenset("%‰°$£€¥₹₽&+−×÷=^/")

_DIGIT = re.compile(rf"[\d{VULGAR_FRACTIONS}]")
_DIGIT_LOOKAHEAD_CHARS = 16  # a rule about numbers has its first digit within this many characters
_LEFT_CONTEXT_CHARS = 60
_RIGHT_CONTEXT_CHARS = 40


class NormalizationRule:
    """A pattern that is tried at the start of each token, and the function that reads a match.

    Args:
        pattern: A regular expression. To keep the time linear, each of its repeats is bounded, or
            runs possessively over one token.
        verbalize: Returns the words for a match, or None to leave it to later rules.
    """

    def __init__(self, pattern: str, verbalize: Verbalizer) -> None:
        self._source = pattern
        self.verbalize = verbalize

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """The pattern, compiled on first use so that text without digits skips the number rules."""
        return re.compile(self._source)


def apply_rules(
    text: str, list_rules: Callable[[bool], Sequence[NormalizationRule]]
) -> Iterator[tuple[int, str]]:
    """Yield the piece count and the words of each run of `text` that is read as a unit.

    Args:
        text: Pieces with one space between them. Characters that no rule matches stay as they are.
        list_rules: Returns the rules to try in order, given whether a digit is near.
    """
    position, piece_count = 0, 1
    parts: list[str] = []
    while position < len(text):
        if text[position] == " ":
            yield piece_count, "".join(parts)
            position, piece_count, parts = position + 1, 1, []
            continue
        rules = list_rules(bool(_DIGIT.search(text, position, position + _DIGIT_LOOKAHEAD_CHARS)))
        end, words = _verbalize_token(text, position, rules)
        piece_count += text.count(" ", position, end)
        parts.append(words)
        position = end
    yield piece_count, "".join(parts)


def _verbalize_token(text: str, start: int, rules: Sequence[NormalizationRule]) -> tuple[int, str]:
    for rule in rules:
        match = rule.pattern.match(text, start)
        if match and (words := rule.verbalize(match)) is not None:
            return match.end(), f" {words} "
    return start + 1, text[start]


def split_date_fields(text: str, order: str) -> tuple[str, str, str] | None:
    """Return the year, month and day of `text`, whose fields are in an `order` such as "dmy".

    A field that `order` lacks is empty. The result is None if the number of fields differs.
    """
    values = re.findall(r"\d+(?=(?:st|nd|rd|th|er|[ºª])?\b)|[^\W\d_]{3,}", text)
    if len(values) == 1 and len(order) > 1:  # no separators: 20210304
        year = len(values[0]) - 2 * (len(order) - 1)
        packed_match = re.fullmatch(
            "".join(rf"(\d{{{max(year, 2) if field == 'y' else 2}}})" for field in order), values[0]
        )
        values = list(packed_match.groups()) if packed_match else []
    if len(values) != len(order):
        return None
    fields = dict(zip(order, values, strict=True))
    return fields.get("y", ""), fields.get("m", ""), fields.get("d", "")


def parse_word_set(words: str) -> frozenset[str]:
    """Parse whitespace-separated `words`."""
    return frozenset(words.split())


def parse_table(entries: str) -> dict[str, str]:
    """Parse comma-separated `entries` of the form `written=spoken`."""
    pairs = (entry.strip().partition("=") for entry in entries.split(","))
    return {written: spoken for written, _, spoken in pairs}


def build_alternation(options: Iterable[str]) -> str:
    """Build a pattern that matches the longest of the literal `options`."""
    return "|".join(map(re.escape, sorted(options, key=lambda option: (-len(option), option))))


def get_left_context(match: Match) -> str:
    """Return a bounded window of the text before `match`."""
    return match.string[max(0, match.start() - _LEFT_CONTEXT_CHARS) : match.start()]


def get_right_context(match: Match) -> str:
    """Return a bounded window of the text after `match`."""
    return match.string[match.end() : match.end() + _RIGHT_CONTEXT_CHARS]


def get_previous_piece(match: Match, distance: int = 1) -> str:
    """Return the piece `distance` pieces before `match`, without an opening quote or bracket."""
    pieces = get_left_context(match).split()
    return pieces[-distance].lstrip("\"'([") if len(pieces) >= distance else ""


def get_next_piece(match: Match) -> str:
    """Return the piece after `match` if only a space separates them, or else an empty string."""
    right_context = get_right_context(match)
    return right_context.split(" ")[1] if right_context.startswith(" ") else ""


def get_next_word(match: Match) -> str:
    """Return the piece after `match` without its trailing punctuation."""
    return get_next_piece(match).rstrip(",.;:!?")
