import numpy as np
import pytest
import soundfile
import soxr

from voiceloop.audio import recording
from voiceloop.audio.decoder import AudioDecoder, UnusableAudioError

SAMPLE_RATE = 16_000


def read_recording(path):
    return recording.read_recording(path, SAMPLE_RATE).samples


def make_syllables(seconds):
    time = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    voice = sum(np.sin(2 * np.pi * 140 * k * time) / k for k in range(1, 12))
    return 0.2 * voice * np.sin(2 * np.pi * 2 * time) ** 2


def make_silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE))


def make_noise(length, level):
    return np.random.default_rng(0).normal(0, level, length)


CLIP = np.concatenate([make_silence(0.5), make_syllables(2), make_silence(0.5)])
PADDED = np.concatenate([make_silence(25), CLIP, make_silence(25)])


def add_clicks(samples):
    noisy = samples.copy()
    noisy[1000:1040] = 1.0
    noisy[-9000:-7600] = make_noise(1400, 0.1)
    return noisy


@pytest.fixture
def write_and_read(tmp_path):
    def write_and_read_samples(samples, name="a.wav", rate=SAMPLE_RATE, subtype="FLOAT"):
        soundfile.write(tmp_path / name, samples, rate, subtype)
        return read_recording(tmp_path / name)

    return write_and_read_samples


def assert_similar(result, clean):
    assert result.dtype == np.int16 and result.ndim == 1
    assert len(result) == pytest.approx(len(clean), abs=0.08 * SAMPLE_RATE)
    assert result.std() == pytest.approx(clean.std(), rel=0.12)


def test_clean_clip_gets_standard_level_and_margins(write_and_read):
    samples = write_and_read(CLIP) / 32767
    assert len(samples) / SAMPLE_RATE == pytest.approx(2.5, abs=0.05)
    assert samples[4000:-4000].std() == pytest.approx(0.07, rel=0.1)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8_000, "PCM_U8"),
        ("é à.WAV", 44_100, "PCM_16"),
        ("a.wav", 96_000, "PCM_24"),
        ("a.wav", 48_000, "PCM_32"),
        ("a.flac", 22_050, "PCM_16"),
        ("a.ogg", 44_100, "VORBIS"),
        ("a.mp3", 44_100, "MPEG_LAYER_III"),
    ],
)
def test_formats_give_similar_samples(name, rate, subtype, write_and_read):
    assert_similar(
        write_and_read(soxr.resample(CLIP, SAMPLE_RATE, rate), name, rate, subtype),
        write_and_read(CLIP),
    )


DEGRADED_CLIPS = {
    "very quiet": CLIP / 1000,
    "float on the integer scale": CLIP * 32768,
    "offset": CLIP + 0.3,
    "stereo": np.stack([CLIP, CLIP], axis=1),
    "dead channel": np.stack([make_noise(len(CLIP), 0.01), CLIP], axis=1),
    "inverted channel": np.stack([CLIP, -CLIP], axis=1),
    "long silent ends": PADDED,
    "room noise": PADDED + make_noise(len(PADDED), 0.006),
    "click and knock": add_clicks(PADDED / 30),
}


@pytest.mark.parametrize("degradation", DEGRADED_CLIPS)
def test_degradation_is_corrected(degradation, write_and_read):
    assert_similar(write_and_read(DEGRADED_CLIPS[degradation]), write_and_read(CLIP))


UNUSABLE_CLIPS = {
    "silent": make_silence(2),
    "silent: there is only steady noise": make_noise(32_000, 0.01),
    "too short: 0.00 s": make_silence(0),
    "too short: 0.20 s": make_syllables(0.2),
    "too short: no sound": np.concatenate([make_silence(1), make_syllables(0.1), make_silence(1)]),
    "too long: 41.0 s": make_syllables(41),
    "undecodable": np.append(CLIP, np.nan),
}


@pytest.mark.parametrize("reason", UNUSABLE_CLIPS)
def test_unusable_audio_is_rejected_with_reason(reason, write_and_read):
    with pytest.raises(UnusableAudioError, match=f"^{reason}"):
        write_and_read(UNUSABLE_CLIPS[reason])


def test_sustained_vowel_is_not_noise(write_and_read):
    assert len(write_and_read(np.sin(np.arange(SAMPLE_RATE) / 12))) == SAMPLE_RATE


@pytest.mark.parametrize("fraction", [0, 0.001, 0.7])
@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff"])
def test_truncated_file_is_rejected(suffix, fraction, tmp_path):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, make_syllables(6), SAMPLE_RATE)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(UnusableAudioError, match=r"^undecodable"):
        read_recording(path)


def test_wav_with_unknown_size_is_not_truncated(tmp_path, write_and_read):
    clean, path = write_and_read(CLIP, subtype="PCM_16"), tmp_path / "a.wav"
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    path.write_bytes(data)
    assert np.array_equal(read_recording(path), clean)


def test_long_file_is_rejected_without_decoding(write_and_read, monkeypatch):
    monkeypatch.delattr(AudioDecoder, "iter_blocks")
    with pytest.raises(UnusableAudioError, match=r"^too long: 400"):
        write_and_read(make_silence(200), "a.flac", 8_000, "PCM_16")


def test_missing_file_is_rejected(tmp_path):
    with pytest.raises(UnusableAudioError, match=r"^undecodable: No such file"):
        read_recording(tmp_path / "gone.wav")


def test_room_noise_around_real_speech_is_trimmed(shared_directory, write_and_read):
    speech, _ = soundfile.read(
        shared_directory / "corpora/arctic/cmu_us_slt_arctic/wav/arctic_a0001.flac"
    )
    padded = np.concatenate([make_silence(20), speech, make_silence(20)])
    result = write_and_read(padded + make_noise(len(padded), speech.std() / 30))
    assert len(result) == pytest.approx(len(write_and_read(speech)), abs=0.2 * SAMPLE_RATE)


@pytest.mark.parametrize(
    ("source_rate", "file_rate", "expected_rate"),
    [(8000, 8000, 16000), (16000, 48000, 16000), (22050, 22050, 24000), (48000, 48000, 24000)],
)
def test_sample_rate_follows_bandwidth(source_rate, file_rate, expected_rate, tmp_path):
    bursts = (
        make_noise(2 * source_rate, 0.1)
        * np.sin(np.arange(2 * source_rate) * 4 * np.pi / source_rate) ** 2
    )
    soundfile.write(tmp_path / "a.wav", soxr.resample(bursts, source_rate, file_rate), file_rate)
    result = recording.read_recording(tmp_path / "a.wav")
    assert (result.sample_rate, result.source_sample_rate) == (expected_rate, file_rate)
    assert result.bandwidth == pytest.approx(source_rate / 2, rel=0.06)
