"""Text that arrives in chunks, as a language model generates it."""

import re
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from voiceloop.documents.text_stream import FLUSH
from voiceloop.server.limits import MAX_WYOMING_CHARACTERS, check_text_length
from voiceloop.text.sentences import split_sentences

_FLUSH_DELAY_SECONDS = 0.5  # longer than the interval between a model's tokens
_TAIL_CHARACTERS = 80


class StreamingText:
    """A queue of chunks, which one thread adds to while another iterates.

    Only the next word confirms that a sentence has ended. If the sender pauses after a probable
    end, as in "One moment.", the sentence is flushed without waiting for that word.

    Args:
        language: The espeak code whose rules find the end of a sentence.
        flush_on_pause: False for markup, which must be parsed whole.
    """

    def __init__(self, language: str, *, flush_on_pause: bool = True) -> None:
        self.is_waiting = True  # whether the reader is blocked on the sender
        self._language, self._flush_on_pause = language, flush_on_pause
        self._character_count = 0
        self._queue: SimpleQueue[str | None] = SimpleQueue()

    def add_chunk(self, chunk: str) -> None:
        """Append `chunk`, or raise `RequestError` if the text becomes too long."""
        self._character_count += len(chunk)
        check_text_length(self._character_count, MAX_WYOMING_CHARACTERS)
        if chunk:
            self._queue.put(chunk)

    def close(self) -> None:
        """Mark the end of the text."""
        self._queue.put(None)

    def __iter__(self) -> Iterator[str]:
        tail = ""  # the end of what was yielded since the last flush
        pending_text, has_flushed = "", False
        while True:
            should_flush = self._flush_on_pause and self._is_sentence_end(tail)
            self.is_waiting = True
            try:
                chunk = self._queue.get(timeout=_FLUSH_DELAY_SECONDS if should_flush else None)
            except Empty:
                chunk = FLUSH
            self.is_waiting = False
            if chunk is None:
                return
            if chunk is FLUSH:
                tail, has_flushed = "", True
                yield FLUSH
                continue
            pending_text += chunk
            # A closing quote or an emoji after a flush waits for the words that follow it.
            if tail or not has_flushed or any(map(str.isalnum, chunk)):
                yield pending_text
                tail, pending_text = (tail + pending_text)[-_TAIL_CHARACTERS:], ""

    def _is_sentence_end(self, tail: str) -> bool:
        if not re.search(r"[^\w\s]\s*$", tail) or re.search(r"\d\.$", tail):  # "21." may be 21.5
            return False
        sentences = list(split_sentences([tail, " The"], self._language))
        return bool(sentences) and sentences[-1].text == "The"
