"""The traced graph against the NumPy code that it was traced from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from piper_tts import PiperConfig, PiperVoice, SynthesisConfig

from voiceloop import Voice, VoiceLoopError
from voiceloop.commands.app import run_command_line
from voiceloop.export.piper.files import build_piper_files
from voiceloop.export.piper.graph import LoopedNoise
from voiceloop.export.piper.questions import QuestionDetector
from voiceloop.export.piper.spellings import list_phone_spellings
from voiceloop.export.piper.symbols import SymbolParser
from voiceloop.runtime.onnx_sessions import open_onnx_session
from voiceloop.synthesis.intonation import find_question_rise_token
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import NO_ENDING, compute_token_ids, tokenize_words
from voiceloop.vocoders.registry import open_vocoder
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.tracing.array import FLOAT
from voiceloop.voicefile.tracing.builder import GraphBuilder, ValueInfo
from voiceloop.voicefile.tracing.models import trace_function

OLD_VOICES = Path(__file__).parents[2] / "voicefile"
SENTENCES = {
    "en-us": [
        "Children enjoy fire, bottles; buttons!",
        "Did John go home?",
        "Where did John go?",
        "And what's wrong?",
        "When it rains, do ducks swim?",
        "Ducks swim, but why?",
        "Hello",
    ],
    "de": ["Zwölf Äpfel, ich nicht.", "Warum kommt Paul?", "Kommt Paul heute?"],
    "fr-fr": ["Bon vin, grand pain.", "Pourquoi partir?"],
    "ru": ["Мальчик съел щи, царь спит.", "Кто там?"],
}


def load_export(voice_file, speaker=None):
    model, config, _ = build_piper_files(voice_file, speaker, "voice").values()
    return PiperVoice(open_onnx_session(model), PiperConfig.from_dict(json.loads(config)))


def speak_in_piper(piper, text):
    (chunk,) = piper.synthesize(text, SynthesisConfig(normalize_audio=False))
    return chunk.audio_float_array


@pytest.mark.slow
@pytest.mark.parametrize("language", SENTENCES)
def test_symbols_give_the_tokens_of_our_front_end(language):
    utterances = {text: phonemize_text(text, language) for text in SENTENCES[language]}
    words = [word for utterance in utterances.values() for word in utterance]
    inventory = PhoneInventory([PAUSE, *sorted({p for w in words for p in w.unstressed_phones})])
    parser = SymbolParser(list_phone_spellings(language, inventory), inventory)
    detector = QuestionDetector(language, inventory)
    tiny_voice = VoiceFile.read(OLD_VOICES / "format2")
    piper = load_export(replace(tiny_voice, config=replace(tiny_voice.config, language=language)))
    piper.config.phoneme_id_map = {symbol: [index] for index, symbol in enumerate(parser.symbols)}
    for text, words in utterances.items():
        parsed = parser.parse_ids(np.array(piper.phonemes_to_ids(*piper.phonemize(text))))
        ids, phone_indices = compute_token_ids(
            **parsed._asdict(), has_pause=parsed.endings != NO_ENDING, pause_id=0
        )
        expected = tokenize_words(words, inventory)
        assert ids.tolist() == expected.ids.tolist(), text
        expected_rise = find_question_rise_token(words, expected, language) or -1
        assert detector.find_rise_token(parsed, phone_indices) == expected_rise, text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "speaker"), [("format1/fitted.vloop", "anna"), ("format2", None), ("format3", "anna")]
)
def test_old_voice_exports_with_its_own_audio(name, speaker):
    """WORLD's noise is constant, so the samples themselves can be compared."""
    voice_file = VoiceFile.read(OLD_VOICES / name)
    settings = {"vocoder": "world", "detail": 1.0, "postfilter": 1.2}
    for key, value in ("modulations", 0.5), ("rhythms", 1.2):
        settings[key] = [value] * len(voice_file.config.speakers)
    voice_file = replace(voice_file, inference=replace(voice_file.inference, **settings))
    piper = load_export(voice_file, speaker)
    for text in "Hello, friend.", "Did John go?":
        expected, samples = (
            Voice(voice_file).speak(text, speaker).samples,
            speak_in_piper(piper, text),
        )
        assert len(samples) == len(expected)
        assert np.linalg.norm(samples - expected) < 0.05 * np.linalg.norm(expected)


@pytest.mark.slow
@pytest.mark.parametrize("vocoder_name", ["learned", "world"])
@pytest.mark.parametrize("is_voiced", [True, False])
def test_traced_vocoder_matches_numpy(vocoder_name, is_voiced, voice, monkeypatch):
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    inference = replace(voice_file.inference, vocoder=vocoder_name)
    vocoder = open_vocoder(replace(voice_file, inference=inference))
    frames = voice_file.config.denormalize_frames(voice.speak("We were away.").frames)
    frames[:, 60] *= is_voiced
    builder, inputs = GraphBuilder(), [ValueInfo("frames", FLOAT, ["time", 63])]
    outputs = trace_function(
        lambda frames: {"samples": vocoder.trace_samples(frames, LoopedNoise())}, inputs, builder
    )
    session = open_onnx_session(builder.serialize_model(inputs, outputs))
    (samples,) = session.run(None, {"frames": frames})
    prepare_frames = getattr(vocoder, "_prepare_frames", None)
    if prepare_frames:  # so that NumPy gets the graph's noise
        sources = vocoder._source_filter.iter_source_blocks
        monkeypatch.setattr(
            vocoder, "_prepare_frames", lambda x, _: prepare_frames(x, LoopedNoise())
        )
        monkeypatch.setattr(
            vocoder._source_filter,
            "iter_source_blocks",
            lambda x, _, n: sources(x, LoopedNoise(), n),
        )
    expected = vocoder.vocode_frames(frames)
    assert np.linalg.norm(samples - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.parametrize(("name", "cause"), [("mel", "griffinlim"), ("original", "festival")])
def test_unexportable_voice_is_refused(name, cause):
    with pytest.raises(VoiceLoopError, match=f"{cause}.*export speakers"):
        build_piper_files(VoiceFile.read(OLD_VOICES / f"format1/{name}.vloop"), None, "voice")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "anna.bin"], "ends in .onnx"),
        (["-o", "old.onnx"], "old.onnx.json exists already"),
        (["-o", "anna.onnx", "--speaker", "nobody"], "no speaker 'nobody'"),
    ],
)
def test_failed_command_writes_nothing(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old.onnx.json").write_text("{}")
    with pytest.raises(SystemExit) as exit_info:
        run_command_line(["export", "piper", "--voice", str(OLD_VOICES / "format2"), *arguments])
    assert cause in f"{exit_info.value} {capsys.readouterr().err}"
    assert [path.name for path in tmp_path.iterdir()] == ["old.onnx.json"]
