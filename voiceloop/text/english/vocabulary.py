"""Common words with their likeliest part of speech, as `homographs.training` counts them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

_VOCABULARY_PATH = Path(__file__).parents[1] / "homographs/vocabulary.txt"


@cache
def load_parts_of_speech() -> dict[str, str]:
    """Load the part of speech of each word."""
    rows = (line.split() for line in _VOCABULARY_PATH.read_text("utf-8").splitlines())
    return {word: part for part, *words in rows for word in words}


def write_parts_of_speech(parts_of_speech: Mapping[str, str]) -> None:
    """Write `parts_of_speech` as one line for each part of speech: its name, then its words."""
    names = sorted(set(parts_of_speech.values()))
    rows = (
        [name, *(word for word, part in parts_of_speech.items() if part == name)] for name in names
    )
    _VOCABULARY_PATH.write_text("".join(" ".join(row) + "\n" for row in rows), "utf-8")
    load_parts_of_speech.cache_clear()
