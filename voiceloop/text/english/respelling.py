"""Dictionary-style respellings, in which the stressed syllable is in capitals: `shiv-AWN`."""

import re

from voiceloop.text.rules import build_alternation, parse_table

_VOWELS = parse_table(
    """a=æ, ah=ɑː, aa=ɑː, air=ɛ ɹ, ar=ɑː ɹ, ahr=ɑː ɹ, arr=æ ɹ, aw=ɔː, au=ɔː, ay=eɪ, ai=eɪ, ey=eɪ,
    e=ɛ, eh=ɛ, ee=iː, ea=iː, eer=ɪ ɹ, ear=ɪ ɹ, er=ɜː, err=ɛ ɹ, ew=j uː, eye=aɪ, i=ɪ, ih=ɪ, ie=aɪ,
    igh=aɪ, ir=ɜː, ire=aɪ ɚ, irr=ɪ ɹ, oh=oʊ, oa=oʊ, oe=oʊ, oi=ɔɪ, oy=ɔɪ, oo=uː, ooh=uː,
    oor=ʊ ɹ, or=ɔː ɹ, ore=ɔː ɹ, ow=aʊ, ou=aʊ, u=ʌ, uh=ʌ, ue=uː, ur=ɜː, uu=ʊ, ə=ə, ər=ɚ"""
)
_REDUCED_VOWELS = parse_table("ʌ=ə, ɜː=ɚ, iː=i")
_CONSONANTS = {letter: letter for letter in "bdfhklmnpstvwz"} | parse_table(
    """c=k, ch=tʃ, tch=tʃ, ck=k, dh=ð, g=ɡ, gh=ɡ, j=dʒ, kh=k, ng=ŋ, nk=ŋ k, ph=f, q=k, qu=k w, r=ɹ,
    sh=ʃ, th=θ, wh=w, x=k s, y=j, zh=ʒ"""
)
# Informal spellings, rewritten to those of the tables.
_SUBSTITUTIONS = [
    (r"c(?=[eiy])", "s"),
    (r"(?<![aeiou])a([^aeiouhrwy])e$", r"ay\1"),  # "kate"
    (r"(?<![aeiou])[iy]([^aeiouhrwy])e$", r"igh\1"),  # "mike"
    (r"(?<![aeiou])o([^aeiouhrwy])e$", r"oh\1"),  # "rose"
    (r"^([^aeiouə]+)y(?:e$|(?![aeiouə]))", r"\1igh"),  # "nye", "my"
    (r"(?<![aeiou])o$", "oh"),
    (r"([^aeiour])\1", r"\1"),
]


def parse_respelling(word: str, lot_vowel: str = "ɑː") -> tuple[str, ...]:
    """Return the phones of `word`, or an empty tuple if it is not a respelling with stress.

    Such a respelling has hyphens between syllables of one vowel each, some in upper case and some
    in lower case. A single capital is a letter's name, as in "T-shirt", and marks no stress.
    `lot_vowel` is the phone of a short o.
    """
    syllables = word.split("-")
    stresses = [len(syllable) > 1 and syllable.replace("ə", "").isupper() for syllable in syllables]
    if all(stresses) or not any(stresses) or re.search(r"\b[A-Z]\b", word):
        return ()
    phones_by_syllable = [
        _parse_syllable(syllable.lower(), is_stressed, lot_vowel)
        for syllable, is_stressed in zip(syllables, stresses, strict=True)
    ]
    return tuple(" ".join(phones_by_syllable).split()) if all(phones_by_syllable) else ()


def _parse_syllable(syllable: str, is_stressed: bool, lot_vowel: str) -> str:
    """Return space-separated phones, or an empty string if `syllable` is not one syllable."""
    for pattern, replacement in _SUBSTITUTIONS:
        syllable = re.sub(pattern, replacement, syllable)
    vowels = _VOWELS | {"o": lot_vowel}
    consonant = build_alternation(_CONSONANTS)
    cluster = f"((?:{consonant})*+)"
    match = re.fullmatch(f"{cluster}({build_alternation(vowels)}){cluster}", syllable)
    if not match:
        return ""
    onset, coda = (
        " ".join(_CONSONANTS[letters] for letters in re.findall(consonant, letters_of_cluster))
        for letters_of_cluster in match.group(1, 3)
    )
    vowel = vowels[match[2]]
    if is_stressed:
        return f"{onset} ˈ{vowel} {coda}"
    vowel = "ə" if match[2] == "a" and not coda else _REDUCED_VOWELS.get(vowel, vowel)
    return f"{onset} {vowel} {coda}"
