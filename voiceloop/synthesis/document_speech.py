"""What speaking a `Document` adds to speaking text: times of subtitles, and a book's tags."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

from voiceloop.documents.document import Document
from voiceloop.synthesis.speech import Speech


def detect_subtitles(document: Document) -> tuple[Document, bool]:
    """Return `document`, still complete, and whether its first block has a time."""
    blocks = iter(document.blocks)
    first_blocks = list(islice(blocks, 1))
    if not isinstance(document.blocks, Sequence):
        document = replace(document, blocks=chain(first_blocks, blocks))
    return document, any(block.time_range for block in first_blocks)


def add_book_metadata(pieces: Generator[Speech], document: Document) -> Generator[Speech]:
    """Yield `pieces` with the title, the author and the cover of `document`."""
    with closing(pieces):
        for piece in pieces:
            yield replace(piece, title=document.title, author=document.author, cover=document.cover)
