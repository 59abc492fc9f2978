"""Reading a user's script, book or subtitles into an index of spoken words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from voiceloop.corpora.source_recordings import SUBTITLE_SUFFIXES
from voiceloop.corpora.transcripts import normalize_for_comparison
from voiceloop.documents.reader import read_document, read_text
from voiceloop.documents.subtitles import parse_plain_text, parse_subtitles
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.normalize import normalize_text


def read_script(path: Path) -> list[str]:
    """Return the lines, paragraphs or cues of `path`. Cue times are too inexact to cut by."""
    if path.suffix.lower() in SUBTITLE_SUFFIXES:
        text = read_text(path)
        try:
            return parse_subtitles(text) or parse_plain_text(text)
        except ValueError:
            raise VoiceLoopError(f"{path} is not subtitles: export it again as SRT") from None
    document = read_document(path)
    if not isinstance(document, str):
        document = "\n".join(block.text for block in document.blocks)
    return parse_plain_text(document)


def iter_spoken_tokens(text: str, language: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each written token of `text` with its spoken words in `language`.

    Thus "42" and "forty-two" compare as equal.
    """
    try:
        tokens = [(span.written, span.spoken) for span in normalize_text(text, language)]
    except VoiceLoopError:  # a line in another alphabet
        tokens = [(token, token) for token in text.split()]
    for written, spoken in tokens:
        words = map(normalize_for_comparison, re.split(r"[\s-]", spoken))
        yield written, [word for word in words if word]


class ScriptIndex:
    """The spoken words of `lines` in `language`. Every position is an index into `words`.

    Attributes:
        words: The normalized words.
        token_boundaries: The positions at which a clip can start or end.
        clause_boundaries: The positions after punctuation or the end of a line.
        bigram_positions: Where each pair of words occurs.
    """

    def __init__(self, lines: Iterable[str], language: str) -> None:
        self.words: list[str] = []
        self.clause_boundaries = {0}
        self._written_tokens: dict[int, str] = {}
        for line in lines:
            start = None
            for written, words in iter_spoken_tokens(line, language):
                if words:
                    start = len(self.words)
                    self._written_tokens[start] = written
                    self.words += words
                elif start is not None:
                    self._written_tokens[start] += f" {written}"
                if not written[-1:].isalnum():
                    self.clause_boundaries.add(len(self.words))
            self.clause_boundaries.add(len(self.words))
        self.token_boundaries = {*self._written_tokens, len(self.words)}
        self.bigram_positions: dict[tuple[str, str], list[int]] = defaultdict(list)
        for position, bigram in enumerate(pairwise(self.words)):
            self.bigram_positions[bigram].append(position)

    def get_written_text(self, start: int, end: int) -> str:
        """Return the script's own text for the words from `start` to `end`."""
        tokens = (self._written_tokens.get(position) for position in range(start, end))
        return " ".join(filter(None, tokens))
