"""A Word document, by way of the HTML that mammoth converts it to."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from xml.parsers.expat import ExpatError

import mammoth

from voiceloop.documents.document import Document
from voiceloop.documents.html_parser import find_first_text, parse_html
from voiceloop.documents.html_text import extract_blocks
from voiceloop.documents.zip_container import open_zip_container

_PROPERTIES_MEMBER = "docProps/core.xml"
_LANGUAGE_PATTERN = re.compile(rb'<w:lang\s[^<>]{0,200}?\bw:val="([\w-]+)"')
_STYLE_MAP = "p[style-name='Title'] => h1:fresh"
# A word processor stores a typed tag as text, usually with curly quotes.
_TYPED_VOICE_TAG = re.compile(
    r"&lt;(?:voice name=(?:&quot;|[“”])([^<>&“”]+)(?:&quot;|[“”])|/voice)&gt;"
)


def read_docx(path: Path) -> Document:
    """Read the document at `path`, with its tracked changes accepted and without its comments."""
    with open_zip_container(path, "a Word document") as container:
        members = {
            name: container.read_member(name)  # which applies the limits before mammoth unpacks
            for name in container.member_names
            if name.endswith((".xml", ".rels"))
        }
        try:
            result = mammoth.convert_to_html(
                str(path),
                style_map=_STYLE_MAP,
                include_embedded_style_map=False,
                convert_image=mammoth.images.img_element(lambda image: {}),  # only its description
            )
        except ExpatError as error:
            raise ValueError from error
    properties = parse_html(members.get(_PROPERTIES_MEMBER, b""))
    title, author = (find_first_text(properties, name) for name in ("title", "creator"))
    source = _TYPED_VOICE_TAG.sub(
        lambda tag: f'<voice name="{tag[1]}">' if tag[1] else "</voice>", result.value
    )
    language = _find_proofing_language(members) or find_first_text(properties, "language")
    return Document(extract_blocks(source), title, author, language=language)


def _find_proofing_language(members: Mapping[str, bytes]) -> str:
    """Return the language of most runs of text. One without its own has that of the styles."""
    style_tags = _LANGUAGE_PATTERN.findall(members.get("word/styles.xml", b""))
    counts: Counter[bytes] = Counter()
    for run in re.split(rb"<w:r[ >]", members.get("word/document.xml", b""))[1:]:
        run = run.partition(b"</w:r>")[0]
        tags = _LANGUAGE_PATTERN.findall(run) or style_tags or [b""]
        counts[tags[0]] += len(run.rpartition(b"</w:rPr>")[2])
    return max(counts, key=counts.__getitem__, default=b"").decode()
