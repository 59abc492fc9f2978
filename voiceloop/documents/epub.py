"""An EPUB 2 or 3 book, in reading order, with the chapters of its table of contents.

Its XML is parsed as HTML, because many books have a stray `&` or an undeclared entity.
"""

import logging
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from voiceloop.audio.covers import COVER_REQUIREMENT, MAX_COVER_BYTES, get_cover_media_type
from voiceloop.documents.document import Document, collapse_whitespace
from voiceloop.documents.html_parser import (
    find_elements,
    find_first_text,
    get_attribute,
    parse_html,
)
from voiceloop.documents.html_text import BlockExtractor
from voiceloop.documents.zip_container import ZipContainer, open_zip_container
from voiceloop.runtime.errors import VoiceLoopError

logger = logging.getLogger(__name__)

_MAX_SPINE_ITEMS = 10_000
_ENCRYPTION_MEMBER = "META-INF/encryption.xml"


def read_epub(path: Path) -> Document:
    """Read the book at `path`. A part that it lists but lacks is skipped, with a warning."""
    with open_zip_container(path, "an EPUB") as book:
        package_name = _find_package_name(book)
        package = parse_html(book.read_member(package_name))
        page_names = _list_pages(book, package, package_name)
        _reject_drm(book, page_names)
        # All are read before any is parsed, so that a book past the limits is refused at once.
        pages = [book.read_member(name) for name in page_names]
        chapters: dict[str | None, dict[str, str]] = defaultdict(dict)
        for (name, anchor), title in _read_table_of_contents(book, package, package_name):
            if title:
                chapters[book.find_member(name)].setdefault(anchor, title)
        cover = _read_cover(book, package, package_name)
    extractor = BlockExtractor()
    for name, page in zip(page_names, pages, strict=True):
        extractor.read_page(parse_html(page), chapters[name])
    title, author, language = (
        find_first_text(package, name) for name in ("title", "creator", "language")
    )
    return Document(extractor.get_blocks(), title, author, cover, language)


def _read_cover(book: ZipContainer, package: LexborNode, package_name: str) -> bytes | None:
    """Return the image that EPUB 3's property or EPUB 2's metadata names as the cover."""
    cover_ids = {
        get_attribute(meta, "content")
        for meta in find_elements(package, "meta")
        if get_attribute(meta, "name") == "cover"
    }
    names = [
        _resolve_link(package_name, get_attribute(item, "href"))[0]
        for item in find_elements(package, "item")
        if "cover-image" in get_attribute(item, "properties").split()
        or get_attribute(item, "id") in cover_ids
    ][:2]  # one of each kind
    for name in names:
        if (image := book.read_image(name, MAX_COVER_BYTES)) and get_cover_media_type(image):
            return image
    if names:
        logger.warning("the cover %s is omitted, as it is not %s", names[0], COVER_REQUIREMENT)
    return None


def _find_package_name(book: ZipContainer) -> str:
    container = parse_html(book.read_member("META-INF/container.xml"))
    root_file, *_ = find_elements(container, "rootfile")
    return get_attribute(root_file, "full-path")


def _list_pages(book: ZipContainer, package: LexborNode, package_name: str) -> list[str]:
    """Return the member names of the spine's pages."""
    items = {get_attribute(item, "id"): item for item in find_elements(package, "item")}
    references = list(find_elements(package, "itemref"))
    if len(references) > _MAX_SPINE_ITEMS:
        raise VoiceLoopError(f"{book.path} has over {_MAX_SPINE_ITEMS} parts: divide the book")
    page_names, missing_names = [], []
    for reference in references:
        item_id = get_attribute(reference, "idref")
        if get_attribute(reference, "linear") == "no":
            continue
        if (item := items.get(item_id)) is None:
            missing_names.append(item_id)
        elif not (_is_navigation(item) or get_attribute(item, "media-type").startswith("image/")):
            name, _ = _resolve_link(package_name, get_attribute(item, "href"))
            if member_name := book.find_member(name):
                page_names.append(member_name)
            else:
                missing_names.append(name)
    if missing_names:
        book.verify_names()
    if not references or (missing_names and not page_names):
        raise KeyError("it has none of its pages")
    if missing_names:
        logger.warning("%s lists parts that it lacks: %s", book.path, ", ".join(missing_names))
    return page_names


def _read_table_of_contents(
    book: ZipContainer, package: LexborNode, package_name: str
) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield the target and the title of each entry, from EPUB 3's table or else from EPUB 2's."""
    items = list(find_elements(package, "item"))

    def parse_first_item(candidates: Iterable[LexborNode]) -> tuple[str, LexborNode] | None:
        for item in candidates:
            name, _ = _resolve_link(package_name, get_attribute(item, "href"))
            if book.find_member(name):
                return name, parse_html(book.read_member(name))
        return None

    ncx_items = (item for item in items if "dtbncx" in get_attribute(item, "media-type"))
    if found := parse_first_item(filter(_is_navigation, items)):
        name, root = found
        for navigation in root.css("nav"):
            if "toc" in (get_attribute(navigation, "epub:type") or "toc").split():
                for link in navigation.css("a[href]"):
                    title = collapse_whitespace(link.text(separator=" "))
                    yield _resolve_link(name, get_attribute(link, "href")), title
    elif found := parse_first_item(ncx_items):
        name, root = found
        for point in find_elements(root, "navpoint"):
            if content := next(find_elements(point, "content"), None):
                target = _resolve_link(name, get_attribute(content, "src"))
                yield target, find_first_text(point, "text")


def _reject_drm(book: ZipContainer, page_names: list[str]) -> None:
    """Refuse encrypted pages. Books without DRM may list their fonts as encrypted."""
    if book.find_member(_ENCRYPTION_MEMBER):
        root = parse_html(book.read_member(_ENCRYPTION_MEMBER))
        references = find_elements(root, "cipherreference")
        if {unquote(get_attribute(each, "uri")) for each in references} & set(page_names):
            raise VoiceLoopError(f"{book.path} is locked by DRM: get a copy that has none")


def _is_navigation(item: LexborNode) -> bool:
    return "nav" in get_attribute(item, "properties").split()


def _resolve_link(base_name: str, link: str) -> tuple[str, str]:
    """Return the member that `link` in the member `base_name` leads to, and the id within it."""
    target, _, anchor = link.partition("#")
    name = posixpath.join(posixpath.dirname(base_name), unquote(target)) if target else base_name
    return posixpath.normpath(name).lstrip("/"), unquote(anchor)
