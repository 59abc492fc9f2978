"""Reading a user's test sentences: one on each line, or a spreadsheet's column."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from voiceloop.corpora.folder.table_cells import split_line, split_lines
from voiceloop.corpora.folder.table_columns import classify_heading
from voiceloop.corpora.transcripts import (
    UnusableTextError,
    has_words,
    normalize_nfc,
    parse_prompts,
    read_lines,
)
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.languages import get_language

# No corpus or recipe uses these, or the files for other languages in the directory.
DEFAULT_SENTENCES_PATH = Path(__file__).with_name("sentences.txt")
SENTENCES_DIRECTORY = Path(__file__).with_name("sentences")
MAX_FILE_BYTES = 200_000  # hours of speech, all of which is held in memory

_DELIMITERS = "\t|;,"
_COMMENT_PATTERN = re.compile(r'"?(#(\s|$)|sep=.|```)')
_MAX_HEADER_LINE = 10


class _TableRow(NamedTuple):
    line_number: int
    cells: list[str]
    delimiter: str
    is_delimited: bool  # if not, its delimiters are a sentence's own punctuation


def find_default_sentences(language: str) -> Path:
    """Return the file of built-in sentences in the espeak code `language`."""
    if (primary_code := get_language(language).primary_code) == "en":
        return DEFAULT_SENTENCES_PATH
    if not (path := SENTENCES_DIRECTORY / f"{primary_code}.txt").exists():
        raise VoiceLoopError(f"there are no built-in sentences in {language}: give --sentences")
    return path


def read_sentences(path: Path) -> dict[int, str]:
    """Read the sentences in the text file or spreadsheet at `path`, keyed by line number."""
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise VoiceLoopError(f"{path} is over {MAX_FILE_BYTES // 1000} kB: give fewer sentences")
    try:
        lines = ["" if _COMMENT_PATTERN.match(line) else line for line in read_lines(path)]
    except UnusableTextError as error:
        raise VoiceLoopError(str(error)) from None
    texts = {line_number: text for line_number, _, text in parse_prompts(lines)}
    sentences = {
        line_number: " ".join(normalize_nfc(text).split())
        for line_number, text in (texts or dict(_parse_table(lines, path))).items()
        if has_words(text)
    }
    if not sentences:
        raise VoiceLoopError(f"{path} has no sentences: write one on each line")
    return sentences


def _parse_table(lines: list[str], path: Path) -> Iterable[tuple[int, str]]:
    """Parse a table. A plain list has one column, and a spreadsheet adds quotes and empty cells."""
    for delimiter in _DELIMITERS:
        for line_number, line in enumerate(lines[:_MAX_HEADER_LINE], 1):
            if _is_header(line, delimiter):
                rows = _split_rows([""] * line_number + lines[line_number:], delimiter)
                return _read_text_column(rows, split_line(line, delimiter), path)
    for delimiter in _DELIMITERS if _is_csv(path) else "\t|":
        if any(_is_delimited(line, delimiter) for line in lines):
            return _read_single_column(_split_rows(lines, delimiter), path)
    return _read_single_column(_split_rows(lines, "\t"), path)


def _is_delimited(line: str, delimiter: str) -> bool:
    """Return whether `line` has `delimiter` outside quotes, and not as in `Yes, 1,000`."""
    masked = re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "_", line)
    if delimiter in ",;":
        return bool(re.search(f"{delimiter}(?! )", masked))
    return delimiter in masked


def _is_header(line: str, delimiter: str) -> bool:
    kinds = [classify_heading(cell) for cell in split_line(line, delimiter) if has_words(cell)]
    return len(kinds) > 1 and "text" in kinds and (all(kinds) or _is_delimited(line, delimiter))


def _split_rows(lines: list[str], delimiter: str) -> Iterator[_TableRow]:
    for line_number, cells in split_lines(lines, delimiter, lambda _: False):
        if any(map(has_words, cells)):
            is_delimited = _is_delimited(lines[line_number - 1], delimiter)
            yield _TableRow(line_number, cells, delimiter, is_delimited)


def _read_text_column(
    rows: Iterable[_TableRow], header: list[str], path: Path
) -> Iterator[tuple[int, str]]:
    column = [classify_heading(cell) for cell in header].index("text")
    for line_number, cells, delimiter, _ in rows:
        if any(map(has_words, cells[len(header) :])):
            if column < len(header) - 1:
                raise VoiceLoopError(
                    f"line {line_number} of {path} has more cells than the header: put a text with "
                    f"{delimiter!r} in quotes"
                )
            cells[column] = delimiter.join(cells[column:])
        if cells != header and column < len(cells):
            yield line_number, cells[column]


def _read_single_column(rows: Iterable[_TableRow], path: Path) -> list[tuple[int, str]]:
    sentences: list[tuple[int, str]] = []
    for line_number, cells, delimiter, is_delimited in rows:
        text, *extra_cells = filter(has_words, cells if is_delimited else [delimiter.join(cells)])
        if extra_cells:
            raise VoiceLoopError(
                f"line {line_number} of {path} has several columns: keep only the sentences, or "
                "add a first row that calls their column `text`"
            )
        may_be_header = line_number <= _MAX_HEADER_LINE if _is_csv(path) else not sentences
        if may_be_header and classify_heading(text) == "text" and text.strip()[-1] not in ".!?":
            sentences.clear()  # the lines above a header are a title
        else:
            sentences.append((line_number, text))
    return sentences


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"
