import os
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile

from voiceloop.corpora.definition import CorpusDefinition
from voiceloop.corpora.registry import CORPORA, open_corpus, parse_corpus_options
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest, RejectedRecording, Utterance
from voiceloop.runtime.errors import VoiceLoopError

pytestmark = pytest.mark.usefixtures("cache_directory")
CLIP_KEYS = {
    "arctic": [("bdl", "arctic_a0001"), ("slt", "arctic_a0001")],
    "blizzard": [("nancy", "APDC2-008-03"), ("nancy", "APDC2-008-04")],
    "librispeech": [("174", "174-50561-0000"), ("84", "84-121123-0001")],
    "libritts": [("174", "174_50561_000001_000000"), ("84", "84_121123_000007_000001")],
    "ljspeech": [("lj", "LJ001-0001"), ("lj", "LJ001-0002")],
    "vctk": [("p294", "p294_001"), ("p297", "p297_003")],
}
TEXTS = ['"Stop, he said.', "A second one."]


def make_clips(corpus):
    texts = ["It is for us", "Tis as I said I'll go"] if corpus == "librispeech" else TEXTS
    return [(*key, text, None) for key, text in zip(CLIP_KEYS[corpus], texts, strict=True)]


def list_clips(manifest):
    return [(clip.speaker, clip.id, clip.text, None) for clip in manifest.utterances]


def read_manifest(name, source, options):
    with open_corpus(name, source, options) as manifest:
        return manifest


@pytest.fixture
def default_source(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/README.md").write_text("Put a copy here.")
    return tmp_path / "source"


@pytest.mark.parametrize("name", list(CORPORA))
def test_every_option_has_default(name):
    assert parse_corpus_options(name, {}) == CORPORA[name].options_type()


def test_registered_corpus_is_configured_listed_and_ingested(tmp_path, make_archive, request):
    @dataclass(frozen=True)
    class GreetingOptions:
        text: str = "Hello."

    def list_greetings(local_copy, options):
        paths = local_copy.list_files()
        return CorpusManifest([Utterance(p.stem, "me", options.text, p) for p in paths], [])

    definition = CorpusDefinition(options_type=GreetingOptions, list_utterances=list_greetings)
    CORPORA.register("greetings", definition)
    request.addfinalizer(lambda: CORPORA.unregister("greetings"))
    soundfile.write(wav_path := tmp_path / "a.wav", np.sin(np.arange(16_000) / 12) / 2, 16_000)
    (tmp_path / "a.zip").write_bytes(make_archive("a.zip", {"a.wav": wav_path.read_bytes()}))
    with open_corpus("greetings", tmp_path / "a.zip", {"text": "Hi."}) as manifest:
        CORPORA["greetings"].ingest(manifest, tmp_path / "corpus", ResultCache(tmp_path / "work"))
    assert StoredCorpus(tmp_path / "corpus").table.text.to_dict() == {"me/a": "Hi."}


@pytest.mark.parametrize("corpus", CLIP_KEYS)
def test_download_and_local_copy_list_same_clips(corpus, publish_corpus, server, default_source):
    manifest = read_manifest(corpus, default_source, publish_corpus(corpus, make_clips(corpus)))
    assert list_clips(manifest) == make_clips(corpus) and not manifest.rejects
    assert all(u.audio.is_file() and "mic2" not in u.audio.name for u in manifest.utterances)
    for name, content in server.files.items():
        (default_source / name).write_bytes(content)
    assert list_clips(read_manifest(corpus, default_source, {})) == make_clips(corpus)
    for other_corpus in CLIP_KEYS.keys() - {corpus}:
        with pytest.raises(VoiceLoopError, match=f"no transcribed {other_corpus}"):
            read_manifest(other_corpus, default_source, {})


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        ([], ["p294", "p297"]),
        ("all", ["p225", "p294", "p297", "s5"]),
        ([225], ["p225"]),
        ("s5,p294", ["p294", "s5"]),
    ],
)
def test_vctk_speakers_are_selected(speakers, expected, publish_corpus, default_source):
    other_clips = [("p225", "p225_001", "Hello.", None), ("s5", "s5_001", "Hello.", None)]
    options = publish_corpus("vctk", make_clips("vctk") + other_clips) | {"speakers": speakers}
    manifest = read_manifest("vctk", default_source, options)
    assert [utterance.speaker for utterance in manifest.utterances] == expected


def test_unpaired_vctk_files_are_rejected(tmp_path, make_archive):
    names = ["wav48/p362/p362_001.wav", "wav48/p362/p362_002.wav"]
    names += ["txt/p362/p362_001.txt", "txt/p362/p362_003.txt"]
    path = tmp_path / "VCTK-Corpus.tar.gz"
    path.write_bytes(make_archive(path.name, {f"VCTK-Corpus/{name}": b"Hi." for name in names}))
    assert read_manifest("vctk", path, {}).rejects == [
        RejectedRecording("p362_002", "p362", "no text"),
        RejectedRecording("p362_003", "p362", "no audio"),
    ]


def test_blizzard_needs_credentials_only_to_download(
    publish_corpus, default_source, monkeypatch, capsys, caplog
):
    options = publish_corpus("blizzard", make_clips("blizzard"))
    monkeypatch.setenv("BLIZZARD_PASSWORD", "wrong-пароль")
    with pytest.raises(VoiceLoopError, match="refused the login") as error:
        read_manifest("blizzard", default_source, options)
    assert "wrong" not in str(error.value) + "".join(capsys.readouterr()) + caplog.text
    monkeypatch.delenv("BLIZZARD_PASSWORD")
    with pytest.raises(VoiceLoopError, match=r"licence.*BLIZZARD_PASSWORD"):
        read_manifest("blizzard", default_source, options)
    monkeypatch.setenv("BLIZZARD_PASSWORD", "sécret")
    manifest = read_manifest("blizzard", default_source, options)
    monkeypatch.delenv("BLIZZARD_PASSWORD")
    assert read_manifest("blizzard", default_source, options) == manifest


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ("vctk", {"speakers": ["p249"]}, "unknown speaker 'p249'"),
        ("vctk", {"speaker": "p294"}, "did you mean 'corpora.vctk.speakers'"),
        ("arctic", {"speakers": ["slt", "awb"]}, "set corpora.arctic.sha256.awb"),
        ("librispeech", {"splits": "dev-claen"}, "choose from dev-clean, dev-other"),
        ("libritts", {"splits": "dev-other"}, "set corpora.libritts.sha256.dev-other"),
    ],
)
def test_invalid_option_is_named(corpus, options, message, publish_corpus, default_source):
    with pytest.raises(VoiceLoopError, match=message):
        read_manifest(corpus, default_source, publish_corpus(corpus, make_clips(corpus)) | options)


@pytest.mark.parametrize(
    ("corpus", "source", "message"),
    [
        ("fodler", "source", "did you mean 'folder'"),
        ("folder", "missing", "does not exist"),
        ("folder", "empty", "is empty"),
        ("folder", "source", "has no recordings"),
        ("folder", "untranscribed", r"nothing in .* is usable; .* a \(undecodable"),
        ("vctk", "untranscribed/a.wav", "single file: give the directory"),
        ("vctk", "pipe.zip", "single file: give the directory"),
        ("folder", "pipe.zip", "is not a directory or a file"),
        ("demo", "untranscribed", "set corpus to folder"),
    ],
)
def test_invalid_source_is_named(corpus, source, message, default_source, tmp_path):
    for name in "empty", "untranscribed":
        (tmp_path / name).mkdir()
    (tmp_path / "untranscribed/a.wav").touch()
    os.mkfifo(tmp_path / "pipe.zip")
    with pytest.raises(VoiceLoopError, match=message):
        read_manifest(corpus, tmp_path / source, {})


def test_zipped_directory_is_read_like_directory(tmp_path, make_archive):
    files = {"anna/a.wav": b"", "anna/a.txt": b"Hi.", "__MACOSX/anna/._a.wav": b""}
    (path := tmp_path / "clips.zip").write_bytes(make_archive(path.name, files))
    assert list_clips(read_manifest("folder", path, {})) == [("anna", "a", "Hi.", None)]


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize(
    ("name", "utterance_count", "speaker_count"),
    [("arctic", 2264, 2), ("vctk-0.80", 12, 4), ("ljspeech", 10, 1)],
)
def test_real_copy_is_listed(name, utterance_count, speaker_count, as_folder, shared_directory):
    corpus = "folder" if as_folder else name.partition("-")[0]
    manifest = read_manifest(corpus, shared_directory / "corpora" / name, {})
    assert (len(manifest.utterances), manifest.rejects) == (utterance_count, [])
    assert len({utterance.speaker for utterance in manifest.utterances}) == speaker_count


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [(19, "19"), ([19], "19"), ("Zoe\u0308", "Zoë"), (["Zoë"], "Zoë"), ("zoë.", "Zoë")],
)
def test_speaker_is_selected_in_any_spelling(speakers, expected, tmp_path, make_archive):
    files = {
        f"{name}/a.{suffix}": b"Hi." for name in ("19", "Zoe\u0308") for suffix in ("wav", "txt")
    }
    (tmp_path / "clips").write_bytes(make_archive("clips.zip", files))
    manifest = read_manifest("folder", tmp_path / "clips", {"speakers": speakers})
    assert [utterance.speaker for utterance in manifest.utterances] == [expected]


def test_vctk_url_needs_no_file_name(publish_corpus, server, default_source):
    options = publish_corpus("vctk", make_clips("vctk"))
    server.files["bitstreams/1/content"] = server.files.pop("VCTK-Corpus-0.92.zip")
    url = f"{server.url}/bitstreams/1/content"
    manifest = read_manifest("vctk", default_source, options | {"url": url})
    assert list_clips(manifest) == make_clips("vctk")
    assert read_manifest("vctk", default_source, options) == manifest
    assert len(server.request_headers) == 1
