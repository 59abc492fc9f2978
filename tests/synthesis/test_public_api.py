"""The package's exports, and what happens to arguments of the wrong type."""

import io
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import voiceloop
from voiceloop import Speech, Voice, VoiceLoopError

REPOSITORY_ROOT = Path(__file__).parents[2]


def test_every_export_resolves_and_is_documented():
    reference = (REPOSITORY_ROOT / "docs/api.md").read_text()
    for name in voiceloop.__all__:
        assert getattr(voiceloop, name) and name in dir(voiceloop) and f"`{name}" in reference
    with pytest.raises(ImportError):
        from voiceloop import Vioce  # noqa: F401


def test_version_matches_pyproject():
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]
    assert voiceloop.__version__ == project["version"]


def test_import_loads_no_submodule_or_library():
    code = "import sys, voiceloop; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [
        name for name in modules if name.startswith(("voiceloop.", "numpy", "importlib.me"))
    ]


TYPED_PROGRAM = """\
from pathlib import Path
from voiceloop import Speech, TimedWord, Voice, __version__
from voiceloop import Vioce  # error
voice = Voice.load()
speech: Speech = voice.speak(__version__, speaker="slt")
word: TimedWord = speech.words[0]
voice.speak(None)  # error
voice.speak(Path("a.txt"))  # error
voice.speak("Hi", speaker=3)  # error
voice.save(3)  # error
speech.sample  # error
async def count_seconds() -> float:
    return sum([piece.seconds async for piece in voice.astream("Hi")])
"""
# Only the public modules are followed, because `fit_voice` would bring in all of PyTorch.
MYPY_CONFIG = """\
[mypy]
follow_imports = skip
[mypy-voiceloop,voiceloop.synthesis.voice,voiceloop.synthesis.speech,voiceloop.synthesis.style]
follow_imports = silent
[mypy-voiceloop.documents.document]
follow_imports = silent
"""


@pytest.mark.slow
def test_mypy_rejects_exactly_the_mistakes(tmp_path):
    (tmp_path / "program.py").write_text(TYPED_PROGRAM)
    (tmp_path / "mypy.ini").write_text(MYPY_CONFIG)
    options = "--config-file", tmp_path / "mypy.ini", "--cache-dir", tmp_path / "cache"
    command = [sys.executable, "-m", "mypy", *options, tmp_path / "program.py"]
    output = subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True).stdout
    lines = enumerate(TYPED_PROGRAM.splitlines(), 1)
    expected = {str(number) for number, line in lines if line.endswith("# error")}
    assert set(re.findall(r"program.py:(\d+): error", output)) == expected, output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": None}, "text is None"),
        ({"text": Path("a.txt")}, r"text is .*read_document\(path\)"),
        ({"text": b"Hi"}, "text is b'Hi'"),
        ({"text": {"input": "Hi"}}, "text is {"),
        ({"text": io.BytesIO(b"Hi")}, "a chunk of text is b'Hi'"),
        ({"text": ["<speak>", None], "ssml": True}, "a chunk of text is None"),
        ({"speaker": 3}, "speaker is 3"),
        ({"speaker": ["slt"]}, "speaker is "),
        ({"speaker": {"slt": "1"}}, r"speaker\['slt'\] is '1'"),
        ({"rate": "1.5"}, "rate is '1.5'"),
        ({"rate": True}, "rate is True"),
        ({"pitch": None}, "pitch is None"),
        ({"volume": [1]}, "volume is "),
        ({"sample_rate": "8000"}, "sample_rate is '8000'"),
        ({"ssml": "no"}, "ssml is 'no'"),
        ({"lexicon": ["a"]}, "lexicon is "),
        ({"lexicon": {1: "a"}}, "a key of lexicon is 1"),
        ({"lexicon": {"a": None}}, r"lexicon\['a'\] is None"),
        ({"prime": True}, "prime is True"),
        ({"workers": 1.5}, "workers is 1.5"),
    ],
)
def test_wrong_type_for_speak_names_parameter(voice, arguments, message):
    with pytest.raises(TypeError, match=f"^{message}") as caught:
        voice.speak(**{"text": "Hi"} | arguments)
    assert isinstance(caught.value, VoiceLoopError)


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda voice, speech: Voice("anna.vloop"), "voice_file"),
        (lambda voice, speech: Voice.load(3), "path"),
        (lambda voice, speech: voice.save(None), "path"),
        (lambda voice, speech: voice.stream(None), "text"),
        (lambda voice, speech: voice.stream(voice.astream("Hi")), "text"),
        (lambda voice, speech: voice.render_utterance("Hi"), "utterance"),
        (lambda voice, speech: voice.synthesize_phones(None), "phones"),
        (lambda voice, speech: voice.synthesize_phones([1]), "an item of phones"),
        (lambda voice, speech: voice.vocode_frames([0.0]), "frames"),
        (lambda voice, speech: speech.save(None), "file"),
        (lambda voice, speech: speech.save(io.StringIO()), "file"),
        (lambda voice, speech: speech.save(io.BytesIO(), 8000), "format"),
        (lambda voice, speech: speech.to_bytes(None), "format"),
        (lambda voice, speech: Speech.join(speech), "pieces"),
        (lambda voice, speech: Speech.join([speech, "Hi"]), "an item of pieces"),
        (lambda voice, speech: voiceloop.read_document(None), "path"),
    ],
)
def test_wrong_type_for_other_calls_names_parameter(voice, call, parameter):
    with pytest.raises(TypeError, match=f"^{parameter} is "):
        call(voice, voice.speak("Hi"))


def test_numpy_scalars_are_numbers(voice):
    speech = voice.speak("Hi", {"slt": np.float32(1)}, np.float32(2), sample_rate=np.int64(8000))
    assert speech.to_bytes() == voice.speak("Hi", "slt", 2, sample_rate=8000).to_bytes()
