"""The text of a PDF file, with the chapters of its outline."""

import ctypes
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pypdfium2

from voiceloop.documents.document import MAX_MARKUP_BYTES, Document, TextBlock, collapse_whitespace
from voiceloop.documents.printed_pages import join_pages, remove_page_furniture
from voiceloop.runtime.errors import VoiceLoopError

_MAX_PAGE_COUNT = 10_000
_MAX_LANGUAGE_CHARACTERS = 64
# PDFium joins a word that a line break divides, and puts this where the hyphen was.
_LINE_BREAK_HYPHEN = "\ufffe"


def read_pdf(path: Path) -> Document:
    """Read the PDF file at `path`. Each top-level bookmark starts a chapter, at its page's top."""
    try:
        with closing(pypdfium2.PdfDocument(path)) as pdf:
            pages = remove_page_furniture(_read_pages(pdf, path))
            titles = _read_chapter_titles(pdf)
            title, author = (pdf.get_metadata_value(key) for key in ("Title", "Author"))
            language = _read_language(pdf)
    except pypdfium2.PdfiumError as error:
        raise VoiceLoopError(f"cannot read {path} ({error}): get an unlocked, whole copy") from None
    if not any(pages):
        raise VoiceLoopError(f"{path} has no text, as in a scan: run it through OCR first")
    blocks = [
        TextBlock(text, chapter=titles.get(start) or (title or path.stem if titles else None))
        for start, end in pairwise([*sorted({0, *titles}), len(pages)])
        if (text := join_pages(pages[start:end]))
    ]
    return Document(blocks, title, author, language=language)


def _read_language(pdf: pypdfium2.PdfDocument) -> str:
    """Return the catalog's `Lang`. PDFium leaves the buffer empty for an overlong value."""
    buffer = (ctypes.c_ushort * _MAX_LANGUAGE_CHARACTERS)()
    pypdfium2.raw.FPDFCatalog_GetLanguage(pdf, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _read_pages(pdf: pypdfium2.PdfDocument, path: Path) -> list[str]:
    if len(pdf) > _MAX_PAGE_COUNT:
        raise VoiceLoopError(f"{path} has over {_MAX_PAGE_COUNT} pages: divide it")
    pages, character_count = [], 0
    for page in pdf:
        with closing(page):
            text = page.get_textpage().get_text_range()
        pages.append(text.replace(_LINE_BREAK_HYPHEN, "-\n"))
        if (character_count := character_count + len(text)) > MAX_MARKUP_BYTES:
            raise VoiceLoopError(f"{path} has over {MAX_MARKUP_BYTES >> 20} MiB of text: divide it")
    return pages


def _read_chapter_titles(pdf: pypdfium2.PdfDocument) -> dict[int, str]:
    """Return the titles of the highest level that has several bookmarks, by page index."""
    bookmarks = list(pdf.get_toc())
    level = 0 if sum(bookmark.level == 0 for bookmark in bookmarks) > 1 else 1
    titles: dict[int, str] = {}
    for bookmark in bookmarks:
        destination = bookmark.get_dest() if bookmark.level <= level else None
        if destination and (page_index := destination.get_index()) is not None:
            titles.setdefault(page_index, collapse_whitespace(bookmark.get_title()))
    return titles
