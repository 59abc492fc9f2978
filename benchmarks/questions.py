"""The share of yes-or-no questions that end 2 semitones or more above the same statement."""

import argparse
from pathlib import Path

import numpy as np

from voiceloop import Voice
from voiceloop.evaluation.acoustic_metrics import estimate_f0

QUESTIONS = (
    *("Is the shop open on Sunday", "Did you lock the back door", "Can we leave a little earlier"),
    *("Have they found the keys", "Will it rain tomorrow", "Are these seats taken"),
    *("Would you like some more tea", "Does this train stop at the airport", "Was the film long"),
    *("Should I call a doctor", "Do you know her brother", "Has the parcel arrived yet"),
    *("Could you say that again", "Is it safe", "Were they at home", "May I sit here"),
    *("Isn't that your coat", "You sold the car", "Am I too late", "Did the children sleep"),
)
_FINAL_VOICED_FRAME_COUNT = 15  # of 10 ms each


def measure_final_pitch(voice: Voice, text: str, speaker: str) -> float:
    """Measure the final F0 of `text` as `speaker` of `voice` says it, in semitones above 1 Hz."""
    f0 = estimate_f0(voice.speak(text, speaker).samples, voice.sample_rate, 10)
    return (
        float(12 * np.log2(np.median(f0[f0 > 0][-_FINAL_VOICED_FRAME_COUNT:])))
        if f0.any()
        else np.nan
    )


def measure_question_rise_rate(voice: Voice, speaker: str) -> float:
    """Measure the share of `QUESTIONS` that rise when `speaker` of `voice` says them."""
    final_pitches = [
        [measure_final_pitch(voice, question + punctuation, speaker) for punctuation in "?."]
        for question in QUESTIONS
    ]
    return float(
        np.mean(
            [
                question_pitch - statement_pitch >= 2
                for question_pitch, statement_pitch in final_pitches
            ]
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", type=Path)
    voice = Voice.load(parser.parse_args().voice)
    rise_rates = {speaker: measure_question_rise_rate(voice, speaker) for speaker in voice.speakers}
    print(*(f"{speaker}: {rise_rate:.0%}" for speaker, rise_rate in rise_rates.items()), sep="\n")
    print(f"all: {np.mean(list(rise_rates.values())):.0%}")


if __name__ == "__main__":
    main()
