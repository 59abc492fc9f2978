"""What each person's recordings lose through the features and the learned vocoder."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks.fitting import split_clips
from benchmarks.speaker_verifier import compute_verifier_similarity
from voiceloop import Voice
from voiceloop.audio.recording import read_recording
from voiceloop.evaluation.mos import predict_mos
from voiceloop.features.pitch import estimate_pitch_range
from voiceloop.features.registry import create_feature_extractor
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE


def score_copy_synthesis(
    directory: Path, voice_path: Path, verifier_directory: Path
) -> dict[str, float]:
    """Score the test clips of `directory`, as recorded and through the vocoder at `voice_path`."""
    voice_file = VoiceFile.read(voice_path)
    voice, config = Voice(voice_file), voice_file.config
    extractor, sample_rate = create_feature_extractor(config.features), voice.sample_rate
    recordings, references = (
        [read_recording(clip.audio, sample_rate).samples for clip in clips]
        for clips in split_clips(directory)[1:]
    )
    pitch_range = estimate_pitch_range(references, sample_rate)
    frame_arrays = (extractor.extract_frames(samples, pitch_range) for samples in recordings)
    clips_by_suffix = {
        "_recording": [samples / INT16_FULL_SCALE for samples in recordings],
        "_copy": [
            voice.vocode_frames((frames - config.mean) / config.deviation).samples
            for frames in frame_arrays
        ],
    }
    scores = {}
    for suffix, clips in clips_by_suffix.items():
        scores[f"cam++{suffix}"] = compute_verifier_similarity(
            clips, references, sample_rate, verifier_directory
        )
        scores[f"mos{suffix}"] = predict_mos(clips, sample_rate)
    return scores | {
        f"{name}_lost": scores[f"{name}_recording"] - scores[f"{name}_copy"]
        for name in ("cam++", "mos")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="one for each person")
    parser.add_argument("--verifier", type=Path, required=True, help="CAM++'s directory")
    parser.add_argument(
        "--voice",
        default=str(BUNDLED_VOICE_DIRECTORY),
        help="a voice's path, in which {} stands for the name of the person's directory",
    )
    options = parser.parse_args()
    rows = {
        directory.name: score_copy_synthesis(
            directory, Path(options.voice.replace("{}", directory.name)), options.verifier
        )
        for directory in options.directories
    }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
