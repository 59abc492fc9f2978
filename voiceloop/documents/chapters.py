"""Finding a document's chapters from its headings, and reading their Roman numerals."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from voiceloop.documents.document import TextBlock, collapse_whitespace

_MAX_TITLE_LENGTH = 60  # of an opening chapter that has no title, and takes its first words
_NUMERAL_PATTERN = re.compile(r"[IVXLC]+(?=[.:]?\Z|[.:]\s|\n|\s[-–—]\s)")
_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_TENS = [numeral.translate(str.maketrans("IVX", "XLC")) for numeral in _UNITS]
_NUMERAL_VALUES = {
    "C" * (value // 100) + _TENS[value // 10 % 10] + _UNITS[value % 10]: value
    for value in range(1, 400)
}


def assign_chapters(blocks: list[TextBlock], heading_levels: Mapping[int, int]) -> list[TextBlock]:
    """Return `blocks` with chapters, and with the Roman numbers of headings as digits.

    `heading_levels` has the level of each heading, by its index. If no block has a chapter yet,
    chapters start at the highest level that occurs more than once, and at any level above it.
    """
    blocks = list(blocks)
    if heading_levels and not any(block.chapter for block in blocks):
        counts = Counter(heading_levels.values())
        chapter_level = min((level for level in counts if counts[level] > 1), default=min(counts))
        for index, level in heading_levels.items():
            if level <= chapter_level:
                title = collapse_whitespace(blocks[index].text)
                blocks[index] = replace(blocks[index], chapter=title)
    if any(block.chapter for block in blocks) and not blocks[0].chapter:
        title = collapse_whitespace(blocks[0].text)[:_MAX_TITLE_LENGTH]
        blocks[0] = replace(blocks[0], chapter=title)
    headings = {index: blocks[index].text for index in heading_levels}
    for index, numeral in _find_roman_numbers(headings).items():
        blocks[index] = blocks[index].replace_prefix(len(numeral), str(_NUMERAL_VALUES[numeral]))
    return blocks


def _find_roman_numbers(headings: dict[int, str]) -> dict[int, str]:
    """Return the leading numerals. "CV" or "CLI" is one only if an adjacent number occurs."""
    matches = {index: _NUMERAL_PATTERN.match(text) for index, text in headings.items()}
    numerals = {index: m[0] for index, m in matches.items() if m and m[0] in _NUMERAL_VALUES}
    values = {_NUMERAL_VALUES[numeral] for numeral in numerals.values()}
    is_alphabetical = bool({"H", "J", "U", "W"} & set(headings.values()))  # as in a glossary
    return {
        index: numeral
        for index, numeral in numerals.items()
        if (
            set(numeral) <= set("IVX")
            or values & {_NUMERAL_VALUES[numeral] + step for step in (-1, 1)}
        )
        and not (is_alphabetical and len(numeral) == 1)
    }
