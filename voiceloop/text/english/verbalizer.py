"""Apply the rules to a text, from left to right."""

from collections.abc import Iterator
from functools import cache, partial

from voiceloop.text.english import (
    abbreviations,
    addresses,
    arithmetic,
    british_rules,
    capitals,
    characters,
    codes,
    dates,
    durations,
    locations,
    quantities,
    roman,
    times,
    unitless,
)
from voiceloop.text.rules import NormalizationRule, apply_rules


def verbalize_pieces(pieces: list[str], day_first: bool) -> Iterator[tuple[int, str]]:
    """Yield the length and the words of each run of `pieces` that is read as a unit.

    Characters that no rule matches, such as punctuation, stay among the words. With `day_first`,
    3/4/2021 is in April, and the British rules apply.
    """
    text = " ".join(map(characters.fold_characters, pieces))
    return apply_rules(text, partial(_list_rules, day_first)) if pieces else iter(())


@cache
def _list_rules(day_first: bool, is_near_digit: bool) -> list[NormalizationRule]:
    """List the rules in the order in which they are tried: the most specific first."""
    number_rules = [
        *(british_rules.RULES if day_first else ()),
        *codes.RULES,
        *unitless.VERSION_RULES,
        *arithmetic.RULES,
        *dates.build_date_rules(day_first),
        *locations.NUMBER_RULES,
        *durations.RULES,
        *times.RULES,
        *quantities.PRICE_RULES,
        *quantities.MEASURE_RULES,
        *unitless.LABEL_RULES,
        *dates.YEAR_RULES,
        *unitless.RULES,
    ]
    return [
        *addresses.RULES,
        *(number_rules if is_near_digit else ()),
        *arithmetic.POWER_RULES,
        *dates.NAME_RULES,
        *locations.RULES,
        *roman.RULES,
        *abbreviations.RULES,
        *characters.RULES,
        *capitals.RULES,
    ]
