"""How often `fit` chooses the right English accent, on speakers whose accent is labelled.

python -m benchmarks.accent --common-voice DIRECTORY... [--vctk DIRECTORY] [--split tuning]

Common Voice has both accents from the same kinds of microphone, so its figure cannot come from
telling two corpora apart. Its labels are the speakers' own. The detector's constants were chosen on
the `tuning` half of the speakers.
"""

import argparse
import csv
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.audio.recording import read_recording
from voiceloop.fitting.accent import detect_english_accent

_COMMON_VOICE_LABELS = {"United States English": "en-us", "England English": "en-gb"}
_VCTK_LABELS = {"American": "en-us", "English": "en-gb"}
_VCTK_TEST_SPEAKERS = "p232", "p239"  # no tuning may use them
_SAMPLE_RATE = 16_000
_MIN_CLIP_COUNT = 6


class LabelledSpeaker(NamedTuple):
    corpus: str
    name: str
    accent: str
    clips: list[tuple[Path, str]]  # each recording and its text

    @property
    def split(self) -> str:
        is_test = self.name in _VCTK_TEST_SPEAKERS or zlib.crc32(self.name.encode()) % 2
        return "test" if is_test else "tuning"


def list_common_voice_speakers(directories: list[Path]) -> Iterator[LabelledSpeaker]:
    """Yield the speakers of `directories` who give one of the two accents, and no other."""
    clips: dict[tuple[str, str], dict[str, tuple[Path, str]]] = defaultdict(dict)
    for directory in directories:
        with (directory / "validated.tsv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                path = directory / "clips" / row["path"]
                if (accent := _COMMON_VOICE_LABELS.get(row["accents"])) and path.exists():
                    clips[row["client_id"], accent][path.name] = path, row["sentence"]
    for (name, accent), speaker_clips in clips.items():
        if len(speaker_clips) >= _MIN_CLIP_COUNT:
            yield LabelledSpeaker("Common Voice", name, accent, list(speaker_clips.values()))


def list_vctk_speakers(directory: Path, info_path: Path) -> Iterator[LabelledSpeaker]:
    """Yield the American and English speakers of VCTK 0.80 in `directory`."""
    for number, _, _, label, *_ in map(str.split, info_path.read_text().splitlines()):
        name = f"p{number}"
        clips = [
            (path, text_path.read_text())
            for path in sorted(directory.glob(f"wav48/{name}/*.wav"))
            if (text_path := directory / "txt" / name / f"{path.stem}.txt").exists()
        ]
        if clips and label in _VCTK_LABELS:
            yield LabelledSpeaker("VCTK", name, _VCTK_LABELS[label], clips)


def read_clips(speaker: LabelledSpeaker, max_seconds: float) -> Iterator[tuple[np.ndarray, str]]:
    """Yield the int16 samples and the text of the clips of `speaker`, up to `max_seconds`."""
    for path, text in speaker.clips:
        with suppress(UnusableAudioError):
            recording = read_recording(path, _SAMPLE_RATE)
            yield recording.samples, text
            if (max_seconds := max_seconds - recording.seconds) <= 0:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--common-voice", type=Path, nargs="+", default=[])
    parser.add_argument("--vctk", type=Path, help="a directory with wav48 and txt")
    parser.add_argument("--vctk-info", type=Path, help="default: speaker-info.txt in --vctk")
    parser.add_argument("--split", choices=["tuning", "test"], default="test")
    parser.add_argument("--seconds", type=float, default=60, help="of each speaker, at most")
    arguments = parser.parse_args()
    speakers = list(list_common_voice_speakers(arguments.common_voice))
    if arguments.vctk:
        info_path = arguments.vctk_info or arguments.vctk / "speaker-info.txt"
        speakers += list_vctk_speakers(arguments.vctk, info_path)
    start_seconds = time.process_time()
    table = pd.DataFrame(
        {
            "corpus": speaker.corpus,
            "label": speaker.accent,
            "detected": detect_english_accent(read_clips(speaker, arguments.seconds)) or "unsure",
        }
        for speaker in speakers
        if speaker.split == arguments.split
    )
    print(pd.crosstab([table.corpus, table.label], table.detected, margins=True))
    cpu_seconds = (time.process_time() - start_seconds) / len(table)
    print(f"{cpu_seconds:.2f} CPU-seconds for each speaker, with decoding")


if __name__ == "__main__":
    main()
