"""Text normalization: written text to the words that are spoken."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from voiceloop.runtime.errors import make_unknown_name_error
from voiceloop.text import unicode_scripts
from voiceloop.text.english import say_as
from voiceloop.text.languages import get_language
from voiceloop.text.rules import WORD_SYMBOLS
from voiceloop.text.spans import NormalizedSpan

# Weakest first: of adjacent marks, as in `(really?),`, the strongest is kept.
_PUNCTUATION_BY_STRENGTH = ",:;.!?"
_PUNCTUATION_TRANSLATION = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ`´", "'")
    | dict.fromkeys("“”„‟«»‹›", '"')
    | dict.fromkeys("‐‑‒–", "-")
    | dict.fromkeys("―⸺⸻", "—")
    | dict(zip("。．।，、،？؟！；؛：（）‽", "...,,,??!;;:()?", strict=True))
)
_PAUSE_CHARACTERS = "—–()[]{}•"
_MEANINGFUL_PUNCTUATION = "%‰‱&@#§¶"
_MAX_WORD_CHARS = 50
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")
_ELLIPSIS = re.compile(r"(?:\.{2,}|…)[.…]*")
_OUTER_HYPHEN = r"(?<![^\W\d_])-|-(?![^\W\d_])|-(?=y\b)"  # espeak spells the y of "allez-y"
# Separators stay inside a number, because espeak knows each language's way to read "3,5".
_TOKEN = re.compile(r"(?:[^\s,:;.!?']|(?<=\d)[.,:](?=\d)|(?<=[^\W\d])'(?=[^\W\d]))+|[,:;.!?]")


def normalize_text(text: str, language: str) -> list[NormalizedSpan]:
    """Return spans that cover the whitespace-separated pieces of `text` in order.

    Raises:
        VoiceLoopError: `language`, an espeak code, cannot read a character that must not be lost.
    """
    unicode_scripts.check_readable(text, language)
    readings = get_language(language).verbalize_pieces(_clean_pieces(text))
    return _build_spans(text, readings, language)


def normalize_say_as(
    text: str, kind: str, format: str | None = None, language: str = "en-us"
) -> list[NormalizedSpan]:
    """Normalize `text` as SSML's `say-as` requests, or as usual if it does not fit.

    Args:
        text: The content of the element.
        kind: Its `interpret-as` attribute.
        format: The order of a date's fields ("dmy", "ym"...), or "ms" for minutes and seconds.
        language: An espeak code.
    """
    if kind not in say_as.SAY_AS_KINDS:
        raise make_unknown_name_error("say-as kind", kind, say_as.SAY_AS_KINDS)
    format = re.sub("[^a-z]", "", (format or "").lower())
    if kind == "number" and format in say_as.SAY_AS_KINDS:
        kind = format
    format = re.sub(r"([a-z])\1+", r"\1", format)  # yyyy-mm-dd is ymd
    pieces = _clean_pieces(text)
    reading = get_language(language).verbalize_as(pieces, kind, format) if pieces else None
    if reading is None:
        return normalize_text(text, language)
    return _build_spans(text, [(len(pieces), reading)], language)


def get_character_name(character: str, language: str) -> str | None:
    """Return what a screen reader says for one `character`, as `NormalizedSpan.spoken` has it.

    The result is None for a longer or empty text, or if `language` has no name for the character.
    """
    character = unicodedata.normalize("NFC", character.strip() or character)
    return get_language(language).get_character_name(character) if len(character) == 1 else None


def find_unspeakable_characters(text: str, language: str) -> list[str]:
    """Return the distinct meaningful characters of `text` that `normalize_text` drops."""
    readings = get_language(language).verbalize_pieces(_clean_pieces(text))
    return [
        character
        for character in dict.fromkeys("".join(reading for _, reading in readings))
        if _has_meaning(character) and not _is_speakable(character, language)
    ]


def _clean_pieces(text: str) -> list[str]:
    pieces = [_clean_piece(piece) for piece in text.split()]
    return [_resolve_ellipses(*pair) for pair in pairwise([*pieces, ""])]


def _clean_piece(piece: str) -> str:
    piece = _ENTITY.sub(_unescape_entity, piece)
    if not (piece.isascii() and piece.isprintable()):
        piece = unicodedata.normalize("NFC", "".join(filter(_is_visible, piece)))
    piece = re.sub("-{2,}", "—", piece.translate(_PUNCTUATION_TRANSLATION))
    return "–" if piece == "-" else piece


def _unescape_entity(entity: re.Match[str]) -> str:
    """Decode an HTML `entity` without splitting its piece.

    A space becomes a silent underscore, or is removed before a number's unit or next digit group.
    """
    character = html.unescape(entity[0])
    if not character.isspace():
        return character
    follows_digit = entity.string[: entity.start()][-1:].isdecimal()
    return "" if follows_digit and re.match(r"\D|\d{3}\b", entity.string[entity.end() :]) else "_"


def _is_visible(character: str) -> bool:
    is_variation_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character) not in ("Cc", "Cf") and not is_variation_selector


def _resolve_ellipses(piece: str, next_piece: str) -> str:
    """Replace each ellipsis with a dash if the sentence continues, or else with a full stop."""

    def choose_punctuation(match: re.Match[str]) -> str:
        right_context = (piece[match.end() : match.end() + 4] + next_piece[:4]).lstrip("\"'()[]")
        return "—" if right_context[:1].islower() or right_context[:1].isdigit() else "."

    return _ELLIPSIS.sub(choose_punctuation, piece)


def _has_meaning(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LNS" or category in ("Co", "Cn") or character in _MEANINGFUL_PUNCTUATION


@cache
def _is_speakable(character: str, language: str) -> bool:
    return get_language(language).is_speakable(character)


def _tokenize_reading(reading: str, language: str) -> list[str]:
    def filter_character(character: str) -> str:
        if _is_speakable(character, language) or character in f"{_PUNCTUATION_BY_STRENGTH}'-":
            return f" {character} " if character in WORD_SYMBOLS else character
        return " , " if character in _PAUSE_CHARACTERS else " "

    hyphen = _OUTER_HYPHEN if get_language(language).keeps_hyphens else "-"
    tokens = _TOKEN.findall(re.sub(hyphen, " ", "".join(map(filter_character, reading))))
    return [part for token in tokens for part in _split_long_word(token)]


def _split_long_word(word: str) -> list[str]:
    """Split a `word` that espeak would truncate into parts of equal length."""
    part_count = -(-len(unicodedata.normalize("NFD", word)) // _MAX_WORD_CHARS)
    if part_count == 1:
        return [word]
    part_length = -(-len(word) // part_count)
    return [part.strip("'-") for part in re.findall(rf"\d{{1,15}}|\D{{1,{part_length}}}", word)]


def _build_spans(
    text: str, readings: Iterable[tuple[int, str]], language: str
) -> list[NormalizedSpan]:
    pieces = re.finditer(r"\S+", text)
    spans: list[tuple[str, list[str]]] = []
    latest_words: list[str] = []  # a dash or an opening bracket punctuates an earlier span's word
    for piece_count, reading in readings:
        span_pieces = [next(pieces) for _ in range(piece_count)]
        words: list[str] = []
        for token in _tokenize_reading(reading, language):
            if token in _PUNCTUATION_BY_STRENGTH:
                if latest_words:
                    latest_words[-1] = _append_punctuation(latest_words[-1], token)
            elif token in WORD_SYMBOLS or any(map(str.isalnum, token)):
                words.append(token)
                latest_words = words
        spans.append((text[span_pieces[0].start() : span_pieces[-1].end()], words))
    return [NormalizedSpan(written, " ".join(words)) for written, words in spans]


def _append_punctuation(word: str, punctuation: str) -> str:
    if word[-1] not in _PUNCTUATION_BY_STRENGTH:
        return word + punctuation
    return word[:-1] + max(word[-1], punctuation, key=_PUNCTUATION_BY_STRENGTH.index)
