"""A plain text file as a book, with its scene breaks."""

import re

from voiceloop.documents.document import Document, TextBlock, is_scene_break
from voiceloop.text.control_markup import strip_control_markup


def parse_plain_book(text: str) -> Document:
    """Return a document with a block for each paragraph of `text`."""
    text = re.sub(r"\r\n?", "\n", "".join(strip_control_markup([text])))
    blocks, starts_scene = [], False
    for paragraph in filter(str.strip, re.split(r"\n\s*\n", text)):
        if is_scene_break(paragraph):
            starts_scene = True
        else:
            blocks.append(TextBlock(paragraph, starts_scene=starts_scene))
            starts_scene = False
    return Document(blocks)
