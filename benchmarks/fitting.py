"""`voiceloop fit` on a few minutes of each person's directory, scored on their other recordings."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.clip_metrics import compute_high_band_db, spell_out_text
from benchmarks.denoise import add_noise
from benchmarks.prepare import SAMPLE_RATE, concatenate_clips
from benchmarks.questions import measure_question_rise_rate
from benchmarks.speaker_verifier import compute_verifier_similarity
from benchmarks.workspace import link_clip
from voiceloop import Voice
from voiceloop.audio.recording import read_recording
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.data.records import Utterance
from voiceloop.evaluation import speaker_embeddings
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speech_recognition import compute_wer, transcribe_audio
from voiceloop.runtime.parallel import map_in_parallel
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE

_SENTENCES_PATH = Path(__file__).with_name("sentences-unlike-arctic.txt")
_TEST_SECONDS = 60  # of test clips, and as much again of reference clips


def select_first_clips(seconds: float, clips: list[Utterance]) -> list[Utterance]:
    """Select the first `seconds` of `clips`, and at least the three that `fit` needs."""
    end_seconds = np.cumsum([soundfile.info(clip.audio).duration for clip in clips])
    return clips[: max(int(np.searchsorted(end_seconds, seconds)), 3)]


def split_clips(directory: Path) -> tuple[list[Utterance], list[Utterance], list[Utterance]]:
    """Split the clips in `directory` into training, test and reference clips."""
    clips = read_corpus_directory(directory).utterances
    random.Random(0).shuffle(clips)  # so that each part has some of every recording session
    held_out = select_first_clips(2 * _TEST_SECONDS, clips[::-1])
    return clips[: -len(held_out)], held_out[::2], held_out[1::2]


def compare_with_recordings(
    voice: Voice,
    test_clips: list[Utterance],
    reference_clips: list[Utterance],
    verifier_directory: Path | None,
) -> dict[str, float]:
    sample_rate = voice.sample_rate
    test_audio, reference_audio = (
        [read_recording(clip.audio, sample_rate).samples for clip in clips]
        for clips in (test_clips, reference_clips)
    )
    centroid = speaker_embeddings.compute_centroid(
        [
            speaker_embeddings.compute_speaker_embedding(clip / INT16_FULL_SCALE, sample_rate)
            for clip in reference_audio
        ]
    )
    audio_by_suffix = {
        "": [voice.speak(clip.text).samples for clip in test_clips],
        "_recording": [clip / INT16_FULL_SCALE for clip in test_audio],
    }
    metrics = {}
    for suffix, clips in audio_by_suffix.items():
        metrics[f"mos{suffix}"] = predict_mos(clips, sample_rate)
        metrics[f"similarity{suffix}"] = np.mean(
            [speaker_embeddings.compute_speaker_embedding(c, sample_rate) @ centroid for c in clips]
        )
        metrics[f"high_db{suffix}"] = compute_high_band_db(clips, sample_rate)
        if verifier_directory:
            metrics[f"cam++{suffix}"] = compute_verifier_similarity(
                clips, reference_audio, sample_rate, verifier_directory
            )
    return metrics


def _write_input(
    clips: list[Utterance], input_directory: Path, noise: Path | None, memo: str | None
) -> None:
    input_directory.mkdir()
    directory = input_directory.with_suffix(".clips") if memo else input_directory
    for clip in clips:
        link_clip(clip.audio, clip.text, directory)
    if noise:
        speech = [read_recording(clip.audio, SAMPLE_RATE).samples for clip in clips]
        for clip, samples in zip(clips, add_noise(speech, noise, SAMPLE_RATE), strict=True):
            (directory / clip.audio.name).unlink()
            soundfile.write(directory / clip.audio.name, samples, SAMPLE_RATE)
    if memo:
        minutes = sum(soundfile.info(clip.audio).duration for clip in clips) / 60
        script = (
            input_directory / "memo.txt"
            if memo == "script"
            else input_directory.with_suffix(".txt")
        )
        concatenate_clips(directory, minutes, input_directory / "memo.m4a", script)


def _score_voice(
    path: Path, directory: Path, verifier_directory: Path | None, sentence_count: int | None
) -> dict[str, float | str]:
    voice, (_, test_clips, reference_clips) = Voice.load(path), split_clips(directory)
    metrics = compare_with_recordings(voice, test_clips, reference_clips, verifier_directory)
    if texts := _SENTENCES_PATH.read_text(encoding="utf-8").splitlines()[:sentence_count]:
        hypotheses = [
            transcribe_audio(voice.speak(text).samples, voice.sample_rate) for text in texts
        ]
        metrics["wer"] = compute_wer([spell_out_text(text) for text in texts], hypotheses)
    rising = measure_question_rise_rate(voice, voice.default_speaker)
    return {"language": voice.language, **metrics, "rising": rising}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="one for each person")
    parser.add_argument("--minutes", type=float, nargs="+", default=[3])
    parser.add_argument("--verifier", type=Path, help="CAM++'s directory")
    parser.add_argument("--sentence-count", type=int, help="for word error; default: all 110")
    parser.add_argument("--vector-only", action="store_true")
    parser.add_argument("--noise", type=Path, help="a recording to add, 15 dB under the speech")
    parser.add_argument("--memo", choices=["script", "no-text"], help="join the clips into an M4A")
    options = parser.parse_args()
    runs: list[dict[str, object]] = []
    jobs = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        for minutes, directory in (
            (m, f.resolve()) for m in options.minutes for f in options.directories
        ):
            input_directory = Path(temporary_directory, str(len(runs)))
            _write_input(
                select_first_clips(60 * minutes, split_clips(directory)[0]),
                input_directory,
                options.noise,
                options.memo,
            )
            path, start = input_directory.with_suffix(".vloop"), time.monotonic()
            command = [
                sys.executable,
                "-m",
                "voiceloop",
                "fit",
                str(input_directory),
                "--name",
                "new",
            ]
            command += ["-o", str(path), *["--vector-only"] * options.vector_only]
            subprocess.run(command, check=True)
            runs.append(
                {"minutes": minutes, "person": directory.name, "seconds": time.monotonic() - start}
            )
            jobs.append((path, directory, options.verifier, options.sentence_count))
        scores = list(map_in_parallel(_score_voice, jobs, len(jobs), "Scoring"))
    table = pd.DataFrame(runs).join(pd.DataFrame(scores))
    print(table.round(3).to_string(index=False))
    print(table.groupby("minutes").mean(numeric_only=True).round(3).to_string())


if __name__ == "__main__":
    main()
