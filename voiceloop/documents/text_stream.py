"""Text from a pipe or a terminal, as it arrives."""

import codecs
import os
import select
import sys
from collections.abc import Iterator
from functools import partial

from voiceloop.runtime.errors import VoiceLoopError


class _FlushSentinel(str):
    """Distinguished from other line ends by its identity."""


FLUSH = _FlushSentinel("\n")  # as a chunk of text: speak what came before, without waiting for more

# How long a finished line waits for the next, which may continue its sentence.
_SENTENCE_END_TIMEOUT_SECONDS = 0.05
_LINE_END_TIMEOUT_SECONDS = 0.4
_READ_BYTES = 4096


def read_text_stream(descriptor: int, name: str) -> Iterator[str]:
    """Yield chunks of UTF-8 text from `descriptor`, which errors call `name`.

    `FLUSH` follows each typed line, and each line after which the writer is idle. Hard-wrapped
    prose arrives without delays, so its line ends stay spaces.
    """
    decoder = codecs.getincrementaldecoder("utf-8-sig")()
    is_terminal = os.isatty(descriptor)
    # Only through a file object does Windows' console give UTF-8.
    read_bytes = (
        os.fdopen(descriptor, "rb", 0, closefd=False).read
        if is_terminal
        else partial(os.read, descriptor)
    )
    tail = ""
    try:
        while data := read_bytes(_READ_BYTES):
            if b"\0" in data:
                raise UnicodeError
            yield (chunk := decoder.decode(data))
            tail = (tail + chunk)[-8:]
            if tail.endswith("\n") and (is_terminal or _is_writer_idle(descriptor, tail)):
                yield FLUSH
        decoder.decode(b"", final=True)
    except UnicodeError:
        raise VoiceLoopError(
            f"{name} is not UTF-8 text: save it in a file, and give that to --file"
        ) from None


def _is_writer_idle(descriptor: int, tail: str) -> bool:
    if sys.platform == "win32":  # there `select` takes only sockets
        return False
    ends_sentence = tail.rstrip().rstrip("\"'”’)]").endswith((".", "?", "!"))
    timeout = _SENTENCE_END_TIMEOUT_SECONDS if ends_sentence else _LINE_END_TIMEOUT_SECONDS
    return not select.select([descriptor], [], [], timeout)[0]
