"""Replacements for espeak's phones, so that one symbol is one sound in every language.

Each entry is `espeak's phone=ours`. Rare compounds are split into parts that are common, and
symbols that espeak uses against the IPA are renamed. Saved voices depend on these tables.
"""

from collections.abc import Mapping, Sequence

from voiceloop.text.rules import parse_table

AMERICAN_PHONES = parse_table(
    """aɪə=aɪ ə, aɪɚ=aɪ ɚ, iə=i ə, əl=ə l, n̩=ə n, ʔ=t, ɑːɹ=ɑː ɹ, ɔːɹ=ɔː ɹ, oːɹ=ɔː ɹ, ɛɹ=ɛ ɹ,
    ɪɹ=ɪ ɹ, ʊɹ=ʊ ɹ"""
)
BRITISH_PHONES = AMERICAN_PHONES | parse_table("eə=ɛ ə, ʊə=ʊ ə, oʊ=əʊ, ɚ=ə, ᵻ=ɪ, æ=a, ɾ=t")
COMMON_PHONES = parse_table(
    """ts=t s, dz=d z, pf=p f, eʊ=e w, ɛʊ=ɛ w, iʊ=i w, oɪ=o j, uɪ=u j, t̪=t, d̪=d"""
)
DUTCH_PHONES = COMMON_PHONES | parse_table("ɵ=ʏ, ɪː=eː, ʌʊ=aʊ, eʊ=eː w, tʲ=t j, ɾ=r, yʊ=y w")
# A hyphen marks a vowel that cannot take the stress.
FRENCH_PHONES = COMMON_PHONES | parse_table(
    "ə-=ə, e-=e, a-=a, y-=y, i-=i, o-=o, ɛ-=ɛ, aː=a, eː=e, iː=i, oː=o, uː=u, yː=y, ɛː=ɛ, øː=ø, œ̃=ɛ̃"
)
GERMAN_PHONES = COMMON_PHONES | parse_table("r=ʁ, ɾ=ʁ, ɜ=ɐ, ʊɐ=ʊ ʁ, ɑː=aː, ɑ=a, ɔø=ɔɪ")
# espeak writes some geminates as two phones and others as one long phone.
ITALIAN_PHONES = COMMON_PHONES | parse_table(
    """pː=p p, bː=b b, tː=t t, dː=d d, kː=k k, ɡː=ɡ ɡ, ss=s s, tʃː=t tʃ, dʒː=d dʒ, tsː=t t s,
    dzː=d d z, ɾ=r, ɪ=i, ʊ=u, aː=a, eː=e, ɛː=ɛ, iː=i, oː=o, ɔː=ɔ, uː=u"""
)
# The schwa is the release of a tap before a consonant, and no syllable.
PORTUGUESE_PHONES = COMMON_PHONES | parse_table(
    "ə=, ɹ=ɾ, r=ɾ, ɑ=a, aː=a, æ=ɐ, y=ɪ, ũ=u, õ=ɔ̃, ɛɪ=ɛ j, ɔɪ=ɔ j"
)
RUSSIAN_PHONES = COMMON_PHONES | parse_table(
    """y=ɨ, ɑ=a, ʌ=ɐ, ɵ=o, u"=u, ɪ^=, ja=j a, ju=j u, ɭ=ɫ, ɭʲ=lʲ, ʑ=zʲ, tʃʲ=tʃ, kʲ=k, ɡʲ=ɡ, xʲ=x"""
)
SPANISH_PHONES = COMMON_PHONES | parse_table("ɛ=e, ɔ=o, ʎ=ʝ, pː=p, aɪ=a j, eɪ=e j, aʊ=a w")


def rename_espeak_phones(phones: Sequence[str], replacements: Mapping[str, str]) -> list[str]:
    """Rename the inventory `phones` of a voice that was trained before `replacements` applied.

    The order is kept. A phone keeps its name if it is now split, or if its new name is taken.
    """
    renamed = list(phones)
    for old_phone, new_phone in replacements.items():
        if old_phone in renamed and len(new_phone.split()) == 1 and new_phone not in renamed:
            renamed[renamed.index(old_phone)] = new_phone
    return renamed
