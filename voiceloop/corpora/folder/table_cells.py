"""Splitting a table's lines into cells.

The `csv` module is unsuitable: after an unmatched quote, it merges all the rows that follow.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache

_MAX_CELL_LINES = 8


def split_line(line: str, delimiter: str) -> list[str]:
    """Split `line` at `delimiter`, keeping spaces. A quote counts only if it closes its cell."""
    if '"' not in line:
        return line.split(delimiter)
    cells = []
    for match in _compile_cell_pattern(delimiter).finditer(line + delimiter):
        quoted = match["quoted"]
        # Tables with | are mostly written without quoting, so their quotes are part of the text.
        is_literal = quoted is None or (
            delimiter == "|" and not line.startswith('"') and not re.search('["|\n]', quoted)
        )
        cells.append(match[0][:-1] if is_literal else quoted.replace('""', '"'))
    return cells


def split_lines(
    lines: list[str], delimiter: str, is_recording: Callable[[str], bool]
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row of `lines`, split at `delimiter`.

    A quoted cell may span lines, but not one that starts another row: one that begins with an id,
    or has a cell that `is_recording` accepts.
    """
    open_quote_pattern = re.compile(rf'(^|{re.escape(delimiter)})"([^"]|"")*$')
    start = 0
    while start < len(lines):
        row, row_line_count = lines[start], 1
        if open_quote_pattern.search(row) and any(
            cell.startswith('"') for cell in split_line(row, delimiter)
        ):
            for line_count, line in enumerate(lines[start + 1 : start + _MAX_CELL_LINES], 2):
                cells = line.split(delimiter)
                starts_with_id = len(cells) > 1 and re.fullmatch(r"\S*[\d_/]\S*", cells[0].strip())
                if starts_with_id or any(is_recording(cell.strip(' "')) for cell in cells):
                    break
                joined_lines = "\n".join(lines[start : start + line_count])
                if joined_lines.count('"') % 2 == 0:
                    row, row_line_count = joined_lines, line_count
                    break
        yield start + 1, [cell.replace("\n", " ") for cell in split_line(row, delimiter)]
        start += row_line_count


@cache
def _compile_cell_pattern(delimiter: str) -> re.Pattern[str]:
    escaped = re.escape(delimiter)
    return re.compile(rf'(?: *"(?P<quoted>(?:[^"]|"")*)" *|[^{escaped}]*){escaped}')
