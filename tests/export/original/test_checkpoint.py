import argparse
import pickle
import shutil
import struct
import types
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from voiceloop import Voice, VoiceLoopError
from voiceloop.commands.app import run_command_line
from voiceloop.export.original.checkpoint import convert_checkpoint
from voiceloop.text import festival

MODEL_DIRECTORY = Path(__file__).with_name("loop-checkpoint")
REFERENCE = np.load(Path(__file__).parents[2] / "model/loop-tiny.npz")


@pytest.fixture(scope="module")
def voice_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "original.vloop"
    run_command_line(["export", "voice", str(MODEL_DIRECTORY / "bestmodel.pth"), "-o", str(path)])
    return path


@pytest.fixture
def model_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phone_ids = REFERENCE["phones"][0].astype(np.int32)
    Path("data/numpy_features").mkdir(parents=True)
    np.savez("data/numpy_features/a.npz", phonemes=phone_ids, audio_features=REFERENCE["frames"][0])
    return shutil.copytree(MODEL_DIRECTORY, tmp_path / "model")


def move_statistics_to_data_directory(model_directory):
    Path("data/norm_info").mkdir()
    (model_directory / "norm.dat").rename("data/norm_info/norm.dat")


def convert_to_bytes(checkpoint_path):
    convert_checkpoint(checkpoint_path).write(output_path := checkpoint_path.with_suffix(".vloop"))
    return output_path.read_bytes()


@pytest.mark.slow
def test_original_flags_give_original_frames(model_directory):
    move_statistics_to_data_directory(model_directory)
    flags = "--checkpoint model/bestmodel.pth --npz data/numpy_features/a.npz --spkr 2 --gpu 0"
    run_command_line(["synth", *flags.split(), "--save-frames", "frames.npy", "-o", "a.wav"])
    frames = np.load("frames.npy")
    np.testing.assert_allclose(frames[:48], REFERENCE["free_frames"], atol=1e-3, rtol=0)
    assert soundfile.info("a.wav").duration == pytest.approx(len(frames) * 0.005, abs=0.01)
    assert soundfile.info("a.recorded.wav").duration == 48 * 0.005


class Python2Pickler(pickle._Pickler):
    """Writes strings as bytes, dictionaries as lists of pairs, and tensors as PyTorch 0.1 did."""

    def save(self, value, **options):
        if type(value) is str:
            data = value.replace("cpu", "cuda:0").encode()
            return self.write(pickle.SHORT_BINSTRING + struct.pack("B", len(data)) + data)
        return super().save(value, **options)

    def reducer_override(self, value):
        if isinstance(value, OrderedDict):
            return OrderedDict, ([list(pair) for pair in value.items()],)
        if isinstance(value, torch.Tensor):
            return torch._utils._rebuild_tensor, value.__reduce_ex__(2)[1][:4]
        return NotImplemented


@pytest.mark.slow
def test_python_2_checkpoint_from_gpu(model_directory, voice_path):
    def dump_value(value, file, protocol):
        Python2Pickler(file, protocol).dump(value)

    module = types.SimpleNamespace(Pickler=Python2Pickler, dump=dump_value, __name__="pickle")
    weights = OrderedDict(torch.load(model_directory / "bestmodel.pth", weights_only=False))
    path = model_directory / "python2.pth"
    torch.save(weights, path, module, _use_new_zipfile_serialization=False)
    assert b"U\x06cuda:0" in path.read_bytes()
    assert convert_to_bytes(path) == voice_path.read_bytes()


@pytest.mark.slow
def test_checkpoint_and_arguments_from_current_pytorch(model_directory, voice_path):
    move_statistics_to_data_directory(model_directory)
    torch.save([argparse.Namespace(data="data")], model_directory / "args.pth")
    path = model_directory / "current.pth"
    torch.save(torch.load(model_directory / "bestmodel.pth", weights_only=False), path)
    assert convert_to_bytes(path) == voice_path.read_bytes()


class FileCreatingPayload:
    def __reduce__(self):
        return Path.touch, (Path("executed"),)


@pytest.mark.parametrize("use_zip", [False, True])
def test_pickled_code_never_runs(model_directory, use_zip):
    for name in "args.pth", "bestmodel.pth":
        path = model_directory / name
        torch.save([FileCreatingPayload()], path, _use_new_zipfile_serialization=use_zip)
    with pytest.raises(VoiceLoopError, match="holds something besides"):
        convert_checkpoint(path)
    shutil.copy(MODEL_DIRECTORY / "bestmodel.pth", path)
    (model_directory / "norm.dat").unlink()
    with pytest.raises(VoiceLoopError, match=r"norm\.dat is missing"):
        convert_checkpoint(path)
    assert not Path("executed").exists()


@pytest.mark.parametrize("length", [0, 10, 200, 3000, 100_000])
def test_truncated_checkpoint_is_reported(model_directory, length):
    path = model_directory / "bestmodel.pth"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(VoiceLoopError, match="is damaged"):
        convert_checkpoint(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--npz data/numpy_features/a.npz --spkr 3", "use 0 to 2"),
        ("--npz model/norm.dat", "is not an .npz"),
        ("--text Hello", "Festival, which is not installed"),
    ],
)
def test_usage_errors_are_reported(model_directory, voice_path, flags, message, monkeypatch):
    monkeypatch.setenv("PATH", "")
    festival._load_backend.cache_clear()
    with pytest.raises(SystemExit, match=message):
        run_command_line(["synth", "--voice", str(voice_path), "-o", "a.wav", *flags.split()])
    assert not Path("a.wav").exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("festival"), reason="needs Festival")
def test_text_is_phonemized_by_festival(voice_path):
    speech = Voice.load(voice_path).speak("Hello, 2 measures.")
    assert " ".join(speech.attention[0].phones) == "h ə l oʊ _ t uː m ɛ ʒ ɜː z"
    assert [word.text for word in speech.words] == ["hello", "two", "measures"]
    assert all(festival.pronounce_clause(["xkcd", "Zoë", "o'clock"], "en-us"))
