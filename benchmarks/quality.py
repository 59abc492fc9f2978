"""A voice and Piper on the same sentences and metrics, in one run."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import soxr

from benchmarks.clip_metrics import CLIP_SCORERS, spell_out_text
from voiceloop import Voice
from voiceloop.corpora.demo import download_piper_voice, load_piper_voice
from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speech_recognition import SAMPLE_RATE, compute_wer
from voiceloop.runtime.parallel import map_in_parallel

PIPER = "Piper"
_SENTENCES_PER_JOB = 20


def _score_sentences(
    voice_path: Path | None, speaker: str, texts: list[str], scorer_names: list[str]
) -> list[dict[str, object]]:
    if speaker == PIPER:
        piper = load_piper_voice(download_piper_voice("ljspeech"))
        clips = [
            np.concatenate([chunk.audio_float_array for chunk in piper.synthesize(text)])
            for text in texts
        ]
        sample_rate = piper.config.sample_rate
    else:
        voice = Voice.load(voice_path)
        clips = [voice.speak(text, speaker).samples for text in texts]
        sample_rate = voice.sample_rate
    clips = [soxr.resample(clip, sample_rate, SAMPLE_RATE) for clip in clips]
    mos = predict_mos(clips, SAMPLE_RATE)  # of the concatenated clips
    return [
        {"speaker": speaker, "reference": spell_out_text(text), "mos": mos}
        | {name: CLIP_SCORERS[name](clip) for name in scorer_names}
        for text, clip in zip(texts, clips, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, nargs="+", help="files with a sentence a line")
    parser.add_argument("--voice", type=Path)
    parser.add_argument("--speakers", nargs="+", help=f"default: the voice's default, and {PIPER}")
    parser.add_argument("--metrics", nargs="*", choices=CLIP_SCORERS, default=list(CLIP_SCORERS))
    parser.add_argument("--table", type=Path, help="a Parquet file for each sentence's results")
    options = parser.parse_args()
    lines = [
        (path.stem, line)
        for path in options.sentences
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    speakers = options.speakers or [Voice.load(options.voice).default_speaker, PIPER]
    jobs = [
        (
            options.voice,
            speaker,
            [text for _, text in lines[start : start + _SENTENCES_PER_JOB]],
            options.metrics,
        )
        for speaker in speakers
        for start in range(0, len(lines), _SENTENCES_PER_JOB)
    ]
    table = pd.DataFrame(
        [
            row
            for rows in map_in_parallel(_score_sentences, jobs, len(jobs), "Scoring")
            for row in rows
        ]
    )
    table["file"] = [name for name, _ in lines] * len(speakers)
    if options.table:
        table.to_parquet(options.table)
    for (file_name, speaker), rows in pd.concat([table, table.assign(file="all")]).groupby(
        ["file", "speaker"]
    ):
        scores = (
            f"dnsmos {rows[name].mean():.2f}"
            if name == "dnsmos"
            else f"{name} {compute_wer(rows.reference, rows[name]):.2%}"
            for name in options.metrics
        )
        print(
            f"{file_name:26}{speaker:8}{len(rows):4} sentences",
            f"mos {rows.mos.mean():.2f}",
            *scores,
            sep="   ",
        )


if __name__ == "__main__":
    main()
