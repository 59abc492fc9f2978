"""Applying a document's italics and voice tags to the entries of its words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from voiceloop.documents.document import TextBlock
from voiceloop.synthesis.script import ScriptBuilder, ScriptEntry, locate_entries
from voiceloop.synthesis.ssml.attributes import apply_emphasis
from voiceloop.synthesis.style import SpeakingStyle, parse_speaker_weights

_WORD_PATTERN = re.compile(r"[^\W_]+")
_WORD_END_PATTERN = re.compile(r"\S*")
_MAX_STRESSED_WORDS = 12  # longer italics set off a letter or an epigraph, and are not emphasis


def check_voice_tags(blocks: Iterable[TextBlock], speakers: Sequence[str]) -> None:
    """Raise an error if a voice tag in `blocks` names none of `speakers`."""
    for name in dict.fromkeys(span.speaker for block in blocks for span in block.spans):
        if name is not None:
            parse_speaker_weights(name, speakers)


def convert_styled_block(
    builder: ScriptBuilder,
    speakers: Sequence[str],
    has_pitch: bool,
    block: TextBlock,
    style: SpeakingStyle,
) -> list[ScriptEntry]:
    """Return the entries of `block` from `builder`, in `style` as the block's spans change it."""
    entries: list[ScriptEntry] = []
    for text, language_style in _split_by_language(block, style, builder, speakers):
        if entries and entries[-1].term.punctuation not in (".", "?", "!"):
            entries[-1].pause_seconds = None  # the sentence continues
        entries += builder.convert_sentences([text], language_style)
    _apply_spans(block, entries, speakers, has_pitch)
    return entries


def _split_by_language(
    block: TextBlock, style: SpeakingStyle, builder: ScriptBuilder, speakers: Sequence[str]
) -> Iterator[tuple[str, SpeakingStyle]]:
    """Split the text of `block` around the voice tags whose speakers have another language."""
    parts: list[tuple[int, int, SpeakingStyle]] = []
    end = 0
    for span in sorted(block.spans, key=lambda span: span.start):
        if span.speaker is None:
            continue
        weights = parse_speaker_weights(span.speaker, speakers)
        span_style = builder.selector.switch_speaker(style, weights)
        if span_style.language == style.language:
            continue
        # A span ends at its last letter, and the punctuation after that belongs to it.
        start = max(span.start, end)
        if parts and parts[-1][2] == span_style and not block.text[end:start].strip():
            start = parts.pop()[0]  # italics divide a voice tag into several spans
        else:
            parts.append((end, start, style))
        end = _WORD_END_PATTERN.match(block.text, max(span.end, end)).end()  # type: ignore[union-attr]
        parts.append((start, end, span_style))
    parts.append((end, len(block.text), style))
    return ((block.text[start:end], part_style) for start, end, part_style in parts)


def _apply_spans(
    block: TextBlock, entries: list[ScriptEntry], speakers: Sequence[str], has_pitch: bool
) -> None:
    """Restyle `entries`, which are all the words of `block`, in place."""
    spans = sorted(block.spans, key=lambda span: span.start)
    span_starts = [span.start for span in spans]
    is_stressed = [
        span.is_emphasized and len(block.text[span.start : span.end].split()) <= _MAX_STRESSED_WORDS
        for span in spans
    ]
    for entry, (start, end) in zip(entries, _find_source_words(block.text, entries), strict=True):
        index = bisect_right(span_starts, end - 1) - 1  # a part of a word styles all of it
        if index < 0 or spans[index].end <= start:
            continue
        if (speaker := spans[index].speaker) is not None:
            weights = parse_speaker_weights(speaker, speakers)
            entry.style = replace(entry.style, speaker_weights=weights)
            entry.has_explicit_speaker = True
        if is_stressed[index]:
            entry.style = apply_emphasis(entry.style, "moderate", has_pitch)


def _find_source_words(source: str, entries: list[ScriptEntry]) -> list[tuple[int, int]]:
    """Return the range in `source` of each entry's word.

    The front end removes markers and rewrites formulas, so the two texts must be aligned.
    """
    written, offsets = locate_entries(entries)
    source_matches, matches = (list(_WORD_PATTERN.finditer(text)) for text in (source, written))
    if not source_matches or not matches:
        return [(0, len(source))] * len(entries)
    words, source_words = ([match[0] for match in each] for each in (matches, source_matches))
    source_indices = list(range(len(words)))
    if words != source_words:
        opcodes = SequenceMatcher(None, words, source_words).get_opcodes()
        for _, start, end, source_start, source_end in opcodes:
            for index in range(start, end):
                source_indices[index] = max(min(source_start + index - start, source_end - 1), 0)
    word_starts = [match.start() for match in matches]
    word_indices = (max(bisect_right(word_starts, offset) - 1, 0) for offset in offsets)
    return [source_matches[source_indices[index]].span() for index in word_indices]
