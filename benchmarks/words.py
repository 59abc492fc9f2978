"""The coverage and accuracy of a voice's word timings."""

import argparse
from pathlib import Path

import numpy as np

from voiceloop import Voice, VoiceLoopError
from voiceloop.align import mfa
from voiceloop.align.corpus_alignment import ENGLISH_MODEL_PATH
from voiceloop.text.frontend import phonemize_text

_MIN_WORD_SECONDS = 0.03
_START_TOLERANCE_SECONDS = 0.05


def report_word_coverage(voice: Voice, texts: list[str]) -> None:
    """Print how many of `texts` get ordered word timings of plausible length from `voice`."""
    complete_count, min_seconds = 0, np.inf
    for text in texts:
        try:
            words = voice.speak(text).words
        except VoiceLoopError as error:
            print(error)
            continue
        intervals = np.diff([time for word in words for time in (word.start, word.end)])
        min_seconds = min(min_seconds, intervals[::2].min())
        complete_count += intervals[::2].min() >= _MIN_WORD_SECONDS and intervals.min() >= 0
    print(
        f"{complete_count} of {len(texts)} rows finish with each word in order and at least "
        f"{_MIN_WORD_SECONDS} s long; the shortest word has {min_seconds:.3f} s"
    )


def report_start_accuracy(voice: Voice, texts: list[str]) -> None:
    """Print how many word starts of `texts` agree with MFA's alignment of the audio of `voice`."""
    speeches = [voice.speak(text, sample_rate=mfa.SAMPLE_RATE) for text in texts]
    clips = [
        mfa.MfaClip(
            0,
            speech.samples,
            [word.unstressed_phones for word in phonemize_text(text, voice.language)],
        )
        for speech, text in zip(speeches, texts, strict=True)
    ]
    alignments = mfa.align_clips(
        clips, sum(speech.seconds for speech in speeches), ENGLISH_MODEL_PATH.read_bytes()
    )
    accurate_count = 0
    for speech, clip, times in zip(speeches, clips, alignments, strict=True):
        if times is not None:
            reference_starts = times[np.cumsum([0, *map(len, clip.words[:-1])]), 0]
            accurate_count += np.sum(
                np.abs(reference_starts - [word.start for word in speech.words])
                <= _START_TOLERANCE_SECONDS
            )
    word_count = sum(len(speech.words) for speech in speeches)
    print(
        f"{accurate_count} of {word_count} words ({accurate_count / word_count:.1%}) "
        f"start within {_START_TOLERANCE_SECONDS} s of MFA's"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("metadata", type=Path, help="LJSpeech's metadata.csv")
    parser.add_argument("--voice", type=Path)
    options = parser.parse_args()
    rows = options.metadata.read_text(encoding="utf-8").splitlines()[::13][:1000]
    texts = [row.split("|")[1] for row in rows]
    voice = Voice.load(options.voice)
    report_word_coverage(voice, texts)
    report_start_accuracy(voice, texts[::10])


if __name__ == "__main__":
    main()
