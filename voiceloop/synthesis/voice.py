"""`Voice`, the public interface from text to speech."""

from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    Generator,
    Iterable,
    Iterator,
    Sequence,
)
from functools import partial
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from voiceloop.documents.document import Document
from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.document_speech import add_book_metadata, detect_subtitles
from voiceloop.synthesis.parallel_rendering import render_utterances
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.script import ScriptEntry
from voiceloop.synthesis.speech import Speech
from voiceloop.synthesis.style import (
    VOLUME_RANGE_DB,
    SpeakerSelection,
    check_range,
)
from voiceloop.synthesis.text_planner import Pronunciations, TextPlanner
from voiceloop.synthesis.utterance_renderer import UtteranceRenderer
from voiceloop.text.frontend import SpokenTerm
from voiceloop.text.words import PronouncedWord
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile

_SAMPLE_RATE_RANGE = 8000, 96000


class Voice:
    """A text-to-speech voice. It can be pickled, used after a fork, and shared by threads.

    Args:
        voice_file: A voice that is in memory. `Voice.load` reads one from disk.
    """

    def __init__(self, voice_file: VoiceFile) -> None:
        expected = "a VoiceFile, or call Voice.load(path)"
        check_argument_type("voice_file", voice_file, VoiceFile, expected)
        self._renderer = UtteranceRenderer(voice_file)
        self.sample_rate: int = voice_file.config.features.sample_rate
        self.speakers: list[str] = list(voice_file.config.speakers)
        self.default_speaker: str = voice_file.inference.speaker
        self.speaker_languages: dict[str, str] = {
            name: voice_file.config.get_speaker_language(name) for name in self.speakers
        }
        self.language: str = self.speaker_languages[self.default_speaker]
        self.languages: list[str] = list(
            dict.fromkeys([self.language, *voice_file.config.languages])
        )
        self.notice: str = voice_file.notice

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Voice:
        """Read the voice at `path`, a file or a `models` directory. None is the bundled voice."""
        check_argument_type("path", path, str | PathLike | None, "a voice file's path, or None")
        return cls(VoiceFile.read(BUNDLED_VOICE_DIRECTORY if path is None else Path(path)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write this voice to `path`. An existing file stays until the new one has read back."""
        check_argument_type("path", path, str | PathLike, "a path such as 'anna.vloop'")
        self._renderer.voice_file.write(Path(path), verify=True)

    def speak(
        self,
        text: str | Iterable[str] | Document,
        speaker: SpeakerSelection | None = None,
        rate: float = 1.0,
        pitch: float = 0.0,
        *,
        language: str | None = None,
        language_hint: str | None = None,
        volume: float = 0.0,
        sample_rate: int | None = None,
        ssml: bool = False,
        lexicon: Pronunciations | None = None,
        prime: str | None = None,
        workers: int | None = 1,
        dialogue_speaker: SpeakerSelection | None = None,
        mastering: bool = True,
        cache: bool = False,
    ) -> Speech:
        """Synthesize all of `text` as one `Speech`.

        Args:
            text: A string, chunks of text such as an open file's lines, or a `Document`.
            speaker: A name, or a blend like `{"slt": 0.7, "bdl": 0.3}`. None is the default one.
            rate: A factor on the speaking rate, from 0.25 to 4.
            pitch: A shift in semitones, from -12 to 12.
            language: A code such as `de` or `en-gb`. None is the speaker's own, unless the text
                declares another or is plainly in another.
            language_hint: The text's probable language, such as a locale's. The text overrides it.
            volume: A gain in decibels, from -60 to 20.
            sample_rate: From 8000 to 96000 Hz. None is the voice's own.
            ssml: Whether `text` is SSML.
            lexicon: A respelling or /IPA/ for each of some words, as a mapping or a file.
            prime: A text whose final buffer is each sentence's initial one.
            workers: How many processes render a long text. None is one for each core.
            dialogue_speaker: A name or a blend for quoted speech.
            mastering: Whether a `Document` gets an audiobook's levels, lead-in and tail.
            cache: Whether to reuse and store sentences in the user's speech cache.
        """
        pieces = self.stream(
            *(text, speaker, rate, pitch),
            language=language,
            language_hint=language_hint,
            volume=volume,
            sample_rate=sample_rate,
            ssml=ssml,
            lexicon=lexicon,
            prime=prime,
            workers=workers,
            dialogue_speaker=dialogue_speaker,
            mastering=mastering,
            cache=cache,
            split_first=False,
        )
        return Speech.join(pieces)

    def stream(
        self,
        text: str | Iterable[str] | Document,
        speaker: SpeakerSelection | None = None,
        rate: float = 1.0,
        pitch: float = 0.0,
        *,
        language: str | None = None,
        language_hint: str | None = None,
        volume: float = 0.0,
        sample_rate: int | None = None,
        ssml: bool = False,
        lexicon: Pronunciations | None = None,
        prime: str | None = None,
        workers: int | None = 1,
        dialogue_speaker: SpeakerSelection | None = None,
        mastering: bool = True,
        cache: bool = False,
        split_first: bool = True,
    ) -> Generator[Speech]:
        """Yield a `Speech` for each sentence of `text`, or each part of a long one.

        A piece's times count from its own start. With `split_first`, a long first sentence of text
        comes in two pieces, so that its audio starts sooner. The rest is as for `speak`.
        """
        sample_rate = self.resolve_sample_rate(sample_rate)
        expected = "1 or more, or None for all cores"
        check_argument_type("workers", workers, Integral | None, expected)
        if workers is not None and workers < 1:
            raise VoiceLoopError(f"workers is {workers}: give {expected}")
        check_argument_type("mastering", mastering, bool, "True or False")
        check_argument_type("cache", cache, bool, "True or False")
        check_argument_type("split_first", split_first, bool, "True or False")
        check_range("volume", volume, VOLUME_RANGE_DB, "dB")
        plan = partial(
            self.plan_utterances,
            speaker=speaker,
            rate=rate,
            pitch=pitch,
            language=language,
            language_hint=language_hint,
            ssml=ssml,
            lexicon=lexicon,
            prime=prime,
            dialogue_speaker=dialogue_speaker,
        )
        render = partial(
            render_utterances, self._renderer, sample_rate=sample_rate, workers=workers
        )
        if cache:
            from voiceloop.synthesis.utterance_cache import UtteranceCache

            render = partial(render, cache=UtteranceCache(self._renderer, sample_rate))
        if not isinstance(text, Document):
            return render(plan(text, volume=volume), split_first=split_first)
        text, has_times = detect_subtitles(text)
        if has_times:
            from voiceloop.synthesis.dubbing import dub_utterances

            pieces = dub_utterances(self._renderer, plan(text, volume=volume), sample_rate)
        elif mastering:
            from voiceloop.synthesis.mastering import add_chapter_silences, master_pieces

            pieces = master_pieces(render(add_chapter_silences(plan(text))), volume)
        else:
            pieces = render(plan(text, volume=volume))
        return add_book_metadata(pieces, text)

    def astream(
        self,
        text: str | Iterable[str] | AsyncIterable[str] | Document,
        speaker: SpeakerSelection | None = None,
        rate: float = 1.0,
        pitch: float = 0.0,
        *,
        language: str | None = None,
        language_hint: str | None = None,
        volume: float = 0.0,
        sample_rate: int | None = None,
        ssml: bool = False,
        lexicon: Pronunciations | None = None,
        prime: str | None = None,
        workers: int | None = 1,
        dialogue_speaker: SpeakerSelection | None = None,
        mastering: bool = True,
        cache: bool = False,
        split_first: bool = True,
    ) -> AsyncGenerator[Speech]:
        """Yield the pieces of `stream` from a thread, without blocking the asyncio event loop.

        `text` may also be an async iterable of chunks. The rest is as for `stream`.
        """
        from voiceloop.synthesis.async_stream import stream_in_thread  # asyncio is slow to import

        start_stream = partial(
            self.stream,
            speaker=speaker,
            rate=rate,
            pitch=pitch,
            language=language,
            language_hint=language_hint,
            volume=volume,
            sample_rate=sample_rate,
            ssml=ssml,
            lexicon=lexicon,
            prime=prime,
            workers=workers,
            dialogue_speaker=dialogue_speaker,
            mastering=mastering,
            cache=cache,
            split_first=split_first,
        )
        return stream_in_thread(start_stream, text)

    def plan_utterances(
        self,
        text: str | Iterable[str] | Document,
        speaker: SpeakerSelection | None = None,
        rate: float = 1.0,
        pitch: float = 0.0,
        *,
        language: str | None = None,
        language_hint: str | None = None,
        volume: float = 0.0,
        ssml: bool = False,
        lexicon: Pronunciations | None = None,
        prime: str | None = None,
        dialogue_speaker: SpeakerSelection | None = None,
        silent_without_words: bool = False,
    ) -> Iterator[PlannedUtterance]:
        """Normalize and phonemize `text` into utterances, which any copy of this voice can render.

        With `silent_without_words`, a text without letters or digits gives one silent utterance,
        in place of an error or a lone symbol's name. The other parameters are those of `speak`.
        """
        planner = self._create_planner(
            speaker, rate=rate, pitch=pitch, volume=volume, language=language
        )
        return planner.plan_text(
            text,
            language_hint=language_hint,
            ssml=ssml,
            lexicon=lexicon,
            prime=prime,
            dialogue_speaker=dialogue_speaker,
            silent_without_words=silent_without_words,
        )

    def choose_language(
        self, text: str, speaker: SpeakerSelection | None = None, language: str | None = None
    ) -> str:
        """Return the espeak code in which `speak` would start to read `text`, given the others."""
        check_argument_type("text", text, str, "a string")
        planner = self._create_planner(speaker, language=language)
        selector = planner.selector
        return selector.get_spoken_language(selector.choose_text_language(text, planner.style))

    def render_utterance(
        self, utterance: PlannedUtterance, sample_rate: int | None = None
    ) -> Speech:
        """Synthesize an `utterance` of `plan_utterances` at `sample_rate`."""
        check_argument_type("utterance", utterance, PlannedUtterance, "one of plan_utterances")
        return self._renderer.render_utterance(utterance, self.resolve_sample_rate(sample_rate))

    def stream_utterance(
        self, utterance: PlannedUtterance, sample_rate: int | None = None
    ) -> Iterator[Speech]:
        """Yield the audio of `render_utterance`. A long `utterance` gives its first words early."""
        check_argument_type("utterance", utterance, PlannedUtterance, "one of plan_utterances")
        return self._renderer.stream_utterance(utterance, self.resolve_sample_rate(sample_rate))

    def synthesize_phones(
        self,
        phones: Sequence[str],
        speaker: SpeakerSelection | None = None,
        rate: float = 1.0,
        pitch: float = 0.0,
        *,
        volume: float = 0.0,
        sample_rate: int | None = None,
        prime: str | None = None,
    ) -> Speech:
        """Synthesize IPA `phones` as one utterance. The other parameters are those of `speak`."""
        check_argument_type("phones", phones, Sequence, "a list of IPA strings")
        for phone in phones:
            check_argument_type("an item of phones", phone, str, "an IPA string")
        planner = self._create_planner(speaker, rate=rate, pitch=pitch, volume=volume)
        utterance = PlannedUtterance(
            [PronouncedWord("", tuple(phones), ".")],
            [ScriptEntry(SpokenTerm(""), "", planner.style)],
            initial_buffer=planner.create_primer(prime)(planner.style.speaker_weights),
        )
        return self.render_utterance(utterance, sample_rate)

    def vocode_frames(self, frames: np.ndarray) -> Speech:
        """Return the audio of standardised `frames` [time, columns], such as a recording's."""
        synthesizer = self._renderer.synthesizer
        expected = f"an array of shape [time, {len(synthesizer.config.mean)}]"
        check_argument_type("frames", frames, np.ndarray, expected)
        if frames.shape[1:] != (len(synthesizer.config.mean),) or not len(frames):
            raise VoiceLoopError(f"frames has the shape {frames.shape}: give {expected}")
        samples = synthesizer.vocode_frames(synthesizer.config.denormalize_frames(frames))
        return Speech(samples, self.sample_rate, [], [], frames)

    def resolve_sample_rate(self, sample_rate: int | None) -> int:
        """Validate and return `sample_rate`. None is the voice's own."""
        if sample_rate is None:
            return self.sample_rate
        check_range("sample_rate", sample_rate, _SAMPLE_RATE_RANGE, "Hz")
        return round(sample_rate)

    def _create_planner(self, speaker: SpeakerSelection | None, **options: Any) -> TextPlanner:
        selection = self.default_speaker if speaker is None else speaker
        return TextPlanner(self._renderer.synthesizer, selection, **options)
