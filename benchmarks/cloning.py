"""`voiceloop clone` on a few seconds of each person, scored on their other recordings."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.clip_metrics import spell_out_text
from benchmarks.fitting import split_clips
from benchmarks.speaker_verifier import compute_verifier_similarity
from voiceloop import Voice
from voiceloop.audio.recording import read_recording
from voiceloop.data.records import Utterance
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speech_recognition import compute_wer, transcribe_audio
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE

_SENTENCES_PATH = Path(__file__).with_name("sentences-unlike-arctic.txt")
_SAMPLE_RATE = 24_000


def read_clip(clip: Utterance) -> np.ndarray:
    """Return the samples of `clip` as floats, without long silent ends."""
    return read_recording(clip.audio, _SAMPLE_RATE).samples / INT16_FULL_SCALE


def write_input(clips: list[Utterance], seconds: float, path: Path) -> None:
    """Write the first `seconds` of `clips`, joined, to `path`."""
    samples, sample_count = np.zeros(0), round(seconds * _SAMPLE_RATE)
    for clip in clips:
        if len(samples) < sample_count:
            samples = np.concatenate([samples, read_clip(clip)])
    soundfile.write(path, samples[:sample_count], _SAMPLE_RATE)


def measure_cpu_seconds(*arguments: str | Path) -> float:
    """Run `voiceloop` with `arguments` in a new process, and return its CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "voiceloop", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def score_person(
    directory: Path, sentences: list[str], options: argparse.Namespace, output_directory: Path
) -> dict[str, object]:
    """Clone the person in `directory`, and return the figures of the clone."""
    training_clips, test_clips, reference_clips = split_clips(directory)
    input_path, voice_path = output_directory / "clip.wav", output_directory / "clone.vloop"
    write_input(training_clips, options.seconds, input_path)
    clone_seconds = measure_cpu_seconds("clone", input_path, "--name", "new", "-o", voice_path)
    synth_seconds = measure_cpu_seconds(
        "synth", "--text", sentences[0], "-o", output_directory / "a.wav"
    )
    voice = Voice.load(voice_path)
    clips = [voice.speak(clip.text, sample_rate=_SAMPLE_RATE).samples for clip in test_clips]
    references = list(map(read_clip, reference_clips))
    hypotheses = [transcribe_audio(voice.speak(s).samples, voice.sample_rate) for s in sentences]
    return {
        "person": directory.name,
        "verifier": compute_verifier_similarity(clips, references, _SAMPLE_RATE, options.verifier),
        "mos": predict_mos(clips[: options.mos_clips], _SAMPLE_RATE),
        "wer": compute_wer(list(map(spell_out_text, sentences)), hypotheses),
        "clone_seconds": clone_seconds,
        "times_synth": clone_seconds / synth_seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+", help="one for each person")
    parser.add_argument("--verifier", type=Path, required=True, help="the directory of CAM++")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--sentences", type=Path, default=_SENTENCES_PATH, help="for word error")
    parser.add_argument("--share", action="store_true", help="each sentence is one person's")
    parser.add_argument("--mos-clips", type=int, help="score only this many clips' MOS")
    options = parser.parse_args()
    sentences, rows = options.sentences.read_text(encoding="utf-8").splitlines(), []
    for index, directory in enumerate(options.directories):
        texts = sentences[index :: len(options.directories)] if options.share else sentences
        with tempfile.TemporaryDirectory() as output_directory:
            rows.append(score_person(directory.resolve(), texts, options, Path(output_directory)))
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    print(table.mean(numeric_only=True).round(3).to_string())


if __name__ == "__main__":
    main()
