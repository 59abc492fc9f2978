"""The cases of Russian numbers and nouns, and word stress."""

import re

from voiceloop.text.inventory import is_vowel
from voiceloop.text.localized.grammar import (
    ACCUSATIVE,
    DATIVE,
    GENITIVE,
    INSTRUMENTAL,
    NOMINATIVE,
    PLURAL,
    PREPOSITIONAL,
    Inflection,
    Neighbors,
    NounForms,
)
from voiceloop.text.rules import parse_table, parse_word_set
from voiceloop.text.words import STRESS_MARKS

STRESS_ACCENT = "\u0301"

_CASES_BY_PREPOSITION = (
    dict.fromkeys(
        parse_word_set(
            """до от из без около более менее больше меньше свыше после для у с со среди кроме
            вместо против порядка течение начале конце середине начала конца середины"""
        ),
        GENITIVE,
    )
    | dict.fromkeys(("к", "ко"), DATIVE)
    | dict.fromkeys(("о", "об", "при"), PREPOSITIONAL)
    | dict.fromkeys(("между", "над", "перед"), INSTRUMENTAL)
    | dict.fromkeys(("в", "во", "на", "за", "через", "про"), ACCUSATIVE)
)
_CASES_BY_PLURAL_ENDING = {
    r"\w+[аяь]ми": INSTRUMENTAL,
    r"\w{2,}[ая]х": PREPOSITIONAL,
    r"\w{2,}[ая]м(?<!грам)": DATIVE,
}
# Endings in the dative, the instrumental and the prepositional, by those of the genitive.
_SINGULAR_ENDINGS = parse_table("ого=ому ым ом, а=у ом е, я=ю ём е, ы=е ой е, и=е ей е")
_PLURAL_ENDINGS = parse_table("ого=ым ыми ых, а=ам ами ах, я=ям ями ях, ы=ам ами ах, и=ам ами ах")
_OBLIQUE_CASES = DATIVE, INSTRUMENTAL, PREPOSITIONAL
_VOWEL_PHONES = parse_table("а=a, я=a, о=o, ё=o, е=e, э=ɛ, и=i, ы=ɨ, у=u, ю=u")
_REDUCED_VOWELS = parse_table("o=ɐ, a=ɐ, e=i, ɛ=ɨ")


def infer_case(neighbors: Neighbors) -> str:
    """Infer a cardinal's case from the ending of its noun, or else from its preposition."""
    previous_word, noun = neighbors.previous_word, neighbors.next_word.lower()
    for pattern, case in _CASES_BY_PLURAL_ENDING.items():
        if re.fullmatch(pattern, noun):
            return case
    if (
        previous_word in ("с", "со")
        and re.fullmatch(r"\w{2,}[оеё][мй]", noun)
        and not noun.endswith("ей")
    ):
        return INSTRUMENTAL
    return _CASES_BY_PREPOSITION.get(previous_word, NOMINATIVE)


def spell_number(value: int, inflection: Inflection, is_ordinal: bool) -> str:
    """Spell `value` with num2words, since CLDR's rules lack "ё" and the round ordinals."""
    from num2words import num2words  # imported late, because it loads every language

    is_plural = inflection.gender == PLURAL
    words: str = num2words(
        value,
        lang="ru",
        to="ordinal" if is_ordinal else "cardinal",
        case=inflection.case,
        gender="masculine" if is_plural else inflection.gender or "masculine",
        plural=is_plural,
        animate=False,
    )
    return re.sub(r"^одн\w+ (?=тысяч)", "", words)


def decline_noun(forms: NounForms, category: str, case: str) -> str:
    """Return the form of a noun phrase after a number of the CLDR plural `category`, in `case`."""
    if len(forms) == 1:
        return forms[0]
    singular, paucal, plural = forms
    if category == "other":  # a fraction takes the genitive singular
        return _make_genitive_singular(paucal)
    if case in (NOMINATIVE, ACCUSATIVE):
        if category == "one" and case == ACCUSATIVE:
            return re.sub(r"^(\w+)а\b", r"\1у", singular)
        return {"one": singular, "few": paucal}.get(category, plural)
    if case == GENITIVE:
        return _make_genitive_singular(paucal) if category == "one" else plural
    endings = _SINGULAR_ENDINGS if category == "one" else _PLURAL_ENDINGS
    return re.sub(
        r"ого(?= )|[аяыи]\b",
        lambda match: endings[match[0]].split()[_OBLIQUE_CASES.index(case)],
        _make_genitive_singular(paucal),
        count=1 + bool(re.search("[ыи]х ", paucal)),
    )


def _make_genitive_singular(paucal: str) -> str:
    return re.sub("[ыи]х(?= )", "ого", paucal)


def move_stress(accented_word: str, phones: tuple[str, ...]) -> tuple[str, ...]:
    """Return `phones` with the stress on the vowel before the accent of `accented_word`."""
    letters = re.findall(f"([{''.join(_VOWEL_PHONES)}])({STRESS_ACCENT}?)", accented_word)
    vowel_indices = [index for index, phone in enumerate(phones) if is_vowel(phone)]
    if len(letters) != len(vowel_indices):
        return phones
    moved = list(phones)
    for index, (letter, accent) in zip(vowel_indices, letters, strict=True):
        vowel = phones[index].lstrip(STRESS_MARKS)
        if accent:
            moved[index] = "ˈ" + (vowel if (letter, vowel) == ("и", "ɨ") else _VOWEL_PHONES[letter])
        elif vowel != phones[index]:
            moved[index] = _REDUCED_VOWELS.get(vowel, vowel)
    return tuple(moved)
