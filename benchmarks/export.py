"""Word error and Distill-MOS of `export piper` in each host, against `synth` on the same text."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.clip_metrics import spell_out_text
from benchmarks.hosts import HOSTS
from benchmarks.workloads import PAGE_PATH
from voiceloop import Voice
from voiceloop.commands.export import export_piper
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speech_recognition import compute_wer, transcribe_audio


def score_clips(
    clips: Sequence[np.ndarray], sample_rate: int, texts: Sequence[str]
) -> tuple[float, float]:
    """Return the word error in percent and the Distill-MOS of `clips`, which say `texts`."""
    transcripts = [transcribe_audio(clip, sample_rate) for clip in clips]
    word_error = compute_wer(list(map(spell_out_text, texts)), transcripts)
    return 100 * word_error, predict_mos(clips, sample_rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", type=Path)
    parser.add_argument("--speaker")
    parser.add_argument("--sentences", type=Path, default=PAGE_PATH, help="an English one a line")
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=list(HOSTS))
    options = parser.parse_args()
    voice, texts = Voice.load(options.voice), options.sentences.read_text("utf-8").splitlines()
    clips = [voice.speak(text, options.speaker).samples for text in texts]
    base_error, base_mos = score_clips(clips, voice.sample_rate, texts)
    print(f"{'synth':10}word error {base_error:.2f}%   MOS {base_mos:.3f}   {len(texts)} sentences")
    with tempfile.TemporaryDirectory() as directory:
        model_path = Path(directory, "voice.onnx")
        export_piper(output=model_path, voice=options.voice, speaker=options.speaker)
        print(f"{'model':10}{model_path.stat().st_size / 1e6:.1f} MB", flush=True)
        for name in options.hosts:
            with HOSTS[name](model_path) as speak_text:
                clips = [speak_text(text, 1.0).samples for text in texts]
            word_error, mos = score_clips(clips, voice.sample_rate, texts)
            print(
                f"{name:10}word error {word_error:.2f}% ({word_error - base_error:+.2f})   "
                f"MOS {mos:.3f} ({mos - base_mos:+.3f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
