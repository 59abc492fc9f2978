"""Parsing an SSML document, and checking its elements, attributes and limits."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.synthesis.ssml.attributes import parse_break_seconds

XML_NAMESPACE = "{http://www.w3.org/XML/1998/namespace}"
UNSPOKEN_ELEMENTS = (
    "desc",
    "lexicon",
    "meta",
    "metadata",
)  # elements whose contents are for other readers

# The other elements and their attributes, besides those of XML itself, such as xml:lang.
_ELEMENT_ATTRIBUTES = {
    "p": "onlangfailure",
    "s": "onlangfailure",
    "lang": "onlangfailure",
    "token": "onlangfailure role",
    "w": "onlangfailure role",
    "break": "time strength",
    "mark": "name",
    "emphasis": "level",
    "prosody": "rate pitch volume range contour duration",
    "say-as": "interpret-as format detail",
    "sub": "alias",
    "phoneme": "ph alphabet type",
    "voice": "name gender age variant languages required ordering onvoicefailure",
    "audio": "src fetchtimeout fetchhint maxage maxstale clipBegin clipEnd repeatCount repeatDur "
    "soundLevel speed",
    "lookup": "ref",
}
_TEXT_ONLY_ELEMENTS = "say-as", "sub", "phoneme", "break", "mark"
_MAX_DEPTH = 50
_MAX_TOTAL_BREAK_SECONDS = 600
_MAX_ATTRIBUTE_LENGTH = 1000  # characters


def parse_ssml(document: str) -> Element:
    """Validate `document`, and return its root with the namespaces removed from tags."""
    try:
        root: Element = ElementTree.fromstring(document.lstrip("\ufeff \t\r\n"))
    except DefusedXmlException:
        raise VoiceLoopError("the SSML declares entities: write their text in place") from None
    except (ParseError, UnicodeError) as error:
        raise VoiceLoopError(
            f"the SSML is not well formed ({error}): put it all in <speak>, close each element, "
            "and write & as &amp;"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2][:40]
        for key, value in element.attrib.items():
            if len(value) > _MAX_ATTRIBUTE_LENGTH:
                raise VoiceLoopError(
                    f"the {key[:40]} of <{element.tag}> has {len(value)} characters: "
                    f"use at most {_MAX_ATTRIBUTE_LENGTH}"
                )
    if root.tag != "speak":
        raise VoiceLoopError(f"the SSML starts with <{root.tag}>: put it all in <speak>")
    _validate_children(root, 0)
    if (
        sum(parse_break_seconds(each.attrib) for each in root.iter("break"))
        > _MAX_TOTAL_BREAK_SECONDS
    ):
        raise VoiceLoopError(
            f"the SSML's breaks add up to over {_MAX_TOTAL_BREAK_SECONDS} s: shorten them, or "
            "divide the document"
        )
    return root


def get_required_attribute(element: Element, key: str) -> str:
    """Return the attribute `key` of `element`, or raise an error that names it."""
    if key not in element.attrib:
        name = key.replace(XML_NAMESPACE, "xml:")
        raise VoiceLoopError(f'<{element.tag}> has no {name}: add {name}="..."')
    return element.attrib[key]


def _validate_children(parent: Element, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise VoiceLoopError(f"the SSML nests over {_MAX_DEPTH} elements deep: flatten it")
    if parent.tag in _TEXT_ONLY_ELEMENTS and len(parent):
        raise VoiceLoopError(f"<{parent.tag}> holds another element: put only text in it")
    for element in parent:
        if element.tag in UNSPOKEN_ELEMENTS:
            continue
        if element.tag not in _ELEMENT_ATTRIBUTES:
            raise make_unknown_name_error("SSML element", element.tag, _ELEMENT_ATTRIBUTES)
        known_attributes = _ELEMENT_ATTRIBUTES[element.tag].split()
        for key in element.attrib:
            if key not in known_attributes and not key.startswith(XML_NAMESPACE):
                raise make_unknown_name_error(
                    f"attribute of <{element.tag}>", key[:40], known_attributes
                )
        _validate_children(element, depth + 1)
