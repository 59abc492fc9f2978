"""Words and letters, and whether an upper-case word is spelled or pronounced."""

import re

from voiceloop.text.english import phone_overrides
from voiceloop.text.rules import (
    Match,
    NormalizationRule,
    get_next_piece,
    get_previous_piece,
    get_right_context,
    parse_word_set,
)

_INITIALISMS = parse_word_set(
    """AI API ATM BBC CEO CIA DNA ESPN EU FAQ FBI HIV IBM ID IEEE IRS MIT NAACP NCAA NYSE OK UCLA
    UFO UK UN URL USA USB USDA USSR UEFI ASAP IMDB OECD IOU UTC"""
)
_ACRONYMS = parse_word_set(
    "NASA NATO COVID NASDAQ ASCII JSON JPEG FIFA GIF PIN RAM ROM SIM LAN ZIP"
)
# Short upper-case words are spelled, except for these, whose case is emphasis.
_SHORT_WORDS = parse_word_set(
    """ACT ADD AGE AGO AIR ALL AM AN AND ANY ARE ART AS ASK AT BAD BE BED BIG BOX BOY BUT BUY BY CAN
    CAR CAT CRY CUT DAY DID DIE DO DOG DRY EAT END EYE FAR FEW FIX FLY FOR FOX FUN GET GO GOD GOT
    HAD HAS HE HER HEY HI HIM HIS HOT HOW ICE IF IN IS ITS JOB KEY LAW LET LIE LOT LOW MAN MAY ME
    MEN MY NEW NO NOR NOT NOW OF OFF OH OLD ON ONE OR OUR OUT OWN PAY PUT RED RUN SAD SAW SAY SEA
    SEE SET SHE SIR SIT SIX SKY SO SUN TEN THE TO TOO TOP TRY TWO UP USE WAR WAS WAY WE WET WHY WIN
    WOW YES YET YOU"""
)
_ONSET = re.compile(
    r"|.|[BCFGPS]L|[BCDFGPTW]R|[CGKPRSTW]H|S[CKMNPQTW]" r"|[DT]W|[GK]N|PS|S[CPT][HLR]|[CPST]HR"
)
_CODA = re.compile(
    r"(?:[LRW]?[LMN]?.?|[CGPST]H|[CFPSX]T|CK|S[CKMP]|FF|ZZ"
    r"|[LMNRT][CPT]H|N?GH?TH?|.TH|THM|[MN][CP]T|[NR]ST)S?"
)
# An operator or an exponent, or the two spaces that a formula's invisible times sign leaves.
_VARIABLE_CUE = re.compile(r" ?(?:[!<>=]=+|[=≠≤≥×÷²³])| [-+−<>*/] |  ")
_LETTER = "A-Za-zéÉñÑ"


def spell_letters(letters: str) -> str:
    """Return `letters` as separate capitals, each of which is read by its name."""
    return " ".join(letters.upper().replace("É", "E").replace("Ñ", "N"))


def spell_plural(letters: str) -> str:
    """Spell `letters`, with a plural or possessive suffix on the last."""
    last = letters[-1].lower()
    # espeak leaves "i's" unstressed.
    return spell_letters(letters[:-1]) + (" eyes" if last == "i" else f" {last}'s")


def has_vowel(word: str) -> bool:
    """Return whether `word` has a vowel letter."""
    return re.search("[aeiouyé]", word.lower()) is not None


def _is_pronounceable(word: str) -> bool:
    clusters = re.split("[AEIOUYÉ]+", word)
    return bool(_ONSET.fullmatch(clusters[0]) and _CODA.fullmatch(clusters[-1]))


def _is_uppercase_word(piece: str) -> bool:
    word = piece.strip("\"'()[],.;:!?")
    if not word.isupper() or word in _INITIALISMS or word in _ACRONYMS:
        return False
    return word in _SHORT_WORDS or (len(word) > 3 and has_vowel(word))


def _should_spell(word: str, match: Match) -> bool:
    if word in _ACRONYMS or (
        len(word) > 2 and word != "PST" and phone_overrides.get_interjection_phones(word.lower())
    ):
        return False
    if word in _INITIALISMS or not has_vowel(word):
        return True
    if word == "US" and get_previous_piece(match) in ("the", "THE"):
        return True
    if word in _SHORT_WORDS or any(
        map(_is_uppercase_word, (get_previous_piece(match), get_next_piece(match)))
    ):
        return False
    return len(word) <= 3 or (len(word) <= 5 and not _is_pronounceable(word))


def _is_article(match: Match) -> bool:
    """Return whether an isolated "a" or "A" is the article, not the letter."""
    previous_piece, next_piece = get_previous_piece(match), get_next_piece(match)
    if match.string[match.start() - 1 : match.start()].isdecimal():
        return False
    if _VARIABLE_CUE.match(get_right_context(match)):
        return False
    if match[0] == "a":
        return not match.string.startswith(")", match.end())
    if not next_piece or next_piece in ("and", "or", "is", "to", "&"):
        return False
    opens_quote = match.string[match.start() - 1 : match.start()] in ('"', "'", "(", "—")
    starts_clause = opens_quote or not previous_piece[-1:].isalnum()
    is_in_title = previous_piece.istitle() and next_piece.istitle() and len(next_piece) > 2
    return (
        starts_clause
        or is_in_title
        or _is_uppercase_word(previous_piece)
        or _is_uppercase_word(next_piece)
    )


def _verbalize_word(match: Match) -> str:
    word = match[0]
    if len(word) == 1:
        return "a" if word in "aA" and _is_article(match) else spell_letters(word)
    if plural := re.fullmatch(r"([A-Z]{2,}+)(?:'?s|'S)", word):
        stem = plural[1]
        if _should_spell(stem, match) and word != "IT'S":
            return spell_plural(stem)
        return word.lower()
    if "'" in word:
        return word.lower()
    if word.isupper():
        return spell_letters(word) if _should_spell(word, match) else word.lower()
    if word.islower() or word.istitle() or re.match("Ma?c[A-Z]", word):
        return (
            word.lower()
            if has_vowel(word) or phone_overrides.get_interjection_phones(word.lower())
            else spell_letters(word)
        )
    parts = re.findall("[A-ZÉÑ]?[a-zéñ]+|[A-ZÉÑ]+(?![a-zéñ])", word)  # "iPhone", "PhD"
    return " ".join(spell_letters(part) if _is_initials(part) else part.lower() for part in parts)


def _expand_contracted_and(match: Match) -> str | None:
    """Expand the n of "rock 'n' roll", but not that of "the letter 'n' is"."""
    is_letter_name = get_previous_piece(match).lower() in (
        "letter",
        "an",
        "the",
        "press",
        "type",
        "or",
        "variable",
    )
    return None if is_letter_name else "and"


def _is_initials(part: str) -> bool:
    return len(part) == 1 or not has_vowel(part) or (part.isupper() and len(part) <= 4)


def _expand_optional_plural(match: Match) -> str:
    """Expand a word such as "file(s)" to its plural."""
    stem, suffix = match.groups()
    if stem.isupper():
        return spell_plural(stem)
    return (stem.removesuffix("y") if suffix == "ies" else stem).lower() + suffix


RULES = [
    NormalizationRule(r"(?<![\w'])[Tt]h'(?= ?[A-Za-z])", lambda _: "the"),
    NormalizationRule(r"([A-Za-z]{2,30}+)\((e?s|ies|ren)\)", _expand_optional_plural),
    NormalizationRule(
        r"([A-Za-z]{2,30}+)'[nN]'([A-Za-z]{2,30}+)",
        lambda match: f"{match[1]} and {match[2]}".lower(),
    ),
    NormalizationRule(r"(?<=[a-z][ -])(?:'n'?|[nN]')(?=[ -][A-Za-z])", _expand_contracted_and),
    NormalizationRule(
        r"([A-Z]{1,2})&([A-Z]{1,2})\b",
        lambda match: f"{spell_letters(match[1])} and {spell_letters(match[2])}",
    ),
    NormalizationRule(rf"[{_LETTER}]++(?:'[{_LETTER}]++)*+", _verbalize_word),
]
