"""Grapheme-to-phoneme conversion by Festival, for voices from the original release's files."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, partial

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.festival_phones import convert_festival_to_ipa


@cache
def _load_backend() -> Callable[[list[str]], list[str]]:
    # Slow to import, and most voices do without it.
    from phonemizer.backend import FestivalBackend
    from phonemizer.separator import Separator

    if not FestivalBackend.is_available():
        raise VoiceLoopError(
            "this voice reads text through Festival, which is not installed: install it "
            "(on Debian or Ubuntu, `apt install festival`), or give phones with --npz"
        )
    separator = Separator(phone=" ", syllable="-", word="|")
    return partial(FestivalBackend("en-us").phonemize, separator=separator, strip=True)


def pronounce_clause(clause: Sequence[str], language: str) -> list[tuple[str, ...]]:
    """Return the phones of each word of `clause`, in context unless Festival splits a word.

    `language` is ignored: Festival reads US English.
    """
    ascii_words = [
        unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() for word in clause
    ]
    words = [word for word in ascii_words if any(map(str.isalpha, word))]
    if not words:
        return [()] * len(clause)
    connected, *isolated = _load_backend()([" ".join(words), *words])
    pronunciations = iter(
        connected.split("|") if connected.count("|") == len(words) - 1 else isolated
    )
    return [_convert_to_ipa(next(pronunciations)) if word in words else () for word in ascii_words]


def _convert_to_ipa(festival_phones: str) -> tuple[str, ...]:
    return tuple(
        convert_festival_to_ipa(name)
        for name in festival_phones.replace("-", " ").replace("|", " ").split()
    )
