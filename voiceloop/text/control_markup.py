"""Removal of text that is not addressed to a listener: terminal escapes and `<think>` blocks."""

import re
from collections.abc import Iterable, Iterator

_CSI_BODY = r"\[[0-?]{0,64}[ -/]{0,4}"  # colours and cursor movement
_OSC_BODY = r"\][^\x07\x1b]{0,2000}"  # window titles and hyperlink targets
_ESCAPE = re.compile(rf"\x1b(?:{_CSI_BODY}[@-~]|{_OSC_BODY}(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>])")
_INCOMPLETE_ESCAPE = re.compile(rf"\x1b(?:{_CSI_BODY}|{_OSC_BODY}\x1b?|[()])?\Z")
_REASONING_TAG = re.compile(r"<(/?)(think|thinking)>")
_INCOMPLETE_TAG = re.compile(r"</?[thinkg]{0,8}\Z")
_MAX_TAG_CHARS = len("</thinking>")
_MAX_REASONING_CHARS = 500_000  # bounds the memory that an unclosed block takes
_SENTENCE_BOUNDARIES = "\n\r.?!…。"


def strip_control_markup(chunks: Iterable[str], flush_marker: str | None = None) -> Iterator[str]:
    """Yield the text of `chunks` without ANSI escape sequences and a model's reasoning blocks.

    A block opens only at the start of a line or a sentence, and one that never closes is kept, so
    prose that mentions the tag loses nothing.

    Args:
        chunks: The text, split at any positions.
        flush_marker: A sentinel chunk that is passed through, except inside a reasoning block.
    """
    reasoning_filter = _ReasoningFilter()
    incomplete_escape = ""
    for chunk in chunks:
        if chunk is flush_marker:
            if not reasoning_filter.is_in_block:
                yield from filter(None, [reasoning_filter.drain_buffer()])
                yield chunk
            continue
        text, incomplete_escape = _split_suffix(incomplete_escape + chunk, _INCOMPLETE_ESCAPE)
        if text := reasoning_filter.feed_text(_ESCAPE.sub("", text)):
            yield text
    if text := reasoning_filter.drain_buffer() + incomplete_escape:
        yield text


def _split_suffix(text: str, suffix_pattern: re.Pattern[str]) -> tuple[str, str]:
    match = suffix_pattern.search(text)
    return (text[: match.start()], match[0]) if match else (text, "")


class _ReasoningFilter:
    """Buffers an incomplete tag, or an open block until its closing tag arrives."""

    def __init__(self) -> None:
        self._buffer = ""
        self._closing_tag = ""
        self._last_character = "\n"  # of the output, ignoring spaces

    @property
    def is_in_block(self) -> bool:
        return bool(self._closing_tag)

    def feed_text(self, text: str) -> str:
        """Append `text`, and return what is now known to lie outside any block."""
        search_start = max(len(self._buffer) - _MAX_TAG_CHARS, 0)
        self._buffer += text
        output = []
        while True:
            if self._closing_tag:
                index = self._buffer.find(self._closing_tag, search_start, _MAX_REASONING_CHARS)
                if index >= 0:
                    self._buffer = self._buffer[index + len(self._closing_tag) :]
                elif len(self._buffer) < _MAX_REASONING_CHARS:
                    break
                else:
                    output.append(self._pop_text(_MAX_REASONING_CHARS))
                self._closing_tag = ""
            search_start = 0
            tag = _REASONING_TAG.search(self._buffer)
            if tag is None:
                output.append(self._pop_text(len(_split_suffix(self._buffer, _INCOMPLETE_TAG)[0])))
                break
            output.append(self._pop_text(tag.start()))
            if self._last_character not in _SENTENCE_BOUNDARIES:
                output.append(self._pop_text(len(tag[0])))
            elif tag[1]:  # some models' prompts hold the opening tag
                self._buffer = self._buffer[len(tag[0]) :]
            else:
                self._closing_tag = f"</{tag[2]}>"
        return "".join(output)

    def drain_buffer(self) -> str:
        """Remove and return all buffered text."""
        return self._pop_text(len(self._buffer))

    def _pop_text(self, length: int) -> str:
        text, self._buffer = self._buffer[:length], self._buffer[length:]
        self._last_character = text.rstrip(" \t\ufeff")[-1:] or self._last_character
        return text
