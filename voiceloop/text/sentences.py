"""Sentence segmentation of a stream of written text."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from voiceloop.text import latex, layout, markdown
from voiceloop.text.control_markup import strip_control_markup
from voiceloop.text.languages import get_language
from voiceloop.text.layout import (
    CJK_SENTENCE_ENDS,
    CLOSING_PUNCTUATION,
    MAX_SENTENCE_CHARS,
    LayoutBreak,
)

_OPENING_PUNCTUATION = "\"'“‘„«‹»›([{¿¡_*`"
_GERMAN_CLOSING_QUOTES = "“‘«‹"
_SENTENCE_ENDS = (*".?!…।؟", *CJK_SENTENCE_ENDS)


@dataclass(frozen=True)
class Sentence:
    """A sentence as written, with its markup rendered and each run of whitespace as one space."""

    text: str
    ends_paragraph: bool


def split_sentences(chunks: Iterable[str], language: str) -> Iterator[Sentence]:
    """Yield each sentence of the concatenated `chunks` as soon as the next word is complete.

    `language` is the espeak code whose abbreviations and math words apply.
    """
    math_words = get_language(language).math_words
    pieces: list[str] = []
    character_count, in_math = 0, False
    for item in layout.parse_layout(strip_control_markup(chunks)):
        if pieces and (
            item is LayoutBreak.PARAGRAPH
            or character_count > MAX_SENTENCE_CHARS
            or (not in_math and _is_sentence_boundary(pieces, item, language))
        ):
            text = latex.render_math(" ".join(pieces), math_words)
            if text := markdown.strip_inline_markdown(text):
                yield Sentence(text, item is LayoutBreak.PARAGRAPH)
            pieces, character_count, in_math = [], 0, False
        if isinstance(item, str):
            pieces.append(item)
            character_count += len(item) + 1
            in_math = latex.is_math_open(item, in_math, starts_sentence=len(pieces) == 1)


def _is_sentence_boundary(pieces: list[str], next_piece: str | LayoutBreak, language: str) -> bool:
    """Return whether a sentence ends between `pieces` and `next_piece`."""
    if isinstance(next_piece, LayoutBreak):
        return True
    if not next_piece.strip(CLOSING_PUNCTUATION + ".?!"):
        return False
    # French puts a space before a closing quote.
    last_piece = pieces[-1] if pieces[-1].strip(CLOSING_PUNCTUATION) else "".join(pieces[-2:])
    last_piece = html.unescape(last_piece)
    word = last_piece.rstrip(CLOSING_PUNCTUATION + _GERMAN_CLOSING_QUOTES)
    if not word.endswith(_SENTENCE_ENDS):
        return False
    next_piece = next_piece.lstrip(_OPENING_PUNCTUATION)
    is_next_lowercase = next_piece[:1].islower()
    if word.endswith(("..", "…")) or word == ".":
        return not is_next_lowercase
    if not word.endswith("."):
        return not (is_next_lowercase and word != last_piece)  # "Why?" she asked.
    stem = word[:-1].replace("—", "--").rpartition("--")[2].lstrip(_OPENING_PUNCTUATION)
    if len(pieces) == 1 and stem.isdecimal() and len(stem) < 3:
        return False  # the number of a list item
    previous_piece = pieces[-2] if len(pieces) > 1 else ""
    return get_language(language).is_sentence_final_dot(previous_piece, stem, next_piece)
