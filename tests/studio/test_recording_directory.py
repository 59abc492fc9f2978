import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.git import run_git
from voiceloop.studio.inventory import describe_directory
from voiceloop.studio.recording_directory import RecordingDirectory, sanitize_file_name

SAMPLE_RATE = 48_000


@pytest.fixture
def directory(tmp_path, prompts):
    return RecordingDirectory(tmp_path / "anna", lambda _: dict(prompts))


def find_cut_index(samples):
    return np.abs(samples[SAMPLE_RATE:]).argmax() + SAMPLE_RATE + 1500


def has_samples(path, samples):
    return np.allclose(soundfile.read(path)[0], samples, rtol=0, atol=2**-23)


def test_takes_form_ordinary_corpus(directory, prompts, take_samples):
    name, text = prompts[0]
    for gain in 0.5, 1:
        directory.save_take(name, gain * take_samples, SAMPLE_RATE)
    manifest = read_corpus_directory(directory.path)
    assert [(entry.id, entry.text) for entry in manifest.utterances] == [(name, text)]
    assert not manifest.rejects
    assert has_samples(directory.get_take_path(name), take_samples)
    assert describe_directory(directory)["sentences"][0]["take"]["flaws"] == []


@pytest.mark.parametrize(
    ("flaw", "degrade"),
    [
        ("Clipping", lambda samples: 12 * samples),
        (
            "Background noise",
            lambda samples: samples + np.random.default_rng(1).normal(0, 0.012, len(samples)),
        ),
        ("Very quiet", lambda samples: samples / 30),
        ("Cut off", lambda samples: samples[: find_cut_index(samples)]),
        ("Cut off", lambda samples: samples * (np.arange(len(samples)) < find_cut_index(samples))),
        ("Very short", lambda samples: np.pad(samples[: SAMPLE_RATE * 3 // 4], (0, SAMPLE_RATE))),
    ],
)
def test_flawed_take_is_saved_with_its_flaw(directory, prompts, take_samples, flaw, degrade):
    directory.save_take(prompts[0][0], degrade(take_samples), SAMPLE_RATE)
    flaws = describe_directory(directory)["sentences"][0]["take"]["flaws"]
    assert flaw in [entry.partition(":")[0] for entry in flaws]


def test_failed_replacement_keeps_previous_take(directory, prompts, take_samples, monkeypatch):
    name = prompts[0][0]
    directory.save_take(name, take_samples, SAMPLE_RATE)
    for unusable in 0 * take_samples, take_samples[:0]:
        with pytest.raises(UnusableAudioError):
            directory.save_take(name, unusable, SAMPLE_RATE)

    def write_to_full_disk(path, *_):
        path.write_bytes(b"RIFF")
        raise soundfile.LibsndfileError(2)

    monkeypatch.setattr(soundfile, "write", write_to_full_disk)
    with pytest.raises(VoiceLoopError, match="free some space"):
        directory.save_take(name, take_samples / 2, SAMPLE_RATE)
    assert has_samples(directory.get_take_path(name), take_samples)
    assert {path.name for path in directory.path.iterdir()} == {
        ".studio",
        f"{name}.wav",
        f"{name}.txt",
    }


def test_replaced_or_removed_take_is_restored(directory, prompts, take_samples):
    name = prompts[0][0]
    for samples in (
        take_samples,
        take_samples / 2,
        take_samples / 2,
    ):  # the page may send a take twice
        directory.save_take(name, samples, SAMPLE_RATE)
    for expected in take_samples, take_samples / 2:
        directory.restore_take(name)
        assert has_samples(directory.get_take_path(name), expected)
    directory.remove_take(name)
    assert [path.name for path in directory.path.iterdir()] == [".studio"]
    directory.restore_take(name)
    assert has_samples(read_corpus_directory(directory.path).utterances[0].audio, take_samples / 2)


@pytest.mark.parametrize("relative_path", ["recordings", "."])
def test_recordings_stay_out_of_git(tmp_path, prompts, take_samples, relative_path):
    run_git(tmp_path, "init")
    directory = RecordingDirectory(tmp_path / relative_path, lambda _: dict(prompts))
    for gain in 0.5, 1:
        directory.save_take(prompts[0][0], gain * take_samples, SAMPLE_RATE)
    (upload_path := directory.state_directory / "upload").write_text("Hello.")
    directory.add_file("script.txt", upload_path)
    (tmp_path / "notes.md").touch()
    assert run_git(tmp_path, "status", "--porcelain") == "?? notes.md"


def test_abandoned_upload_is_removed_at_next_start(directory):
    with directory.create_temporary_path() as upload_path:
        upload_path.touch()
        RecordingDirectory(directory.path, lambda _: directory.prompts)
        assert not upload_path.exists()


def test_existing_takes_become_private(tmp_path, prompts):
    (path := tmp_path / f"{prompts[0][0]}.wav").touch()
    path.chmod(0o644)
    RecordingDirectory(tmp_path, lambda _: dict(prompts))
    assert path.stat().st_mode & 0o777 == 0o600


@given(st.text() | st.text("./\\ a~$\0é") | st.text(min_size=200))
def test_any_name_becomes_one_visible_file(file_name):
    name = sanitize_file_name(file_name)
    assert name[0] not in ".~$"
    assert not set(name) & set("/\\\0")
    assert len(name.encode()) < 200


def test_windows_device_name_changes_alike_for_audio_and_text():
    assert [sanitize_file_name(name) for name in ("aux.1.wav", "aux.1.txt")] == [
        "file-aux.1.wav",
        "file-aux.1.txt",
    ]


@pytest.mark.parametrize("name", ["My memo (2).M4A", "día 1.v2.srt", "metadata.csv", "-1.wav"])
def test_ordinary_names_are_unchanged(name):
    assert sanitize_file_name(name) == name


def test_takes_of_another_language_are_hidden_and_return(tmp_path, prompts, take_samples):
    (name, text), all_prompts = prompts[0], {"de": {"ja": "Ja."}}
    all_prompts[""] = all_prompts["en-gb"] = {name: text}
    directory = RecordingDirectory(tmp_path, all_prompts.get)
    directory.save_take(name, take_samples, 48_000)
    take = directory.get_take_path(name).read_bytes()
    directory.set_language("de")
    assert [path.name for path in tmp_path.iterdir()] == [".studio"]
    reopened = RecordingDirectory(tmp_path, all_prompts.get)
    assert (reopened.language, reopened.prompts) == ("de", {"ja": "Ja."})
    (tmp_path / f"{name}.wav").write_bytes(b"a file of the user")
    reopened.set_language("en-gb")
    assert reopened.get_take_path(name).read_bytes() == take
    (version,) = reopened.list_versions(tmp_path / f"{name}.wav")
    assert version.read_bytes() == b"a file of the user"
