"""The person is the bundled bdl, played 12% faster: a higher voice from a shorter vocal tract."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from benchmarks.clip_metrics import compute_median_semitones
from voiceloop import Voice, VoiceLoopError, clone_voice
from voiceloop.audio.recording import normalize_speech
from voiceloop.audio.resampling import resample_audio
from voiceloop.cloning.api import CONSENT_REMINDER
from voiceloop.cloning.embedding import predict_speaker_embedding
from voiceloop.commands.app import run_command_line
from voiceloop.evaluation.speech_recognition import compute_wer, transcribe_audio
from voiceloop.features.registry import create_feature_extractor
from voiceloop.runtime.git import run_git
from voiceloop.speaker_encoder.likeness import compute_likeness, grade_likeness
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

pytestmark = pytest.mark.slow

SAMPLE_RATE = 24_000
TEXT = "We were away all morning. Nobody had told us that the museum closes at noon on Fridays."
VOICES_DIRECTORY = Path(__file__).parents[1] / "voicefile"


def speak_as_person(voice, text):
    return resample_audio(voice.speak(text, "bdl", rate=0.89).samples, 26_880, SAMPLE_RATE)


@pytest.fixture(scope="module")
def clip_path(tmp_path_factory, voice, sentences):
    path = tmp_path_factory.mktemp("clip") / "Zoë 1.flac"
    samples = speak_as_person(voice, " ".join(sentences[300:305]))
    soundfile.write(path, samples[: 10 * SAMPLE_RATE], SAMPLE_RATE)
    return path


@pytest.fixture(scope="module")
def clone_path(clip_path):
    clone_voice(clip_path, name="anna").save(path := clip_path.with_name("anna.vloop"))
    return path


def test_clone_is_more_like_the_person_than_their_source_speaker_is(voice, clone_path):
    expected, cloned = speak_as_person(voice, TEXT), Voice.load(clone_path).speak(TEXT).samples
    likeness, source_likeness, other_likeness = (
        compute_likeness([samples], [expected], SAMPLE_RATE)
        for samples in (cloned, *(voice.speak(TEXT, name).samples for name in ("bdl", "slt")))
    )
    assert likeness > source_likeness + 0.05
    assert (grade_likeness(likeness), grade_likeness(other_likeness)) == ("similar", "different")
    pitches = [compute_median_semitones([x], SAMPLE_RATE) for x in (cloned, expected)]
    assert abs(pitches[0] - pitches[1]) < 1


def test_clone_is_intelligible(clone_path):
    hypothesis = transcribe_audio(Voice.load(clone_path).speak(TEXT).samples, SAMPLE_RATE)
    assert compute_wer([TEXT], [hypothesis]) < 0.2


def test_other_speakers_are_unchanged_and_blend_with_clone(voice, clone_path):
    clone = Voice.load(clone_path)
    assert clone.speakers == [*voice.speakers, "anna"] and clone.notice == voice.notice
    assert np.array_equal(clone.speak(TEXT, "slt").samples, voice.speak(TEXT, "slt").samples)
    pitches = [
        compute_median_semitones([clone.speak(TEXT, speaker).samples], SAMPLE_RATE)
        for speaker in ("anna", {"anna": 0.5, "slt": 0.5}, "slt")
    ]
    assert pitches == sorted(pitches)


def test_cloning_under_same_name_replaces_speaker(clip_path, clone_path):
    first, second = Voice.load(clone_path), clone_voice(clip_path, name="anna", voice=clone_path)
    assert second.speakers == first.speakers
    assert np.array_equal(second.speak(TEXT).samples, first.speak(TEXT).samples)


def test_voice_without_encoder_uses_bundled_one(clip_path, tmp_path):
    bundled = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    small = select_speakers(bundled, ["bdl", "slt"], keep_training_weights=False)
    assert not small.get_module_weights("speaker_encoder")
    small.write(tmp_path / "small.vloop")
    clone = clone_voice(clip_path, name="anna", voice=tmp_path / "small.vloop", language="de_AT")
    clone.save(tmp_path / "anna.vloop")
    config = VoiceFile.read(tmp_path / "anna.vloop").config
    assert config.speaker_languages == ["en-us", "en-us", "de"]


@pytest.mark.parametrize("is_described", [True, False])
def test_predicted_embedding_is_nearest_to_that_of_the_speaker(voice, is_described):
    base = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    if not is_described:  # the regression synthesizes speech for every speaker, on each call
        base = select_speakers(base, ["bdl", "slt", "kathleen", "michael", "heart", "emma"])
        base = replace(base, model=replace(base.model, described_speakers=False))
    extractor = create_feature_extractor(base.config.features)
    for speaker in "bdl", "kathleen", "michael":
        samples = normalize_speech(voice.speak(TEXT, speaker).samples, SAMPLE_RATE)
        embedding = predict_speaker_embedding(base, samples, extractor.extract_frames(samples))
        distances = np.square(base.weights["network.speakers.weight"] - embedding).sum(1)
        assert base.config.speakers[distances.argmin()] == speaker


def test_corrupt_encoder_is_reported(clip_path, tmp_path):
    bundled = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    weights = bundled.weights | {"speaker_encoder.means": np.zeros(3, np.float32)}
    replace(bundled, weights=weights).write(tmp_path / "bad.vloop")
    with pytest.raises(VoiceLoopError, match=r"speaker_encoder\.means"):
        clone_voice(clip_path, name="anna", voice=tmp_path / "bad.vloop")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "slt"}, "is taken"),
        ({"name": " "}, "is empty"),
        ({"language": "klingonese"}, "klingonese"),
        ({"language": 3}, "of type int"),
        ({"paths": "missing.wav"}, "check the path"),
        ({"voice": VOICES_DIRECTORY / "format1/mel.vloop"}, "cannot clone"),
    ],
)
def test_invalid_argument_is_refused(clip_path, arguments, message):
    with pytest.raises(VoiceLoopError, match=message):
        clone_voice(**{"paths": clip_path, "name": "anna"} | arguments)


def test_command_reminds_of_consent_and_replaces_nothing(clip_path, tmp_path, capsys):
    run_git(tmp_path, "init")
    (copy_path := tmp_path / "clip.flac").write_bytes(clip_path.read_bytes())
    arguments = ["clone", str(copy_path), "--name", "anna", "-o", str(tmp_path / "anna.vloop")]
    run_command_line(arguments)
    assert CONSENT_REMINDER in "".join(capsys.readouterr())
    assert run_git(tmp_path, "status", "--porcelain") == ""
    contents = (tmp_path / "anna.vloop").read_bytes()
    with pytest.raises(SystemExit):
        run_command_line(arguments)
    assert (tmp_path / "anna.vloop").read_bytes() == contents
