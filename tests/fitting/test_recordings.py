import numpy as np
import pytest
import soundfile

from voiceloop.corpora.source_recordings import get_source_recordings
from voiceloop.fitting.recordings import measure_recorded_seconds, open_speaker_recordings
from voiceloop.runtime.git import run_git


def write_clip(path, seconds=1, text="Some words."):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, np.sin(np.arange(16_000 * seconds) / 9) / 2, 16_000)
    if text:
        path.with_suffix(".txt").write_text(text)
    return path


def test_several_recordings_and_script_become_one_speaker(tmp_path):
    paths = [write_clip(tmp_path / name, 40, "") for name in ("monday.wav", "tuesday.wav")]
    (script := tmp_path / "book.txt").write_text("The text of both recordings.")
    with open_speaker_recordings([*paths, script], None, "anna") as manifest:
        sources = get_source_recordings(manifest)
        assert [(source.speaker, source.scripts) for source in sources] == [("anna", (script,))] * 2
        assert measure_recorded_seconds(manifest) == pytest.approx(80)


def test_several_paths_are_one_person_even_with_equal_file_names(tmp_path):
    paths = [write_clip(tmp_path / day / "1.wav").parent for day in ("monday", "tuesday")]
    with open_speaker_recordings(paths, None, "anna") as manifest:
        assert len({utterance.key for utterance in manifest.utterances}) == 2
        assert {utterance.speaker for utterance in manifest.utterances} == {"anna"}


@pytest.mark.parametrize(
    ("speaker", "name", "expected"),
    [(None, "ben", {"ben"}), ("cleo", "anna", {"cleo"}), ("all", "anna", {"ben", "cleo"})],
)
def test_speaker_is_selected_by_option_or_by_name(speaker, name, expected, tmp_path):
    for person in "ben", "cleo":
        write_clip(tmp_path / person / "1.wav")
    with open_speaker_recordings([tmp_path], speaker, name) as manifest:
        assert {utterance.audio.parent.name for utterance in manifest.utterances} == expected


@pytest.mark.parametrize("argument", ["memo.wav", "."])
def test_recordings_and_their_transcripts_stay_out_of_git(argument, tmp_path):
    run_git(tmp_path, "init")
    write_clip(tmp_path / "memo.wav")
    (tmp_path / "app.py").touch()
    with open_speaker_recordings([tmp_path / argument], None, "anna"):
        assert run_git(tmp_path, "status", "--porcelain") == "?? app.py"
