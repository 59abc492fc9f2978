"""Rendering a planned utterance, in the styles of its words, as a piece of speech."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from voiceloop.audio.gain import apply_segment_gains
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.speech import (
    AttentionMap,
    Speech,
    TimedMark,
    TimedWord,
    convert_sample_rate,
)
from voiceloop.synthesis.synthesizer import AcousticOutput, UtteranceSynthesizer
from voiceloop.vocoders.learned import FIRST_PART_INPUT_MS
from voiceloop.vocoders.registry import StreamingVocoder
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.world_columns import LOG_F0, VOICING

_MIN_SPLIT_PHONES = 32  # about 3 seconds
_SMOOTHING_SECONDS = 0.16  # how far ahead the corrections of a frame read
_UNSETTLED_SECONDS = 0.1  # at the end of a prefix, which limiting and resampling may yet change


@dataclass(frozen=True)
class RenderedWords:
    """The part of an utterance's speech that does not depend on its pauses and marks."""

    samples: np.ndarray
    word_times: np.ndarray  # [words, 2]: starts and ends in seconds
    frames: np.ndarray
    attention: np.ndarray  # [steps, tokens]
    token_labels: np.ndarray


class UtteranceRenderer:
    """Renders with `voice_file`. It is stateless, so any thread or process gives the same audio."""

    def __init__(self, voice_file: VoiceFile) -> None:
        self.voice_file = voice_file
        self.synthesizer = UtteranceSynthesizer(voice_file)

    def __reduce__(self) -> tuple[type, tuple[VoiceFile]]:
        return UtteranceRenderer, (self.voice_file,)  # ONNX Runtime's sessions cannot be pickled

    def render_utterance(self, utterance: PlannedUtterance, sample_rate: int) -> Speech:
        """Return the audio of `utterance` at `sample_rate`, with its words' and marks' times."""
        rendered = self.render_words(utterance, sample_rate)
        return self.assemble_speech(utterance, rendered, sample_rate)

    def stream_utterance(self, utterance: PlannedUtterance, sample_rate: int) -> Iterator[Speech]:
        """Yield the speech of `render_utterance`: if it is long, its first words before the rest.

        The last piece has the attention and the frames.
        """
        if sum(len(word.phones) for word in utterance.words) < _MIN_SPLIT_PHONES:
            yield self.render_utterance(utterance, sample_rate)
            return
        start, early_prefix = 0, self._render_start(utterance, sample_rate)
        prefixes = self._iter_rendered_prefixes(utterance, sample_rate)
        for rendered, is_complete in chain([(early_prefix, False)] * bool(early_prefix), prefixes):
            speech = self.assemble_speech(utterance, rendered, sample_rate)
            if is_complete:
                yield _slice_speech(speech, start, None) if start else speech
                continue
            final_seconds = speech.seconds - utterance.padding_seconds[1] - _UNSETTLED_SECONDS
            word_starts = [word.start for word in speech.words[1:] if word.start < final_seconds]
            if (stop := int(max(word_starts, default=0) * sample_rate)) > start:
                yield _slice_speech(speech, start, stop)
                start = stop

    def render_words(self, utterance: PlannedUtterance, sample_rate: int) -> RenderedWords | None:
        """Run the networks on `utterance`, for `sample_rate`. Return None if it has no words."""
        *_, (rendered, _) = self._iter_rendered_prefixes(utterance, sample_rate)
        return rendered

    def _iter_rendered_prefixes(
        self, utterance: PlannedUtterance, sample_rate: int
    ) -> Iterator[tuple[RenderedWords | None, bool]]:
        """Yield the result of `render_words` with ever more samples, and whether it has all."""
        if not (words := utterance.words):
            yield None, True
            return
        synthesizer = self.synthesizer
        speaker_weights = np.array(utterance.entries[0].style.speaker_weights, np.float32)
        output = synthesizer.run_acoustic_model(
            words, speaker_weights, utterance.initial_buffer, utterance.language
        )
        if not output.generation.is_finished:
            raise VoiceLoopError(
                f"the voice's attention never reached the end of "
                f"{' '.join(word.text for word in words)!r}: train it for longer, or reword the "
                "sentence"
            )
        rates, semitones, decibels = self._compute_token_prosody(output, utterance)
        frames, end_times = synthesizer.compute_vocoder_frames(output, rates, semitones)
        is_streaming = isinstance(synthesizer.get_vocoder(speaker_weights), StreamingVocoder)
        native_rate = synthesizer.sample_rate
        full_length = len(frames) * synthesizer.config.features.hop_samples
        for samples in synthesizer.iter_sample_prefixes(frames, speaker_weights):
            if is_complete := not is_streaming or len(samples) == full_length:
                end_times = np.minimum(end_times, len(samples) / native_rate)
            yield self._build_words(output, samples, end_times, decibels, sample_rate), is_complete

    def _render_start(self, utterance: PlannedUtterance, sample_rate: int) -> RenderedWords | None:
        """Return the first of `_iter_rendered_prefixes` sooner, if the voice and styles allow."""
        synthesizer, styles = self.synthesizer, [entry.style for entry in utterance.entries]
        speaker_weights = np.array(styles[0].speaker_weights, np.float32)
        output = synthesizer.generate_start(
            utterance.words, speaker_weights, utterance.initial_buffer, utterance.language
        )
        if output is None or any(style.pitch_offset_hz for style in styles):
            return None
        rates, semitones, decibels = self._compute_token_prosody(output, utterance)
        frames, end_times = synthesizer.compute_vocoder_frames(output, rates, semitones)
        generated_times = output.generation.token_end_times
        settled_times = end_times[generated_times < generated_times[-1] - _SMOOTHING_SECONDS]
        if np.ptp(semitones) or 1000 * settled_times.max(initial=0) < FIRST_PART_INPUT_MS:
            return None
        samples = next(synthesizer.iter_sample_prefixes(frames, speaker_weights))
        return self._build_words(output, samples, end_times, decibels, sample_rate)

    def _build_words(
        self,
        output: AcousticOutput,
        samples: np.ndarray,
        end_times: np.ndarray,
        decibels: np.ndarray,
        sample_rate: int,
    ) -> RenderedWords:
        """Apply each token's `decibels` to the `samples` of `output`, and resample them."""
        native_rate = self.synthesizer.sample_rate
        if decibels.any():
            samples = apply_segment_gains(samples, native_rate, decibels, end_times)
        samples = convert_sample_rate(samples, native_rate, sample_rate)
        edges = np.minimum(np.concatenate([[0.0], end_times]), len(samples) / sample_rate)
        return RenderedWords(
            samples=samples,
            word_times=edges[np.array(output.tokens.word_spans)],
            frames=output.generation.frames,
            attention=output.generation.attention,
            token_labels=np.array(output.tokens.labels),
        )

    def assemble_speech(
        self, utterance: PlannedUtterance, rendered: RenderedWords | None, sample_rate: int
    ) -> Speech:
        """Add the pauses and marks of `utterance` to `rendered`, which is at `sample_rate`."""
        words, entries = utterance.words, utterance.entries
        padding = [round(seconds * sample_rate) for seconds in utterance.padding_seconds]
        if rendered is None:
            silence = np.zeros(sum(padding), np.float32)
            frames = np.zeros((0, len(self.voice_file.config.mean)), np.float32)
            return Speech(silence, sample_rate, [], [], frames, utterance.left_out)
        attention = AttentionMap(
            rendered.attention, rendered.token_labels.tolist(), len(rendered.samples) / sample_rate
        )
        samples = np.pad(rendered.samples, padding)
        word_times = (rendered.word_times + padding[0] / sample_rate).tolist()
        timed_words = [
            TimedWord(word.text, start, end, entry.written, word.phones)
            for word, entry, (start, end) in zip(words, entries, word_times, strict=True)
        ]
        marks: list[TimedMark] = []
        chapters: list[TimedMark] = []
        for word, entry in zip(timed_words, entries, strict=True):
            for anchor in entry.anchors:
                time = (word.end if anchor.is_after_word else word.start) + anchor.offset_seconds
                time = min(max(time, 0), len(samples) / sample_rate)
                (chapters if anchor.is_chapter else marks).append(TimedMark(anchor.name, time))
        return Speech(
            samples=samples,
            sample_rate=sample_rate,
            words=timed_words,
            attention=[attention],
            frames=rendered.frames,
            left_out=utterance.left_out,
            marks=marks,
            chapters=chapters,
        )

    def _compute_token_prosody(
        self, output: AcousticOutput, utterance: PlannedUtterance
    ) -> np.ndarray:
        """Return [3, tokens]: rates, pitch shifts in semitones, and gains in decibels."""
        word_starts = [start for start, _ in output.tokens.word_spans]
        token_counts = np.diff([0, *word_starts[1:], len(output.tokens.labels)])
        uses_hertz = any(entry.style.pitch_offset_hz for entry in utterance.entries)
        median_f0_hz = self._compute_median_f0(output) if uses_hertz else 1.0
        word_prosody = [
            (entry.style.rate, entry.style.compute_pitch_shift(median_f0_hz), entry.style.volume)
            for entry in utterance.entries
        ]
        return np.repeat(word_prosody, token_counts, 0).T

    def _compute_median_f0(self, output: AcousticOutput) -> float:
        """Return hertz. Without voiced frames the value has no effect."""
        if not self.synthesizer.has_pitch:
            return 1.0
        log_f0 = output.frames[output.frames[:, VOICING] >= 0.5, LOG_F0]
        return float(np.exp(np.median(log_f0))) if len(log_f0) else 1.0


def _slice_speech(speech: Speech, start: int, stop: int | None) -> Speech:
    """Return the samples `start` to `stop` of `speech`, with the words and marks that start there.

    None is the end. Only that slice keeps the attention and the frames.
    """
    start_seconds = start / speech.sample_rate
    stop_seconds = math.inf if stop is None else stop / speech.sample_rate
    marks, chapters = (
        [
            mark.shift_by(-start_seconds)
            for mark in all_marks
            if start_seconds <= mark.time < stop_seconds
        ]
        for all_marks in (speech.marks, speech.chapters)
    )
    return replace(
        speech,
        samples=speech.samples[start:stop],
        words=[
            word.shift_by(-start_seconds)
            for word in speech.words
            if start_seconds <= word.start < stop_seconds
        ],
        marks=marks,
        chapters=chapters,
        attention=speech.attention if stop is None else [],
        frames=speech.frames if stop is None else speech.frames[:0],
        left_out=[] if start else speech.left_out,
    )
