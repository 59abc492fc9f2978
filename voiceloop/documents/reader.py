"""Reading a file to speak. Each format's libraries are imported only when it is needed."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from voiceloop.documents.document import MAX_MARKUP_BYTES, Document, collapse_whitespace
from voiceloop.documents.printed_pages import join_pages, remove_page_furniture
from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.decoding import decode_text


def read_document(path: str | PathLike[str]) -> Document | str:
    """Read the file at `path`, in the format that its extension names.

    Returns:
        A `Document` for EPUB, PDF, DOCX, FB2, HTML, Markdown or subtitles, and otherwise text.
    """
    check_argument_type("path", path, str | PathLike, "a str or a path")
    path = Path(path)
    match path.suffix.lower() if path.is_file() else "":
        case ".epub":
            from voiceloop.documents.epub import read_epub

            return read_epub(path)
        case ".pdf":
            from voiceloop.documents.pdf import read_pdf

            return read_pdf(path)
        case ".docx":
            from voiceloop.documents.docx import read_docx

            return read_docx(path)
        case ".fb2":
            from voiceloop.documents.fiction_book import read_fiction_book

            return read_fiction_book(_read_markup(path))
        case ".html" | ".htm" | ".xhtml":
            from voiceloop.documents.html_text import read_html

            return read_html(_read_markup(path))  # as bytes, since a page may name its encoding
        case ".md" | ".markdown" | ".mdown" | ".mkd":
            from voiceloop.documents.markdown import read_markdown

            return read_markdown(decode_text(_read_markup(path)))
        case ".srt" | ".vtt":
            from voiceloop.documents.subtitles import read_subtitles

            text = decode_text(_read_markup(path))
            if (cues := read_subtitles(text)) is None:
                return text
            cues.sort(key=lambda cue: cue.time_range or ())
            return Document([replace(cue, text=collapse_whitespace(cue.text)) for cue in cues])
    text = read_text(path)
    # Text extracted from a PDF has a form feed after each page.
    return join_pages(remove_page_furniture(text.split("\f"))) if "\f" in text else text


def read_text(path: Path) -> str:
    """Return the text of the plain file at `path`, in any encoding that people save."""
    _require_text_file(path)
    return decode_text(path.read_bytes())


def _read_markup(path: Path) -> bytes:
    if path.stat().st_size > MAX_MARKUP_BYTES:
        raise VoiceLoopError(f"{path} is over {MAX_MARKUP_BYTES >> 20} MiB: divide it")
    _require_text_file(path)
    return path.read_bytes()


def _require_text_file(path: Path) -> None:
    if not path.is_file():
        raise VoiceLoopError(f"there is no file {path}: check the path")
    with path.open("rb") as file:
        start = decode_text(file.read(4096))  # so that a large binary file is refused at once
    if "\0" in start or start.startswith(("%PDF-", "{\\rtf")):
        raise VoiceLoopError(
            f"{path} is not text: save it as plain text, or as .md, .html, .epub, .docx or .pdf"
        )
