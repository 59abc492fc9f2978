"""Parsing HTML and XML as a browser parses HTML, within limits on size and nesting."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from voiceloop.documents.document import collapse_whitespace
from voiceloop.runtime.errors import VoiceLoopError

MAX_TAG_COUNT = 1_000_000  # start and end tags, in a whole document
MAX_NESTING_DEPTH = 2000  # the parser's time grows with the square of the depth

VOID_TAGS = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
# Their end tags may be omitted, so the next one closes them.
SELF_CLOSING_TAGS = frozenset("a dd dt li option p rp rt tbody td tfoot th thead tr".split())  # noqa: SIM905
VOICE_END_TAG = "voice-end"
TAG_PATTERN = re.compile(r"<(?P<end>/?)(?P<name>[a-zA-Z][\w:.-]*+)[^<>]*+>")
_EMPTY_ELEMENT_PATTERN = re.compile(r"""(^<[\w:.-]+|["'\s])/>$""")  # not `<a href=path/>`
_CDATA_PATTERN = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)


def check_tag_count(tag_count: int) -> None:
    """Refuse a document whose `tag_count` is over the limit."""
    if tag_count > MAX_TAG_COUNT:
        raise VoiceLoopError(
            f"the document has over {MAX_TAG_COUNT:,} tags, the limit on its elements: divide it"
        )


def decode_markup(source: bytes) -> str:
    """Decode `source` as UTF-8 or, failing that, by the encoding that it declares."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    declared = EncodingDetector.find_declared_encoding(source, is_html=True)
    # Browsers too read what is labelled Latin-1 as Windows-1252.
    candidates = [declared] if declared and declared not in ("iso-8859-1", "latin1") else []
    encodings = ["utf-8", *candidates, "windows-1252"]
    return UnicodeDammit(source, user_encodings=encodings).unicode_markup or ""


def parse_html(source: bytes | str) -> LexborNode:
    """Return the root element of `source`, which may be HTML, XHTML or malformed XML."""
    text = decode_markup(source) if isinstance(source, bytes) else source
    check_tag_count(text.count("<"))
    open_counts: Counter[str] = Counter()
    depth = 0

    def convert_tag(tag: re.Match[str]) -> str:
        """Track the depth, and give XML's `<title/>` the end tag without which HTML stays in it."""
        nonlocal depth
        name = tag["name"].lower()
        if name in VOID_TAGS:
            return tag[0]
        if _EMPTY_ELEMENT_PATTERN.search(tag[0]):
            return "" if name == "voice" else f"{tag[0][:-2]}></{name}>"
        if name == "voice":  # two empty elements, since the end of a paragraph would close one
            return f"<{VOICE_END_TAG}></{VOICE_END_TAG}>" if tag["end"] else f"{tag[0]}</voice>"
        if name not in SELF_CLOSING_TAGS and (open_counts[name] or not tag["end"]):
            change = -1 if tag["end"] else 1
            open_counts[name] += change
            depth += change
            if depth >= MAX_NESTING_DEPTH:
                raise VoiceLoopError(
                    f"the document's <{name}> is nested {MAX_NESTING_DEPTH} elements deep, which "
                    "is the limit: close its tags, or save it as plain text"
                )
        return tag[0]

    text = _CDATA_PATTERN.sub(lambda section: html.escape(section[1]), text)
    root = LexborHTMLParser(TAG_PATTERN.sub(convert_tag, text)).root
    assert root is not None
    return root


def get_attribute(node: LexborNode, name: str) -> str:
    """Return the attribute `name` of `node`, or an empty string."""
    return node.attributes.get(name) or ""


def get_local_name(node: LexborNode) -> str:
    """Return the tag of `node` without any XML prefix."""
    return (node.tag or "").rpartition(":")[2]


def find_elements(root: LexborNode, local_name: str) -> Iterator[LexborNode]:
    """Yield the elements under `root` that are called `local_name`, whatever their XML prefix."""
    return (node for node in root.css("*") if get_local_name(node) == local_name)


def find_first_text(root: LexborNode, local_name: str) -> str:
    """Return the text of the first element under `root` called `local_name`, if there is one."""
    return next((collapse_whitespace(node.text()) for node in find_elements(root, local_name)), "")
