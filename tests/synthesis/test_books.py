"""Levels, metadata, chapter files and reruns of audiobooks."""

import io
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
from mutagen.mp3 import MP3
from PIL import Image

from voiceloop import Document, Speech, TextBlock, TimedMark, Voice, VoiceLoopError
from voiceloop.audio.aac_segments import SegmentedAacEncoder
from voiceloop.audio.writers import AudioMetadata, EncoderOptions, encode_audio
from voiceloop.commands import synth_runner
from voiceloop.commands.app import run_command_line
from voiceloop.synthesis import utterance_cache
from voiceloop.synthesis.utterance_renderer import UtteranceRenderer

BOOK = Document(
    [
        TextBlock("Morning", "heading", "Morning"),
        TextBlock("We left the mill early."),
        TextBlock("Evening", "heading", "Evening"),
        TextBlock("We came back."),
    ],
    "Zoë’s Walk",
    "Anonymous",
)


@pytest.fixture(autouse=True)
def isolate_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VOICELOOP_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VOICELOOP_SPEECH_CACHE_MB")


@pytest.fixture(scope="module")
def book_speech(voice):
    return voice.speak(BOOK)


@pytest.fixture
def rendered_texts(monkeypatch):
    texts, render_words = [], UtteranceRenderer.render_words

    def record_call(renderer, utterance, sample_rate):
        texts.append(" ".join(word.text for word in utterance.words))
        return render_words(renderer, utterance, sample_rate)

    monkeypatch.setattr(UtteranceRenderer, "render_words", record_call)
    return texts


def run_synth(command_line):
    run_command_line(["synth", *command_line.split()])


def decode_audio(data):
    with av.open(io.BytesIO(data)) as file:
        frames = list(file.decode(audio=0))
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate


def read_metadata(path):
    with av.open(str(path)) as file:
        tags = file.metadata | file.streams.audio[0].metadata
        covers = [bytes(packet) for packet in file.demux() if packet.stream.type == "video"]
    return {key.lower(): value for key, value in tags.items()}, b"".join(covers)


def write_cover(name):
    Image.new("RGB", (8, 8), "red").save(name)
    return Path(name).read_bytes()


@pytest.mark.parametrize("speaker", ["bdl", "slt", "librispeech-251"])
def test_each_decoded_chapter_meets_the_shops_limits(voice, speaker):
    speech = voice.speak(BOOK, speaker)
    for format in "m4b", "mp3":
        samples, sample_rate = decode_audio(speech.to_bytes(format))
        starts = [round(chapter.time * sample_rate) for chapter in speech.chapters]
        for start, end in pairwise([*starts, len(samples)]):
            chapter = samples[start:end]
            assert -23 < 20 * np.log10(chapter.std()) < -18
            assert 20 * np.log10(np.abs(chapter).max()) < -3
            sound_times = np.flatnonzero(np.abs(chapter) > 0.01) / sample_rate
            assert 0.5 < sound_times[0] < 1 < len(chapter) / sample_rate - sound_times[-1] < 5


def test_word_times_follow_the_mastered_audio(voice, book_speech):
    plain = voice.speak(BOOK, mastering=False)
    assert plain.words[0].start < 0.2
    for words in zip(plain.words, book_speech.words, strict=True):
        first, second = (
            speech.samples[round(word.start * voice.sample_rate) :][:1500]
            for speech, word in zip((plain, book_speech), words, strict=True)
        )
        assert np.abs(np.correlate(first, second[1:-1])).max() > 0.8 * np.sqrt(
            (first @ first) * (second @ second)
        )


def test_volume_is_relative_to_the_mastered_level(voice, book_speech):
    expected = book_speech.samples * 10 ** (-6 / 20)
    np.testing.assert_allclose(voice.speak(BOOK, volume=-6).samples, expected, atol=1e-6)


@pytest.mark.parametrize("format", ["m4b", "m4a", "mp3", "flac", "ogg", "opus", "wav", "aac"])
def test_every_format_keeps_title_author_and_cover(book_speech, format):
    cover = write_cover("cover.png" if format in ("m4a", "ogg") else "cover.jpg")
    speech = replace(book_speech, cover=cover, samples=book_speech.samples[:24_000], chapters=[])
    speech.save(f"a.{format}")
    Path(f"b.{format}").write_bytes(speech.to_bytes(format))
    for name in "ab":
        tags, stored_cover = read_metadata(f"{name}.{format}")
        assert (tags["title"], tags["artist"], stored_cover) == (BOOK.title, BOOK.author, cover)


@pytest.mark.parametrize(
    ("format", "sample_rate", "bitrate"),
    [
        ("mp3", 44100, 192),
        ("mp3", 24000, 32),
        ("mp3", 24000, 8),
        ("mp3", 8000, 64),
        ("m4b", 24000, 32),
        ("opus", 24000, 64),
    ],
)
def test_bitrate_is_applied(format, sample_rate, bitrate):
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * sample_rate).astype(np.float32)
    data = Speech(noise, sample_rate, [], [], np.zeros((0, 0))).to_bytes(format, bitrate=bitrate)
    assert len(data) * 8 / 3000 == pytest.approx(bitrate, rel=0.25)
    if format == "mp3":
        assert MP3(io.BytesIO(data)).info.bitrate == pytest.approx(1000 * bitrate, rel=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.wav --bitrate 64", "bitrate of wav"),
        ("-o a.mp3 --bitrate 192", "change the sample rate"),
        ("-o a.m4b --bitrate 64000", "16 to 144"),
        ("-o a.mp3 --split-chapters --bitrate 1", "no bitrate of 1"),
        ("-o a.m4b --cover a.md", "JPEG or PNG"),
        ("-o a.m4b --cover b.jpg", "no cover image"),
        ("-o - --cover a.md", "--cover needs"),
        ("-o - --split-chapters", "add -o"),
        ("-o a.wav --dialogue-speaker nobody", "nobody"),
    ],
)
def test_invalid_option_writes_nothing(capsys, options, message):
    Path("a.md").write_text("Go.")
    with pytest.raises(SystemExit) as exit_info:
        run_synth(f"--file a.md {options}")
    assert message in capsys.readouterr().err + str(exit_info.value)
    assert list(Path().iterdir()) == [Path("a.md")]


@pytest.mark.parametrize("chapter_count", [255, 260])
def test_truncated_chapter_list_is_not_written(book_speech, chapter_count):
    chapters = [TimedMark(f"Day {index}", index / 100) for index in range(chapter_count)]
    data = replace(book_speech, chapters=chapters, cover=write_cover("a.jpg")).to_bytes("m4b")
    assert (b"chpl" in data) == (chapter_count <= 255)
    with av.open(io.BytesIO(data)) as file:
        titles = [chapter["metadata"]["title"] for chapter in file.chapters()]
    assert titles == [chapter.name for chapter in chapters]


def test_chapter_files_have_safe_names_and_tags(caplog):
    cover = write_cover("cover.jpg")
    Path("a.md").write_text("---\ntitle: Walk\n---\n# ../Up: *?\n\n# Café\n\n# Café")
    for _ in range(2):  # a rerun replaces them
        run_synth("--file a.md -o walk.flac --split-chapters --cover cover.jpg")
    paths = sorted(Path("walk").iterdir())
    assert [path.name for path in paths] == ["01-Up.flac", "02-Café.flac", "03-Café.flac"]
    tags, stored_cover = read_metadata(paths[2])
    assert (tags["title"], tags["album"], tags["track"]) == ("Café", "Walk", "3")
    assert stored_cover == cover and not caplog.text


def test_chapter_files_partition_the_audio(book_speech):
    book_speech.save_chapters("walk", "pcm")
    first, second = (
        Path("walk", name).read_bytes() for name in ("01-Morning.pcm", "02-Evening.pcm")
    )
    assert first + second == book_speech.to_bytes("pcm")
    assert len(first) == 2 * round(book_speech.chapters[1].time * book_speech.sample_rate)


def test_segmented_aac_is_as_accurate_as_continuous(book_speech):
    errors = []
    for is_segmented in False, True:
        options = EncoderOptions(is_segmented=is_segmented)
        data = encode_audio(
            book_speech.samples, book_speech.sample_rate, "m4b", AudioMetadata(), options
        )
        errors.append((decode_audio(data)[0] - book_speech.samples).std())
    assert errors[1] < 1.2 * errors[0]


@pytest.mark.slow
def test_rerun_repeats_only_the_edit_and_gives_the_uncached_file(monkeypatch, rendered_texts):
    monkeypatch.setattr(synth_runner, "_MIN_CACHED_CHARACTERS", 10)
    Path("a.md").write_text("# One\n\nWe left. It rained. We ran.\n\n# Two\n\nWe slept.")
    run_synth("--file a.md -o a.m4b")
    Path("a.md").write_text(Path("a.md").read_text().replace("rained", "snowed hard"))
    rendered_texts.clear()
    segments, encode_segment = [], SegmentedAacEncoder._encode_segment
    monkeypatch.setattr(
        SegmentedAacEncoder,
        "_encode_segment",
        lambda encoder, samples: segments.append(samples) or encode_segment(encoder, samples),
    )
    run_synth("--file a.md -o a.m4b --timings a.json")
    assert rendered_texts == ["it snowed hard"] and 0 < len(segments) <= 4
    run_synth("--file a.md -o b.m4b --timings b.json --no-cache")
    assert len(rendered_texts) == 7
    for suffix in "m4b", "json":
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


def test_interrupted_stream_resumes(voice, rendered_texts):
    next(voice.stream("One. Two.", cache=True))
    resumed = voice.speak("One. Two.", cache=True)
    assert rendered_texts == ["one", "two"]
    expected = voice.speak("One. Two.")
    assert (
        resumed.words == expected.words
        and resumed.attention[0].phones == expected.attention[0].phones
    )
    np.testing.assert_array_equal(resumed.samples, expected.samples)
    np.testing.assert_array_equal(resumed.frames, expected.frames)


@pytest.mark.slow
def test_key_covers_all_that_shapes_the_audio(voice, monkeypatch, rendered_texts):
    variants = [{}, {"speaker": "kathleen"}, {"rate": 1.1}, {"pitch": 1}, {"volume": -1}]
    variants += [{"sample_rate": 8000}, {"lexicon": {"go": "gah"}}, {"prime": "Really?"}]
    for options in variants * 2:
        voice.speak("Go.", cache=True, **options)
    assert len(rendered_texts) == len(variants)
    voice_file = voice._renderer.voice_file
    name = next(name for name, array in voice_file.weights.items() if array.dtype.kind == "f")
    weights = voice_file.weights | {name: voice_file.weights[name] * 1.01}
    Voice(replace(voice_file, weights=weights)).speak("Go.", cache=True)
    monkeypatch.setattr(utterance_cache, "compute_code_fingerprint", lambda module: "edited")
    voice.speak("Go.", cache=True)
    assert len(rendered_texts) == len(variants) + 2


def test_short_file_and_text_option_store_nothing(monkeypatch):
    Path("a.md").write_text("Go.")
    run_synth("--file a.md -o a.m4b")
    monkeypatch.setattr(synth_runner, "_MIN_CACHED_CHARACTERS", 1)
    run_synth("--text Go. -o a.m4b")
    assert not Path("cache").exists()


def test_invalid_cover_bytes_are_refused(book_speech):
    with pytest.raises(VoiceLoopError, match="JPEG or PNG"):
        replace(book_speech, cover=b"GIF89a").save("a.wav")
    assert not Path("a.wav").exists()
