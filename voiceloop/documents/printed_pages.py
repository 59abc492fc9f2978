"""Joining the text of printed pages, without their page numbers and running heads."""

import re
from collections import Counter
from collections.abc import Sequence

_PAGE_NUMBER_PATTERN = re.compile(
    r"\W*(page )?(\d{1,4}|(?-i:x{0,3}(ix|iv|v?i{0,3})(?<=[ivx])))( (of|/) \d{1,4})?\W*",
    re.IGNORECASE,
)
_EDGE_NUMBER_PATTERN = re.compile(r"\A\d+\W*|\W*\d+\Z")
_NUMBERED_HEADING_PATTERN = re.compile(r"(chapter|part|book|section|act|scene) \S+", re.IGNORECASE)
_SENTENCE_END_PATTERN = re.compile(r"[.!?…:][\"'”’»)]*\Z")
_MAX_HEAD_LENGTH = 80
_MIN_HEAD_REPEATS = 3


def remove_page_furniture(pages: Sequence[str]) -> list[str]:
    """Return `pages` without the page numbers and running heads on their first and last lines.

    A running head is a short line that several pages repeat, or one in capitals that interrupts
    a sentence.
    """
    page_lines = [page.strip().splitlines() for page in pages]
    unnumbered_pages = [lines for lines in page_lines if not _remove_page_number(lines)]
    for edge in -1, 0:
        keys = [_make_head_key(lines[edge]) if lines else "" for lines in page_lines]
        counts = Counter(keys)
        previous_line = "."
        for key, lines in zip(keys, page_lines, strict=True):
            next_line = next(filter(str.strip, lines[1:]), "").lstrip()
            interrupts_sentence = (
                edge == 0 and next_line[:1].islower() and not _ends_sentence(previous_line)
            )
            if key and (
                counts[key] >= _MIN_HEAD_REPEATS or (key.isupper() and interrupts_sentence)
            ):
                _remove_line(lines, edge)
            previous_line = lines[-1] if lines else previous_line
    for lines in unnumbered_pages:  # the number may have been behind a running head
        _remove_page_number(lines)
    return ["\n".join(lines) for lines in page_lines]


def join_pages(pages: Sequence[str]) -> str:
    """Join `pages`, with a paragraph break only where a page ends a sentence."""
    parts = (page + ("\n\n" if _ends_sentence(page) else "\n") for page in pages if page)
    return "".join(parts).rstrip()


def _remove_page_number(lines: list[str]) -> bool:
    """Remove a page number from the end or the start of `lines`. Return whether there was one."""
    for edge in -1, 0:
        if lines and _PAGE_NUMBER_PATTERN.fullmatch(lines[edge]):
            _remove_line(lines, edge)
            return True
    return False


def _make_head_key(line: str) -> str:
    """Return `line` without its page number, or nothing if it cannot be a running head."""
    line = " ".join(line.split())
    is_text = len(line) > _MAX_HEAD_LENGTH or _ends_sentence(line)
    if is_text or _NUMBERED_HEADING_PATTERN.fullmatch(line):
        return ""
    return _EDGE_NUMBER_PATTERN.sub("", line)


def _ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END_PATTERN.search(text.rstrip()[-8:]))


def _remove_line(lines: list[str], edge: int) -> None:
    """Remove the line at the index `edge`, 0 or -1, and the blank lines beside it."""
    del lines[edge]
    while lines and not lines[edge].strip():
        del lines[edge]
