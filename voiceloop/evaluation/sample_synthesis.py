"""Synthesizing a dataset's sentences, for comparison with their recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.corpora.text_splits import SPLIT_NAMES
from voiceloop.dataset.examples import ExampleStore
from voiceloop.dataset.utterances import read_utterances
from voiceloop.evaluation.samples import EvaluationSample
from voiceloop.features.registry import create_feature_extractor
from voiceloop.features.world import WorldFeatures
from voiceloop.runtime.progress import track_progress
from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
from voiceloop.text.words import deserialize_words
from voiceloop.vocoders.registry import open_vocoder
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE


def synthesize_split(
    voice: VoiceFile,
    dataset_directory: Path,
    split: str,
    corpus: StoredCorpus,
    speaker: str | None = None,
) -> Iterator[EvaluationSample]:
    """Synthesize every utterance of `split`. `synthesize_samples` has the other parameters."""
    table = read_utterances(dataset_directory)
    keys = table.index[table.split == split]
    return synthesize_samples(voice, dataset_directory, keys, corpus, speaker)


def synthesize_samples(
    voice: VoiceFile,
    dataset_directory: Path,
    keys: Iterable[str],
    corpus: StoredCorpus,
    speaker: str | None = None,
) -> Iterator[EvaluationSample]:
    """Synthesize utterances from their text alone.

    Args:
        voice: The voice to evaluate.
        dataset_directory: The dataset that has the utterances' words and recorded frames.
        keys: The utterances.
        corpus: The corpus that has their recordings.
        speaker: The speaker of every sample. By default each has its utterance's speaker.
    """
    synthesizer, features = UtteranceSynthesizer(voice), voice.config.features
    table = read_utterances(dataset_directory)
    stores = {name: ExampleStore(dataset_directory / name) for name in SPLIT_NAMES}
    for key in track_progress(keys, "Synthesizing samples"):
        row = table.loc[key]
        words, recorded_frames = deserialize_words(row.words), stores[row.split][key].frames
        speaker_weights = synthesizer.get_one_hot_speaker_weights(speaker or row.speaker)
        output = synthesizer.run_acoustic_model(words, speaker_weights)
        synthesized_audio, end_times = synthesizer.render_audio(output)
        vocoded_audio = synthesizer.vocode_frames(recorded_frames, speaker_weights)
        if corpus.has_precomputed_features:  # such a corpus has no audio
            recording = vocoded_audio
        else:
            start = row.first_frame * features.hop_samples
            end = start + len(recorded_frames) * features.hop_samples
            recording = corpus.read_samples(key, features.sample_rate)[start:end]
            recording = recording.astype(np.float32) / INT16_FULL_SCALE
        frames = output.frames
        if not create_feature_extractor(features).is_parametric:
            frames, recorded_frames = _extract_world_frames(voice, frames, recording)
        yield EvaluationSample(
            id=row.id,
            speaker=row.speaker,
            text=row.text,
            said=" ".join(word.text for word in words),
            finished=output.generation.is_finished,
            sample_rate=features.sample_rate,
            hop_ms=features.hop_ms,
            phones=output.tokens.labels,
            attention=output.generation.attention,
            frames=frames,
            recorded_frames=recorded_frames,
            audio={"voice": synthesized_audio, "recording": recording, "vocoder": vocoded_audio},
            pace=_measure_pace(output.generation.token_end_times[-1], end_times[-1]),
            language=_get_text_language(voice, row.speaker),
        )


def _measure_pace(generated_seconds: float, rendered_seconds: float) -> float:
    """Return the factor on the speaking rate, from both the speaker's pace and their rhythm."""
    is_measurable = generated_seconds > 0 and rendered_seconds > 0
    return float(generated_seconds / rendered_seconds) if is_measurable else 1.0


def _get_text_language(voice: VoiceFile, recorded_speaker: str) -> str:
    config = voice.config
    is_known = recorded_speaker in config.speakers
    return config.get_speaker_language(recorded_speaker) if is_known else config.language


def _extract_world_frames(
    voice: VoiceFile, spectrogram: np.ndarray, recording: np.ndarray
) -> list[np.ndarray]:
    """Analyze for MCD the audio of `spectrogram`, vocoded without sharpening, and `recording`."""
    vocoder = open_vocoder(replace(voice, inference=replace(voice.inference, power=1)))
    extractor = WorldFeatures(replace(voice.config.features, kind="world", settings={}))
    return [
        extractor.extract_frames(samples * INT16_FULL_SCALE)
        for samples in (vocoder.vocode_frames(spectrogram), recording)
    ]
