"""HTML as a person reads it: its visible text, in headings, paragraphs and items."""

import re
from collections.abc import Iterator, Mapping
from itertools import count, pairwise

from selectolax.lexbor import LexborNode

from voiceloop.documents.chapters import assign_chapters
from voiceloop.documents.document import (
    BlockKind,
    Document,
    TextBlock,
    TextSpan,
    collapse_whitespace,
    is_scene_break,
)
from voiceloop.documents.html_parser import VOICE_END_TAG, get_attribute, get_local_name, parse_html
from voiceloop.documents.mathml import convert_mathml
from voiceloop.documents.superscripts import read_superscript
from voiceloop.documents.visibility import get_roles, is_spoken

_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_KINDS: dict[str, BlockKind] = {
    **dict.fromkeys(_HEADING_LEVELS, "heading"),
    **dict.fromkeys(("li", "dt", "dd", "tr", "pre"), "item"),
}
BLOCK_TAG_PATTERN = re.compile(
    "p|div|section|article|main|aside|header|footer|blockquote|figure|figcaption|address|hr|ul|ol"
    "|dl|table|caption|details|summary|form|fieldset|legend|center|body|hgroup|"
    + "|".join(_BLOCK_KINDS)
)
_PLACEHOLDER_ALT_TEXT = re.compile(r"image|img|picture|cover|\S+\.(?:jpe?g|png|gif|svg)", re.I)
_DROP_CAP_PATTERN = re.compile(r"[\"“‘'(]*[^\W\d_]")
_NOTE_NUMBER_PATTERN = re.compile(r"\A(\[\d+\]|\d+[.)])\s*")
_NOTE_ID_PATTERN = re.compile(r"(fn|(foot|end)?note)[-:_]?\d")
_ITALIC_TAGS = "em", "i", "emphasis"
_ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]")
_CONTEXT_LENGTH = 40  # characters before an element that decide how it is read


def read_html(source: bytes | str) -> Document:
    """Read the web page `source`. If it marks a `<main>` part, only that is read."""
    page = parse_html(source)
    extractor = BlockExtractor()
    for part in page.css("main:not(main main)") or [page]:
        extractor.read_page(part)
    title, author = page.css_first("title"), page.css_first("meta[name=author]")
    return Document(
        extractor.get_blocks(),
        collapse_whitespace(title.text()) if title else "",
        collapse_whitespace(get_attribute(author, "content")) if author else "",
        language=_find_language(page),
    )


def _find_language(page: LexborNode) -> str:
    """Return the innermost language tag that covers all of the text of `page`."""
    elements = page.css_first("main"), page.css_first("body"), page
    tags = (get_attribute(node, key) for node in elements if node for key in ("lang", "xml:lang"))
    return next(filter(None, tags), "").strip()


def extract_blocks(source: str) -> list[TextBlock]:
    """Return the blocks of all of the HTML `source`, which was converted from another format."""
    extractor = BlockExtractor()
    extractor.read_page(parse_html(source))
    return extractor.get_blocks()


class BlockExtractor:
    """Collects the blocks of one or more pages."""

    def __init__(self) -> None:
        self._blocks: list[TextBlock] = []
        self._heading_levels: dict[int, int] = {}  # by block index
        self._text_parts: list[str] = []  # of the open block; none is empty
        self._open_tags = ["body"]  # the open elements that give a block its kind
        self._list_counters: list[Iterator[int] | None] = []  # one for each open list
        self._italic_depth = 0
        self._speakers: list[str | None] = [None]  # one more for each open voice tag
        # Letters and digits are counted, since the open block's whitespace will still change.
        self._alphanumeric_count = 0
        self._style_changes: list[tuple[int, bool, str | None]] = []  # count, italics, speaker
        # These wait for the next text.
        self._is_scene_pending = False
        self._pending_item_number = self._pending_drop_cap = ""
        self._pending_chapter: str | None = None

    def read_page(self, root: LexborNode, chapters: Mapping[str, str] | None = None) -> None:
        """Add the blocks of `root`, and then those of its footnotes.

        `chapters` has titles by the ids where they start. The id "" is the top of the page.
        """
        chapters = chapters or {}
        self._pending_chapter = chapters.get("", self._pending_chapter)
        footnotes = self._read_element(root, chapters)
        self._speakers = [None]  # an unclosed voice tag ends with its page
        self._flush_block()
        for footnote in footnotes:  # which may hold more
            first_index = len(self._blocks)
            footnotes += self._read_element(footnote, chapters)
            for block in self._blocks[first_index : first_index + 1]:
                if number := _NOTE_NUMBER_PATTERN.match(block.text):
                    self._blocks[first_index] = block.replace_prefix(number.end(), "")

    def get_blocks(self) -> list[TextBlock]:
        """Return the blocks. If no chapter was given, the headings start them."""
        return assign_chapters(self._blocks, self._heading_levels)

    def _read_element(self, root: LexborNode, chapters: Mapping[str, str]) -> list[LexborNode]:
        """Read `root` without recursion, and return the footnotes that were passed over."""
        footnotes = []
        stack = [(root, False)]
        while stack:
            node, is_exit = stack.pop()
            if is_exit:
                self._exit_element(node)
            elif node.is_text_node:
                text = node.text_content or ""
                is_preformatted = self._open_tags[-1] == "pre"
                self._append_text(text if is_preformatted else re.sub(r"[ \t\r\n]+", " ", text))
            elif node.is_element_node:
                if node is not root and "footnote" in get_roles(node):
                    footnotes.append(node)
                    continue
                if BLOCK_TAG_PATTERN.fullmatch(node.tag or ""):
                    self._flush_block()
                for anchor in filter(None, (get_attribute(node, key) for key in ("id", "name"))):
                    self._pending_chapter = chapters.get(anchor) or self._pending_chapter
                if is_spoken(node, self._get_preceding_text()) and self._enter_element(node):
                    children = reversed(list(node.iter(include_text=True)))
                    stack += [(node, True), *((child, False) for child in children)]
        self._append_text(self._take_drop_cap())
        self._flush_block()
        return footnotes

    def _get_preceding_text(self) -> str:
        return "".join(part[-_CONTEXT_LENGTH:] for part in self._text_parts[-3:])

    def _take_drop_cap(self) -> str:
        drop_cap, self._pending_drop_cap = self._pending_drop_cap, ""
        return drop_cap

    def _append_text(self, text: str) -> None:
        if self._pending_drop_cap and text.strip(" "):
            drop_cap = self._take_drop_cap()
            # Project Gutenberg repeats the picture's letter in the text, and hides it by CSS.
            if not text.lstrip(' "“‘').startswith(drop_cap[-1]):
                text = drop_cap + text
        if text:
            self._text_parts.append(text)
            self._alphanumeric_count += sum(map(str.isalnum, text))

    def _record_style(self) -> None:
        change = self._alphanumeric_count, self._italic_depth > 0, self._speakers[-1]
        self._style_changes.append(change)

    def _enter_element(self, node: LexborNode) -> bool:
        """Return whether the children of `node` are still to be read."""
        if node.tag in _BLOCK_KINDS:
            self._open_tags.append(node.tag)
        match node.tag:
            case "ul":
                self._list_counters.append(None)
            case "ol":
                start = re.fullmatch(r"\d{1,9}", get_attribute(node, "start"))
                self._list_counters.append(count(int(start[0]) if start else 1))
            case "li" if self._list_counters and (numbers := self._list_counters[-1]):
                is_note = _NOTE_ID_PATTERN.match(
                    get_attribute(node, "id")
                )  # its marker is unspoken
                self._pending_item_number = "" if is_note else f"{next(numbers)}. "
            case "td" | "th":
                self._separate_cells()
            case "hr":
                self._is_scene_pending = True
            case tag if tag in _ITALIC_TAGS:
                self._italic_depth += 1
                self._record_style()
            case "voice":
                self._speakers.append(get_attribute(node, "name") or self._speakers[-1])
                self._record_style()
            case tag if tag == VOICE_END_TAG and len(self._speakers) > 1:
                self._speakers.pop()
                self._record_style()
            case "br":
                self._text_parts.append("\n")
            case "img":
                description = collapse_whitespace(get_attribute(node, "alt"))
                if _DROP_CAP_PATTERN.fullmatch(description):
                    self._pending_drop_cap += description
                elif description and not _PLACEHOLDER_ALT_TEXT.fullmatch(description):
                    self._append_text(f" {description} ")
            case _ if get_local_name(node) == "math":
                self._append_text(rf"\({collapse_whitespace(convert_mathml(node))}\)")
                return False
            case "sup" if (text := read_superscript(node, self._get_preceding_text())) is not None:
                self._append_text(text)
                return False
        return True

    def _separate_cells(self) -> None:
        while self._text_parts and self._text_parts[-1].isspace():
            self._text_parts.pop()
        if self._text_parts:
            text = self._text_parts.pop().rstrip()
            self._text_parts.append(text + (" " if text[-1] in ",.;:?!" else ", "))

    def _exit_element(self, node: LexborNode) -> None:
        if BLOCK_TAG_PATTERN.fullmatch(node.tag or ""):
            self._flush_block()
        if node.tag in _BLOCK_KINDS:
            self._open_tags.pop()
        elif node.tag in _ITALIC_TAGS:
            self._italic_depth -= 1
            self._record_style()
        elif node.tag in ("ul", "ol"):
            self._list_counters.pop()
            self._pending_item_number = ""

    def _flush_block(self) -> None:
        tag, text = self._open_tags[-1], "".join(self._text_parts).replace("⁄", "/")
        style_changes = self._style_changes
        self._text_parts, self._style_changes, self._alphanumeric_count = [], [], 0
        self._record_style()
        preceding_count = 0  # of letters and digits, in earlier lines
        for part in text.splitlines() if tag == "pre" else [text]:
            if any(map(str.isalnum, part)):
                if tag in _HEADING_LEVELS:
                    self._heading_levels[len(self._blocks)] = _HEADING_LEVELS[tag]
                part = re.sub(r" ?\n ?", "\n", re.sub(" +", " ", part)).strip()
                block = TextBlock(
                    part,
                    _BLOCK_KINDS.get(tag, "paragraph"),
                    self._pending_chapter,
                    spans=tuple(_iter_spans(part, style_changes, preceding_count)),
                    starts_scene=self._is_scene_pending,
                )
                self._blocks.append(block.replace_prefix(0, self._pending_item_number))
                preceding_count += sum(map(str.isalnum, part))
                self._pending_item_number, self._pending_chapter = "", None
                self._is_scene_pending = False
            elif _BLOCK_KINDS.get(tag) != "item" and is_scene_break(part):
                self._is_scene_pending = True


def _iter_spans(
    text: str, style_changes: list[tuple[int, bool, str | None]], preceding_count: int
) -> Iterator[TextSpan]:
    """Yield the spans of `text`, which follows `preceding_count` letters and digits."""
    if not any(is_italic or speaker for _, is_italic, speaker in style_changes):
        return
    offsets = [match.start() for match in _ALPHANUMERIC_PATTERN.finditer(text)]
    final_change = preceding_count + len(offsets), False, None
    for (start, is_italic, speaker), (end, _, _) in pairwise([*style_changes, final_change]):
        start, end = max(start - preceding_count, 0), min(end - preceding_count, len(offsets))
        if start < end and (is_italic or speaker):
            yield TextSpan(offsets[start] if start else 0, offsets[end - 1] + 1, is_italic, speaker)
