"""A FictionBook 2 file, by way of the HTML that its tags stand for."""

import base64
import re
from contextlib import suppress

from voiceloop.audio.covers import get_cover_media_type
from voiceloop.documents.document import Document
from voiceloop.documents.html_parser import TAG_PATTERN, decode_markup, find_first_text, parse_html
from voiceloop.documents.html_text import BlockExtractor

_HTML_START_TAGS = {
    **dict.fromkeys(("body", "cite", "epigraph", "poem", "stanza"), "div"),
    **dict.fromkeys(("subtitle", "text-author", "v"), "p"),
    **dict.fromkeys(("binary", "description", "stylesheet"), "div hidden"),
    "strikethrough": "del",
    "title": "h1",
}
_TITLE_PATTERN = re.compile(r"<title>.*?(</title>|\Z)", re.DOTALL)


def read_fiction_book(source: bytes) -> Document:
    """Read the FB2 file whose contents are `source`."""
    # A title's paragraphs are lines of one heading.
    text = _TITLE_PATTERN.sub(
        lambda title: title[0].replace("<p>", "").replace("</p>", "<br>"), decode_markup(source)
    )
    root = parse_html(TAG_PATTERN.sub(_convert_tag, text))
    extractor = BlockExtractor()
    extractor.read_page(root)
    names = (find_first_text(root, name) for name in ("first-name", "last-name"))
    author = " ".join(filter(None, names))
    title, language = (find_first_text(root, name) for name in ("book-title", "lang"))
    return Document(extractor.get_blocks(), title, author, _read_cover(text), language)


def _read_cover(text: str) -> bytes | None:
    if reference := re.search(r"""<coverpage>\s*<image\s[^<>]*?href=["']#([^"'<>]+)""", text):
        pattern = rf"""<binary\s[^<>]*?\bid=["']{re.escape(reference[1])}["'][^<>]*>([^<]*)"""
        with suppress(ValueError):  # invalid Base64
            image = base64.b64decode(binary[1]) if (binary := re.search(pattern, text)) else b""
            return image if get_cover_media_type(image) else None
    return None


def _convert_tag(tag: re.Match[str]) -> str:
    if tag["name"] == "a" and re.search(r"type=.note", tag[0]):
        return "<a hidden>"
    if (start_tag := _HTML_START_TAGS.get(tag["name"])) is None:
        return tag[0]
    if tag["end"]:
        return f"</{start_tag.split()[0]}>"
    return "" if tag[0].endswith("/>") else f"<{start_tag}>"
