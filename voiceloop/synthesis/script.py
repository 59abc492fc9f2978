"""Converting text to words with their styles and pauses, and grouping them into utterances."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from voiceloop.documents.document import Document, TextBlock
from voiceloop.documents.text_stream import FLUSH
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.language_selection import SAMPLE_CHARACTERS, LanguageSelector
from voiceloop.synthesis.style import LanguageChoice, SpeakingStyle
from voiceloop.text.control_markup import strip_control_markup
from voiceloop.text.frontend import SpokenTerm, parse_terms
from voiceloop.text.lexicon import PronunciationLexicon
from voiceloop.text.normalize import find_unspeakable_characters, get_character_name, normalize_text
from voiceloop.text.sentences import split_sentences
from voiceloop.text.spans import NormalizedSpan

# Pauses are added to the 0.14 s of silence at the edges of two utterances.
SENTENCE_PAUSE_SECONDS = 0.3
PARAGRAPH_PAUSE_SECONDS = 0.7
_AFTER_BLOCK_SECONDS = {"heading": 0.9, "paragraph": PARAGRAPH_PAUSE_SECONDS, "item": 0.5}
_BEFORE_HEADING_SECONDS = 1.2
_BEFORE_SCENE_SECONDS = 1.7
_BEFORE_CHAPTER_SECONDS = 2.0
_CHAPTER_LEAD_SECONDS = 0.3  # a player that seeks to a chapter must not cut its first word

_MAX_UTTERANCE_WORDS = 30  # voices are trained on single sentences
_MIN_SPLIT_WORDS = 5  # on each side of a split
_MAX_EXPLICIT_PHONES = 150  # in an utterance, from <phoneme> or a pronunciation list
_PHRASE_OPENERS = {
    *("and", "but", "or", "so", "because", "which", "that", "who", "when", "while", "where"),
    *("if", "although", "as", "with", "to", "in", "for"),
}


@dataclass(frozen=True)
class MarkAnchor:
    """A mark or a chapter, at `offset_seconds` from the start of a word or from its end."""

    name: str
    is_after_word: bool = False
    offset_seconds: float = 0.0
    is_chapter: bool = False


@dataclass
class ScriptEntry:
    """One word to speak."""

    term: SpokenTerm
    written: str  # the source text, on the first of the words that it expands to
    style: SpeakingStyle
    pause_seconds: float | None = None  # after the word; any value ends the utterance
    is_explicit_pause: bool = False  # then it is not scaled by the rate, or dropped at the end
    anchors: list[MarkAnchor] = field(default_factory=list)
    has_explicit_speaker: bool = False  # from a voice tag, which takes precedence over quotes
    time_range: tuple[float, float] | None = None  # that of its subtitle


@dataclass
class ScriptBuilder:
    """Converts text to entries, and collects the characters that it cannot."""

    selector: LanguageSelector
    lexicon: PronunciationLexicon
    left_out: dict[str, None] = field(default_factory=dict)  # an ordered set
    names_lone_symbols: bool = True  # whether a text of one symbol is read by the symbol's name
    language_hint: str | None = None  # the declared language of a text that declares none

    def convert_spans(
        self, spans: Iterable[NormalizedSpan], style: SpeakingStyle, use_lexicon: bool = True
    ) -> list[ScriptEntry]:
        """Return the entries of `spans` in `style`. `use_lexicon` applies the user's lexicon."""
        entries: list[ScriptEntry] = []
        pending_text: list[str] = []
        dropped_characters: list[str] = []
        spans, language = list(spans), style.language.code
        for span in self.lexicon.merge_phrases(spans) if use_lexicon else spans:
            terms = default_terms = parse_terms(span.spoken)
            if use_lexicon:
                terms = self.lexicon.get_terms(span)
                is_ascii_word = span.written.isascii() and span.written.isalpha()
                if terms == default_terms and not is_ascii_word:
                    dropped_characters += find_unspeakable_characters(span.written, language)
            pending_text.append(span.written)
            for term in terms:
                entries.append(ScriptEntry(term, " ".join(pending_text), style))
                pending_text = []
        if dropped_characters:  # an operator is dropped alone, but read between its operands
            text = " ".join(span.written for span in spans)
            dropped_in_context = find_unspeakable_characters(text, language)
            self.left_out |= {
                char: None for char in dropped_characters if char in dropped_in_context
            }
        if entries and pending_text:
            last_entry = next(entry for entry in reversed(entries) if entry.written)
            last_entry.written = " ".join([last_entry.written, *pending_text])
        return entries

    def convert_sentences(
        self, chunks: Iterable[str], style: SpeakingStyle
    ) -> Iterator[ScriptEntry]:
        """Yield the entries of the text in `chunks`, with a pause after each sentence."""
        for sentence in split_sentences(chunks, style.language.code):
            sentence_style = self.selector.choose_sentence_language(sentence.text, style)
            entries = self._convert_sentence(sentence.text, sentence_style)
            if entries:
                entries[-1].pause_seconds = (
                    PARAGRAPH_PAUSE_SECONDS if sentence.ends_paragraph else SENTENCE_PAUSE_SECONDS
                )
            yield from entries

    def convert_text(self, chunks: Iterable[str], style: SpeakingStyle) -> Iterator[ScriptEntry]:
        """Convert each segment of `chunks` up to a `FLUSH` as a text. Name a lone character."""
        remaining_chunks = strip_control_markup(chunks, FLUSH)
        for first_chunk in remaining_chunks:
            segment = _TextSegment(chain([first_chunk], remaining_chunks))
            prefix = ""
            while len(prefix.strip()) < 3 and (chunk := next(segment, None)) is not None:
                prefix += chunk
            text_style = self.selector.choose_text_language(prefix, style, self.language_hint)
            entries = (
                self._convert_lone_character(prefix, text_style)
                or self._convert_lone_character(prefix, style)  # few languages name every symbol
                or self.convert_sentences(chain([prefix], segment), text_style)
            )
            for entry in entries:
                if segment.is_exhausted and entry.pause_seconds:  # a flush ends no paragraph
                    entry.pause_seconds = SENTENCE_PAUSE_SECONDS
                yield entry

    def convert_document(
        self,
        document: Document,
        style: SpeakingStyle,
        convert_styled_block: Callable[[TextBlock, SpeakingStyle], list[ScriptEntry]],
    ) -> Iterator[ScriptEntry]:
        """Yield the entries of `document`, with its chapters and the pauses between its blocks.

        `convert_styled_block` gives the entries of a block that has spans.
        """
        sample, blocks = _sample_blocks(document.blocks)
        declared_tag = document.language or self.language_hint
        style = self.selector.choose_text_language(sample, style, declared_tag)
        pending_chapter = None  # until a block has words
        for block, next_block in pairwise(chain(blocks, [TextBlock("")])):
            pending_chapter = block.chapter or pending_chapter
            pause_seconds = max(
                _AFTER_BLOCK_SECONDS[block.kind],
                _BEFORE_HEADING_SECONDS * (next_block.kind == "heading"),
                _BEFORE_CHAPTER_SECONDS * bool(next_block.chapter),
                _BEFORE_SCENE_SECONDS * next_block.starts_scene,
            )
            entries: Iterable[ScriptEntry] = self.convert_sentences([block.text], style)
            if block.spans:
                entries = convert_styled_block(block, style)
            for entry, next_entry in pairwise(chain(entries, [None])):
                assert entry is not None
                if pending_chapter:
                    offset = -_CHAPTER_LEAD_SECONDS
                    entry.anchors = [
                        MarkAnchor(pending_chapter, offset_seconds=offset, is_chapter=True)
                    ]
                    pending_chapter = None
                entry.time_range = block.time_range
                if next_entry is None:
                    entry.pause_seconds = pause_seconds
                    if block.time_range and next_block.text[:1].islower():  # the sentence continues
                        entry.term = replace(entry.term, punctuation=entry.term.punctuation or ",")
                yield entry

    def _convert_sentence(self, text: str, style: SpeakingStyle) -> list[ScriptEntry]:
        """A language that nobody requested must not make `text` an error."""
        try:
            spans = normalize_text(text, style.language.code)
        except VoiceLoopError:
            if style.language.source != "text":
                raise
            own_language = self.selector.get_speaker_language(style.speaker_weights)
            style = replace(style, language=LanguageChoice(own_language))
            spans = normalize_text(text, own_language)
        return self.convert_spans(spans, style)

    def _convert_lone_character(self, text: str, style: SpeakingStyle) -> list[ScriptEntry]:
        """Return the entries of the name of `text`, or none unless it is one named character."""
        character = text.strip()
        is_eligible = character and (self.names_lone_symbols or character[0].isalnum())
        if not is_eligible or not (name := get_character_name(text, style.language.code)):
            return []
        # The copy discards its report: a character that is named is not left out.
        entries = replace(self, left_out={}).convert_spans([NormalizedSpan(character, name)], style)
        entries[-1].pause_seconds = SENTENCE_PAUSE_SECONDS
        return entries


def _sample_blocks(blocks: Iterable[TextBlock]) -> tuple[str, Iterator[TextBlock]]:
    """Return the start of the text of `blocks`, and all of the blocks."""
    remaining_blocks, first_blocks, sample = iter(blocks), [], ""
    while len(sample) < SAMPLE_CHARACTERS and (block := next(remaining_blocks, None)):
        first_blocks.append(block)
        sample += f"{block.text[:SAMPLE_CHARACTERS]}\n"
    return sample, chain(first_blocks, remaining_blocks)


class _TextSegment(Iterator[str]):
    """The chunks up to the next `FLUSH`."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self.is_exhausted = chunks, False

    def __next__(self) -> str:
        if self.is_exhausted or (chunk := next(self._chunks, FLUSH)) is FLUSH:
            self.is_exhausted = True
            raise StopIteration
        return chunk


def locate_entries(entries: Sequence[ScriptEntry]) -> tuple[str, list[int]]:
    """Return the written text of `entries`, and the offset in it of each one's word.

    A word that is spelled differently, such as a number, takes the offset of the word before it
    or, as the first of its piece, that of the piece's first letter or digit.
    """
    pieces: list[str] = []
    offsets: list[int] = []
    piece, piece_start, next_piece_start, offset, cursor = "", 0, 0, 0, 0
    for entry in entries:
        if entry.written:
            pieces.append(piece := entry.written)
            piece_start, next_piece_start = next_piece_start, next_piece_start + len(piece) + 1
            offset = cursor = next((index for index, char in enumerate(piece) if char.isalnum()), 0)
        word = entry.term.text
        if not entry.written and (match := _find_word(word, piece, cursor)):
            offset, cursor = match
        elif entry.written:
            cursor += len(word) if piece[cursor:].lower().startswith(word) else 1
        offsets.append(piece_start + offset)
    return " ".join(pieces), offsets


def _find_word(word: str, text: str, start: int) -> tuple[int, int] | None:
    pattern = re.escape(word).replace("'", "['’]")
    match = re.compile(pattern, re.IGNORECASE).search(text, start)
    return match.span() if match else None


def split_utterances(entries: Iterable[ScriptEntry]) -> Iterator[list[ScriptEntry]]:
    """Group `entries` into utterances of one speaker and a bounded length, each up to a pause."""
    group: list[ScriptEntry] = []
    for entry in entries:
        phone_count = sum(len(member.term.phones or ()) for member in [*group, entry])
        if group and (
            phone_count > _MAX_EXPLICIT_PHONES
            or entry.style.speaker_weights != group[0].style.speaker_weights
        ):
            yield _terminate_utterance(group)
            group = []
        group.append(entry)
        if entry.pause_seconds is not None:
            yield group
            group = []
        elif len(group) > _MAX_UTTERANCE_WORDS:
            _, split_index = max(
                (_score_boundary(group[index - 1], group[index]), index)
                for index in range(_MIN_SPLIT_WORDS, len(group) - _MIN_SPLIT_WORDS + 1)
            )
            yield _terminate_utterance(group[:split_index])
            group = group[split_index:]
    if group:
        yield group


def _score_boundary(left: ScriptEntry, right: ScriptEntry) -> int:
    """Score the boundary between two words as a phrase break. Higher is better."""
    opens_phrase = right.term.text in _PHRASE_OPENERS and left.term.text not in _PHRASE_OPENERS
    return 4 * bool(left.term.punctuation) + 2 * opens_phrase + bool(right.written)


def _terminate_utterance(entries: list[ScriptEntry]) -> list[ScriptEntry]:
    """Give the last of `entries` the punctuation and the pause that end an utterance."""
    last_entry = entries[-1]
    last_entry.term = replace(last_entry.term, punctuation=last_entry.term.punctuation or ",")
    last_entry.pause_seconds = 0.0
    return entries
