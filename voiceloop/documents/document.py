"""The part of a document that is spoken, and the limits on a document's size."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

MAX_MARKUP_BYTES = 32 << 20  # of Markdown, HTML or FB2, or of an EPUB's or DOCX's unpacked text

BlockKind = Literal["heading", "paragraph", "item"]  # an item is a list's, or a table's row

_SCENE_BREAK_PATTERN = re.compile(r"[\s*#~•·◆◇❖❦❧§⁂✱✻∗⁎=_–—-]+")


@dataclass(frozen=True)
class TextSpan:
    """The characters of a block from `start` to `end`, in italics or inside a voice tag."""

    start: int
    end: int
    is_emphasized: bool = False
    speaker: str | None = None  # a name or a blend


@dataclass(frozen=True)
class TextBlock:
    """A heading, paragraph or item. `chapter` is the title of a chapter that starts with it."""

    text: str
    kind: BlockKind = "paragraph"
    chapter: str | None = None
    spans: tuple[TextSpan, ...] = ()  # they do not overlap
    starts_scene: bool = False  # a scene break precedes it
    time_range: tuple[float, float] | None = None  # a subtitle's start and end, in seconds

    def replace_prefix(self, length: int, prefix: str) -> TextBlock:
        """Return this block with `prefix` for its first `length` characters."""

        def shift_offset(offset: int) -> int:
            return offset and max(offset - length, 0) + len(prefix)

        spans = tuple(
            replace(span, start=shift_offset(span.start), end=shift_offset(span.end))
            for span in self.spans
        )
        return replace(self, text=prefix + self.text[length:], spans=spans)


@dataclass(frozen=True)
class Document:
    """The `blocks` of a document in reading order, with any `title`, `author` and `cover`."""

    blocks: Iterable[TextBlock]
    title: str = ""
    author: str = ""
    cover: bytes | None = field(default=None, repr=False)  # a JPEG or PNG image
    language: str = ""  # the BCP 47 tag that it declares, which may be wrong


def is_scene_break(text: str) -> bool:
    """Return whether the paragraph `text` consists of ornaments, such as a row of asterisks."""
    return bool(_SCENE_BREAK_PATTERN.fullmatch(text.strip()))


def collapse_whitespace(text: str) -> str:
    """Return `text` on one line, with single spaces."""
    return " ".join(text.split())
