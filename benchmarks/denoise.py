"""Distill-MOS and similarity of people's clips with real noise added, before and after cleaning."""

import argparse
from pathlib import Path

import numpy as np

from voiceloop.audio.denoise import denoise_speech
from voiceloop.audio.mono import stream_mono
from voiceloop.audio.noise import estimate_snr_db, find_noisy_clips
from voiceloop.audio.recording import read_recording
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speaker_embeddings import compute_speaker_embedding

SAMPLE_RATE = 16_000
SNR_DB = 15


def add_noise(speech: list[np.ndarray], path: Path, sample_rate: int) -> list[np.ndarray]:
    """Mix each int16 clip of `speech` with a different excerpt of the noise in `path`."""
    noise = np.concatenate(list(stream_mono(path, sample_rate)))
    excerpts = [
        np.resize(np.roll(noise, -index * sample_rate), len(clip))
        for index, clip in enumerate(speech)
    ]
    mixed = [
        clip + excerpt * clip.std() / excerpt.std() * 10 ** (-SNR_DB / 20)
        for clip, excerpt in zip(speech, excerpts, strict=True)
    ]
    return [mixture.clip(-32768, 32767).astype(np.int16) for mixture in mixed]


def report_scores(name: str, clips: list[np.ndarray], clean_embeddings: list[np.ndarray]) -> None:
    """Print the MOS of `clips`, and their similarity to `clean_embeddings`, under `name`."""
    noisy = find_noisy_clips(
        {str(index): estimate_snr_db(clip, SAMPLE_RATE) for index, clip in enumerate(clips)}
    )
    cleaned = [
        denoise_speech(clip, SAMPLE_RATE) if str(index) in noisy else clip
        for index, clip in enumerate(clips)
    ]
    for condition, versions in ("before", clips), ("after", cleaned):
        floats = [clip / 32768 for clip in versions]
        similarity = np.mean(
            [
                compute_speaker_embedding(clip, SAMPLE_RATE) @ original
                for clip, original in zip(floats, clean_embeddings, strict=True)
            ]
        )
        mos = predict_mos(floats, SAMPLE_RATE)
        print(f"{name}, {condition}: mos {mos:.2f}, similarity {similarity:.2f}")
    print(f"{name}: {len(noisy)} of {len(clips)} cleaned", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="two clips of each are used")
    parser.add_argument("--noise", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    utterances = [
        utterance
        for directory in options.directories
        for utterance in read_corpus_directory(directory).utterances[:2]
    ]
    speech = [read_recording(utterance.audio, SAMPLE_RATE).samples for utterance in utterances]
    embeddings = [compute_speaker_embedding(clip / 32768, SAMPLE_RATE) for clip in speech]
    report_scores("as recorded", speech, embeddings)
    for path in options.noise:
        report_scores(path.stem, add_noise(speech, path, SAMPLE_RATE), embeddings)
