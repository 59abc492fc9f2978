import numpy as np
import pytest
import soundfile
from scipy.special import softmax
from scipy.stats import norm

from voiceloop.audio.resampling import resample_audio
from voiceloop.pipeline import speaker_encoder as training_command
from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.speaker_encoder.mixture import GaussianMixture
from voiceloop.training import speaker_encoder as training
from voiceloop.training.speaker_segments import list_speaker_files
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

SPEAKERS = "bdl", "slt", "michael", "kathleen"


def assert_speakers_are_separated(encoder, voice, texts):
    vectors = np.array(
        [
            [encoder.encode_speech(voice.speak(text, name).samples, 24_000) for name in SPEAKERS]
            for text in texts
        ]
    )
    assert np.array_equal((vectors[0] @ vectors[1].T).argmax(1), range(len(SPEAKERS)))


def test_posteriors_equal_scipy():
    rng = np.random.default_rng(0)
    priors, means, frames = np.array([0.2, 0.8]), rng.normal(size=(2, 3)), rng.normal(size=(9, 3))
    variances = rng.uniform(0.5, 2, (2, 3))
    scores = norm.logpdf(frames[:, None], means, np.sqrt(variances)).sum(2) + np.log(priors)
    mixture = GaussianMixture(priors=priors, means=means, variances=variances)
    assert np.allclose(mixture.compute_posteriors(frames), softmax(scores, 1))


def test_vector_ignores_gain_and_sample_rate(voice, sentences):
    encoder, samples = load_speaker_encoder(), voice.speak(sentences[0]).samples
    vector = encoder.encode_speech(samples, 24_000)
    other = encoder.encode_speech(resample_audio(samples, 24_000, 44_100) * 3000, 44_100)
    assert np.linalg.norm(vector) == pytest.approx(1) and vector @ other > 0.999


@pytest.mark.parametrize("sample_count", [0, 1, 100, 16_000])
def test_silence_gives_unit_vector(sample_count):
    vector = load_speaker_encoder().encode_speech(np.zeros(sample_count), 16_000)
    assert np.linalg.norm(vector) == pytest.approx(1)


def test_bundled_encoder_separates_speakers(voice, sentences):
    assert_speakers_are_separated(load_speaker_encoder(), voice, sentences[:2])


def test_speakers_come_from_table_or_file_names(tmp_path):
    (release := tmp_path / "release").mkdir()
    (release / "validated.tsv").write_text('client_id\tpath\tsentence\nx\t1.mp3\t"A\ny\t2.mp3\tB\n')
    (other := tmp_path / "other").mkdir()
    for name in "19-198-0.flac", "19_227_1.wav", "19-198.trans.txt", "p225_001.wav":
        (other / name).touch()
    counts = {name: len(files) for name, files in list_speaker_files([release, other]).items()}
    assert counts == {"19": 2, "p225": 1, "x": 1, "y": 1}


@pytest.mark.slow
def test_trained_encoder_is_stored_and_separates_speakers(tmp_path, voice, sentences, monkeypatch):
    settings = {"_COMPONENT_COUNT": 4, "_EM_BATCH_FRAMES": 2000, "_PRINCIPAL_COMPONENT_COUNT": 4}
    for name, value in (settings | {"_VECTOR_WIDTH": 3}).items():
        monkeypatch.setattr(training, name, value)
    monkeypatch.setattr(training_command, "MIN_SEGMENT_COUNT", 20)
    (directory := tmp_path / "clips").mkdir()
    for speaker in SPEAKERS:
        samples = voice.speak(" ".join(sentences[10:22]), speaker).samples
        soundfile.write(directory / f"{speaker}_1.wav", samples, 24_000)
    select_speakers(VoiceFile.read(BUNDLED_VOICE_DIRECTORY), ["bdl"]).write(tmp_path / "old.vloop")
    training_command.write_voice_with_new_encoder(
        [directory], output=tmp_path / "new.vloop", voice=tmp_path / "old.vloop"
    )
    encoder = load_speaker_encoder(VoiceFile.read(tmp_path / "new.vloop"))
    assert encoder.offset.shape == (3,)
    assert_speakers_are_separated(encoder, voice, sentences[:2])
