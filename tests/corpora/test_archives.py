import random
import signal
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest
import soundfile

from voiceloop.corpora.archives import extract_to_cache, list_corpus_files, open_private_extractor
from voiceloop.corpora.folder.scan import open_recordings
from voiceloop.corpora.registry import open_corpus
from voiceloop.runtime.errors import VoiceLoopError

pytestmark = pytest.mark.usefixtures("cache_directory", "temporary_root")
FILES = {f"top/{index}.wav": random.Random(index).randbytes(20_000) for index in range(3)}
ARCTIC_FILES = {
    "cmu_us_slt_arctic/wav/arctic_a0001.wav": b"private",
    "cmu_us_slt_arctic/etc/txt.done.data": b'( arctic_a0001 "Hello." )',
}
OPENERS = {
    "recordings": lambda path: open_recordings([path]),
    "folder": lambda path: open_corpus("folder", path, {}),
    "published": lambda path: open_corpus("arctic", path, {}),
    "directory of archives": lambda path: open_corpus("arctic", path.parent, {}),
}


@pytest.fixture(params=["a.zip", "a.tgz", "a.tar.bz2"])
def archive(request, tmp_path, make_archive):
    path = tmp_path / request.param
    path.write_bytes(make_archive(path.name, FILES))
    return path


@pytest.fixture(params=["cache", "private"])
def extract_archive(request, temporary_root, cache_directory):
    with open_private_extractor([]) as extract_privately:
        yield extract_to_cache if request.param == "cache" else extract_privately


@pytest.fixture
def private_archive(tmp_path, make_archive):
    (tmp_path / "source").mkdir()
    path = tmp_path / "source/anna.zip"
    path.write_bytes(make_archive(path.name, ARCTIC_FILES))
    return path


def test_changed_archive_is_extracted_again(archive, make_archive, extract_archive):
    files = list_corpus_files([archive], extract_archive)
    assert {f"top/{path.name}": path.read_bytes() for path in files} == FILES
    archive.write_bytes(make_archive(archive.name, {"new.wav": b"new"}))
    assert [path.name for path in list_corpus_files([archive], extract_archive)] == ["new.wav"]


def test_truncated_archive_fails_every_time(archive, extract_archive):
    archive.write_bytes(archive.read_bytes()[:40_000])
    for _ in range(2):
        with pytest.raises(VoiceLoopError, match="could not extract"):
            extract_archive(archive)


def test_partial_extraction_in_cache_is_replaced(archive):
    directory = extract_to_cache(archive)
    (directory / "2.wav").rename(directory / "half.wav")
    directory.parent.rename(directory.parent.with_name(".partial"))
    files = list_corpus_files([archive], extract_to_cache)
    assert [path.name for path in files] == ["0.wav", "1.wav", "2.wav"]


def test_member_outside_destination_is_refused(archive, make_archive, extract_archive, tmp_path):
    archive.write_bytes(make_archive(archive.name, {"../../outside.wav": b"x"}))
    with pytest.raises(VoiceLoopError, match="outside the destination"):
        extract_archive(archive)
    assert not list(tmp_path.rglob("outside.wav"))


def test_link_outside_destination_is_refused(tmp_path, extract_archive):
    link = tarfile.TarInfo("wav")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with tarfile.open(tmp_path / "a.tar", "w") as tar_file:
        tar_file.addfile(link)
    with pytest.raises(VoiceLoopError, match="link"):
        extract_archive(tmp_path / "a.tar")


@pytest.mark.parametrize("opener", OPENERS)
def test_user_archive_is_private_and_removed(opener, private_archive, temporary_root, tmp_path):
    with OPENERS[opener](private_archive) as manifest:
        (utterance,) = manifest.utterances
        (root,) = temporary_root.iterdir()
        assert utterance.audio.read_bytes() == b"private" and utterance.audio.is_relative_to(root)
        assert stat.S_IMODE(root.stat().st_mode) == 0o700
    assert not list(tmp_path.rglob("*.wav"))
    with pytest.raises(RuntimeError), OPENERS[opener](private_archive):
        raise RuntimeError
    assert not list(tmp_path.rglob("*.wav")) and not list(temporary_root.iterdir())


def test_user_archive_is_removed_when_listing_fails(private_archive, temporary_root):
    with (
        pytest.raises(VoiceLoopError, match="unknown speaker 'ben'"),
        open_recordings([private_archive], speakers=["ben"]),
    ):
        pass
    assert not list(temporary_root.iterdir())


@pytest.mark.parametrize("stop_signal", [signal.SIGTERM, signal.SIGKILL])
def test_user_archive_is_removed_after_kill(stop_signal, private_archive, temporary_root):
    # It polls, since Python misses a signal that arrives just before a blocking call.
    script = (
        "import pathlib, select, sys\n"
        "from voiceloop.corpora.folder.scan import open_recordings\n"
        "with open_recordings([pathlib.Path(sys.argv[1])]):\n"
        "    print(flush=True)\n"
        "    while not select.select([sys.stdin], [], [], 0.05)[0]: pass"
    )
    command = [sys.executable, "-c", script, private_archive]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert list(temporary_root.rglob("*.wav"))
        process.send_signal(stop_signal)
        process.wait()
    if stop_signal == signal.SIGKILL:
        with open_private_extractor([]):  # the next run, even one without an archive
            pass
    assert not list(temporary_root.iterdir())


def test_copies_cached_by_earlier_release_are_removed_unless_they_are_input(cache_directory):
    stale, in_use = (cache_directory / "unpacked" / (digit * 32) / "anna" for digit in "0a")
    unrelated = cache_directory / "unpacked/my own"
    for directory in stale, in_use, unrelated:
        directory.mkdir(parents=True)
        (directory / "1.wav").touch()
        (directory / "1.txt").write_text("One.")
    with open_recordings([in_use]) as manifest:
        assert manifest.utterances[0].audio.exists()
    assert not stale.parent.exists() and (unrelated / "1.wav").exists()


def test_archive_without_recordings_is_named(tmp_path, make_archive):
    (path := tmp_path / "notes.zip").write_bytes(make_archive(path.name, {"a.txt": b"Hi."}))
    with pytest.raises(VoiceLoopError, match=r"notes\.zip has no rec"), open_recordings([path]):
        pass


def test_epub_beside_archive_is_script_and_not_extracted(private_archive, make_archive, tmp_path):
    wav = tmp_path / "a.wav"
    soundfile.write(wav, [0.0] * 8000, 8000)
    private_archive.write_bytes(make_archive("anna.zip", {"a.wav": wav.read_bytes()}))
    (book := tmp_path / "book.epub").write_bytes(make_archive("book.zip", {"mimetype": b"epub"}))
    with open_recordings([private_archive, book]) as manifest:
        (recording,) = manifest.source_recordings
    assert (recording.speaker, recording.scripts) == ("anna", (book,))


def test_unused_members_of_download_are_not_extracted(tmp_path, cache_directory):
    with zipfile.ZipFile(archive := tmp_path / "corpus.zip", "w") as zip_file:
        for name in "1_mic1.flac", "1_mic2.flac", "1.txt":
            zip_file.writestr(name, "")
    directory = extract_to_cache(archive, unused_suffixes=("_mic2.flac",))
    assert {path.name for path in directory.iterdir()} == {"1_mic1.flac", "1.txt"}
