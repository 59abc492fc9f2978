"""Writing a dataset in the original release's layout."""

from pathlib import Path

import numpy as np
import pandas as pd

from voiceloop.corpora.loop_arrays import (
    FEATURE_DIRECTORY_NAMES,
    HOP_MS,
    NORM_PATH,
    SAMPLE_RATE,
    LoopArrays,
    write_loop_arrays,
)
from voiceloop.dataset.examples import ExampleStore, compute_frame_statistics
from voiceloop.dataset.utterances import read_utterances
from voiceloop.features.registry import FEATURES
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import make_file_names
from voiceloop.runtime.progress import track_progress
from voiceloop.text.festival_phones import FESTIVAL_TO_IPA, get_festival_phone_id
from voiceloop.text.inventory import PAUSE
from voiceloop.text.languages import get_language
from voiceloop.vocoders.cepstrum import convert_to_lower_sample_rate
from voiceloop.vocoders.interpolation import interpolate_frames
from voiceloop.voicefile.config import FeatureConfig, VoiceConfig
from voiceloop.voicefile.world_columns import VOICING


def write_original_dataset(dataset_directory: Path, output_directory: Path) -> None:
    """Convert `dataset_directory` into `output_directory`. Both held-out splits become one."""
    config = VoiceConfig.read(dataset_directory)
    features = config.features
    if not (
        FEATURES[features.kind].is_parametric and get_language(config.language).has_festival_phones
    ):
        raise VoiceLoopError(
            f"the dataset has {features.kind} features of {config.language}, and the original's "
            "layout holds English WORLD features only: run the pipeline for those"
        )
    original_features = FeatureConfig.from_sample_rate("world", SAMPLE_RATE, HOP_MS)

    def convert_frames(frames: np.ndarray) -> np.ndarray:
        return convert_to_lower_sample_rate(frames, features, original_features)

    train = ExampleStore(dataset_directory / "train")
    train_frames = (convert_frames(train[row].frames) for row in range(len(train)))
    mean, deviation = statistics = np.array(compute_frame_statistics(train_frames), "<f4")
    for name in *FEATURE_DIRECTORY_NAMES, NORM_PATH.parent:
        (output_directory / name).mkdir()
    statistics.tofile(output_directory / NORM_PATH)
    festival_ids = np.array([get_festival_phone_id(phone) for phone in config.phones])
    table = read_utterances(dataset_directory)
    table["name"] = _make_utterance_names(table, config.speakers)
    for split, rows in table.groupby("split"):
        examples = ExampleStore(dataset_directory / split)
        split_directory = output_directory / FEATURE_DIRECTORY_NAMES[split != "train"]
        for key, row in track_progress(rows.to_dict("index").items(), f"Writing {split}"):
            example = examples[key]
            phone_ids = festival_ids[example.tokens[:, 0]]
            speech_indices = np.flatnonzero(phone_ids != get_festival_phone_id(PAUSE))
            start, stop = speech_indices[0], speech_indices[-1] + 1  # without the outer pauses
            edge_seconds = np.concatenate([[0.0], example.token_end_seconds])[start : stop + 1]
            edge_frames = np.rint(edge_seconds * 1000 / HOP_MS)
            positions = np.arange(edge_frames[0], edge_frames[-1]) * HOP_MS / config.hop_ms
            frames = interpolate_frames(convert_frames(example.frames), positions)
            frames[:, VOICING] = frames[:, VOICING] >= 0.5
            arrays = LoopArrays(
                phone_ids=phone_ids[start:stop],
                phone_names=list(FESTIVAL_TO_IPA),
                frames=(frames - mean) / deviation,
                durations=np.diff(edge_frames),
                text=row["text"],
            )
            write_loop_arrays(split_directory / f"{row['name']}.npz", arrays)


def _make_utterance_names(table: pd.DataFrame, speakers: list[str]) -> list[str]:
    """Make file names whose part before the first underscore is the speaker, for the original."""
    speaker_names = make_file_names([speaker.replace("_", "-") for speaker in speakers])
    prefixes = table.speaker.map(dict(zip(speakers, speaker_names, strict=True)))
    return make_file_names(
        f"{prefix}_{utterance_id.removeprefix(f'{prefix}_')}"
        for utterance_id, prefix in zip(table.id, prefixes, strict=True)
    )
