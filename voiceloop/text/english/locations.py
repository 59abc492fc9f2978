"""Street addresses, American states and points of the compass."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import get_final_period
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    build_alternation,
    get_left_context,
    get_next_piece,
    get_right_context,
    parse_table,
    parse_word_set,
)

_STREETS = parse_table(
    """St=street, Ave=avenue, Av=avenue, Rd=road, Blvd=boulevard, Dr=drive, Ln=lane, Ct=court,
    Pl=place, Sq=square, Ter=terrace, Cir=circle, Cres=crescent, Trl=trail, Hwy=highway,
    Pkwy=parkway, Expy=expressway, Fwy=freeway, Tpke=turnpike, Plz=plaza"""
)
_NUMBER_LABELS = parse_table(
    """Apt=apartment, Ste=suite, Rm=room, Bldg=building, Fl=floor, Rte=route, Rt=route,
    Hwy=highway, Ext=extension"""
)
_STATES = parse_table(
    """AL=alabama, AK=alaska, AZ=arizona, AR=arkansas, CA=california, CO=colorado, CT=connecticut,
    DE=delaware, FL=florida, GA=georgia, HI=hawaii, ID=idaho, IL=illinois, IN=indiana, IA=iowa,
    KS=kansas, KY=kentucky, LA=louisiana, ME=maine, MD=maryland, MA=massachusetts, MI=michigan,
    MN=minnesota, MS=mississippi, MO=missouri, MT=montana, NE=nebraska, NV=nevada,
    NH=new hampshire, NJ=new jersey, NM=new mexico, NY=new york, NC=north carolina,
    ND=north dakota, OH=ohio, OK=oklahoma, OR=oregon, PA=pennsylvania, RI=rhode island,
    SC=south carolina, SD=south dakota, TN=tennessee, TX=texas, UT=utah, VT=vermont, VA=virginia,
    WA=washington, WV=west virginia, WI=wisconsin, WY=wyoming"""
)
# These are also words or academic degrees, so they are states only before a ZIP code.
_AMBIGUOUS_STATES = parse_word_set(
    "AL AR CO CT DE HI ID IN LA MA MD ME MS MT OH OK OR PA SC SD VA WA"
)
COMPASS_NAMES = parse_table("N=north, E=east, S=south, W=west")

_ANY_STREET = build_alternation([*_STREETS, *(name.title() for name in _STREETS.values()), "Way"])
_NAME = r"(?:[A-Z][A-Za-z'.]{0,20}|\d{1,3}(?:st|nd|rd|th))"
_ROAD = rf"(?:{_NAME} ){{1,3}}(?:{_ANY_STREET}|{build_alternation(map(str.lower, _STREETS))})\b"
_COMPASS_POINT = r"NNE|ENE|ESE|SSE|SSW|WSW|WNW|NNW|[NS]?[EW]|[NS]"
_BEARING_CUE = (
    r"(?i:\b(?:winds?|gusts?|breeze|swell|heading|bearing|moving|facing|direction):?"
    r"(?: (?:is|are|from|to|the|out|of))*|\d ?(?:mph|km/h|m/s|kts?|knots|km|miles|mi)) $|\d ?° ?$"
)


def _expand_street(match: Match) -> str | None:
    key, left_context = match["street"].title(), get_left_context(match)
    follows_house_number = re.search(rf"\d (?:{_NAME} ){{1,4}}$|\d(?:st|nd|rd|th) $", left_context)
    is_unambiguous = match["street"] == key and key not in ("St", "Dr", "Av", "Ter")
    if (
        not (
            follows_house_number or (is_unambiguous and re.search(r"\b[A-Z][a-z]+ $", left_context))
        )
        or get_next_piece(match) == "Maria"
    ):
        return None
    if key in ("St", "Dr") and get_next_piece(match).istitle() and not get_final_period(match):
        return None  # "In 1990 King St. John", which the abbreviation rules decide
    return _STREETS[key] + (get_final_period(match) if match["dot"] else "")


def _expand_state(match: Match) -> str | None:
    city_match = re.search(r"\b[A-Z][a-z]+(,?) $", get_left_context(match))
    precedes_zip_code = re.match(r",? \d{5}\b", get_right_context(match))
    is_in_list = re.match(r",? (?:and |or )?[A-Z]{2}\b", get_right_context(match))
    is_state = city_match and (
        precedes_zip_code
        or (city_match[1] and match[0] not in _AMBIGUOUS_STATES and not is_in_list)
    )
    return _STATES[match[0]] if is_state else None


def _expand_compass_point(match: Match) -> str | None:
    left_context, right_context = get_left_context(match), get_right_context(match)
    in_address = (re.search(r"\d $", left_context) and re.match(rf" {_ROAD}", right_context)) or (
        re.search(rf"\b(?:{_ANY_STREET})\.? $", left_context) and len(match[1]) == 2
    )
    precedes_noun = (
        re.match(r" (?:winds?|breeze|swell|corner|coast)\b", right_context) and len(match[1]) > 1
    )
    if not (in_address or precedes_noun or re.search(_BEARING_CUE, left_context)):
        return None
    *first, last = (COMPASS_NAMES[letter] for letter in match[1])
    return " ".join(first) + last + (get_final_period(match) if match[2] else "")


NUMBER_RULES = [
    NormalizationRule(
        rf"\d{{3,4}}(?= (?:{_ROAD}|(?:[A-Z][a-z.]{{1,20}} ){{0,2}}(?:North|South|East|West)\b))",
        lambda match: numbers.verbalize_in_pairs(match[0]),
    ),
    NormalizationRule(
        rf"\d{{1,5}}(?= (?:{_COMPASS_POINT})\.? {_ROAD})",
        lambda match: numbers.verbalize_cardinal(match[0]),
    ),
    NormalizationRule(
        rf"({build_alternation(_NUMBER_LABELS)})\.?(?= #?[A-Z]?\d)",
        lambda match: _NUMBER_LABELS[match[1]],
    ),
]
RULES = [
    NormalizationRule(
        rf"(?<= )(?P<street>(?i:{build_alternation(_STREETS)})){TOKEN_END}(?!')(?P<dot>\.)?",
        _expand_street,
    ),
    NormalizationRule(rf"(?<= )(?:{build_alternation(_STATES)}){TOKEN_END}(?!['-])", _expand_state),
    NormalizationRule(rf"({_COMPASS_POINT}){TOKEN_END}(?!['&]|\.\w)(\.)?", _expand_compass_point),
]
