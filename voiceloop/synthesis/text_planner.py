"""Checking the arguments of `Voice.speak`, and planning its text as utterances."""

from collections.abc import AsyncIterable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from voiceloop.documents.document import Document
from voiceloop.runtime.arguments import check_argument_type, make_argument_type_error
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.language_selection import LanguageSelector
from voiceloop.synthesis.planning import BufferPrimer, PlannedUtterance, plan_utterances
from voiceloop.synthesis.script import ScriptBuilder, ScriptEntry
from voiceloop.synthesis.style import (
    PITCH_RANGE_SEMITONES,
    RATE_RANGE,
    VOLUME_RANGE_DB,
    LanguageChoice,
    SpeakerSelection,
    SpeakingStyle,
    check_range,
    parse_speaker_weights,
)
from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
from voiceloop.text import espeak, festival
from voiceloop.text.frontend import ClausePronouncer, phonemize_text
from voiceloop.text.languages import get_language
from voiceloop.text.lexicon import PronunciationLexicon, read_lexicon

Pronunciations = Mapping[str, str] | str | PathLike[str]

_MAX_PRIME_WORDS = 60
_EXPECTED_LANGUAGE = "a code such as 'de' or 'en-gb', or None"


class TextPlanner:
    """Plans one text for the voice of `synthesizer`. The arguments are those of `Voice.speak`.

    Attributes:
        style: The style of text that no markup changes.
        selector: Chooses the text's languages.
    """

    def __init__(
        self,
        synthesizer: UtteranceSynthesizer,
        speaker: SpeakerSelection,
        *,
        rate: float = 1.0,
        pitch: float = 0.0,
        volume: float = 0.0,
        language: str | None = None,
    ) -> None:
        check_range("rate", rate, RATE_RANGE)
        check_range("pitch", pitch, PITCH_RANGE_SEMITONES, "semitones")
        check_range("volume", volume, VOLUME_RANGE_DB, "dB")
        check_argument_type("language", language, str | None, _EXPECTED_LANGUAGE)
        self._synthesizer, self._speakers = synthesizer, synthesizer.config.speakers
        self.selector = LanguageSelector(synthesizer.config)
        weights = parse_speaker_weights(speaker, self._speakers)
        own_language = LanguageChoice(self.selector.get_speaker_language(weights))
        self.style = SpeakingStyle(weights, rate, pitch, volume, language=own_language)
        if language is not None:
            self.style = self.selector.request_language(language, self.style)

    def plan_text(
        self,
        text: str | Iterable[str] | Document,
        *,
        language_hint: str | None,
        ssml: bool,
        lexicon: Pronunciations | None,
        prime: str | None,
        dialogue_speaker: SpeakerSelection | None,
        silent_without_words: bool,
    ) -> Iterator[PlannedUtterance]:
        """Do the work of `Voice.plan_utterances`, which describes the parameters."""
        source = text if isinstance(text, Document) else _convert_to_chunks(text)
        check_argument_type("ssml", ssml, bool, "True or False")
        check_argument_type("language_hint", language_hint, str | None, _EXPECTED_LANGUAGE)
        style, speakers, has_pitch = self.style, self._speakers, self._synthesizer.has_pitch
        builder = ScriptBuilder(
            self.selector,
            PronunciationLexicon(_load_pronunciations(lexicon), style.language.code),
            names_lone_symbols=not silent_without_words,
            language_hint=language_hint,
        )
        prime_buffer, leading_seconds = self.create_primer(prime), 0.0
        entries: Iterable[ScriptEntry]
        if isinstance(source, Document):
            from voiceloop.synthesis.inline_styles import check_voice_tags, convert_styled_block

            if isinstance(source.blocks, Sequence):  # so that a misspelt name fails at once
                check_voice_tags(source.blocks, speakers)
            convert_block = partial(convert_styled_block, builder, speakers, has_pitch)
            entries = builder.convert_document(source, style, convert_block)
        elif ssml:
            from voiceloop.synthesis.ssml.reader import read_ssml  # plain text does not load XML

            document = "".join(source)
            leading_seconds, entries = read_ssml(document, builder, style, speakers, has_pitch)
        else:
            entries = builder.convert_text(source, style)
        if dialogue_speaker is not None:
            from voiceloop.synthesis.dialogue import assign_dialogue_speaker

            weights = parse_speaker_weights(dialogue_speaker, speakers, "dialogue_speaker")
            entries = assign_dialogue_speaker(entries, weights)
        return plan_utterances(
            builder,
            entries,
            language=style.language.code,
            leading_seconds=leading_seconds,
            get_pronouncer=self._get_pronouncer,
            prime_buffer=prime_buffer,
            silent_without_words=silent_without_words,
        )

    def create_primer(self, text: str | None) -> BufferPrimer:
        """Return the function that gives the buffer which `text`, the argument `prime`, leaves."""
        check_argument_type("prime", text, str | None, "a string, or None")
        if text is None:
            return lambda _: None
        language = self.style.language.code
        words = phonemize_text(text, language, self._get_pronouncer(language))
        if not 0 < len(words) <= _MAX_PRIME_WORDS:
            raise VoiceLoopError(f"prime has {len(words)} words: give 1 to {_MAX_PRIME_WORDS}")
        run_model = partial(self._synthesizer.run_acoustic_model, words, language=language)
        return lru_cache(None)(
            lambda weights: run_model(np.array(weights, np.float32)).generation.buffer
        )

    def _get_pronouncer(self, language: str) -> ClausePronouncer:
        is_original = self._synthesizer.config.frontend == "festival"
        frontend = (
            festival if is_original and get_language(language).has_festival_phones else espeak
        )
        return frontend.pronounce_clause


def _convert_to_chunks(text: str | Iterable[str]) -> Iterable[str]:
    """Check the type of `text` now, and that of each of its chunks when it is read."""
    if isinstance(text, str):
        return [text]
    if isinstance(text, PathLike):
        raise make_argument_type_error("text", text, "read_document(path) to speak a file")
    if isinstance(text, AsyncIterable) and not isinstance(text, Iterable):
        raise make_argument_type_error("text", text, "it to astream")
    if not isinstance(text, Iterable) or isinstance(text, bytes | bytearray | Mapping):
        raise make_argument_type_error("text", text, "a string, chunks of text, or a Document")
    return map(_validate_chunk, text)


def _validate_chunk(chunk: str) -> str:
    check_argument_type("a chunk of text", chunk, str, "a string")
    return chunk


def _load_pronunciations(lexicon: Pronunciations | None) -> Mapping[str, str]:
    if lexicon is None:
        return {}
    if isinstance(lexicon, str | PathLike):
        return read_lexicon(Path(lexicon))
    check_argument_type("lexicon", lexicon, Mapping, "a mapping from words to sounds, or a path")
    for word, sound in lexicon.items():
        check_argument_type("a key of lexicon", word, str, "a word")
        check_argument_type(f"lexicon[{word!r}]", sound, str, "a respelling or /IPA/")
    return lexicon
