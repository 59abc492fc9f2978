"""The sentences to record, ordered so that every prefix has a wide phonetic coverage."""

import re
import zlib
from itertools import pairwise
from pathlib import Path

from voiceloop.text.frontend import phonemize_text
from voiceloop.text.languages import get_primary_code

PROMPT_LANGUAGES = "en", "de", "es", "fr", "it", "nl", "pt", "ru"  # primary codes

_ENGLISH_PATH = Path(__file__).parents[1] / "corpora" / "demo_sentences.txt"
_SENTENCES_DIRECTORY = Path(__file__).with_name("prompt_sentences")
_QUESTION_INTERVAL = 6


def load_prompts(language: str = "en-us") -> dict[str, str]:
    """Return each sentence by its take's name, which does not depend on the list or its order.

    The primary code of the espeak code `language` must be in `PROMPT_LANGUAGES`. No two languages
    share a name, and all the variants of one language have the same sentences.
    """
    primary_code = get_primary_code(language)
    path = _ENGLISH_PATH if primary_code == "en" else _SENTENCES_DIRECTORY / f"{primary_code}.txt"
    sentences = _sort_by_coverage(path.read_text(encoding="utf-8").splitlines(), language)
    return {_make_take_name(text, primary_code): text for text in sentences}


def _make_take_name(text: str, primary_code: str) -> str:
    if primary_code == "en":
        return "-".join(re.findall(r"\w+", text.lower().replace("'", "")))
    # A checksum keeps the name in ASCII, which file systems do not renormalize.
    return f"{primary_code}-{zlib.crc32(text.encode()):08x}"


def _sort_by_coverage(sentences: list[str], language: str) -> list[str]:
    """Apply greedy set cover: next is the sentence with the most new phones, then new diphones."""
    uncovered = {text: _extract_units(text, language) for text in sentences}
    ordered: list[str] = []
    while uncovered:
        is_question_due = len(ordered) % _QUESTION_INTERVAL == _QUESTION_INTERVAL // 2
        questions = [text for text in uncovered if is_question_due and text.endswith("?")]
        best = max(
            questions or uncovered, key=lambda text: [len(units) for units in uncovered[text]]
        )
        ordered.append(best)
        new_phones, new_diphones = uncovered.pop(best)
        for phones, diphones in uncovered.values():
            phones -= new_phones
            diphones -= new_diphones
    return ordered


def _extract_units(text: str, language: str) -> tuple[set[str], set[tuple[str, str]]]:
    phones = [phone for word in phonemize_text(text, language) for phone in word.unstressed_phones]
    return set(phones), set(pairwise(["", *phones, ""]))
