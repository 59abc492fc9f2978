"""The layout of plain text: paragraphs, headings, lists, and hyphenation at line ends."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import chain

from voiceloop.text.english import vocabulary
from voiceloop.text.rules import parse_word_set

MAX_SENTENCE_CHARS = 2000
CLOSING_PUNCTUATION = "\"'”’“»›)]}」』）_*`"
CJK_SENTENCE_ENDS = "。！？"

# Hard-wrapped prose has lines between these lengths; any other line break is deliberate.
_WRAPPED_CHARS = range(40, 101)
_BULLET = re.compile(r"[-*+•◦▪‣●○■–]")
_LIST_NUMBER = re.compile(r"\**\d{1,2}[.)]\**")
_HEADING = re.compile(r"#{1,6}")
_RULE_OR_FENCE = re.compile(r"[-*_=]{3,}|(?:```|~~~)[\w+#-]*")
_TABLE_RULE = re.compile(r"[|:-]*-{2}[|:-]*")
_HYPHENATED_FRAGMENT = re.compile(r"(.*?)([^\W\d_]{2,})([-‐\u00ad])")
# A hyphen before these is a suspended hyphen: "pre- and post-war".
_CONJUNCTIONS = parse_word_set("and or nor to und oder bis sowie et ou en och eller og и или")
# No deliberate line break follows these, and a hyphen beside one is a dash.
_FUNCTION_WORDS = parse_word_set(
    """a an the of to in on at by for from with and or but that is are was were his her their my
    your our its as if what you he she we they it no not so this then just like"""
)


class LayoutBreak(Enum):
    LINE = "the end of a list item, or of another line that stands alone"
    PARAGRAPH = "the end of a paragraph, a heading or the text"


def parse_layout(chunks: Iterable[str]) -> Iterator[str | LayoutBreak]:
    """Yield the words of the concatenated `chunks` and the breaks, without layout markers."""
    line: list[str] = []  # only its first and its latest word
    line_length = wrapped_length = 0  # of this line, and of this paragraph's last wrapped line
    in_heading = in_list = in_table = False
    for word, newline_count in _strip_blockquote_markers(_dehyphenate_words(_split_words(chunks))):
        starts_line = not line or newline_count > 0
        if newline_count > 1 or (starts_line and in_heading):
            yield LayoutBreak.PARAGRAPH
            wrapped_length, in_list = 0, False
        elif starts_line and line:
            in_list = in_list or line[-1].rstrip("*_").endswith(":")
            has_marker = _is_block_marker(
                word, line[-1], in_list or line_length < _WRAPPED_CHARS.start
            )
            if (
                has_marker
                or in_table
                or _is_standalone_line(line, line_length, word, wrapped_length, in_list)
            ):
                yield LayoutBreak.LINE
            else:
                wrapped_length, in_list = line_length, False
        if starts_line:
            line, line_length, in_heading, in_table = [], 0, False, word.startswith("|")
        is_first_word = not line or (len(line) == 1 and _BULLET.fullmatch(line[0]))
        line, line_length = [*line[:1], word], line_length + len(word) + 1
        if is_first_word and _HEADING.fullmatch(word):
            in_heading = True
        elif is_first_word and (_BULLET.fullmatch(word) or _RULE_OR_FENCE.fullmatch(word)):
            in_list = True
        elif word and not (in_heading and _HEADING.fullmatch(word)):
            in_list = in_list or bool(is_first_word and _LIST_NUMBER.fullmatch(word))
            if not (in_table and _TABLE_RULE.fullmatch(word)):
                yield word


def _is_block_marker(word: str, previous_word: str, expects_item: bool) -> bool:
    """Return whether `word` starts a list item or a block, rather than a wrapped line."""
    if _LIST_NUMBER.fullmatch(word):
        return expects_item or not previous_word[-1].isalnum() or word.strip("*.)") == "1"
    return word.startswith("|") or any(
        pattern.fullmatch(word) for pattern in (_BULLET, _HEADING, _RULE_OR_FENCE)
    )


def _is_standalone_line(
    line: list[str], line_length: int, next_word: str, wrapped_length: int, in_list: bool
) -> bool:
    first_word, last_word = line[0], line[-1]
    if _RULE_OR_FENCE.fullmatch(last_word) or (
        first_word.startswith("**") and last_word.rstrip(":").endswith("**")
    ):
        return True
    if last_word in _FUNCTION_WORDS or last_word.endswith((",", ".", "-")):
        return False  # sentence segmentation decides about a dot
    is_short = (
        line_length + len(next_word) < 0.75 * wrapped_length
        if wrapped_length
        else line_length < _WRAPPED_CHARS.start
    )
    next_letter = next_word.lstrip("\"'“‘*_`([")[:1]
    if in_list and (is_short or last_word.rstrip("*_").endswith(":")):
        return not (
            next_letter.islower()
            and (_BULLET.fullmatch(first_word) or _LIST_NUMBER.fullmatch(first_word))
        )
    return (is_short or line_length >= _WRAPPED_CHARS.stop) and not next_letter.islower()


def _strip_blockquote_markers(pieces: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Remove the ">" at the start of each line of a block quotation."""
    in_prefix, pending_newlines = True, 0
    for word, newline_count in pieces:
        in_prefix = (in_prefix or newline_count > 0) and set(word) <= {">"}
        pending_newlines += newline_count
        if not (in_prefix and word):
            yield word, pending_newlines
            pending_newlines = 0


def _dehyphenate_words(pieces: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    """Join hyphenated fragments. Text copied from a PDF may have a space for the newline."""
    pending: tuple[re.Match[str], int] | None = None
    for word, newline_count in pieces:
        if pending:
            fragment, fragment_newlines = pending
            if joined := _join_fragments(fragment, word, newline_count):
                word, newline_count = joined, fragment_newlines
            else:
                yield fragment[0], fragment_newlines
        match = (
            word.endswith(("-", "‐", "\u00ad"))
            and len(word) < 60
            and _HYPHENATED_FRAGMENT.fullmatch(word)
        )
        pending = (match, newline_count) if match else None
        if not pending:
            yield word, newline_count


def _join_fragments(fragment: re.Match[str], next_word: str, newline_count: int) -> str | None:
    prefix, head, hyphen = fragment.groups()
    tail = re.match(r"[^\W\d_]+", next_word)
    if newline_count > 1 or not tail or tail[0] in _CONJUNCTIONS:
        return None
    if hyphen == "\u00ad":
        return prefix + head + next_word
    known_words, left, right = vocabulary.load_parts_of_speech(), head.lower(), tail[0].lower()
    if left + right in known_words and not tail[0].istitle():
        return prefix + head + next_word
    are_both_words = left in known_words and right in known_words and len(right) > 2
    is_compound = are_both_words or tail[0].istitle() or "-" in prefix + next_word[:-1]
    if not newline_count and (is_compound or right in _FUNCTION_WORDS or right.startswith(left)):
        return None  # "wait- what", "th- the"
    return prefix + head + hyphen * is_compound + next_word


def _split_words(chunks: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Yield each word and the count of newlines before it. An empty word ends a paragraph."""
    word = previous_character = ""
    newline_count = 0
    after_cjk_end = False  # no space follows such a full stop
    for character in chain(chain.from_iterable(chunks), "\u2029"):
        if character == "\ufeff":
            continue
        is_closing = character in CJK_SENTENCE_ENDS or (
            character in CLOSING_PUNCTUATION and character != "“"
        )
        if word and (
            character.isspace()
            or len(word) == MAX_SENTENCE_CHARS
            or (after_cjk_end and not is_closing)
        ):
            yield word, newline_count
            word, newline_count = "", 0
        after_cjk_end = character in CJK_SENTENCE_ENDS or (after_cjk_end and is_closing)
        if not character.isspace():
            word += character
        elif character in "\r\n\u2029" and previous_character + character != "\r\n":
            newline_count += 1
            if newline_count > 1 or character == "\u2029":
                yield "", 2
        previous_character = character
