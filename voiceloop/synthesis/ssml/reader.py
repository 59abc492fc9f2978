"""Converting an SSML document to script entries."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from xml.etree.ElementTree import Element

from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.synthesis.language_selection import has_region, is_same_language
from voiceloop.synthesis.script import (
    PARAGRAPH_PAUSE_SECONDS,
    SENTENCE_PAUSE_SECONDS,
    MarkAnchor,
    ScriptBuilder,
    ScriptEntry,
)
from voiceloop.synthesis.ssml import attributes
from voiceloop.synthesis.ssml.parser import (
    UNSPOKEN_ELEMENTS,
    XML_NAMESPACE,
    get_required_attribute,
    parse_ssml,
)
from voiceloop.synthesis.style import SpeakingStyle, parse_speaker_weights
from voiceloop.text.frontend import SpokenTerm
from voiceloop.text.ipa import parse_ipa
from voiceloop.text.language_codes import resolve_language
from voiceloop.text.languages import get_language
from voiceloop.text.normalize import normalize_say_as, normalize_text
from voiceloop.text.spans import NormalizedSpan

_LANGUAGE_ATTRIBUTE = f"{XML_NAMESPACE}lang"
_TEMPLATE_TAG = "en-us"  # on <speak> it does not replace a speaker's accent
# Standard, but without effect here. The text is still spoken, and `left_out` names them.
_IGNORED_ELEMENTS = "audio", "lexicon"
_IGNORED_ATTRIBUTES = "range", "contour", "duration", "gender", "age", "variant", "languages"
_LEADING_PUNCTUATION = re.compile(r"\s*[\"'”’)\]]*(?:([,;:?!]|\.(?!\d))|[—–]|-+\s)\S*")
_UTTERANCE_EDGE_SECONDS = 0.14  # the silence that two utterances' ends already hold
_MAX_PHONEME_PHONES = 100  # in a <phoneme>


def read_ssml(
    document: str,
    builder: ScriptBuilder,
    style: SpeakingStyle,
    speakers: Sequence[str],
    has_pitch: bool,
) -> tuple[float, list[ScriptEntry]]:
    """Return the seconds of silence before the first word of `document`, and its entries.

    Args:
        document: The SSML.
        builder: Converts text, and collects what is left out.
        style: The style outside any element.
        speakers: The names that <voice> may select.
        has_pitch: Whether the voice's pitch can be shifted.
    """
    root = parse_ssml(document)
    style = _apply_root_language(root, style, builder)
    if not len(root) and len(text := (root.text or "").strip()) == 1:
        return 0, list(builder.convert_text([text], style))
    reader = _SsmlReader(builder, style, speakers, has_pitch)
    reader.read_children(root, style)
    reader.anchor_pending_marks()
    return reader.leading_silence_seconds, reader.entries


def _apply_root_language(
    root: Element, style: SpeakingStyle, builder: ScriptBuilder
) -> SpeakingStyle:
    """Programs put one `xml:lang` on every document, so the root's is checked against the text."""
    tag = root.get(_LANGUAGE_ATTRIBUTE, "").strip()
    sample = " ".join(_iter_root_text(root))
    style = builder.selector.choose_text_language(sample, style, tag or builder.language_hint)
    if style.language.source == "request" or not has_region(tag) or tag.lower() == _TEMPLATE_TAG:
        return style
    with suppress(VoiceLoopError):
        code = resolve_language(tag)
        if is_same_language(code, style.language.code):
            language = replace(style.language, code=code, has_fixed_accent=True)
            return replace(style, language=language)
    return style


def _iter_root_text(parent: Element) -> Iterator[str]:
    """Yield the text under `parent` to which no inner element gives a language or a speaker."""
    yield parent.text or ""
    for child in parent:
        if child.tag not in ("voice", *UNSPOKEN_ELEMENTS) and not child.get(_LANGUAGE_ATTRIBUTE):
            yield from _iter_root_text(child)
        yield child.tail or ""


class _SsmlReader:
    def __init__(
        self, builder: ScriptBuilder, style: SpeakingStyle, speakers: Sequence[str], has_pitch: bool
    ) -> None:
        self._builder, self._default_style = builder, style
        self._speakers, self._has_pitch = speakers, has_pitch
        self.entries: list[ScriptEntry] = []
        self.leading_silence_seconds = 0.0
        self._break_seconds = 0.0  # since the last word
        self._pending_marks: list[MarkAnchor] = []  # anchored to the next word

    def read_children(self, parent: Element, style: SpeakingStyle) -> None:
        """Read the contents of `parent`. Text is joined across marks, so they change no audio."""
        texts, marks, offset = [parent.text or ""], [], 0
        for child in parent:
            if child.tag == "mark":
                offset += _count_nonspace_characters(texts[-1])
                marks.append((offset, get_required_attribute(child, "name")))
                texts.append((child.text or "") + (child.tail or ""))
            else:
                self._read_text("".join(texts), style, marks)
                self._read_element(child, self._apply_language(child, style))
                texts, marks, offset = [child.tail or ""], [], 0
        self._read_text("".join(texts), style, marks)

    def _apply_language(self, element: Element, style: SpeakingStyle) -> SpeakingStyle:
        tag = (
            get_required_attribute(element, _LANGUAGE_ATTRIBUTE)
            if element.tag == "lang"
            else element.get(_LANGUAGE_ATTRIBUTE)
        )
        return self._builder.selector.request_language(tag, style) if tag else style

    def anchor_pending_marks(self) -> None:
        """Anchor the pending marks to the last word, since a break or the end comes next."""
        if self.entries:
            self.entries[-1].anchors += [
                MarkAnchor(mark.name, True, self._break_seconds) for mark in self._pending_marks
            ]
            self._pending_marks = []

    def _read_element(self, element: Element, style: SpeakingStyle) -> None:
        name, builder, language = element.tag, self._builder, style.language.code
        ignored = [f"<{name} {key}>" for key in element.attrib if key in _IGNORED_ATTRIBUTES]
        builder.left_out.update(
            dict.fromkeys(ignored + [f"<{name}>"] * (name in _IGNORED_ELEMENTS))
        )
        written = " ".join((element.text or "").split())
        match name:
            case "break":
                self._add_break(attributes.parse_break_seconds(element.attrib))
                self._read_text(written, style)
            case "say-as" if not get_language(language).supports_say_as:
                builder.left_out["<say-as>"] = None
                self._read_text(written, style)
            case "say-as":
                spans = normalize_say_as(
                    written,
                    get_required_attribute(element, "interpret-as"),
                    element.get("format"),
                    language,
                )
                self._append_entries(builder.convert_spans(spans, style))
            case "sub":
                spans = normalize_text(get_required_attribute(element, "alias"), language)
                spoken = " ".join(span.spoken for span in spans)
                self._append_entries(
                    builder.convert_spans(
                        [NormalizedSpan(written, spoken)], style, use_lexicon=False
                    )
                )
            case "phoneme":
                term = SpokenTerm(
                    written or "word", phones=_parse_phoneme_element(element, language)
                )
                self._append_entries([ScriptEntry(term, written, style)])
            case "p" | "s":
                pause_seconds = PARAGRAPH_PAUSE_SECONDS if name == "p" else SENTENCE_PAUSE_SECONDS
                self._end_utterance(pause_seconds)
                self.read_children(element, style)
                self._end_utterance(pause_seconds)
            case _ if name not in UNSPOKEN_ELEMENTS:
                first_index = len(self.entries)
                self.read_children(element, self._apply_element_style(element, style))
                if name == "voice" and "name" in element.attrib:
                    for entry in self.entries[first_index:]:
                        entry.has_explicit_speaker = True

    def _apply_element_style(self, element: Element, style: SpeakingStyle) -> SpeakingStyle:
        match element.tag:
            case "prosody":
                return attributes.apply_prosody(style, self._default_style, element.attrib)
            case "emphasis":
                level = element.get("level", "moderate")
                return attributes.apply_emphasis(style, level, self._has_pitch)
            case "voice" if "name" in element.attrib or not element.attrib:
                speaker_weights = parse_speaker_weights(
                    get_required_attribute(element, "name"), self._speakers
                )
                return self._builder.selector.switch_speaker(style, speaker_weights)
        return style

    def _read_text(
        self, text: str, style: SpeakingStyle, marks: Sequence[tuple[int, str]] = ()
    ) -> None:
        """Append `text`. Each of `marks` has its offset in non-space characters, and its name."""
        remaining_text = self._take_punctuation(text)
        # Blank lines in SSML end no paragraph, and the last sentence may continue after an element.
        entries = list(self._builder.convert_sentences([" ".join(remaining_text.split())], style))
        if entries:
            ends_sentence = entries[-1].term.punctuation in (".", "?", "!")
            entries[-1].pause_seconds = SENTENCE_PAUSE_SECONDS if ends_sentence else None
        remaining_marks = list(reversed(marks))
        offset = _count_nonspace_characters(text) - _count_nonspace_characters(remaining_text)
        for entry in entries:
            offset += _count_nonspace_characters(entry.written)
            while remaining_marks and remaining_marks[-1][0] < offset:
                entry.anchors.append(MarkAnchor(remaining_marks.pop()[1]))
        self._append_entries(entries)
        self._pending_marks += [MarkAnchor(name) for _, name in reversed(remaining_marks)]

    def _take_punctuation(self, text: str) -> str:
        """Move punctuation that directly follows an element to the word before it."""
        if not self.entries or not (leading_match := _LEADING_PUNCTUATION.match(text)):
            return text
        punctuation_match = re.match(r"\W*", leading_match[0].rstrip())
        assert punctuation_match is not None
        last_entry = self.entries[-1]
        last_entry.term = replace(last_entry.term, punctuation=leading_match[1] or ",")
        next(
            (entry for entry in reversed(self.entries) if entry.written), last_entry
        ).written += punctuation_match[0]
        if leading_match[1] in (".", "?", "!"):
            self._end_utterance(SENTENCE_PAUSE_SECONDS)
        return text[punctuation_match.end() :]

    def _append_entries(self, entries: list[ScriptEntry]) -> None:
        if not entries:
            return
        entries[0].anchors[:0] = self._pending_marks
        self.entries += entries
        self._break_seconds, self._pending_marks = 0, []

    def _end_utterance(self, pause_seconds: float) -> None:
        if self.entries and not self._break_seconds:
            self.entries[-1].pause_seconds = max(self.entries[-1].pause_seconds or 0, pause_seconds)

    def _add_break(self, seconds: float) -> None:
        if not seconds:
            return
        self.anchor_pending_marks()
        self._break_seconds += seconds
        if self.entries:
            last_entry = self.entries[-1]
            last_entry.term = replace(
                last_entry.term, punctuation=last_entry.term.punctuation or ","
            )
            last_entry.pause_seconds, last_entry.is_explicit_pause = (
                max(self._break_seconds - _UTTERANCE_EDGE_SECONDS, 0),
                True,
            )
        else:
            self.leading_silence_seconds = self._break_seconds
            self._pending_marks = [
                replace(mark, offset_seconds=mark.offset_seconds - seconds)
                for mark in self._pending_marks
            ]


def _count_nonspace_characters(text: str) -> int:
    return len("".join(text.split()))


def _parse_phoneme_element(element: Element, language: str) -> tuple[str, ...]:
    if element.get("alphabet", "ipa") != "ipa":
        raise make_unknown_name_error("phoneme alphabet", element.get("alphabet"), ["ipa"])
    phones = parse_ipa(get_required_attribute(element, "ph"), language)
    if len(phones) > _MAX_PHONEME_PHONES:
        raise VoiceLoopError(
            f"a <phoneme> has {len(phones)} phones: use at most {_MAX_PHONEME_PHONES}, with an "
            "element for each word"
        )
    return phones
