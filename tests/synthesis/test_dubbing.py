import json

import numpy as np
import pytest
import soundfile

from voiceloop import Document, TextBlock
from voiceloop.commands.app import run_command_line

SENTENCE = "The old mill stood by the river."


def make_subtitles(*cues):
    return Document([TextBlock(text, time_range=(start, end)) for start, end, text in cues])


def test_cues_start_at_their_times_in_any_file_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.srt").write_text(
        "1\n00:00:04,000 --> 00:00:06,000\nNobody came.\n\n"
        "2\n00:00:00,000 --> 00:00:02,000\n<i>Go</i> on.\n\n"
        "3\n00:00:02,000 --> 00:00:03,000\n[music]\n"
    )
    run_command_line(["synth", "--file", "a.srt", "-o", "a.wav", "--timings", "a.json"])
    starts = {word["text"]: word["start"] for word in json.loads((tmp_path / "a.json").read_text())}
    assert list(starts) == ["go", "on", "nobody", "came"]
    assert (starts["go"], starts["nobody"]) == (0, 4)
    samples, sample_rate = soundfile.read("a.wav")
    assert len(samples) == 6 * sample_rate
    onset_seconds = 2 + np.argmax(np.abs(samples[2 * sample_rate :]) > 0.02) / sample_rate
    assert onset_seconds == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("end", "next_start", "expected"),
    [(2, 3, 1), (0.8, 3, 0.8), (0.2, 3, 1 / 1.5), (0.2, 0.6, 0.6), (0.2, 0.2, 0.5)],
)
def test_cue_is_sped_up_within_limits(voice, caplog, end, next_start, expected):
    """The parameters are multiples of the sentence's natural duration."""
    words = voice.speak(SENTENCE).words
    seconds = words[-1].end - words[0].start
    cues = (1, 1 + end * seconds, SENTENCE), (1 + next_start * seconds, 9, "Yes.")
    *words, next_word = voice.speak(make_subtitles(*cues)).words
    assert words[-1].end - 1 == pytest.approx(expected * seconds, abs=0.02)
    assert next_word.start == pytest.approx(1 + next_start * seconds, abs=1e-3)
    assert ("overlap" in caplog.text) == (expected > next_start)


def test_long_gap_is_streamed_in_short_pieces(voice):
    durations = [piece.seconds for piece in voice.stream(make_subtitles((600, 602, "Yes.")))]
    assert max(durations) <= 30 and sum(durations) == pytest.approx(602)
