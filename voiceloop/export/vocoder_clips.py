"""A vocoder's training data: recordings, their frames, and a voice's frames for them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.dataset.examples import ExampleStore, TrainingExample
from voiceloop.dataset.utterances import exclude_training_only, read_utterances
from voiceloop.features.registry import FEATURES
from voiceloop.runtime.progress import track_progress
from voiceloop.synthesis.registry import FrameGenerator, open_generator
from voiceloop.text.inventory import PAUSE
from voiceloop.training.vocoder_batches import SEGMENT_FRAME_COUNT, VocoderClip
from voiceloop.vocoders.interpolation import resample_frames
from voiceloop.vocoders.source_filter import HOP_MS
from voiceloop.vocoders.variance import apply_variance_transform, fit_variance_transform
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.world_columns import LOG_F0


def generate_vocoder_clips(
    voice: VoiceFile,
    dataset_directory: Path,
    corpus: StoredCorpus,
    total_seconds: float,
    variance_factor: float,
) -> Iterator[VocoderClip]:
    """Yield clips of the training split, with frames at the hop of `voice`.

    Args:
        voice: Generates frames for each recording.
        dataset_directory: The dataset of `corpus`.
        corpus: The recordings.
        total_seconds: About how much audio to yield.
        variance_factor: As `vocode.variance`, for the generated frames.
    """
    generator, features = open_generator(voice), voice.config.features
    examples, hop = ExampleStore(dataset_directory / "train"), features.hop_samples
    table = _select_utterances(read_utterances(dataset_directory), total_seconds)
    is_parametric = FEATURES[features.kind].is_parametric
    is_pause = np.array(voice.config.phones) == PAUSE
    for _, rows in track_progress(table.groupby("speaker"), "Generating the vocoder's inputs"):
        recorded = [examples[key] for key in rows.index]
        generated = [_generate_guided_example(voice, generator, example) for example in recorded]
        generated_frames = [example.frames for example in generated]
        if is_parametric:
            generated_speech, recorded_speech = (
                np.concatenate(
                    [example.select_speech_frames(is_pause, features.hop_ms) for example in group]
                )
                for group in (generated, recorded)
            )
            transform = fit_variance_transform(generated_speech, recorded_speech, variance_factor)
            generated_frames = [
                apply_variance_transform(frames, transform) for frames in generated_frames
            ]
            for frames, example in zip(generated_frames, recorded, strict=True):
                frames[:, LOG_F0] = example.frames[:, LOG_F0]
        for example, frames, first_frame in zip(
            recorded, generated_frames, rows.first_frame, strict=True
        ):
            samples = corpus.read_samples(example.key, features.sample_rate)[first_frame * hop :]
            count = min(len(example.frames), len(samples) // hop)
            yield VocoderClip(samples[: count * hop], example.frames[:count], frames[:count])


def resample_clips(clips: Iterable[VocoderClip], hop_ms: int) -> Iterator[VocoderClip]:
    """Convert `clips` from `hop_ms` to the learned vocoder's hop, and drop any under a segment."""
    for samples, *versions in clips:
        recorded, generated = (resample_frames(frames, hop_ms, HOP_MS)[:-1] for frames in versions)
        if len(recorded) >= SEGMENT_FRAME_COUNT:
            yield VocoderClip(samples, recorded, generated)


def _select_utterances(table: pd.DataFrame, total_seconds: float) -> pd.DataFrame:
    """Select training rows, giving each speaker the square root of their share of the audio.

    The vocoder has no speaker input, so a training-only speaker's room would reach every voice.
    """
    table = exclude_training_only(table[table.split == "train"]).sample(frac=1, random_state=0)
    speaker_seconds = table.groupby("speaker").seconds
    priorities = speaker_seconds.cumsum() / np.sqrt(speaker_seconds.transform("sum"))
    table = table.loc[priorities.sort_values(kind="stable").index]
    return table[table.seconds.cumsum() - table.seconds < total_seconds]


def _generate_guided_example(
    voice: VoiceFile, generator: FrameGenerator, example: TrainingExample
) -> TrainingExample:
    """Return `example` with the voice's frames, but the recording's timing."""
    if not voice.model.aligned:  # it finds its own alignment, and cannot be forced to another
        return example
    speaker_weights = np.eye(len(voice.config.speakers), dtype=np.float32)[example.speaker_index]
    result = generator.generate_frames(
        example.tokens.astype(np.int64), speaker_weights, forced_end_times=example.token_end_seconds
    )
    standardized = result.frames.take(range(len(example.frames)), 0, mode="clip")
    frames = voice.config.denormalize_frames(np.nan_to_num(standardized))
    return replace(example, frames=frames)
