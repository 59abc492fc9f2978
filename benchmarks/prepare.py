"""How many words `prepare` keeps, and how many of those are wrong.

Each directory's clips are joined into one M4A. One sentence of the script is skipped, and one is
read twice. It is prepared with the script and without.
"""

import argparse
import resource
import time
from itertools import accumulate, cycle
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from voiceloop.audio.recording import read_recording
from voiceloop.audio.writers import open_audio_writer
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.prepare.clip_directory import ClipDirectory
from voiceloop.prepare.config import PrepareConfig
from voiceloop.prepare.phrases import ClipSegment
from voiceloop.prepare.preparation import prepare_recordings
from voiceloop.prepare.script import iter_spoken_tokens
from voiceloop.prepare.state_files import WrittenClip
from voiceloop.runtime.temporary_directories import create_temporary_directory

SAMPLE_RATE = 24_000


def concatenate_clips(
    corpus_directory: Path, minutes: float, audio_path: Path, script_path: Path
) -> list[ClipSegment]:
    """Write `minutes` of the corpus and its script, and return each sentence with its span.

    A corpus that is too short is repeated.
    """
    generator, references, lines, position = np.random.default_rng(0), [], [], 0.0
    with open_audio_writer(audio_path, SAMPLE_RATE) as write:
        for index, clip in enumerate(cycle(read_corpus_directory(corpus_directory).utterances)):
            if position > 60 * minutes:
                break
            lines.append(clip.text)
            samples = read_recording(clip.audio, SAMPLE_RATE).samples / np.float32(32768)
            for _ in range({2: 0, 4: 2}.get(index, 1)):
                pause = np.zeros(int(generator.uniform(0.1, 0.7) * SAMPLE_RATE), np.float32)
                write(np.concatenate([samples, pause]))
                references.append(
                    ClipSegment((position, position + len(samples) / SAMPLE_RATE), clip.text)
                )
                position += (len(samples) + len(pause)) / SAMPLE_RATE
    script_path.write_text("\n".join(lines), "utf-8")
    return references


def split_spoken_words(text: str) -> list[str]:
    return [word for _, spoken in iter_spoken_tokens(text, "en-us") for word in spoken]


def count_word_errors(references: list[ClipSegment], clips: list[WrittenClip]) -> tuple[int, int]:
    """Count the words of `references` that are in `clips`, and the errors in them.

    A clip is compared with the sentences that it overlaps. Where it starts or ends inside one,
    the time of each word is unknown, so the edge that fits best is taken.
    """
    kept_count = error_count = 0
    for clip in clips:
        start, end = clip.span
        overlapping = [
            reference
            for reference in references
            if min(reference.span[1], end) - max(reference.span[0], start) > 0.4
        ]
        reference_words, text = (
            [word for reference in overlapping for word in split_spoken_words(reference.text)],
            split_spoken_words(clip.text),
        )
        boundaries = [
            0,
            *accumulate(len(split_spoken_words(reference.text)) for reference in overlapping),
        ]
        start_indices = (
            range(boundaries[1]) if overlapping and start > overlapping[0].span[0] + 0.6 else [0]
        )
        ends_mid_sentence = overlapping and end < overlapping[-1].span[1] - 0.6
        end_indices = (
            range(boundaries[-2] + 1, boundaries[-1] + 1) if ends_mid_sentence else [boundaries[-1]]
        )
        alignments = (
            (Levenshtein.distance(reference_words[first:last], text), last - first)
            for first in start_indices
            for last in end_indices
        )
        errors, length = min(alignments)
        kept_count, error_count = kept_count + length, error_count + errors
    return kept_count, error_count


def measure_speaker(
    corpus_directory: Path, minutes: float, config: PrepareConfig, working_directory: Path
) -> None:
    audio_path, script_path = working_directory / "recording.m4a", working_directory / "script.txt"
    references = concatenate_clips(corpus_directory, minutes, audio_path, script_path)
    word_count, seconds = (
        sum(len(split_spoken_words(clip.text)) for clip in references),
        references[-1].span[1],
    )
    for scripts in (), (script_path,):  # the second run reuses the cached transcription
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        prepare_recordings(
            [SourceRecording("recording", "a", audio_path, scripts=scripts)],
            working_directory / "clips",
            config,
        )
        speed = (
            f"; {seconds / (time.perf_counter() - start_time):.1f} times real time, "
            f"{time.process_time() - start_cpu_time:.0f} s of CPU for {seconds:.0f} s, "
            f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB"
        )
        (record,) = ClipDirectory(working_directory / "clips").records.values()
        kept_count, error_count = count_word_errors(references, list(record.clips.values()))
        print(
            f"{corpus_directory.name}, {'with' if scripts else 'no'} script: "
            f"{kept_count} of {word_count} words kept ({kept_count / word_count:.1%}), "
            f"{error_count} wrong ({error_count / max(kept_count, 1):.1%})" + speed * (not scripts),
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="of one English speaker each")
    parser.add_argument("--minutes", type=float, default=5, help="of each recording")
    parser.add_argument("--whisper")
    options = parser.parse_args()
    for directory in options.directories:
        with create_temporary_directory("benchmark") as temporary_directory:
            measure_speaker(
                directory,
                options.minutes,
                PrepareConfig(language="en-us", whisper_size=options.whisper),
                temporary_directory,
            )
