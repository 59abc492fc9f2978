import ctypes.util
import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from voiceloop.commands.app import run_command_line
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VOICE_FILE_NAME

COMMAND = [sys.executable, "-m", "voiceloop", "synth"]
RUN_MAIN = "import runpy; runpy.run_module('voiceloop.synth', run_name='__main__')"


def run_synth(arguments):
    run_command_line(["synth", *arguments])


def test_piped_text_gives_piped_audio_without_warnings(voice):
    result = subprocess.run(
        [sys.executable, "-W", "error", *COMMAND[1:]],
        input="\ufeffCafé time.\r\n".encode(),
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (0, b"")
    samples, sample_rate = soundfile.read(io.BytesIO(result.stdout))
    assert sample_rate == voice.sample_rate and samples == pytest.approx(
        voice.speak("Café time.").samples, abs=1e-4
    )


@pytest.mark.slow
def test_timings_and_plot_are_written(tmp_path, monkeypatch, voice):
    monkeypatch.chdir(tmp_path)
    text = "It cost $5 <i>today</i>. Go & see."
    (tmp_path / "in.txt").write_text(text)
    timings = [
        part for extension in ("json", "srt", "vtt") for part in ("--timings", f"a.{extension}")
    ]
    run_synth(["--file", "in.txt", "-o", "a.flac", "--plot", "a.png", *timings])
    words = voice.speak(text).words
    assert json.loads((tmp_path / "a.json").read_text()) == [
        {"text": word.text, "start": round(word.start, 3), "end": round(word.end, 3)}
        for word in words
    ]
    srt, vtt = ((tmp_path / f"a.{extension}").read_text() for extension in ("srt", "vtt"))
    assert srt.startswith(f"1\n00:00:00,{words[0].start * 1000:03.0f} --> ") and "<i>" not in srt
    assert srt.endswith(f"00:00:{words[-1].end:06.3f}\nGo & see.\n\n".replace(".", ",", 1))
    assert vtt.startswith("WEBVTT\n\n1\n00:00:00.") and "It cost $5 &lt;i&gt;today" in vtt
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], ""),
        (["--plot", "a.png"], 'pip install ".[plot]"'),
        (["--checkpoint", "bestmodel.pth"], 'pip install ".[pipeline]"'),
    ],
)
@pytest.mark.slow
def test_plain_install_speaks_and_names_missing_extras(tmp_path, arguments, message):
    hidden_modules = [
        "torch",
        "pandas",
        "onnx",
        "scipy",
        "matplotlib",
        "librosa",
        "pyworld",
    ]
    hiding_code = f"import sys; sys.modules |= dict.fromkeys({hidden_modules})"
    code = f"{hiding_code}; {RUN_MAIN}"
    (tmp_path / "bestmodel.pth").touch()
    command = [sys.executable, "-c", code, "--text", "Hello.", "-o", "a.wav", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert message in result.stderr and "Traceback" not in result.stderr
    assert (tmp_path / "a.wav").exists() == (result.returncode == 0) == (not message)


def test_list_speakers_prints_default_first(capsys, voice):
    run_synth(["--list-speakers"])
    names = capsys.readouterr().out.split()
    assert sorted(names) == sorted(voice.speakers) and names[0] == voice.default_speaker


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text", ""], "nothing to speak"),
        (["--text", "Hi", "--speaker", "anna"], "unknown speaker 'anna'"),
        (["--text", "Hi", "--voice", "old.wav"], "is damaged or is not a voice"),
        (["--text", "Hi", "--voice", "none"], "there is no voice at none"),
        (["--text", "Hi", "-o", "a.wma"], "unknown audio extension"),
        (["--text", "Hi", "-o", "none/a.wav"], "there is no directory none"),
        (["--text", "Hi", "--timings", "a.txt"], "unknown timings extension"),
        (["--file", "none.txt"], "there is no file none.txt"),
        (["--file", "late.txt", "--timings", "a.srt"], "late.txt is not text"),
    ],
)
def test_user_error_gives_one_line_and_changes_no_file(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.wav").write_text("precious")
    (tmp_path / "late.txt").write_bytes(b"Fine. So far. " + b" " * 2000 + b"\0\0")
    with pytest.raises(SystemExit) as caught:
        run_synth(["-o", "old.wav", *arguments])
    assert message in caught.value.code and "\n" not in caught.value.code
    assert sorted(path.name for path in tmp_path.iterdir()) == ["late.txt", "old.wav"]
    assert (tmp_path / "old.wav").read_text() == "precious"


@pytest.mark.parametrize(
    "arguments",
    [
        "--file a.json -o b.wav --timings a.json",
        "--file a.json -o link.wav",
        "--file a.json -o hard.wav",
        "--text Hi -o b.wav --lexicon a.json --timings ./a.json",
        "--text Hi -o b.wav --voice voice.vloop --save-frames voice.vloop",
        "--text Hi -o b.wav --voice . --save-frames voice.vloop",
        "--text Hi -o b.wav --save-frames b.wav",
        "--text Hi -o b.wav --timings b.srt --timings here/b.srt",
    ],
)
def test_output_overwrites_no_input_or_other_output(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text("a = b")
    (tmp_path / "voice.vloop").write_bytes((BUNDLED_VOICE_DIRECTORY / VOICE_FILE_NAME).read_bytes())
    (tmp_path / "link.wav").symlink_to("a.json")
    (tmp_path / "hard.wav").hardlink_to("a.json")
    (tmp_path / "here").symlink_to(".")
    inodes = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match="would overwrite the"):
        run_synth(arguments.split())
    assert {path: path.stat().st_ino for path in tmp_path.iterdir()} == inodes


@pytest.mark.slow
def test_redirected_input_is_not_overwritten(tmp_path):
    (text := tmp_path / "a.srt").write_text("Hello.")
    with text.open() as file:
        command = [*COMMAND, "-o", os.devnull, "--timings", text]
        result = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "would overwrite" in result.stderr and text.read_text() == "Hello."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_notepad_encodings_are_read(encoding, tmp_path, voice):
    text = "The café’s £5."
    (tmp_path / "a.txt").write_bytes(f"{text}\r\n".encode(encoding))
    run_synth(["--file", str(tmp_path / "a.txt"), "-o", str(tmp_path / "a.wav")])
    assert (tmp_path / "a.wav").read_bytes() == voice.speak(text).to_bytes("wav")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.slow
def test_signal_leaves_no_partial_file(signal_number, tmp_path):
    (tmp_path / "a.ogg").write_text("precious")
    command = [*COMMAND, "-o", tmp_path / "a.ogg", "--timings", tmp_path / "a.srt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"We go on and on. " * 200)
        process.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.glob(".*.ogg")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal_number)
        assert process.wait() == 128 + signal_number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.ogg": "precious"}


@pytest.mark.slow
def test_line_is_spoken_while_pipe_stays_open(voice):
    command = [*COMMAND, "--format", "pcm", "--sample-rate", "8000", "--volume", "-6"]
    expected = voice.speak("Hello there", sample_rate=8000, volume=-6).to_bytes("pcm")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Hello there\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        received = np.frombuffer(process.stdout.read(len(expected)), "<i2")
        assert process.communicate() == (b"", None) and process.returncode == 0
    assert received == pytest.approx(np.frombuffer(expected, "<i2"), abs=1)


def test_timings_include_marks(tmp_path):
    text = '<speak>One. <mark name="here"/> Two.</speak>'
    run_synth(["--ssml", "--text", text, "-o", os.devnull, "--timings", str(tmp_path / "a.json")])
    _, mark, two = json.loads((tmp_path / "a.json").read_text())
    assert mark == {"text": "", "start": two["start"], "end": two["start"], "mark": "here"}


def run_in_terminal(tmp_path, alsa_config):
    """Run `synth` on a terminal, with only the sound devices of `alsa_config`."""
    (tmp_path / "alsa.conf").write_text(alsa_config)
    environment = {"ALSA_CONFIG_PATH": f"{tmp_path}/alsa.conf"}
    code = f"import voiceloop.audio.player as player; player._BACKENDS = ['ALSA']; {RUN_MAIN}"
    descriptors = pty.openpty()
    command = [sys.executable, "-c", code, "--text", "Go on."]
    result = subprocess.run(
        command, env=os.environ | environment, stdout=descriptors[1], stderr=subprocess.PIPE
    )
    for descriptor in descriptors:
        os.close(descriptor)
    return result


@pytest.mark.skipif(not ctypes.util.find_library("asound"), reason="needs ALSA's library")
@pytest.mark.slow
def test_terminal_plays_audio(tmp_path, voice):
    device = f'type file; file "{tmp_path}/played"; format raw; slave.pcm {{ type null }}'
    assert run_in_terminal(tmp_path, f"pcm.default {{ {device} }}").returncode == 0
    received = np.trim_zeros(np.fromfile(tmp_path / "played", "<i2"))
    expected = np.trim_zeros(np.frombuffer(voice.speak("Go on.").to_bytes("pcm"), "<i2"))
    assert received == pytest.approx(expected, abs=1)


@pytest.mark.slow
def test_terminal_without_sound_device_gives_error(tmp_path):
    result = run_in_terminal(tmp_path, "")
    assert result.returncode == 1 and result.stderr.endswith(b"-o speech.wav, or pipe the audio\n")


@pytest.mark.parametrize(
    "arguments", ["--text a --file b", "--speaker slt --spkr 0", "--rate fast", "--txet a", "Hello"]
)
def test_usage_error_gives_one_line(arguments, capsys):
    with pytest.raises(SystemExit) as caught:
        run_synth(arguments.split())
    assert caught.value.code == 2 and capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("text", ["-3 degrees", "--- Go.", "[1, 2]", '{"a": 1}', "none"])
def test_option_values_are_taken_literally(text, tmp_path, voice):
    run_synth(["--text", text, "--pitch", "-2", "--spkr", "1", "-o", str(tmp_path / "a.wav")])
    expected = voice.speak(text, voice.speakers[1], pitch=-2)
    assert (tmp_path / "a.wav").read_bytes() == expected.to_bytes()


def test_silence_if_empty_replaces_error_with_warning(tmp_path, capsys):
    run_synth(["--text", "中文", "--silence-if-empty", "-o", str(tmp_path / "a.wav")])
    samples, sample_rate = soundfile.read(tmp_path / "a.wav")
    assert len(samples) == sample_rate / 4 and not samples.any()
    assert capsys.readouterr().err.startswith("warning: nothing to speak")
