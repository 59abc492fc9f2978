"""The shipped configuration in a private Speech Dispatcher, whose audio player is a stub."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import soundfile

MODULE_CONFIG = Path(__file__).parents[2] / "integrations/speech-dispatcher/voiceloop-generic.conf"
TIMEOUT_SECONDS = 120
FALLBACK_CONFIG = """GenericExecuteSynth "printf %s \\'$DATA\\' >$HOMEDIR/fallback.txt"
AddVoice "en" "MALE1" "fallback"
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("speech-dispatcher") and shutil.which("spd-say")),
        reason="needs Speech Dispatcher",
    ),
]


class SpeechDispatcher:
    def __init__(self, server, home, environment):
        self.server, self.home, self.environment = server, home, environment

    def count_running_modules(self):
        """Skip zombies: the server calls `waitpid` once, and a module may not have exited yet."""
        count = 0
        for module in self.server.children():
            with suppress(psutil.NoSuchProcess):
                count += module.status() != psutil.STATUS_ZOMBIE
        return count

    def start_message(self, *arguments):
        command = ["spd-say", "--wait", "-o", "voiceloop-generic", *arguments]
        return subprocess.Popen(command, env=self.environment)

    def speak_message(self, *arguments):
        """Return the samples that the player received."""
        (self.home / "played.wav").unlink(missing_ok=True)
        assert self.start_message(*arguments).wait(TIMEOUT_SECONDS) == 0
        return soundfile.read(io.BytesIO((self.home / "played.wav").read_bytes()))[0]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def start_dispatcher(commands):
    """Run a server whose PATH has a script for each of `commands`, and one for `voiceloop`."""
    with tempfile.TemporaryDirectory() as name:  # a socket's path must be short
        home = Path(name)
        modules_directory = home / "speech-dispatcher/modules"
        modules_directory.mkdir(parents=True)
        shutil.copy(MODULE_CONFIG, modules_directory)
        (modules_directory / "fallback.conf").write_text(FALLBACK_CONFIG)
        (modules_directory.parent / "speechd.conf").write_text(
            'AudioOutputMethod "alsa"\nAudioALSADevice "null"\nDefaultVolume 100\n'
            'AddModule "voiceloop-generic" "sd_generic" "voiceloop-generic.conf"\n'
            'AddModule "fallback" "sd_generic" "fallback.conf"\nDefaultModule fallback\n'
            "DisableAutoSpawn\n"
        )
        programs = {"voiceloop": f'{sys.executable} -m voiceloop "$@"'} | commands
        for program, command_line in programs.items():
            (home / program).write_text(f"#!/bin/sh\nexec {command_line}\n")
            (home / program).chmod(0o755)
        variables = "HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"
        environment = os.environ | dict.fromkeys(variables, name)
        environment["PATH"] = f"{home}:{environment['PATH']}"
        environment["SPEECHD_ADDRESS"] = f"unix_socket:{home}/socket"
        command = ["speech-dispatcher", "-s", "-t", "0", "-c", "unix_socket", "-S", home / "socket"]
        with psutil.Popen(command, env=environment) as server:
            try:
                wait_until((home / "socket").exists)
                subprocess.run(
                    ["spd-say", "-O"], env=environment, check=True
                )  # waits for the modules
                yield SpeechDispatcher(server, home, environment)
            finally:
                server.terminate()


@pytest.fixture(scope="module")
def dispatcher():
    with start_dispatcher({"aplay": 'cat >"$HOME/played.wav"'}) as dispatcher:
        yield dispatcher


def test_shell_syntax_is_not_interpreted(dispatcher, voice):
    text = "Dr. Lee's café: `echo no` $(echo no) costs £5. Go."
    played = dispatcher.speak_message("-l", "en-AU", "-t", "female1", text)
    assert played == pytest.approx(voice.speak(text, "slt").samples, abs=1e-4)


def test_german_desktop_keeps_non_ascii_characters(dispatcher, voice):
    text = "It’s a café, for €5."
    played = dispatcher.speak_message("-l", "de-DE", "-y", "slt", text)
    assert played == pytest.approx(voice.speak(text, "slt").samples, abs=1e-4)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("desktop_language", "text", "speaker", "language"),
    [
        ("de-DE", "Datei 3", "kerstin", "de"),
        ("en-GB", "The car is here.", "emma", "en-gb"),
        ("en-US", "Die Datei wurde nicht gefunden, und das ist schade.", "michael", "de"),
        ("de", "The file that you asked for was not found.", "kerstin", "en-us"),
        ("x$(exit)'", "File 3", "michael", "en-us"),
    ],
)
def test_text_or_desktop_gives_language(
    dispatcher, voice, desktop_language, text, speaker, language
):
    # When the language changes, Speech Dispatcher 0.11 selects the voice by type, and not by name.
    played = dispatcher.speak_message("-l", desktop_language, "-t", "male1", text)
    assert played == pytest.approx(voice.speak(text, speaker, language=language).samples, abs=1e-4)


def test_settings_reach_voice(dispatcher, voice):
    played = dispatcher.speak_message("-y", "bdl", "-r", "50", "-p", "-25", "-i", "0", "Go on.")
    expected = voice.speak("Go on.", "bdl", 2, -3, volume=-15).samples
    assert played == pytest.approx(expected, abs=1e-4)


def test_module_survives_text_without_words_and_names_character(dispatcher, voice):
    silence = dispatcher.speak_message("( )")
    assert len(silence) and not silence.any()
    expected = voice.speak("?", "slt").samples
    assert dispatcher.speak_message("-y", "slt", "-c", "?") == pytest.approx(expected, abs=1e-4)


def test_message_after_named_voice_gets_default_speaker(dispatcher, voice):
    # Speech Dispatcher 0.11 then passes freed memory as the voice, often the message's own text.
    for text in "It's", "We're here.":
        dispatcher.speak_message("-y", "slt", "-c", "?")
        assert dispatcher.speak_message(text) == pytest.approx(voice.speak(text).samples, abs=1e-4)


def test_module_survives_cancelled_message(dispatcher):
    (played_path := dispatcher.home / "played.wav").unlink(missing_ok=True)
    client = dispatcher.start_message("We go on and on. " * 200)
    try:
        wait_until(lambda: played_path.exists() and played_path.stat().st_size)
        subprocess.run(["spd-say", "--cancel"], env=dispatcher.environment, check=True)
        client.wait(TIMEOUT_SECONDS)
    finally:
        client.kill()
    assert dispatcher.speak_message("Go.").any()


@pytest.mark.parametrize(
    "commands",
    [{"aplay": "uninstalled-player"}, {"aplay": "cat >/dev/null", "voiceloop": "false"}],
    ids=["no player", "synthesis fails"],
)
def test_failure_falls_back_to_other_module(commands):
    with start_dispatcher(commands) as dispatcher:
        module_count = dispatcher.count_running_modules()
        with dispatcher.start_message("First") as client:  # it gets no end event
            try:
                wait_until(lambda: dispatcher.count_running_modules() < module_count)
            finally:
                client.kill()
        assert dispatcher.start_message("Second").wait(TIMEOUT_SECONDS) == 0
        assert (dispatcher.home / "fallback.txt").read_text() == "Second"
