"""What a program that embeds a voice relies on."""

import io
import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from voiceloop import NothingToSpeakError, Speech, Voice, VoiceLoopError
from voiceloop.documents.text_stream import FLUSH
from voiceloop.synthesis.planning import LeftOutWarning

TEXT = "We left early. The train was late."


@pytest.fixture(scope="module")
def default_speech(voice):
    return voice.speak(TEXT)


def test_bytes_file_objects_and_paths_agree(default_speech, tmp_path):
    default_speech.save(buffer := io.BytesIO())
    default_speech.save(tmp_path / "a.wav")
    assert buffer.getvalue() == default_speech.to_bytes("wav") == (tmp_path / "a.wav").read_bytes()
    assert buffer.getvalue()[44:] == default_speech.to_bytes("pcm")
    with (tmp_path / "a.flac").open("wb") as file:
        default_speech.save(file)
    assert soundfile.info(tmp_path / "a.flac").format == "FLAC"
    assert soundfile.read(tmp_path / "a.flac")[0] == pytest.approx(default_speech.samples, abs=1e-4)
    default_speech.save(buffer := io.BytesIO(), "mp3")
    assert soundfile.info(io.BytesIO(buffer.getvalue())).format == "MP3"


@pytest.mark.parametrize("sample_rate", [8000, 44100])
def test_other_sample_rate_matches_reference_resampler(voice, sample_rate):
    default_speech, resampled = (
        voice.speak("We left."),
        voice.speak("We left.", sample_rate=sample_rate),
    )
    expected = resample_poly(default_speech.samples, sample_rate, voice.sample_rate)
    assert resampled.sample_rate == sample_rate and abs(len(resampled.samples) - len(expected)) <= 1
    assert np.corrcoef(resampled.samples[:-2], expected[: len(resampled.samples) - 2])[0, 1] > 0.995
    assert resampled.words == default_speech.words


def test_resampled_pieces_start_and_end_at_zero(voice):
    for piece in voice.stream(TEXT, rate=4, volume=20, sample_rate=44100):
        assert np.abs(np.trim_zeros(piece.samples)[[0, -1]]).max() < 1e-3


def test_volume_is_linear_gain_until_limiter(voice, default_speech):
    assert voice.speak(TEXT, volume=-20).samples == pytest.approx(
        default_speech.samples / 10, abs=1e-6
    )
    loud = voice.speak(TEXT, volume=20).samples
    assert np.abs(loud).max() < 1 and np.mean(np.abs(loud) > 0.98) < 0.002
    assert loud.std() > 1.4 * default_speech.samples.std()


@pytest.mark.parametrize("rate", [0.25, 4])
def test_extreme_rates_scale_duration(voice, default_speech, rate):
    assert voice.speak(TEXT, rate=rate).seconds == pytest.approx(
        default_speech.seconds / rate, rel=0.04
    )


def test_words_have_phones(voice):
    assert [word.phones for word in voice.speak("Big cat").words] == [
        ("b", "ˈɪ", "ɡ"),
        ("k", "ˈæ", "t"),
    ]


def test_speech_reports_left_out_characters(voice, default_speech):
    with pytest.warns(LeftOutWarning):
        pieces = list(voice.stream("Go 🙂 on. Stop. Go 🙂 on.\n\n🚂🚂"))
    assert [piece.left_out for piece in pieces] == [["🙂"], [], ["🙂"], ["🚂"]]
    assert Speech.join(pieces).left_out == ["🙂", "🚂"] and default_speech.left_out == []


@pytest.mark.parametrize(
    ("text", "expected"), [("?", "question mark"), (",\n", "comma"), ("a", "A")]
)
def test_lone_character_is_named(voice, text, expected):
    assert " ".join(word.text for word in voice.speak(text).words) == expected


def test_lone_character_uses_lexicon(voice):
    assert voice.speak("#", lexicon={"#": "sharp"}).words[0].text == "sharp"
    assert voice.speak("#").left_out == []


def test_flush_yields_without_reading_ahead_and_changes_no_audio(voice, default_speech):
    def iter_failing_chunks():
        raise AssertionError("it read past the flush")
        yield

    assert (
        next(voice.stream(itertools.chain(["No full stop", FLUSH], iter_failing_chunks())))
        .words[2]
        .text
        == "stop"
    )
    pieces = voice.stream(["We left early.\n", FLUSH, "The train was late.\n", FLUSH])
    np.testing.assert_array_equal(Speech.join(pieces).samples, default_speech.samples)


def test_pickled_voice_gives_same_audio(voice, default_speech):
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(voice)).speak(TEXT).samples, default_speech.samples
    )


@pytest.mark.slow
def test_threads_give_same_audio(voice):
    def synthesize_bytes(index):
        return voice.speak(f"Room {index}.", voice.speakers[index % 2], pitch=index).to_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(synthesize_bytes, range(8))) == list(map(synthesize_bytes, range(8)))


FORKING_PROGRAM = """
import os, signal, sys, threading
from voiceloop import Voice
from voiceloop.text.frontend import phonemize_text

voice = Voice.load()
expected = voice.speak("Hello.").to_bytes()
done = threading.Event()

def phonemize_repeatedly():
    while not done.is_set():
        phonemize_text("the quick brown fox jumps over the lazy dog " * 4, "en-us")

threading.Thread(target=phonemize_repeatedly).start()
for _ in range(4):
    if not os.fork():
        signal.alarm(20)
        sys.exit(voice.speak("Hello.").to_bytes() != expected)
    if status := os.wait()[1]:
        break
done.set()
sys.exit(bool(status) or voice.speak("Hello.").to_bytes() != expected)
"""


@pytest.mark.slow
def test_voice_survives_fork_while_other_thread_phonemizes():
    subprocess.run([sys.executable, "-c", FORKING_PROGRAM], check=True)


@pytest.mark.slow
def test_worker_processes_give_same_audio(voice):
    text = " ".join(f"Go {index % 9}." for index in range(45))
    serial, parallel = (voice.speak(text, rate=4, workers=worker_count) for worker_count in (1, 2))
    # Unlike the command and the workers, this process may let numpy share a sum among threads.
    assert (
        serial.samples == pytest.approx(parallel.samples, abs=1e-5)
        and serial.words == parallel.words
    )


@pytest.mark.parametrize("sample_rates", [(8000, 24000), (24000, 8000), (22050, 16000)])
def test_join_resamples_to_highest_sample_rate(voice, sample_rates):
    pieces = [voice.speak("We left.", "slt", sample_rate=rate) for rate in sample_rates]
    joined = Speech.join(pieces)
    assert joined.sample_rate == max(sample_rates)
    assert joined.seconds == pytest.approx(sum(piece.seconds for piece in pieces), abs=1e-3)
    assert joined.words[2].start == pytest.approx(
        pieces[0].seconds + pieces[1].words[0].start, 1e-3
    )
    first_half, second_half = joined.samples[: len(joined.samples) // 2 * 2].reshape(2, -1)
    assert np.corrcoef(first_half, second_half)[0, 1] > 0.9


@pytest.mark.slow
def test_join_accepts_other_features_and_empty_audio(voice, default_speech):
    mel_voice = Voice.load(Path(__file__).parents[1] / "voicefile/format1/mel.vloop")
    with pytest.warns(LeftOutWarning):
        *_, empty_piece = voice.stream("Go.\n\n🚂🚂", sample_rate=8000)
    pieces = [default_speech, mel_voice.synthesize_phones(["h"]), empty_piece]
    joined = Speech.join(pieces)
    assert joined.seconds == pytest.approx(sum(piece.seconds for piece in pieces), abs=1e-3)
    assert not joined.frames.size
    with pytest.raises(VoiceLoopError, match="pieces is empty"):
        Speech.join([])


@pytest.mark.parametrize(
    "text",
    [
        *["", " \n", "...", "---", "?", "😊", "😊😊", "👍🏽", "❤️", ["😊", FLUSH, "."]],
        *["<speak/>", "<speak>😊</speak>", '<speak><audio src="a.wav"/></speak>'],
    ],
)
def test_text_without_words_can_give_silence(voice, text):
    (utterance,) = voice.plan_utterances(text, ssml="<speak" in text, silent_without_words=True)
    speech = voice.render_utterance(utterance, 8000)
    assert speech.seconds == 0.25 and not speech.samples.any() and not speech.words


def test_silence_does_not_replace_letters(voice):
    (utterance,) = voice.plan_utterances("b", silent_without_words=True)
    assert [word.text for word in utterance.words] == ["B"]
    with pytest.raises(NothingToSpeakError, match="cannot say '中'"):
        list(voice.plan_utterances("中文。", silent_without_words=True))


def test_attention_covers_rendered_duration():
    paced_voice = Voice.load(Path(__file__).parents[1] / "voicefile/format3")
    speech = paced_voice.synthesize_phones(["h", "ə", "l", "oʊ"], "anna", rate=2)
    assert speech.attention[0].seconds == speech.seconds


def test_flush_inside_reasoning_block_does_not_expose_it(voice):
    speech = voice.speak(["<think>One.", FLUSH, "Two.</think> Noon."])
    assert [word.text for word in speech.words] == ["noon"]


def test_lexicon_entry_may_have_several_words(voice):
    speech = voice.speak("In Des Moines.", lexicon={"Des Moines": "duh moyn"})
    assert [word.text for word in speech.words] == ["in", "duh", "moyn"]
