"""Reading a table of transcripts, with its format inferred from the recordings that exist."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from voiceloop.corpora.folder.layouts import TranscriptRow
from voiceloop.corpora.folder.table_cells import split_line, split_lines
from voiceloop.corpora.folder.table_columns import ColumnRoles, assign_columns, classify_heading
from voiceloop.corpora.transcripts import UnusableTextError, has_words, parse_prompts, read_lines

_DELIMITERS = "|\t;,"
_PUNCTUATION_DELIMITERS = ";,"  # these also occur inside sentences

type _RawRow = tuple[int, list[str]]  # the line number and the cells


def read_table(path: Path, is_recording: Callable[[str], bool]) -> list[TranscriptRow]:
    """Return the rows of `path`, a delimited table or a Festival prompt list, or else none.

    `is_recording` tells whether a cell names an existing recording.
    """
    lines = read_lines(path)
    if prompts := parse_prompts(lines):
        return [TranscriptRow(*prompt) for prompt in prompts]

    def count_matching_rows(delimiter: str) -> int:
        rows = (split_line(line, delimiter) for line in lines if delimiter in line)
        return sum(any("\t" not in cell and is_recording(cell) for cell in row) for row in rows)

    delimiter = max(_DELIMITERS, key=count_matching_rows)
    if not count_matching_rows(delimiter):
        return []
    rows = [
        (line_number, trimmed_cells)
        for line_number, cells in split_lines(lines, delimiter, is_recording)
        if (trimmed_cells := _trim_empty_cells(cells))
    ]
    header_roles, body = _split_header(rows, is_recording)
    if not body:
        return []
    may_split_sentences = not header_roles and delimiter in _PUNCTUATION_DELIMITERS
    if may_split_sentences:
        body = _rejoin_sentences(body, delimiter)
    id_column = _find_id_column(body, header_roles, is_recording)
    if not header_roles and _has_unknown_header(body, id_column, is_recording):
        body = body[1:]
    width_counts = Counter(len(cells) for _, cells in body if len(cells) > 1)
    width = len(header_roles) or max(
        width_counts, key=lambda width: (width_counts[width], width), default=1
    )
    column_cells = {
        column: [_get_cell(cells, column) for _, cells in body]
        for column in range(width)
        if column != id_column
    }
    roles = assign_columns(column_cells, header_roles)
    is_uncertain = roles is None or (
        roles.speaker_column == 1 and len(set(column_cells[1])) > len(body) / 2
    )
    if may_split_sentences and id_column == 0 and width_counts[2] and is_uncertain:
        roles, width = ColumnRoles((1,)), 2  # the extra cells of some rows are clauses
    if roles is None:
        raise UnusableTextError(
            f"{path.name} is ambiguous, as several columns could be the text or the speaker; "
            f"add a first row that names them, such as id{delimiter}speaker{delimiter}text"
        )
    if roles == ColumnRoles(text_columns=()):
        return []
    return [_parse_row(row, id_column, roles, width, delimiter) for row in body]


def _get_cell(cells: list[str], column: int | None) -> str:
    return cells[column].strip() if column is not None and column < len(cells) else ""


def _trim_empty_cells(cells: list[str]) -> list[str]:
    """Remove the trailing empty cells with which spreadsheets pad rows."""
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _split_header(
    rows: list[_RawRow], is_recording: Callable[[str], bool]
) -> tuple[list[str | None], list[_RawRow]]:
    """Return each column's role according to any header in `rows`, and the data rows."""

    def is_data(cells: list[str]) -> bool:
        return any(is_recording(cell.strip()) for cell in cells)

    def is_header(cells: list[str]) -> bool:
        roles = [classify_heading(cell) for cell in cells]
        known_count = sum(role is not None for role in roles)
        return len(cells) > 1 and (known_count > 1 or roles[0] in ("id", "file") or "text" in roles)

    data_start = next((index for index, (_, cells) in enumerate(rows) if is_data(cells)), 0)
    if header_indices := [index for index in range(data_start) if is_header(rows[index][1])]:
        header, body = rows[header_indices[-1]][1], rows[header_indices[-1] + 1 :]
    else:  # a single cell above the data is a title
        header, body = [], [row for row in rows[:data_start] if len(row[1]) > 1] + rows[data_start:]
    return [classify_heading(cell) for cell in header], [
        (line_number, cells)
        for line_number, cells in body
        if cells != header and (is_data(cells) or not cells[0].startswith("#"))
    ]


def _has_unknown_header(
    body: list[_RawRow], id_column: int, is_recording: Callable[[str], bool]
) -> bool:
    """Return whether the first row is a header in unknown words: only its id lacks a digit."""
    first_id, *other_ids = (_get_cell(cells, id_column) for _, cells in body)
    if re.search(r"\d", first_id) or is_recording(first_id):
        return False
    return bool(other_ids) and all(re.search(r"\d", other_id) for other_id in other_ids)


def _rejoin_sentences(body: list[_RawRow], delimiter: str) -> list[_RawRow]:
    """Treat `delimiter` before a space as punctuation, unless most rows are delimited that way."""
    if 2 * sum(cells[1].startswith(" ") for _, cells in body if cells[1:]) > len(body):
        return body
    rejoined_rows = []
    for line_number, cells in body:
        rejoined_cells = cells[:2]
        for cell in cells[2:]:
            if cell.startswith(" "):
                rejoined_cells[-1] += delimiter + cell
            else:
                rejoined_cells.append(cell)
        rejoined_rows.append((line_number, rejoined_cells))
    return rejoined_rows


def _find_id_column(
    body: list[_RawRow], header_roles: list[str | None], is_recording: Callable[[str], bool]
) -> int:
    def score_column(column: int) -> tuple[bool, bool, bool, int]:
        ids = list(filter(is_recording, {_get_cell(cells, column) for _, cells in body}))
        role = header_roles[column] if ids and column < len(header_roles) else None
        # Row numbers also match numbered files, so other evidence takes precedence.
        name_count = sum(not cell.isdecimal() or cell[:-1].startswith("0") for cell in ids)
        return role == "file", role == "id", 2 * name_count > len(body), len(ids)

    return max(range(max(len(cells) for _, cells in body)), key=score_column)


def _parse_row(
    row: _RawRow, id_column: int, roles: ColumnRoles, width: int, delimiter: str
) -> TranscriptRow:
    line_number, cells = row
    if len(cells) > width:
        if delimiter not in _PUNCTUATION_DELIMITERS or roles.text_columns != (width - 1,):
            error = f"has {len(cells)} cells, not {width}; put a text with {delimiter!r} in quotes"
            return TranscriptRow(line_number, _get_cell(cells, id_column), "", error=error)
        cells = [*cells[: width - 1], delimiter.join(cells[width - 1 :])]
    text = next(filter(has_words, (_get_cell(cells, column) for column in roles.text_columns)), "")
    speaker = _get_cell(cells, roles.speaker_column)
    return TranscriptRow(line_number, _get_cell(cells, id_column), text, speaker)
