import pickle

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from voiceloop.audio.denoise import denoise_speech
from voiceloop.audio.recording import read_recording
from voiceloop.audio.resampling import resample_audio
from voiceloop.corpora.errors import RejectedRecordingsError
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.quality_checks import RecordingQuality, describe_quality_problems
from voiceloop.corpora.registry import CORPORA, open_corpus
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance

SAMPLE_RATE = 24_000


@pytest.fixture(scope="module")
def speech(voice):
    text = "The ferry left at six, and was back by noon."
    samples = voice.speak(text, "heart", sample_rate=SAMPLE_RATE).samples
    return np.pad(samples * 16_000, SAMPLE_RATE // 4).astype(np.int16)


def add_noise(speech, snr_db=15):
    noise = np.random.default_rng(0).normal(0, speech.std() * 10 ** (-snr_db / 20), len(speech))
    return (speech + noise).astype(np.int16)


def compute_power_ratio_db(signal, reference):
    return 10 * np.log10(np.var(signal) / np.var(reference))


def ingest_clips(directory, clips, denoise):
    """Ingest `clips`, which are samples by (speaker, id), and return the corpus's table."""
    utterances = [
        Utterance(clip_id, speaker, "Hi.", directory / f"{speaker}{clip_id}.wav")
        for speaker, clip_id in clips
    ]
    for utterance, samples in zip(utterances, clips.values(), strict=True):
        soundfile.write(utterance.audio, samples, SAMPLE_RATE)
    output_directory, cache = directory / str(denoise), ResultCache(directory / "cache")
    ingest_recordings(CorpusManifest(utterances, []), output_directory, cache, denoise)
    return StoredCorpus(output_directory).table


@pytest.mark.parametrize(
    ("sample_rate", "padding"), [(16_000, 0), (SAMPLE_RATE, 0), (SAMPLE_RATE, SAMPLE_RATE)]
)
def test_denoising_at_least_halves_error_power(speech, sample_rate, padding):
    speech = resample_audio(speech, SAMPLE_RATE, sample_rate)
    clean, noisy = np.pad(speech, padding), np.pad(add_noise(speech), padding)
    assert compute_power_ratio_db(denoise_speech(noisy, sample_rate) - clean, noisy - clean) < -3


def test_denoising_attenuates_pauses_and_keeps_band_levels(speech):
    denoised = denoise_speech(noisy := add_noise(speech), SAMPLE_RATE)
    assert compute_power_ratio_db(denoised[: SAMPLE_RATE // 5], noisy[: SAMPLE_RATE // 5]) < -20
    for band in (100, 1000), (1000, 4000), (4000, 8000), (8000, 11_000):
        bandpass = butter(6, band, "bandpass", fs=SAMPLE_RATE, output="sos")
        assert (
            abs(compute_power_ratio_db(sosfilt(bandpass, denoised), sosfilt(bandpass, speech))) < 3
        )


@pytest.mark.parametrize("samples", [np.zeros(SAMPLE_RATE), np.pad([900], SAMPLE_RATE)])
def test_denoising_leaves_near_silence_unchanged(samples):
    assert np.array_equal(denoise_speech(samples.astype(np.int16), SAMPLE_RATE), samples)


def test_only_noisy_clips_are_denoised_and_only_on_request(speech, tmp_path):
    vowel = np.sin(np.arange(SAMPLE_RATE) / 12) / 2
    clips = {("a", "clean"): speech, ("a", "noisy"): add_noise(speech), ("a", "vowel"): vowel}
    original, denoised = (ingest_clips(tmp_path, clips, denoise) for denoise in (False, True))
    assert list(original.digest != denoised.digest) == [False, True, False]
    assert list(original.noisiness) == [0, 0, 0] and list(denoised.noisiness) == [0, 1, 0]


def test_slight_noise_is_denoised_if_typical_of_speaker_as_check_reports(speech, tmp_path):
    noisy = add_noise(speech, 23)
    clips = {("a", "1"): noisy, ("b", "1"): noisy, ("b", "2"): speech, ("b", "3"): speech}
    original, denoised = (ingest_clips(tmp_path, clips, denoise) for denoise in (False, True))
    assert list(original.digest != denoised.digest) == [True, False, False, False]
    assert 0 < denoised.noisiness.iloc[0] < 1
    for speaker, is_reported in ("a", True), ("b", False):
        qualities = {
            path.stem: RecordingQuality.from_recording(read_recording(path))
            for path in tmp_path.glob(f"{speaker}*.wav")
        }
        assert ("noise" in " ".join(describe_quality_problems(qualities))) == is_reported


def test_each_labelled_span_is_ingested_separately(tmp_path):
    (source := tmp_path / "anna").mkdir()
    soundfile.write(source / "memo.wav", np.sin(np.arange(5 * 16_000) / 12) / 2, 16_000)
    (source / "memo.txt").write_text("0.0\t1.0\tOne.\n2.0\t4.0\tTwo.\n")
    with open_corpus("folder", source, {}) as manifest:
        CORPORA["folder"].ingest(manifest, tmp_path / "corpus", ResultCache(tmp_path / "cache"))
    table = StoredCorpus(tmp_path / "corpus").table
    assert list(zip(table.text, table.seconds, strict=True)) == [("One.", 1), ("Two.", 2)]


def test_error_for_unusable_corpus_carries_rejects_across_processes(tmp_path):
    clips = {("a", str(index)): np.zeros(SAMPLE_RATE) for index in range(5)}
    with pytest.raises(RejectedRecordingsError) as caught:
        ingest_clips(tmp_path, clips, denoise=False)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.rejects == [RejectedRecording(str(index), "a", "silent") for index in range(5)]
    assert str(error).endswith("0 (silent), 1 (silent), 2 (silent), and 2 more")
