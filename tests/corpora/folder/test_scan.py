import numpy as np
import pytest
import soundfile

from voiceloop.corpora.folder.inspection import inspect_paths
from voiceloop.corpora.folder.scan import scan_paths
from voiceloop.corpora.source_recordings import get_source_recordings

PROSE = "It was a long story and it went on for a good while. " * 5


def write_files(directory, names):
    """Write the files `names`. A recording lasts 45 s if its name starts with `long`, else 1 s."""
    for name in names.split():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".wav", ".flac"):
            seconds = 45 if path.name.startswith("long") else 1
            soundfile.write(path, np.sin(np.arange(8000 * seconds) / 6) / 2, 8000)
        else:
            path.write_text(PROSE)


def list_script_names(manifest):
    return {
        recording.id: [script.name for script in recording.scripts]
        for recording in get_source_recordings(manifest)
    }


@pytest.mark.parametrize(
    ("names", "expected_scripts", "expected_rejects"),
    [
        ("a.wav b.wav", {"a": [], "b": []}, []),
        ("a.wav b.wav texts.xlsx", {}, ["a", "b"]),
        ("a.wav a.txt long.wav", {"long": []}, []),
        ("long.wav long.txt", {"long": ["long.txt"]}, []),
        ("long.wav long.en.srt", {"long": ["long.en.srt"]}, []),
        ("long.track2.wav long.srt", {"long.track2": ["long.srt"]}, []),
        ("long1.wav long2.wav book.txt", {"long1": ["book.txt"], "long2": ["book.txt"]}, []),
        ("long.wav README.md", {"long": []}, []),
        # Transcribed clips change nothing for the other recordings.
        ("a.wav a.txt b.wav", {"b": []}, []),
        ("1.wav 1.txt 2.wav 2.txt 3.wav", {"3": []}, []),
        ("1.wav 1.txt 2.wav script.txt", {"2": ["script.txt"]}, []),
        ("1.wav 1.txt long.wav book.md", {"long": ["book.md"]}, []),
        ("long.wav part1.txt part2.txt", {"long": ["part1.txt", "part2.txt"]}, []),
        ("long.wav scripts/book.txt", {"long": ["book.txt"]}, []),
        ("anna/a.wav anna/book.txt ben/b.wav", {"a": ["book.txt"], "b": []}, []),
        # A transcript whose audio is missing is not another clip's script.
        ("1.wav 1.txt 2.txt 3.wav", {"3": []}, ["2"]),
    ],
)
def test_recordings_to_prepare_get_their_scripts(
    tmp_path, names, expected_scripts, expected_rejects
):
    write_files(tmp_path, names)
    manifest = scan_paths([tmp_path])
    assert list_script_names(manifest) == expected_scripts
    assert [reject.id for reject in manifest.rejects] == expected_rejects


def test_many_unmatched_transcripts_are_not_scripts(tmp_path):
    write_files(tmp_path, " ".join(["a.wav", *(f"text{index}.txt" for index in range(11))]))
    manifest = scan_paths([tmp_path])
    assert list_script_names(manifest) == {"a": []} and len(manifest.rejects) == 11


def test_transcript_without_words_is_not_script(tmp_path):
    write_files(tmp_path, "a.wav")
    (tmp_path / "a.txt").write_text(" ... \n")
    assert list_script_names(scan_paths([tmp_path])) == {"a": []}


@pytest.mark.parametrize(
    ("text", "is_script"),
    [
        ("[00:01] Hello there.", True),
        ("0:01\nHello there.\n0:04\nGoodbye.", True),
        ("Anna  0:01\nHello there.\nAnna  0:04\nGoodbye.", True),
        ("00:00:01.000 --> 00:00:02.000\nHello there.", True),
        ("10:30 is when we meet.", False),
        ("We meet at 10:30.", False),
    ],
)
def test_timestamps_never_become_clip_text(tmp_path, text, is_script):
    write_files(tmp_path, "a.wav")
    (tmp_path / "a.txt").write_text(text)
    manifest = scan_paths([tmp_path])
    assert list_script_names(manifest) == ({"a": ["a.txt"]} if is_script else {})
    assert [clip.text for clip in manifest.utterances] == ([] if is_script else [text])
    assert not manifest.rejects


def test_given_file_uses_only_its_own_script(tmp_path):
    write_files(tmp_path, "long.wav long.txt other.wav diary.txt")
    assert list_script_names(scan_paths([tmp_path / "long.wav"])) == {"long": ["long.txt"]}
    assert list_script_names(scan_paths([tmp_path / "other.wav"])) == {"other": []}


def test_given_librispeech_file_uses_its_chapter_transcripts(tmp_path):
    write_files(tmp_path, "84-12-0000.flac 84-12-0001.flac")
    (tmp_path / "84-12.trans.txt").write_text("84-12-0000 GO ON\n84-12-0001 I SEE\n")
    manifest = scan_paths([tmp_path / "84-12-0001.flac"])
    assert [clip.text for clip in manifest.utterances] == ["I see"] and not manifest.rejects


def test_inputs_of_one_speaker_get_unique_keys(tmp_path):
    write_files(tmp_path, "monday/anna/1.wav monday/anna/1.txt friday/Anna/1.wav friday/Anna/1.txt")
    manifest = scan_paths([tmp_path / "monday/anna", tmp_path / "friday/Anna"])
    assert [clip.key for clip in manifest.utterances] == ["anna/1", "anna/1_"]


def test_usable_seconds_count_only_what_will_be_used(tmp_path):
    write_files(tmp_path, "1.wav 1.txt 1.flac 2.wav long.wav")
    soundfile.write(tmp_path / "silent.wav", np.zeros(80_000), 8000)
    report = inspect_paths([tmp_path])
    assert report.usable_seconds == pytest.approx(1 + 1 + 45)
    assert [reject.id for reject in report.rejects] == ["1.flac", "silent"]
    soundfile.write(tmp_path / "2.wav", np.zeros(16_000), 8000)
    assert inspect_paths([tmp_path]).usable_seconds == pytest.approx(1 + 45)
