"""How close the bundled aligner is to Festival's labels, before and after its adaptation."""

import argparse
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from voiceloop.align.pretrained import adapt_to_clips, load_pretrained_aligner
from voiceloop.align.search import search_monotonic_path
from voiceloop.corpora.transcripts import parse_prompts, read_lines
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import is_vowel

_TOLERANCE_SECONDS = 0.02 + 1e-6
_CLIP_RANGE = slice(100, 160)  # the adaptation's constants were chosen on earlier clips
_VOWEL = "V"
# Both phone sets reduce to a vowel or a consonant's first letter, so that they can be matched.
_LABEL_CLASSES = {"sh": "ʃ", "sch": "ʃ", "zh": "ʒ", "th": "θ", "dh": "ð", "ng": "ŋ"} | {
    "ch": "t",
    "c": "t",
    "jh": "d",
}
_IPA_CLASSES = {"ɡ": "g", "ɭ": "l", "ɫ": "l", "x": "h", "ɕ": "ʃ", "ʑ": "z", "ɹ": "r", "ɾ": "t"}


def _classify_label(label: str, language: str) -> str:
    if label[0] == "y":
        return _VOWEL if language == "ru" else "j"
    return _VOWEL if label[0] in "aeiou" else _LABEL_CLASSES.get(label, label[0])


def compute_start_errors(
    phones: list[str], times: np.ndarray, labels: pd.DataFrame, language: str
) -> np.ndarray:
    """Return the error of each start in `times` between two `phones` that match `labels`."""
    labels = labels.assign(start=labels.end_seconds.shift(fill_value=0))[labels.phone != "pau"]
    matcher = SequenceMatcher(
        a=[_classify_label(label, language) for label in labels.phone],
        b=[_VOWEL if is_vowel(phone) else _IPA_CLASSES.get(phone[0], phone[0]) for phone in phones],
        autojunk=False,
    )
    return np.array(
        [
            times[phone_index + offset, 0] - labels.start.iloc[label_index + offset]
            for label_index, phone_index, length in matcher.get_matching_blocks()
            for offset in range(1, length)
        ]
    )


def _read_labels(directory: Path, clip_id: str, table_path: Path | None) -> pd.DataFrame:
    if table_path:
        return pd.read_csv(table_path, sep="\t").query("utterance == @clip_id")
    names = ["end_seconds", "colour", "phone"]
    return pd.read_csv(directory / f"lab/{clip_id}.lab", sep=" ", skiprows=1, names=names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="with wav/ at 16 kHz and etc/txt.done.data")
    parser.add_argument("language", choices=["en-us", "ru"])
    parser.add_argument("--labels", type=Path, help="a table in place of the directory's lab/")
    options = parser.parse_args()
    clips, labels = [], []
    for _, clip_id, text in parse_prompts(read_lines(options.directory / "etc/txt.done.data"))[
        _CLIP_RANGE
    ]:
        samples, _ = soundfile.read(next(options.directory.glob(f"wav/{clip_id}.*")), dtype="int16")
        clips.append((samples, phonemize_text(text, options.language)))
        labels.append(_read_labels(options.directory, clip_id, options.labels))
    aligner = load_pretrained_aligner()
    alignments = [aligner.align_phones(*clip, search_monotonic_path) for clip in clips]
    for name, clip_times in {
        "network": [alignment.times if alignment else None for alignment in alignments],
        "adapted": adapt_to_clips(clips)[1],
    }.items():
        clip_errors = []
        for (_, words), times, clip_labels in zip(clips, clip_times, labels, strict=True):
            assert times is not None
            phones = [phone for word in words for phone in word.unstressed_phones]
            clip_errors.append(compute_start_errors(phones, times, clip_labels, options.language))
        errors = np.abs(np.concatenate(clip_errors))
        print(
            f"{name}: {np.mean(errors <= _TOLERANCE_SECONDS):.1%} of {len(errors)} starts within "
            f"20 ms, mean error {1000 * errors.mean():.1f} ms"
        )


if __name__ == "__main__":
    main()
