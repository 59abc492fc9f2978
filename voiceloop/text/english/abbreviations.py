"""Abbreviations and initials, and whether a dot after one also ends the sentence."""

import re

from voiceloop.text.english import capitals
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    get_next_piece,
    get_previous_piece,
    get_right_context,
    parse_table,
    parse_word_set,
)

MONTHS = parse_table(
    """Jan=january, Feb=february, Mar=march, Apr=april, May=may, Jun=june, Jul=july, Aug=august,
    Sep=september, Sept=september, Oct=october, Nov=november, Dec=december"""
)
DOTTED_UNITS = parse_word_set(
    "ft yd yds mi oz lb lbs gal qt tsp tbsp sec min hr hrs yr yrs sq cu in"
)
COUNT_NOUNS = parse_word_set(
    """people men women children users viewers views customers copies followers subscribers
    residents voters votes visitors downloads homes households jobs workers students units years
    dollars euros pounds rows records tokens parameters others more"""
)

# These precede another word, so their dot never ends a sentence.
_PREFIX_ABBREVIATIONS = parse_table(
    """Mr=mister, Mrs=missus, Ms=miz, Messrs=messers, Mme=madame, Prof=professor, Rev=reverend,
    Hon=honorable, Fr=father, Gen=general, Col=colonel, Maj=major, Capt=captain, Lt=lieutenant,
    Sgt=sergeant, Cpl=corporal, Pvt=private, Adm=admiral, Cmdr=commander, Gov=governor,
    Sen=senator, Rep=representative, Pres=president, Supt=superintendent, Det=detective,
    Insp=inspector, Drs=doctors, Mt=mount, Ft=fort, e.g=for example, i.e=that is, cf=compare,
    vs=versus, viz=namely, approx=approximately, esp=especially, incl=including"""
)
_SUFFIX_ABBREVIATIONS = (
    parse_table(
        """etc=et cetera, Jr=junior, Sr=senior, Esq=esquire, Inc=incorporated, Ltd=limited,
        Co=company, Corp=corporation, Bros=brothers, Dept=department, dept=department,
        Univ=university, Assn=association, govt=government, Ave=avenue, Blvd=boulevard, Rd=road,
        Ln=lane, Hwy=highway, Sq=square, misc=miscellaneous, asst=assistant, Ph.D=P H D,
        Mon=monday, Tue=tuesday, Tues=tuesday, Thu=thursday, Thur=thursday, Thurs=thursday,
        Fri=friday, Calif=california, Fla=florida, tsp=teaspoon, tbsp=tablespoon, lbs=pounds,
        oz=ounces, hrs=hours, yrs=years"""
    )
    | MONTHS
)
# These are also ordinary words or letters, so they are expanded only before a number.
_NUMBER_LABELS = parse_table(
    """no=number, nos=numbers, vol=volume, vols=volumes, ch=chapter, chap=chapter, fig=figure,
    figs=figures, p=page, pp=pages, sec=section, art=article, para=paragraph, eq=equation,
    apt=apartment, ste=suite, ext=extension, tel=telephone, est=established, c=circa, ca=circa,
    op=opus, rs=rupees, v=version"""
)
_AMBIGUOUS_WEEKDAYS = parse_table("Wed=wednesday, Sat=saturday, Sun=sunday")
# The expansions before a name and after one.
_TITLE_OR_STREET = {"St": ("saint", "street"), "Dr": ("doctor", "drive")}
_DOT_OPTIONAL = parse_word_set(
    """Mr Mrs Ms Messrs Mme Prof Capt Lt Sgt Cpl Mt Jr Sr Inc Ltd Corp Dept dept govt Blvd Rd Hwy
    etc vs e.g i.e approx Ph.D tsp tbsp lbs oz hrs yrs St Dr"""
)
_SLASH_ABBREVIATIONS = parse_table(
    "w/o=without, w/=with, c/o=care of, n/a=N A, and/or=and or, &c=et cetera"
)
# Words that are capitalised only at the start of a sentence.
_SENTENCE_OPENERS = parse_word_set(
    """A After All Also Although An And Are As At Because Before Both But By Can Did Do Does Each
    Every For From Have He Her Here His How However I If In Is It Its Let Many Meanwhile Most My No
    Nobody Not Now On Once One Our Please She Since So Some Still That The Their Then There These
    They This Those Today Was We Were What When Where Which While Who Why With Yes Yet You Your"""
)
_NOT_NAMES = _SENTENCE_OPENERS | parse_word_set(
    "Ask Call Dear Meet See Tell Thank Visit To Near Of Mount Port"
)
_ANSWER_CUES = parse_word_set(
    "say says said saying answered replied voted shouted oh well sadly yes"
)
_INITIALISMS = parse_word_set("MS MT SR RD LT CPL")
_DOTTED_LETTERS = r"(?:[A-Za-z]\.){1,7}[A-Za-z]"


def list_expansions(stem: str) -> list[str]:
    """List every expansion of the abbreviation `stem`, regardless of context."""
    key = _make_lookup_key(stem)
    expansions = (
        _PREFIX_ABBREVIATIONS.get(key),
        _SUFFIX_ABBREVIATIONS.get(key),
        _NUMBER_LABELS.get(stem.lower()),
    )
    return [*filter(None, expansions), *_TITLE_OR_STREET.get(key, ())]


def is_sentence_final_dot(previous_piece: str, stem: str, next_piece: str) -> bool:
    """Return whether the dot after `stem` is a full stop, given the adjacent pieces."""
    if not next_piece:
        return True
    if stem.lower() == "no" and _is_answer(previous_piece):
        return True
    key = _make_lookup_key(stem)
    if (
        key in _PREFIX_ABBREVIATIONS
        or stem == "v"
        or _is_number_label(stem, next_piece)
        or _is_weekday(stem, next_piece)
    ):
        return False
    if key in _TITLE_OR_STREET and not _follows_name(previous_piece):
        return False
    if (
        stem == "I"
        and previous_piece.islower()
        and previous_piece not in ("by", "of", "from", "with", "to")
    ):
        return True  # the pronoun
    if stem == "in":
        return not (previous_piece[-1:].isdecimal() and next_piece[0].islower())
    if key == "etc" and next_piece.istitle():
        return True
    is_abbreviation = (
        key in _SUFFIX_ABBREVIATIONS
        or key in _TITLE_OR_STREET
        or stem in DOTTED_UNITS
        or stem == "al"
    )
    initials = re.fullmatch(rf"[A-Z]|[\d:]{{0,5}}{_DOTTED_LETTERS}", stem)
    return (
        _is_sentence_opener(next_piece) if (is_abbreviation and stem != "May") or initials else True
    )


def get_final_period(match: Match) -> str:
    """Return "." if the dot of the abbreviation in `match` also ends the sentence, or else ""."""
    right_context = get_right_context(match).lstrip("\"')]")
    ends_list = match[0].lower() == "etc." and re.match(r" [A-Z][a-z]", right_context)
    return (
        "."
        if not right_context
        or ends_list
        or (right_context[0] == " " and _is_sentence_opener(right_context[1:]))
        else ""
    )


def _is_sentence_opener(next_piece: str) -> bool:
    word = re.match(r"[\"'(\[]?([A-Z][a-z]*+)(?![.\w])", next_piece)
    return word is not None and word[1] in _SENTENCE_OPENERS


def _make_lookup_key(stem: str) -> str:
    """Return the table key for `stem`, which may be in upper case or title case."""
    forms = (stem, stem.title(), stem.lower()) if stem[:1].isupper() else (stem,)
    return next(
        (
            form
            for form in forms
            if form in _PREFIX_ABBREVIATIONS
            or form in _SUFFIX_ABBREVIATIONS
            or form in _TITLE_OR_STREET
        ),
        stem,
    )


def _is_number_label(stem: str, next_piece: str) -> bool:
    is_initial = len(stem) == 1 and stem.isupper()
    number_match = re.match(r"[A-Z]{0,2}\(?\d|[IVX]{2,6}\b", next_piece)
    return stem.lower() in _NUMBER_LABELS and not is_initial and number_match is not None


def _is_answer(previous_piece: str) -> bool:
    """Return whether a "no" after `previous_piece` is the word, even if a number follows."""
    return previous_piece.lower().rstrip(",:") in _ANSWER_CUES or previous_piece.endswith("?")


def _precedes_count(match: Match) -> bool:
    """Return whether a count follows `match`, as in "no. 5 people came"."""
    count_match = re.match(r" (?!1 )[\d,]+ ([a-z]+)", get_right_context(match))
    return count_match is not None and count_match[1] in COUNT_NOUNS


def _is_weekday(stem: str, next_piece: str) -> bool:
    return stem in _AMBIGUOUS_WEEKDAYS and (next_piece[:1].isdecimal() or next_piece[:3] in MONTHS)


def _follows_name(previous_piece: str) -> bool:
    if re.fullmatch(r"\d+(?:st|nd|rd|th)", previous_piece):
        return True
    return (
        previous_piece.isalpha() and previous_piece.istitle() and previous_piece not in _NOT_NAMES
    )


def _expand_abbreviation(match: Match) -> str | None:
    stem, dot = match.group(1, 2)
    next_piece = get_next_piece(match) or match.string[match.end() : match.end() + 1]
    if stem.lower() == "no" and (_is_answer(get_previous_piece(match)) or _precedes_count(match)):
        return None
    if dot and _is_number_label(stem, next_piece):
        return _NUMBER_LABELS[stem.lower()]
    if dot and _is_weekday(stem, next_piece):
        return _AMBIGUOUS_WEEKDAYS[stem]
    if stem == "v" and get_previous_piece(match).istitle() and next_piece[:1].isupper():
        return "versus"
    if stem == "al" and dot and get_previous_piece(match) == "et":
        return "al" + get_final_period(match)
    key = _make_lookup_key(stem)
    if key == "Jan" and get_previous_piece(match).lower() not in ("in", "of", "since", "until"):
        return None  # the name; beside a number, the date rules have matched it
    if key == "May" or (not dot and (key not in _DOT_OPTIONAL or stem in _INITIALISMS)):
        return None
    if key != stem and stem.isupper() and key not in _DOT_OPTIONAL and not next_piece.isupper():
        return None  # "emits CO."
    if key in _TITLE_OR_STREET:
        precedes_name = next_piece[:1].isupper() and not _is_sentence_opener(next_piece)
        is_title = not _follows_name(get_previous_piece(match)) or (precedes_name and key == "Dr")
        return _TITLE_OR_STREET[key][not is_title] + (
            get_final_period(match) if dot and not is_title else ""
        )
    if key in _PREFIX_ABBREVIATIONS:
        return _PREFIX_ABBREVIATIONS[key]
    if key not in _SUFFIX_ABBREVIATIONS:
        return None
    return _SUFFIX_ABBREVIATIONS[key] + (match[3] or (get_final_period(match) if dot else ""))


def _spell_dotted_letters(match: Match) -> str:
    letters = " ".join(filter(str.isalpha, match[1].upper()))
    return letters + (get_final_period(match) if match[2] else "")


def _spell_possessive_letters(match: Match) -> str:
    return capitals.spell_plural(match[1].replace(".", ""))


def _verbalize_initial(match: Match) -> str:
    if match[1] == "I" and is_sentence_final_dot(
        get_previous_piece(match), "I", get_next_piece(match) or "x"
    ):
        return "I."
    return match[1] + get_final_period(match)


RULES = [
    NormalizationRule(
        rf"(?i:w/o|w/|c/o|n/a|and/or|&c){TOKEN_END}",
        lambda match: _SLASH_ABBREVIATIONS.get(match[0].lower()),
    ),
    NormalizationRule(
        r"([eE]\.g|[iI]\.e|Ph\.D|[A-Za-z]{1,6}+)(?!['éñ]|[A-Za-z])(\.?)((?<=\.)'s\b)?",
        _expand_abbreviation,
    ),
    NormalizationRule(rf"({_DOTTED_LETTERS})\.?'s{TOKEN_END}", _spell_possessive_letters),
    NormalizationRule(rf"({_DOTTED_LETTERS}){TOKEN_END}(\.?)", _spell_dotted_letters),
    NormalizationRule(r"(?<!\w)([A-Z])\.", _verbalize_initial),
]
