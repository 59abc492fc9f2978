"""Inferring which columns of a table hold the text and the speaker."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import mean

from voiceloop.corpora.transcripts import normalize_for_comparison

# Matched against a heading without case, spaces or punctuation.
_HEADING_PATTERNS = {
    "spoken": r"(normali[sz]ed|spoken)(text|transcript|transcription|sentence)?|textnormali[sz]ed",
    "text": r"(raw|original)?(text|transcript|transcription|sentence|prompt|script|caption)s?|raw",
    "speaker": r"(speaker|spk|spkr|voice|reader|narrator|client)(id|name)?",
    "file": r"(audio|wav|clip|recording)?(file)?(name|path)?",
    "id": r"(utt|utterance|file|audio|clip|recording|wav)?id",
    "other": r"duration|seconds|length|notes?|comments?|date|gender|language|emotion|status",
}
_EMPTY_OR_DURATION_PATTERN = re.compile(r"(\d*[.,:]\d+)?")
_MAX_COMPARED_ROWS = 50


@dataclass(frozen=True)
class ColumnRoles:
    """Column indices. Of several `text_columns`, the first that a row fills is used."""

    text_columns: tuple[int, ...]
    speaker_column: int | None = None


def classify_heading(heading: str) -> str | None:
    """Return the role of the column `heading`, such as `text` or `speaker`, if it is known."""
    if word := normalize_for_comparison(heading):
        for role, pattern in _HEADING_PATTERNS.items():
            if re.fullmatch(pattern, word):
                return role
    return None


def assign_columns(
    column_cells: dict[int, list[str]], header_roles: list[str | None]
) -> ColumnRoles | None:
    """Return the roles of the columns other than the id, or None if they are ambiguous.

    `column_cells` has the cells of each such column, and `header_roles` the classified header, if
    the table has one.
    """

    def find_columns(role: str | None) -> list[int]:
        return [
            column
            for column in column_cells
            if (header_roles[column] if header_roles else None) == role
        ]

    speaker_column = next(iter(find_columns("speaker")), None)
    if find_columns("spoken") or len(find_columns("text")) == 1:
        return ColumnRoles((*find_columns("spoken"), *find_columns("text")), speaker_column)
    candidates = find_columns("text") or [
        column
        for column in find_columns(None)
        if not all(map(_EMPTY_OR_DURATION_PATTERN.fullmatch, column_cells[column]))
    ]
    if len(candidates) > 1:
        candidates = [column for column in candidates if not _are_row_numbers(column_cells[column])]
    if len(candidates) < 2:
        return ColumnRoles(tuple(candidates), speaker_column)
    label_columns = [column for column in candidates if _are_labels(column_cells[column])]
    text_columns = [column for column in candidates if column not in label_columns]
    # Under a heading other than "speaker", the labels may as well be emotions or sessions.
    if len(label_columns) == 1 and not header_roles:
        speaker_column = label_columns[0]
    elif label_columns:
        return None
    texts = [column_cells[column] for column in text_columns]
    if len(texts) == 1 or (len(texts) == 2 and _is_normalized_copy(*texts)):
        return ColumnRoles(tuple(reversed(text_columns)), speaker_column)
    return None


def _are_row_numbers(cells: list[str]) -> bool:
    values = [cell for cell in cells if cell]
    return all(map(str.isdecimal, values)) and len(set(values)) == len(values) > 1


def _are_labels(cells: list[str]) -> bool:
    """Return whether `cells` resemble names: single words, or short phrases that recur."""
    values = {cell for cell in cells if cell}
    sentence_like = {value for value in values if re.search(r"(\w\w\.|[!?,;…。])$", value)}
    # "anna." among cells of "anna" is a typo, and not a sentence.
    if any(value[:-1] not in values for value in sentence_like):
        return False
    values -= sentence_like
    has_repeats = len(values) < sum(map(bool, cells))
    max_word_count = max(len(value.split()) for value in values)
    return max_word_count <= 3 if has_repeats else max_word_count == 1 and len(values) < 10


def _is_normalized_copy(raw_texts: list[str], spoken_texts: list[str]) -> bool:
    """Return whether `spoken_texts` are `raw_texts` with numbers spelled out, as in LJSpeech."""
    pairs = [pair for pair in zip(raw_texts, spoken_texts, strict=True) if all(pair)]
    similarities = [
        SequenceMatcher(
            None, normalize_for_comparison(raw), normalize_for_comparison(spoken), autojunk=False
        ).ratio()
        for raw, spoken in pairs[:_MAX_COMPARED_ROWS]
    ]
    return bool(similarities) and mean(similarities) > 0.5
