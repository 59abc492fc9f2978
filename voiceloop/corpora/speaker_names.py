"""Recognising different spellings of one speaker's name."""

import unicodedata
from collections.abc import Iterable
from functools import cache


@cache
def get_speaker_key(name: str) -> str:
    """Return the value that all spellings of `name` share, whatever their case and punctuation.

    Punctuation between words counts as a space, so `1.2` and `12` remain different speakers.
    """
    characters = (
        " " if _is_punctuation(character) else character
        for character in unicodedata.normalize("NFKC", name).casefold()
    )
    return " ".join("".join(characters).split()) or name


def choose_speaker_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each of `names` to the first spelling of it that has the least stray punctuation."""
    spellings = list(dict.fromkeys(names))
    preferred_by_key: dict[str, str] = {}
    for name in sorted(spellings, key=lambda name: sum(map(_is_punctuation, name[:1] + name[-1:]))):
        preferred_by_key.setdefault(get_speaker_key(name), name)
    return {name: preferred_by_key[get_speaker_key(name)] for name in spellings}


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PC"  # C has zero-width and control characters
