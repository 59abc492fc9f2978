"""The equal error rates of the speaker encoder, Resemblyzer and CAM++."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.speaker_verifier import compute_verifier_embedding
from voiceloop.evaluation.speaker_embeddings import compute_speaker_embedding
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.speaker_encoder.frontend import SAMPLE_RATE

_CLIPS_PER_READER = 5
_PHRASE_SAMPLES = slice(SAMPLE_RATE // 4, SAMPLE_RATE * 11 // 4)  # 2.5 s


def compute_equal_error_rate(vectors: np.ndarray, readers: np.ndarray) -> float:
    """Return the equal error rate of the cosine, over all pairs of the unit `vectors`."""
    pairs = np.triu_indices(len(vectors), 1)
    is_same = (readers[:, None] == readers)[pairs][np.argsort((vectors @ vectors.T)[pairs])]
    misses, false_alarms = is_same.cumsum() / is_same.sum(), 1 - (~is_same).cumsum() / sum(~is_same)
    return float(np.maximum(misses, false_alarms).min())


def print_equal_error_rates(directories: list[Path], verifier_directory: Path) -> None:
    """Compare the encoders on some clips of each reader, whole and cut to a phrase."""
    rng, clips = np.random.default_rng(0), []
    for directory in directories:
        paths = sorted(directory.glob("*/*.flac"))
        indices = rng.permutation(len(paths))[:_CLIPS_PER_READER]
        clips += [soundfile.read(paths[index], dtype="float32")[0] for index in indices]
    readers = np.arange(len(directories)).repeat(_CLIPS_PER_READER)
    encoders: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
        "ours": load_speaker_encoder().encode_speech,
        "Resemblyzer": compute_speaker_embedding,
        "CAM++": partial(compute_verifier_embedding, model_directory=verifier_directory),
    }
    for name, encode in encoders.items():
        for label, part in ("whole clips", slice(None)), ("2.5 s", _PHRASE_SAMPLES):
            vectors = np.array([encode(clip[part], SAMPLE_RATE) for clip in clips])
            print(f"{name}, {label}: {compute_equal_error_rate(vectors, readers):.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="of LibriSpeech's readers")
    parser.add_argument("--verifier", type=Path, required=True, help="the directory of CAM++")
    options = parser.parse_args()
    print_equal_error_rates(options.directories, options.verifier)


if __name__ == "__main__":
    main()
