"""The phones of English words that espeak misreads."""

import re

from voiceloop.text.ipa import append_s_suffix
from voiceloop.text.rules import parse_table

# espeak spells interjections that have no vowel letter. A long sound is a repeated phone, because
# every voice's inventory has the short one.
_INTERJECTION_PHONES = {
    "s+h+": "ʃ ʃ",
    "h+m+": "h ə m",
    "m{3,}": "ə m m",
    "m+h+m+": "ə m h ˈʌ m",
    "ps+t": "p s s t",
    "br{2,}": "b ˈɜː",
    "gr{2,}": "ɡ ˈɜː",
    "z{3,}": "z z",
    "pf+t": "p f t",
    "tsk": "t ˈɪ s k",
    "nth": "ˈɛ n θ",
}
_INTERJECTION = re.compile(
    "(?!ss+h$)(?:" + "|".join(f"({pattern})" for pattern in _INTERJECTION_PHONES) + ")"
)
# espeak reads "xi" and "vi" as Roman numerals, and the others by English spelling rules.
_WORD_PHONES = parse_table(
    """xi=ʃ ˈiː, vi=v ˈaɪ, li=l ˈiː, qi=tʃ ˈiː, xu=ʃ ˈuː, zhou=dʒ ˈoʊ, xiao=ʃ ˈaʊ, cai=t s ˈaɪ,
    nguyen=w ˈɪ n, niamh=n ˈiː v, joaquin=w ɑː k ˈiː n, guillermo=ɡ i j ˈɛ ɹ m oʊ,
    jalapeño=h ˌɑː l ə p ˈeɪ n j oʊ, jalapeno=h ˌɑː l ə p ˈeɪ n j oʊ, json=dʒ ˈeɪ s ə n"""
)


def get_phone_override(word: str) -> tuple[str, ...]:
    """Return the phones of the lower-case `word`, or an empty tuple to leave it to espeak."""
    # A short stem with a bare s is another word: "vis".
    stem = word.removesuffix("'s") if len(word) < 5 else re.sub("'?s$", "", word)
    if stem not in _WORD_PHONES:
        return get_interjection_phones(word)
    phones = tuple(_WORD_PHONES[stem].split())
    return phones if stem == word else append_s_suffix(phones)


def get_interjection_phones(word: str) -> tuple[str, ...]:
    """Return the phones of `word`, or an empty tuple if it is not a vowelless interjection."""
    match = _INTERJECTION.fullmatch(word)
    if not (match and match.lastindex):
        return ()
    return tuple(list(_INTERJECTION_PHONES.values())[match.lastindex - 1].split())
