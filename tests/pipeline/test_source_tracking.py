import os
import shutil

import pytest

from benchmarks.workspace import REPOSITORY_ROOT
from voiceloop import VoiceLoopError
from voiceloop.pipeline import source_tracking
from voiceloop.pipeline.source_tracking import compute_source_fingerprint, protect_source
from voiceloop.runtime.git import run_git
from voiceloop.runtime.hashing import compute_fingerprint


@pytest.fixture
def source(tmp_path):
    """Return a directory whose only file is behind a link to another directory."""
    for name in "anna", "elsewhere":
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/a.txt").write_text("One.")
    (tmp_path / "anna/linked").symlink_to(tmp_path / "elsewhere")
    return tmp_path / "anna"


@pytest.fixture
def hash_source(tmp_path):
    return lambda source: compute_source_fingerprint(source, tmp_path / "digests.json")


def test_edit_behind_link_is_detected_despite_equal_size_and_mtime(source, hash_source):
    before, file = hash_source(source), source / "linked/a.txt"
    status = file.stat()
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("Two.")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert hash_source(source) != before


def test_copy_has_same_fingerprint_unless_it_names_another_speaker(source, hash_source, tmp_path):
    copies = [shutil.copytree(source, tmp_path / "copy" / name) for name in ("anna", "ben")]
    (copies[0] / ".DS_Store").touch()
    original, same_name, other_name = map(hash_source, (source, *copies))
    assert original == same_name != other_name


def test_single_recording_is_hashed_and_protected_with_its_script(hash_source, tmp_path):
    run_git(tmp_path, "init")
    for name in "memo.m4a", "memo.en.srt", "notes.txt":
        (tmp_path / name).write_text("One.")
    protect_source(tmp_path / "memo.m4a", tmp_path)
    assert run_git(tmp_path, "status", "--porcelain") == "?? notes.txt"
    before = hash_source(tmp_path / "memo.m4a")
    (tmp_path / "notes.txt").write_text("Unrelated.")
    assert hash_source(tmp_path / "memo.m4a") == before
    (tmp_path / "memo.en.srt").write_text("Corrected.")
    assert hash_source(tmp_path / "memo.m4a") != before


def test_unchanged_files_and_pipes_are_not_read(source, hash_source, monkeypatch):
    os.mkfifo(source / "pipe.wav")
    (source / "dangling.wav").symlink_to("nowhere")
    before, hashed_parts = hash_source(source), []
    monkeypatch.setattr(
        source_tracking,
        "compute_fingerprint",
        lambda *parts: hashed_parts.extend(parts) or compute_fingerprint(*parts),
    )
    assert hash_source(source) == before
    assert source / "linked/a.txt" not in hashed_parts


def test_recordings_behind_link_stay_out_of_git(source, tmp_path):
    run_git(tmp_path, "init")
    (tmp_path / "notes").touch()
    protect_source(source, tmp_path)
    assert run_git(tmp_path, "status", "--porcelain") == "?? notes"


def test_recordings_that_git_tracks_are_refused(source, tmp_path):
    run_git(tmp_path, "init")
    run_git(tmp_path, "add", "elsewhere")
    with pytest.raises(VoiceLoopError, match="git rm -r --cached` on elsewhere"):
        protect_source(tmp_path / "elsewhere", tmp_path)


@pytest.mark.parametrize("name", [".", "data", "data/corpus/anna", "reports/samples"])
def test_source_among_outputs_is_refused(name, tmp_path):
    shutil.copy(REPOSITORY_ROOT / "dvc.yaml", tmp_path)
    (tmp_path / name).mkdir(parents=True, exist_ok=True)
    with pytest.raises(VoiceLoopError, match="overlaps what the pipeline writes"):
        protect_source(tmp_path / name, tmp_path)
