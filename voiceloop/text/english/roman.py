"""Roman numerals. One that is also a word or an initialism needs a name or a label before it."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import get_final_period
from voiceloop.text.roman_numerals import NUMERAL, parse_numeral
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    get_next_piece,
    get_previous_piece,
    parse_word_set,
)

_TITLES = parse_word_set(
    "King Queen Pope Emperor Empress Tsar Czar Kaiser Sultan Pharaoh Prince Duke"
)
_RULERS = parse_word_set(
    """Albert Alexander Alfonso Benedict Boniface Carlos Catherine Charles Christian Clement
    Constantine Cyrus Darius David Edward Elizabeth Felipe Ferdinand Francis Frederick George
    Gregory Gustav Henri Henry Innocent Ivan James John Joseph Leo Leopold Louis Ludwig Mary
    Napoleon Nebuchadnezzar Nicholas Otto Paul Peter Philip Pius Ptolemy Rameses Ramses Richard
    Robert Thomas Urban Victor Wilhelm William Xerxes"""
)
_LABELS = parse_word_set(
    """act annex appendix article book bowl canto chapter class grade level mark part phase psalm
    scene section stage table title type vol. volume war"""
)
_PAGE_LABELS = parse_word_set("page pages p. pp. item figure plate")
_SMALL_NUMERAL = re.compile("[IVX]+|XL[IVX]+")  # those that espeak recognizes
_AMBIGUOUS_NUMERALS = parse_word_set("IV VI XI XX XXX")  # an IV drip, the vi editor, President Xi
_NOT_AFTER_PRONOUN = parse_word_set("of and in is has to at or died reigned ruled ended began")


def _verbalize_numeral(match: Match) -> str | None:
    numeral, possessive, dot = match.groups()
    if not numeral:
        return None
    name, title, next_piece = (
        get_previous_piece(match),
        get_previous_piece(match, 2).title(),
        get_next_piece(match),
    )
    number, is_small = str(parse_numeral(numeral)), set(numeral) <= set("IVX")
    has_title = title in _TITLES and name.isalpha() and name[0].isupper()
    has_label = name.lower() in _LABELS
    if len(numeral) == 1:
        is_initial = dot and not has_label and next_piece.istitle() and not get_final_period(match)
        may_be_pronoun = numeral == "I" and next_piece and not (dot or possessive)
        is_certain = (
            has_title or (has_label and name[0].isupper()) or next_piece in _NOT_AFTER_PRONOUN
        )
        if (
            is_initial
            or not is_small
            or not name[:1].isupper()
            or (may_be_pronoun and not is_certain)
        ):
            return None
    period = "." if dot and not next_piece[:1].islower() else ""
    if match.string.startswith((",", ";"), match.end()):
        period = ""
    has_regnal_name = title in _RULERS and name.istitle() and name.isalpha() and len(numeral) > 1
    if (
        is_small
        and not has_label
        and (has_title or has_regnal_name or name.title() in _RULERS)
        and name[0].isupper()
    ):
        return f"the {numbers.verbalize_ordinal(number)}{possessive}{period}"
    is_sequel = is_small and len(numeral) > 1 and numeral not in ("XX", "XXX") and name.istitle()
    if (has_label and (is_small or name[0].isupper())) or is_sequel:
        return f"{numbers.verbalize_cardinal(number)}{possessive}{period}"
    return None


def _verbalize_unlabelled_numeral(match: Match) -> str | None:
    """Verbalize a numeral of several letters in any case. espeak would say "roman eight"."""
    written, numeral = match[1], match[1].upper()
    if not re.fullmatch(NUMERAL, numeral) or written[1:] not in (numeral[1:], numeral[1:].lower()):
        return None
    number = str(parse_numeral(numeral))
    has_label = get_previous_piece(match).lower() in _LABELS | _PAGE_LABELS
    is_heading = not written.istitle() and match.string.rstrip(".:") == written
    is_list_marker = is_heading or (written.islower() and match.string.startswith(")", match.end()))
    if _SMALL_NUMERAL.fullmatch(numeral):
        is_ambiguous = numeral in _AMBIGUOUS_NUMERALS
        if not is_ambiguous or has_label or (is_list_marker and numeral != "XXX"):
            return numbers.verbalize_cardinal(number)
        may_be_name = numeral == "XI" or written in ("Vi", "VI")
        return None if may_be_name else " ".join(numeral)
    if written.isupper() and len(numeral) > 3:
        return (
            numbers.verbalize_in_pairs(number)
            if len(number) == 4
            else (numbers.verbalize_cardinal(number))
        )
    return None


RULES = [
    NormalizationRule(
        rf"(?<= )({NUMERAL})('s|){TOKEN_END}(?!'\w|-[a-z]|\.\w)(\.?)", _verbalize_numeral
    ),
    NormalizationRule(
        rf"(?<![\w'])((?i:[IVXLCDM]{{2,15}}+)){TOKEN_END}(?!'\w)", _verbalize_unlabelled_numeral
    ),
]
