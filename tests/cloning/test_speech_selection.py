import zipfile

import numpy as np
import pytest
import soundfile

from voiceloop import VoiceLoopError
from voiceloop.audio.noise import estimate_snr_db
from voiceloop.cloning import speech_selection
from voiceloop.cloning.speech_selection import TooLittleSpeechError, read_clean_speech
from voiceloop.speaker_encoder.encoder import load_speaker_encoder

SAMPLE_RATE = 16_000


@pytest.fixture(scope="module")
def speech(voice, sentences):
    def speak(speaker, texts):
        return voice.speak(" ".join(texts), speaker, sample_rate=SAMPLE_RATE).samples

    return {"bdl": speak("bdl", sentences[:7]), "slt": speak("slt", sentences[7:10])}


@pytest.fixture
def select_speech(tmp_path):
    def select(*parts):
        soundfile.write(tmp_path / "clip.wav", np.concatenate(parts), SAMPLE_RATE, "FLOAT")
        return read_clean_speech([tmp_path / "clip.wav"], load_speaker_encoder(), SAMPLE_RATE)

    return select


def generate_noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * SAMPLE_RATE))


def generate_melody(seconds):
    times = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    notes = np.random.default_rng(0).integers(0, 13, 4 * seconds).repeat(SAMPLE_RATE // 4)
    phases = 2 * np.pi * np.cumsum(220 * 2 ** (notes / 12)) / SAMPLE_RATE
    tones = sum(np.sin(number * phases) / number for number in range(1, 9))
    return 0.1 * tones * np.exp(-6 * (times % 0.25)) + generate_noise(seconds, 1e-4)


def test_five_seconds_are_enough(select_speech, speech):
    assert len(select_speech(speech["bdl"][: 5 * SAMPLE_RATE])) > 4 * SAMPLE_RATE


@pytest.mark.parametrize("sample_count", [10, 3 * SAMPLE_RATE])
def test_short_clip_is_refused(select_speech, speech, sample_count):
    with pytest.raises(TooLittleSpeechError, match="lasts only"):
        select_speech(speech["bdl"][:sample_count])


@pytest.mark.parametrize(
    "samples",
    [np.zeros(8 * SAMPLE_RATE), generate_noise(8, 0.1), generate_melody(8)],
    ids=["silence", "noise", "melody"],
)
def test_clip_with_one_second_of_speech_is_refused(select_speech, speech, samples):
    with pytest.raises(TooLittleSpeechError, match="voiced speech"):
        select_speech(samples, speech["bdl"][:SAMPLE_RATE])


def test_second_speaker_and_music_are_left_out(select_speech, speech):
    encoder = load_speaker_encoder()
    selected = select_speech(generate_melody(9), speech["slt"], speech["bdl"])
    assert abs(len(selected) - len(speech["bdl"])) < 4 * SAMPLE_RATE
    vector, expected = (encoder.encode_speech(x, SAMPLE_RATE) for x in (selected, speech["bdl"]))
    assert vector @ expected > 0.95


def test_segment_of_two_speakers_does_not_join_them():
    first, second = np.eye(2)
    vectors = [first] * 4 + [(first + second) / np.sqrt(2)] + [second] * 5
    segments = [
        speech_selection.SpeechSegment(samples=None, vector=vector, voiced_seconds=2, snr_db=30)
        for vector in vectors
    ]
    selected = speech_selection.select_main_speaker(segments)
    assert len(selected) == 6 and all(segment.vector[1] for segment in selected)


def test_clean_part_is_preferred(select_speech, speech):
    clean = speech["bdl"]
    noisy = clean + generate_noise(len(clean) / SAMPLE_RATE, clean.std() / 10)
    assert len(select_speech(noisy, clean)) < 1.2 * len(clean)


def test_noisy_clip_is_denoised(select_speech, speech):
    clean = speech["bdl"]
    noisy = clean + generate_noise(len(clean) / SAMPLE_RATE, clean.std() / 6)
    snr_db = estimate_snr_db(select_speech(noisy), SAMPLE_RATE)
    assert snr_db > estimate_snr_db(noisy, SAMPLE_RATE) + 8


def test_reading_stops_at_limit(select_speech, speech, monkeypatch):
    monkeypatch.setattr(speech_selection, "MAX_READ_MINUTES", 1)
    with pytest.raises(TooLittleSpeechError):
        select_speech(np.zeros(65 * SAMPLE_RATE), speech["bdl"])


def test_directory_and_archive_skip_unusable_files(tmp_path, speech, caplog):
    (directory := tmp_path / "takes").mkdir()
    for index, part in enumerate(np.array_split(speech["bdl"], 5)):
        soundfile.write(directory / f"{index}.flac", part, SAMPLE_RATE)
    (directory / "broken.wav").write_bytes(b"not audio")
    with zipfile.ZipFile(tmp_path / "takes.zip", "w") as archive:
        for path in directory.iterdir():
            archive.write(path, path.name)
    from_directory, from_archive = (
        read_clean_speech([path], load_speaker_encoder(), SAMPLE_RATE)
        for path in (directory, tmp_path / "takes.zip")
    )
    assert np.array_equal(from_directory, from_archive) and "broken.wav" in caplog.text
    with pytest.raises(VoiceLoopError, match=r"broken\.wav is undecodable"):
        read_clean_speech([directory / "broken.wav"], load_speaker_encoder(), SAMPLE_RATE)
