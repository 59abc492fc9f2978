"""Scoring a voice on a list of sentences that have no recordings to compare with."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceloop.audio.decoder import UnusableAudioError
from voiceloop.audio.mono import stream_mono
from voiceloop.corpora.file_discovery import has_audio_suffix, walk_files
from voiceloop.corpora.transcripts import has_words
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.mos import predict_window_mos, split_into_windows
from voiceloop.evaluation.speaker_embeddings import (
    REFERENCE_SECONDS,
    SAMPLE_RATE,
    compute_centroid,
    compute_speaker_embedding,
)
from voiceloop.evaluation.speech_recognition import (
    count_errors,
    list_error_metrics,
    transcribe_clips,
)
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.progress import track_progress
from voiceloop.synthesis.planning import LeftOutWarning, PlannedUtterance
from voiceloop.synthesis.synthesizer import UtteranceSynthesizer
from voiceloop.synthesis.voice import Voice
from voiceloop.voicefile.archive import VoiceFile


class PlannedSentence(NamedTuple):
    """A sentence's `text`, and the `utterances` that a voice divides it into."""

    text: str
    utterances: list[PlannedUtterance]


@dataclass(frozen=True, kw_only=True)
class ScoredSentence:
    """One sentence's result. The fields are keys in the output of `score --json`."""

    text: str
    said: str  # the normalized words of the text
    heard: str | None  # the transcript, or None if the language has no recognizer
    finished: bool


@dataclass(frozen=True, kw_only=True)
class ScoringResult:
    """The `sentences` that `speaker` read in `language`, and the `scores` of each metric."""

    speaker: str
    language: str
    sentences: list[ScoredSentence]
    scores: dict[str, MetricScores]

    @property
    def metrics(self) -> dict[str, float]:
        values = {name: metric.value for name, metric in self.scores.items()}
        return values | {"unfinished": sum(not sentence.finished for sentence in self.sentences)}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The confidence interval of each metric that has several sentences or windows."""
        return {
            name: metric.compute_confidence_interval()
            for name, metric in self.scores.items()
            if metric.cluster_count > 1 and np.isfinite(metric.value)
        }


def plan_sentences(
    voice: Voice, sentences: Mapping[int, str], speaker: str, language: str, source_path: Path
) -> list[PlannedSentence]:
    """Phonemize `sentences`, keyed by their lines in `source_path`, in the code `language`.

    Words that `speaker` of `voice` cannot say are refused, as no metric would miss them.
    """
    planned_sentences = []
    for line_number, text in sentences.items():
        plan = voice.plan_utterances(text, speaker, language=language)
        try:
            with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
                utterances = list(plan)
            skipped_text = "".join(part for utterance in utterances for part in utterance.left_out)
            if has_words(skipped_text):
                raise VoiceLoopError(f"this voice cannot say {skipped_text!r}: reword it")
            utterances = [utterance for utterance in utterances if utterance.words]
            if not utterances:
                raise VoiceLoopError(f"this voice cannot say {text!r}: reword it")
        except VoiceLoopError as error:
            raise VoiceLoopError(f"line {line_number} of {source_path}: {error}") from None
        planned_sentences.append(PlannedSentence(text, utterances))
    return planned_sentences


def read_reference_clips(path: Path, speaker: str) -> list[np.ndarray]:
    """Read the first minute of the recording or directory `path`, at the speaker encoder's rate.

    If `path` has a subdirectory named `speaker`, as a corpus does, only that is read.
    """
    if path.is_dir() and speaker in (child.name for child in path.iterdir()):
        path /= speaker
    if path.is_dir():
        audio_paths = filter(has_audio_suffix, walk_files(path))
    else:
        audio_paths = filter(Path.is_file, [path])
    clips, remaining_samples = [], REFERENCE_SECONDS * SAMPLE_RATE
    for audio_path in audio_paths:
        blocks = [np.zeros(0, np.float32)]
        try:
            for block in stream_mono(audio_path, SAMPLE_RATE):
                blocks.append(block)
                remaining_samples -= len(block) if block.any() else 0
                if remaining_samples <= 0:
                    break
        except UnusableAudioError as error:
            raise VoiceLoopError(f"cannot use the recording {audio_path}: {error}") from None
        if (clip := np.concatenate(blocks)).any():
            clips.append(clip)
        if remaining_samples <= 0:
            break
    if not clips:
        raise VoiceLoopError(f"found no sound in {path}: give a recording, or a directory of them")
    return clips


def score_voice(
    voice_file: VoiceFile,
    planned_sentences: Sequence[PlannedSentence],
    speaker: str,
    language: str,
    reference_clips: Sequence[np.ndarray] = (),
    whisper_size: str | None = None,
) -> ScoringResult:
    """Synthesize `planned_sentences` as `speaker` of `voice_file`, and score the audio.

    Similarity is measured only with `reference_clips`. `language` and `whisper_size` select the
    recognizer. As in the pipeline, an unfinished sentence is scored on the audio that it has.
    """
    synthesizer = UtteranceSynthesizer(voice_file)
    sample_rate = synthesizer.sample_rate
    speaker_weights = synthesizer.get_one_hot_speaker_weights(speaker)
    sentences, segments = [], []  # a sentence has a segment of audio for each utterance
    for text, utterances in track_progress(planned_sentences, "Speaking"):
        outputs = [
            synthesizer.run_acoustic_model(utterance.words, speaker_weights, language=language)
            for utterance in utterances
        ]
        segments.append([synthesizer.render_audio(output)[0] for output in outputs])
        said = " ".join(word.text for utterance in utterances for word in utterance.words).lower()
        finished = all(output.generation.is_finished for output in outputs)
        sentences.append(ScoredSentence(text=text, said=said, heard=None, finished=finished))
    clips, scores = list(map(np.concatenate, segments)), {}
    if list_error_metrics(language):
        all_segments = list(chain.from_iterable(segments))
        transcripts = iter(transcribe_clips(all_segments, sample_rate, language, whisper_size))
        hypotheses = [" ".join(islice(transcripts, len(parts))) for parts in segments]
        references = [sentence.said for sentence in sentences]
        scores = count_errors(references, hypotheses, [language] * len(sentences))
        sentences = [
            replace(sentence, heard=heard)
            for sentence, heard in zip(sentences, hypotheses, strict=True)
        ]
    windows = split_into_windows(clips, sample_rate)
    scores["mos"] = MetricScores.from_arrays([predict_window_mos(window) for window in windows])
    if reference_clips:
        centroid = compute_centroid(
            [compute_speaker_embedding(clip, SAMPLE_RATE) for clip in reference_clips]
        )
        cosines = [compute_speaker_embedding(clip, sample_rate) @ centroid for clip in clips]
        texts = [sentence.text for sentence in sentences]
        scores["similarity"] = MetricScores.from_arrays(cosines, 1, texts)
    return ScoringResult(speaker=speaker, language=language, sentences=sentences, scores=scores)
