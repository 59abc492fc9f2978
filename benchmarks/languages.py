"""Character error by Whisper `small`, and Distill-MOS, in each language of a voice.

python -m benchmarks.languages [--voice PATH] [--language CODE...]
python -m benchmarks.languages --fit DIRECTORY --verifier DIRECTORY [--language CODE...]

The first form reads the built-in test sentences. The second fits a person from five minutes, once
for each language given, and has the voice read the text of their held-out recordings.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.fitting import select_first_clips, split_clips
from benchmarks.speaker_verifier import compute_verifier_similarity
from benchmarks.workspace import link_clip
from voiceloop import Voice, fit_voice
from voiceloop.audio.recording import read_recording
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.sentence_list import (
    SENTENCES_DIRECTORY,
    find_default_sentences,
    read_sentences,
)
from voiceloop.evaluation.speech_recognition import (
    count_errors,
    spell_out_transcript,
    transcribe_clips,
)
from voiceloop.synthesis.speaker_listing import sort_speakers
from voiceloop.text.language_codes import resolve_language, to_iso_code
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE

type Row = dict[str, str | float]

_WHISPER_SIZE = "small"
_FIT_SECONDS = 300


def measure_clips(
    clips: Sequence[np.ndarray], texts: Sequence[str], sample_rate: int, language: str, joins: bool
) -> Row:
    """Measure `clips` of `texts`. Unless `joins`, each clip has its own window of Whisper."""
    groups = [clips] if joins else [[clip] for clip in clips]
    hypotheses = [
        transcript
        for group in groups
        for transcript in transcribe_clips(group, sample_rate, language, _WHISPER_SIZE)
    ]
    references = [spell_out_transcript(text, language) for text in texts]
    scores = count_errors(references, hypotheses, [language] * len(texts))
    errors: Row = {name: metric.value for name, metric in scores.items()}
    return {"language": language, **errors, "mos": predict_mos(list(clips), sample_rate)}


def measure_voice(arguments: argparse.Namespace) -> Iterator[Row]:
    """Yield a row for each language, read by its first speaker or else by the default one."""
    voice = Voice.load(arguments.voice)
    speakers = sort_speakers(voice.speakers, voice.default_speaker)
    for tag in arguments.language or voice.languages:
        language = resolve_language(tag, voice.languages)
        speaker = min(speakers, key=lambda name: voice.speaker_languages[name] != language)
        path = SENTENCES_DIRECTORY / f"{to_iso_code(language)}.txt"
        sentences = read_sentences(path if path.exists() else find_default_sentences(language))
        texts = list(islice(sentences.values(), arguments.sentence_count))
        clips = [voice.speak(text, speaker, language=language).samples for text in texts]
        row = measure_clips(clips, texts, voice.sample_rate, language, not arguments.separate)
        yield {"speaker": speaker, **row}


def measure_fits(arguments: argparse.Namespace) -> Iterator[Row]:
    """Yield a row for each fit of the person, and then one for their recordings."""
    training_clips, test_clips, reference_clips = split_clips(arguments.fit)
    test_clips = test_clips[: arguments.sentence_count]
    texts = [clip.text for clip in test_clips]
    with tempfile.TemporaryDirectory() as directory:
        for clip in select_first_clips(_FIT_SECONDS, training_clips):
            link_clip(clip.audio, clip.text, Path(directory, "person"))
        voices = [
            fit_voice(Path(directory, "person"), name="person", voice=arguments.voice, language=tag)
            for tag in arguments.language or [None]
        ]
    sample_rate = voices[0].sample_rate
    recordings, references = (
        [read_recording(clip.audio, sample_rate).samples / INT16_FULL_SCALE for clip in clips]
        for clips in (test_clips, reference_clips)
    )
    cases = [
        ("fitted", voice.language, [voice.speak(text).samples for text in texts])
        for voice in voices
    ]
    for name, language, clips in [*cases, ("recordings", voices[0].language, recordings)]:
        similarity = compute_verifier_similarity(clips, references, sample_rate, arguments.verifier)
        row = measure_clips(clips, texts, sample_rate, language, not arguments.separate)
        yield {"speaker": name, **row, "cam++": similarity}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", type=Path, help="the voice, or the base of --fit")
    parser.add_argument("--language", nargs="+", help="default: the voice's, or the detected one")
    parser.add_argument("--fit", type=Path, help="one person's clips, with transcripts")
    parser.add_argument("--verifier", type=Path, help="CAM++'s directory, which --fit needs")
    parser.add_argument("--sentence-count", type=int, default=40)
    parser.add_argument("--separate", action="store_true", help="give each clip its own window")
    arguments = parser.parse_args()
    if arguments.fit and not arguments.verifier:
        parser.error("--fit needs --verifier")
    rows = measure_fits(arguments) if arguments.fit else measure_voice(arguments)
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
