"""Which HTML elements are not part of the text: hidden ones, and note, line and page numbers."""

import re

from selectolax.lexbor import LexborNode

from voiceloop.documents.html_parser import get_attribute

HIDDEN_TAG_PATTERN = re.compile(
    "title|script|style|template|noscript|noembed|noframes|nav|svg|canvas|iframe|audio|video"
    "|select|textarea|button|dialog|rt|rp|s|del|strike"
)
_HIDDEN_ROLES = frozenset(["navigation", "pagebreak", "noteref", "backlink"])
# As Project Gutenberg, Sphinx, Pandoc and markdown-it name them.
_HIDDEN_CLASS_PATTERN = re.compile(
    r"(page|line|l|verse)[-_]?(num|number|no)|headerlink|footnote-back(ref)?", re.IGNORECASE
)
_HIDDEN_STYLE_PATTERN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|text-decoration[\w-]*\s*:[^;]*line-through", re.I
)
_NOTE_MARKER_PATTERN = re.compile(r"\[(\d{1,4}|\w)\]|[*†‡§¶↩\ufe0e]{1,4}|(?P<number>\(?\d{1,4}\)?)")
_NOTE_CLASS_PATTERN = re.compile("sup|note|fn", re.IGNORECASE)


def get_roles(node: LexborNode) -> list[str]:
    """Return the ARIA and EPUB roles of `node`, without the prefix `doc-`."""
    roles = f"{get_attribute(node, 'role')} {get_attribute(node, 'epub:type')}"
    return roles.replace("doc-", "").split()


def is_spoken(node: LexborNode, preceding_text: str) -> bool:
    """Return whether the element `node` is read. `preceding_text` ends its block so far."""
    attributes = node.attributes
    if HIDDEN_TAG_PATTERN.fullmatch(node.tag or ""):
        return False
    return not attributes or not (
        "hidden" in attributes
        or attributes.get("aria-hidden") == "true"
        or _HIDDEN_STYLE_PATTERN.search(get_attribute(node, "style"))
        or _HIDDEN_ROLES.intersection(get_roles(node))
        or any(map(_HIDDEN_CLASS_PATTERN.fullmatch, get_attribute(node, "class").split()))
        or _is_note_reference(node, preceding_text)
    )


def _is_note_reference(node: LexborNode, preceding_text: str) -> bool:
    """Tell a link to a note from one in the sentence, such as the number in "see page 12"."""
    if node.tag != "a" or "#" not in get_attribute(node, "href"):
        return False
    text = node.text().strip()
    wrappers = [each for each in (node.parent, *node.iter()) if each is not None]
    wrappers = [each for each in wrappers if each.tag in ("sup", "span")]
    if any(each.tag == "sup" and text in each.text() for each in wrappers):
        return True
    if not (marker := _NOTE_MARKER_PATTERN.fullmatch(text)):
        return False
    classes = " ".join(get_attribute(each, "class") for each in (node, *wrappers))
    is_attached = bool(re.search(r"[\w.,;:!?”’)]\Z", preceding_text))
    return not marker["number"] or is_attached or bool(_NOTE_CLASS_PATTERN.search(classes))
