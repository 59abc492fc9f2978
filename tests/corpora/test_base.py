import shutil
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from voiceloop.audio.resampling import resample_audio
from voiceloop.corpora import base, base_parts
from voiceloop.corpora.registry import open_corpus
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.corpora.text_splits import assign_splits, get_sentence_key
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import TRAINING_ONLY_PREFIX, CorpusManifest, Utterance
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text.frontend import phonemize_text

COMMON_VOICE_TABLE = """client_id\tpath\tsentence\tdown_votes\taccents\tlocale
aa\t1.mp3\t"Half a quotation.\t0\tEngland English\ten
bb\t2.mp3\tHello.\t0\t\ten
bb\t3.mp3\tDisputed.\t1\t\ten
bb\t4.mp3\tMissing.\t0\t\ten
cc\t5.mp3\tBonjour.\t0\t\tfr
dd\t6.mp3\tDzień dobry.\t0\t\tpl
"""
ASTERISK_TEXTS = "; Sounds\n\ndigits/1: Один\nbeep: [сигнал]\nabsent: Привет\n"
TONE = np.int16(8000 * np.sin(np.arange(8000) / 5))


def write_g722(path):
    with av.open(str(path), "w", format="g722") as container:
        stream = container.add_stream("g722", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(TONE[None], format="s16", layout="mono")
        frame.sample_rate = 16_000
        container.mux([*stream.encode(frame), *stream.encode()])


@pytest.fixture
def prompts(sentences):
    return {f"arctic_a{index:04}": text for index, text in enumerate(sentences[:60])}


@pytest.fixture
def source(tmp_path, prompts, monkeypatch, cache_directory):
    """Lay out a little of every part, mostly with empty audio files."""
    files = {"common-voice/en/validated.tsv": COMMON_VOICE_TABLE}
    files |= {f"common-voice/en/clips/{number}.mp3": "" for number in (1, 2, 3, 5, 6)}
    for clip_id, text in prompts.items():
        for stem in f"kathleen/{clip_id}_1", f"kathleen/{clip_id}_2":
            files |= {f"{stem}.wav": "", f"{stem}.txt": text}
    for speaker in "bdl", "clb", "slt":
        root = f"arctic/cmu_us_{speaker}_arctic"
        files |= {f"{root}/wav/{clip_id}.wav": "" for clip_id in prompts}
        lines = (f'( {clip_id} "{text}" )\n' for clip_id, text in prompts.items())
        files[f"{root}/etc/txt.done.data"] = "".join(lines)
    for split, speakers in {
        "librispeech/dev-clean": ("84", "777", "1988"),
        "librispeech/test-clean": ("61",),
        "librispeech-other/dev-other": ("116",),
        "mini-librispeech/train-clean-5": ("19",),
    }.items():
        for speaker in speakers:
            stem = f"{split}/{speaker}/1/{speaker}-1"
            files |= {f"{stem}-0000.flac": "", f"{stem}.trans.txt": f"{speaker}-1-0000 HELLO"}
    for number in range(225, 288):
        stem = f"p{number}/p{number}_001"
        files |= {f"vctk/wav48/{stem}.wav": "", f"vctk/txt/{stem}.txt": "Hello."}
    for name in "kerstin", "flemishguy":
        files |= {f"{name}/metadata.csv": "1|Hallo.", f"{name}/verified/1.flac": ""}
    files |= {"festvox-ru/etc/txt.done.data": '( 1 "Вол+ос." )', "festvox-ru/wav/1.wav": ""}
    files["asterisk-ru/core-sounds-ru.txt"] = ASTERISK_TEXTS
    files |= {"asterisk-ru/beep.g722": "", "asterisk-ru/digits/1.g722": ""}
    for name, content in files.items():
        (path := tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        if path.suffix == ".g722":
            write_g722(path)
    monkeypatch.setattr(
        base,
        "synthesize_kokoro_corpus",
        lambda voices, _: [Utterance("0", voice, "Hi.", tmp_path) for voice in voices],
    )
    return tmp_path / "source"


def list_base(source):
    with open_corpus("base", source, {}) as manifest:
        return manifest


def test_evaluation_data_is_excluded_from_base_corpus(source, prompts):
    utterances = list_base(source).utterances
    speakers = {utterance.speaker for utterance in utterances}
    assert {name for name in speakers if name.startswith("librispeech")} == {"librispeech-84"}
    assert not speakers & {f"vctk-p{number}" for number in (225, 226, 232, 239, 257)}
    assert {u.audio.stem[-2:] for u in utterances if u.speaker == "kathleen"} == {"_2"}
    keys = [get_sentence_key(phonemize_text(text, "en-us")) for text in prompts.values()]
    splits = assign_splits(keys * 2, ["bdl"] * len(keys) + ["slt"] * len(keys))
    test_texts = {
        text for text, split in zip(prompts.values(), splits, strict=False) if split == "test"
    }
    assert test_texts
    assert not test_texts & {utterance.text for utterance in utterances}


def test_named_speakers_come_first_with_languages_and_credits(source, voice):
    manifest = list_base(source)
    speakers = list(dict.fromkeys(utterance.speaker for utterance in manifest.utterances))
    named_speakers = speakers[: len(base.NAMED_SPEAKERS)]
    assert named_speakers == list(base.NAMED_SPEAKERS)
    assert {name for name in voice.speakers if "librispeech" not in name} <= set(speakers)
    assert all(name in manifest.notice for name in named_speakers)
    languages = Counter(manifest.speaker_languages[name] for name in named_speakers)
    assert languages == Counter(
        ["en-gb", "de", "es", "fr-fr", "it", "pt-br", "nl", "ru", "ru"]
    ) + Counter({"en-us": 5})
    assert manifest.speaker_languages["vctk-p227"] == "en-gb"


def test_common_voice_donors_are_training_only_with_undisputed_clips(source):
    manifest, prefix = list_base(source), f"{TRAINING_ONLY_PREFIX}common-voice-"
    assert [
        (clip.speaker.removeprefix(prefix), manifest.speaker_languages[clip.speaker], clip.text)
        for clip in manifest.utterances
        if "common-voice" in clip.audio.parts
    ] == [
        ("en-aa", "en-gb", '"Half a quotation.'),
        ("en-bb", "en-us", "Hello."),
        ("fr-cc", "fr-fr", "Bonjour."),
    ]


def test_asterisk_prompts_are_decoded(source):
    (clip,) = (clip for clip in list_base(source).utterances if clip.speaker == "ivrvoice")
    samples, sample_rate = soundfile.read(clip.audio, dtype="int16")
    assert (clip.text, sample_rate, len(samples)) == ("Один", 16_000, len(TONE))
    assert samples.std() == pytest.approx(TONE.std(), rel=0.05)


def test_part_without_copy_is_downloaded(source, server, monkeypatch):
    archive = shutil.make_archive(source.parent / "kerstin", "gztar", source / "kerstin")
    server.files["kerstin.tar.gz"] = Path(archive).read_bytes()
    shutil.rmtree(source / "kerstin")
    download = partial(base_parts._download_archives, f"{server.url}/kerstin.tar.gz")
    part = replace(base_parts.BASE_PARTS["kerstin"], download=download)
    monkeypatch.setitem(base_parts.BASE_PARTS, "kerstin", part)
    assert [u.text for u in list_base(source).utterances if u.speaker == "kerstin"] == ["Hallo."]


@pytest.mark.parametrize(
    ("table_name", "message"),
    [
        ("kerstin/metadata.csv", "kerstin has no transcribed recordings"),
        ("common-voice/en/validated.tsv", "has no column client_id"),
    ],
)
def test_copy_with_empty_table_is_refused(source, table_name, message):
    (source / table_name).write_text("")
    with pytest.raises(VoiceLoopError, match=message):
        list_base(source)


@pytest.mark.slow
def test_only_clean_training_only_speakers_are_ingested(tmp_path, voice, sentences):
    clean = voice.speak(sentences[0], "michael", sample_rate=16_000).samples
    clean, random = clean / np.abs(clean).max() / 2, np.random.default_rng(0)
    room_response = random.standard_normal(8000) * 10 ** np.linspace(0, -3, 8000) / 50
    recordings = {
        "clean": clean,
        "noisy": clean + random.normal(0, 0.005, len(clean)),
        "clipped": (6 * clean).clip(-1, 1),
        "reverberant": fftconvolve(clean, room_response) / 2,
        "narrow": resample_audio(resample_audio(clean, 16_000, 8000), 8000, 16_000),
        "silent": 0 * clean,
    }
    utterances = [Utterance("1", "anna", "Hello.", tmp_path / "noisy.wav")]
    for name, samples in recordings.items():
        soundfile.write(path := tmp_path / f"{name}.wav", samples, 16_000)
        utterances.append(Utterance("1", TRAINING_ONLY_PREFIX + name, "Hello.", path))
    manifest = CorpusManifest(utterances, [], notice="Credits.")
    base.ingest_base_corpus(manifest, tmp_path / "corpus", ResultCache(tmp_path / "cache"))
    corpus = StoredCorpus(tmp_path / "corpus")
    assert list(corpus.table.speaker) == ["anna", f"{TRAINING_ONLY_PREFIX}clean"]
    assert corpus.notice == "Credits."
