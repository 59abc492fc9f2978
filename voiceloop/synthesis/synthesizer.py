"""Synthesizing one utterance: words to frames, and frames to audio."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voiceloop.audio.gain import limit_peaks
from voiceloop.features.compatibility import validate_voice_features
from voiceloop.features.registry import FEATURES
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.intonation import (
    LOG_SEMITONE,
    apply_question_peak,
    apply_question_rise,
    find_question_rise_token,
    has_question_peak,
    scale_f0_range,
)
from voiceloop.synthesis.registry import (
    EarlyStartGenerator,
    FrameGenerator,
    GenerationResult,
    open_generator,
)
from voiceloop.synthesis.speech import AttentionMap
from voiceloop.text.inventory import PhoneInventory
from voiceloop.text.tokens import TokenSequence, tokenize_without_marks, tokenize_words
from voiceloop.text.words import PronouncedWord
from voiceloop.vocoders.enhancement import correct_modulation, scale_duration_contrast
from voiceloop.vocoders.interpolation import interpolate_frames
from voiceloop.vocoders.registry import StreamingVocoder, Vocoder, open_vocoder
from voiceloop.vocoders.variance import apply_variance_transform
from voiceloop.voicefile.adaptations import (
    AdaptationStrengths,
    apply_adaptations,
    compute_adaptation_strengths,
)
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import SPEAKER_DEFAULTS
from voiceloop.voicefile.errors import make_corrupt_voice_error
from voiceloop.voicefile.validation import VARIANCE_WEIGHT_NAME
from voiceloop.voicefile.world_columns import LOG_F0

MAX_PEAK = 0.99
_MAX_CACHED_NETWORKS = 4  # each fitted speaker, and each blend with one, has its own


@dataclass(frozen=True)
class AcousticOutput:
    """The acoustic model's output for one utterance."""

    tokens: TokenSequence
    speaker_weights: np.ndarray  # each speaker's fraction of the blend
    generation: GenerationResult
    frames: np.ndarray  # [time, columns], in their natural units
    question_rise_token: int | None  # where a question's pitch rises; None or -1 is nowhere
    has_question_peak: bool = False  # the pitch falls again after that token


class UtteranceSynthesizer:
    """Runs the acoustic model and the vocoder of `voice_file`."""

    def __init__(self, voice_file: VoiceFile) -> None:
        validate_voice_features(voice_file)
        self._voice_file = voice_file
        self.config, self._inference = voice_file.config, voice_file.inference
        self.has_pitch = FEATURES[self.config.features.kind].is_parametric
        self.sample_rate = self.config.features.sample_rate
        self._inventory = PhoneInventory(self.config.phones)
        self._tokenize = (
            tokenize_words if self.config.frontend == "espeak" else tokenize_without_marks
        )
        self._open_cached = lru_cache(_MAX_CACHED_NETWORKS)(partial(_open_networks, voice_file))
        self._default_weights = self.get_one_hot_speaker_weights(voice_file.inference.speaker)
        self._get_networks(self._default_weights)  # so that a corrupt voice fails at load

    def get_one_hot_speaker_weights(self, speaker: str) -> np.ndarray:
        """Return the weights that select `speaker` alone."""
        return np.array([name == speaker for name in self.config.speakers], np.float32)

    def list_network_modules(self) -> list[str]:
        """Return the names of the modules that implement the generator and the vocoder."""
        return [type(network).__module__ for network in self._get_networks(self._default_weights)]

    def run_acoustic_model(
        self,
        words: Sequence[PronouncedWord],
        speaker_weights: np.ndarray,
        initial_buffer: np.ndarray | None = None,
        language: str | None = None,
    ) -> AcousticOutput:
        """Generate the frames of `words` for `speaker_weights`, from any `initial_buffer`.

        `language` is the espeak code of `words`. None is that of the blend's main speaker.
        """
        tokens = self._tokenize(words, self._inventory)
        generation = self._get_networks(speaker_weights).generator.generate_frames(
            tokens.ids, speaker_weights, initial_buffer
        )
        return self._build_output(words, tokens, speaker_weights, generation, language)

    def generate_start(
        self,
        words: Sequence[PronouncedWord],
        speaker_weights: np.ndarray,
        initial_buffer: np.ndarray | None,
        language: str | None,
    ) -> AcousticOutput | None:
        """Return the start of `run_acoustic_model`'s output, or None if it depends on the rest."""
        generator = self._get_networks(speaker_weights).generator
        needs_whole = self._inference.detail or self._get_pitch_centre(speaker_weights) is None
        if needs_whole or not isinstance(generator, EarlyStartGenerator):
            return None
        tokens = self._tokenize(words, self._inventory)
        if not (
            generation := generator.generate_start(tokens.ids, speaker_weights, initial_buffer)
        ):
            return None
        output = self._build_output(words, tokens, speaker_weights, generation, language)
        token, end_times = output.question_rise_token, generation.token_end_times
        if token is not None and end_times[max(token - 1, 0)] < end_times[-1]:
            return None
        return replace(output, question_rise_token=None)

    def _build_output(
        self,
        words: Sequence[PronouncedWord],
        tokens: TokenSequence,
        speaker_weights: np.ndarray,
        generation: GenerationResult,
        language: str | None,
    ) -> AcousticOutput:
        main_speaker = self.config.speakers[speaker_weights.argmax()]
        language = language or self.config.get_speaker_language(main_speaker)
        frames = self.config.denormalize_frames(np.nan_to_num(generation.frames))
        rise_token = find_question_rise_token(words, tokens, language)
        return AcousticOutput(
            tokens, speaker_weights, generation, frames, rise_token, has_question_peak(language)
        )

    def get_attention_map(self, output: AcousticOutput) -> AttentionMap:
        """Return the attention of `output`, timed before any pace or rate is applied."""
        seconds = len(output.frames) * self.config.hop_ms / 1000
        return AttentionMap(output.generation.attention, output.tokens.labels, seconds)

    def enhance_frames(self, output: AcousticOutput) -> np.ndarray:
        """Return a copy of the frames of `output`, with their variance and detail restored."""
        frames = output.frames
        if (transforms := self._voice_file.weights.get(VARIANCE_WEIGHT_NAME)) is not None:
            frames = apply_variance_transform(
                frames, np.tensordot(output.speaker_weights, transforms, 1)
            )
        if strength := self._blend_setting("modulations", output):
            frames = correct_modulation(frames, self.config.hop_ms, strength)
        return self.get_vocoder(output.speaker_weights).enhance_frames(frames)

    def _get_speaker_pace(self, output: AcousticOutput) -> float:
        """Return the factor on the speaking rate for the speakers of `output`."""
        return (
            float(output.speaker_weights @ self._inference.paces) if self._inference.paces else 1.0
        )

    def render_audio(
        self, output: AcousticOutput, rates: ArrayLike = 1.0, semitones: ArrayLike = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples of `output`, and each token's end time.

        `rates` and `semitones` are scalars, or have one value for each token.
        """
        frames, end_times = self.compute_vocoder_frames(output, rates, semitones)
        samples = self.vocode_frames(frames, output.speaker_weights)
        return samples, np.minimum(end_times, len(samples) / self.sample_rate)

    def compute_vocoder_frames(
        self, output: AcousticOutput, rates: ArrayLike = 1.0, semitones: ArrayLike = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the frames that `render_audio` vocodes, and each token's end time.

        `export piper` traces this method, so it and all that it calls must stay traceable.
        """
        frames, end_times = self.enhance_frames(output), output.generation.token_end_times
        if self.has_pitch:
            self._apply_intonation(frames, output, semitones)
        elif np.any(semitones):
            raise VoiceLoopError(
                f"a {self.config.features.kind} voice has no pitch to shift: leave the pitch at "
                "0, or train with features=world"
            )
        hop_seconds, edges = self.config.hop_ms / 1000, np.concatenate([[0.0], end_times])
        durations = np.diff(edges)
        if (exponent := self._blend_setting("rhythms", output)) != 1:
            durations = scale_duration_contrast(durations, exponent)
        scaled_end_times = np.cumsum(durations / rates / self._get_speaker_pace(output))
        frame_times = np.arange(0, scaled_end_times[-1], hop_seconds, like=frames)
        times = np.interp(frame_times, np.concatenate([[0.0], scaled_end_times]), edges)
        return interpolate_frames(frames, times / hop_seconds), scaled_end_times

    def vocode_frames(
        self, frames: np.ndarray, speaker_weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return float32 samples within -1 to 1, from `frames` in their natural units.

        `speaker_weights` select the vocoder's adaptation. None is the default speaker's.
        """
        *_, samples = self.iter_sample_prefixes(frames, speaker_weights)
        return samples

    def iter_sample_prefixes(
        self, frames: np.ndarray, speaker_weights: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Yield ever longer starts of the samples of `vocode_frames`, and last all of them.

        The first is scaled down if it would clip. The rest get its gain, and then a limiter.
        """
        vocoder = self.get_vocoder(speaker_weights)
        parts: Iterable[np.ndarray]
        if isinstance(vocoder, StreamingVocoder):
            parts = vocoder.stream_samples(frames)
        else:
            parts = [vocoder.vocode_frames(frames)]
        samples, divisor = np.zeros(0, np.float32), None
        for part in parts:
            if not np.isfinite(peak := np.abs(part).max()):
                raise make_corrupt_voice_error(self._voice_file.source, "its audio is not finite")
            divisor = divisor or max(peak / MAX_PEAK, 1)
            samples = np.concatenate([samples, part / divisor])
            yield limit_peaks(samples, self.sample_rate)

    def get_vocoder(self, speaker_weights: np.ndarray | None = None) -> Vocoder:
        """Return the vocoder for `speaker_weights`. None is the default speaker."""
        weights = self._default_weights if speaker_weights is None else speaker_weights
        return self._get_networks(weights).vocoder

    def _blend_setting(self, name: str, output: AcousticOutput) -> float:
        """Return the per-speaker setting `name` for `output`: exactly neutral if all values are."""
        deviations = np.array(self._inference.get_speaker_values(name)) - SPEAKER_DEFAULTS[name]
        return SPEAKER_DEFAULTS[name] + float(output.speaker_weights @ deviations)

    def _get_pitch_centre(self, speaker_weights: np.ndarray) -> float | None:
        """Return the blend's centre of log F0, or None if one of its speakers has none."""
        centres = np.array(self._inference.get_speaker_values("pitch_centres"))
        return float(speaker_weights @ centres) if centres[speaker_weights != 0].all() else None

    def _get_networks(self, speaker_weights: np.ndarray) -> _AdaptedNetworks:
        return self._open_cached(compute_adaptation_strengths(self._inference, speaker_weights))

    def _apply_intonation(
        self, frames: np.ndarray, output: AcousticOutput, semitones: ArrayLike
    ) -> None:
        """Apply the speakers' F0 range, any question rise and `semitones` to `frames`, in place."""
        end_times = output.generation.token_end_times
        times = np.arange(frames.shape[0], like=frames) * self.config.hop_ms / 1000
        start_times = np.concatenate([[0.0], end_times[:-1]])
        gain = output.speaker_weights @ self._inference.pitch_gains
        scale_f0_range(frames, gain, self._get_pitch_centre(output.speaker_weights))
        if (token := output.question_rise_token) is not None:
            statement_f0 = frames[:, LOG_F0].copy()
            if output.has_question_peak:
                apply_question_peak(frames, times, start_times[token], end_times[token])
            else:
                stop = end_times[output.tokens.word_spans[-1][1] - 1]
                apply_question_rise(frames, times, start_times[token], stop)
            frames[:, LOG_F0] = np.where(token >= 0, frames[:, LOG_F0], statement_f0)
        if np.any(semitones):
            shifts = np.interp(
                times, (start_times + end_times) / 2, np.broadcast_to(semitones, end_times.shape)
            )
            frames[:, LOG_F0] += shifts * LOG_SEMITONE


class _AdaptedNetworks(NamedTuple):
    generator: FrameGenerator
    vocoder: Vocoder


def _open_networks(voice_file: VoiceFile, strengths: AdaptationStrengths) -> _AdaptedNetworks:
    voice_file = apply_adaptations(voice_file, strengths)
    return _AdaptedNetworks(open_generator(voice_file), open_vocoder(voice_file))
