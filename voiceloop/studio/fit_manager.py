"""Running fits in a worker process, each with a numbered directory for its voice and its log."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec

from voiceloop.fitting.api import check_speaker_name
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import make_file_names
from voiceloop.runtime.subprocesses import start_supervised_process
from voiceloop.runtime.temporary_directories import remove_abandoned_directories
from voiceloop.server.limits import RequestError
from voiceloop.studio.fit_messages import (
    ErrorMessage,
    FitJob,
    FitMessage,
    ProgressMessage,
    ResultMessage,
    read_messages,
)
from voiceloop.studio.fit_progress import estimate_progress
from voiceloop.studio.inventory import check_fit_inputs, describe_rejects, remove_terminal_advice
from voiceloop.studio.recording_directory import RecordingDirectory, format_path
from voiceloop.text.language_codes import get_language_name

FIT_SETTINGS: dict[str, object] = {}  # overrides of the default settings of a fit

_JOB_FILE_NAME, _MESSAGES_FILE_NAME, _LOG_FILE_NAME = "job.json", "messages.jsonl", "fit.log"
_RETRY_ADVICE = "press “Make the voice” again."


class FitManager:
    """Runs one fit at a time on the recordings in `directory`, and lists the fitted voices.

    Attributes:
        revision: The number of times that a fit has started or ended.
    """

    def __init__(self, directory: RecordingDirectory) -> None:
        self.revision = 0
        self._directory, self._runs_directory = directory, directory.state_directory / "voices"
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._number, self._start_time = max(self._list_numbers(), default=0), 0.0
        self._final_status = {"state": "idle"}
        if self._get_path(self._number, _JOB_FILE_NAME).exists():
            message = f"The studio was stopped before it was ready: {_RETRY_ADVICE}"
            self._final_status = {"state": "failed", "message": message}
            remove_abandoned_directories()

    def start_fit(self, name: str) -> None:
        """Start fitting the speaker `name`. The fit outlives the page, but not the studio."""
        name = _validate_name(name)
        check_fit_inputs(self._directory, name)
        with self._lock:
            self._poll_process()
            if self._process:
                raise RequestError("a voice is being made already: wait, or stop it", status=409)
            self._number = number = max(self._list_numbers(), default=0) + 1
            job_path = self._get_path(number, _JOB_FILE_NAME)
            job = FitJob(
                recording_directory=str(self._directory.path),
                name=name,
                voice_path=str(self._get_path(number, f"{make_file_names([name])[0]}.vloop")),
                settings=FIT_SETTINGS,
                language=self._directory.language or None,
            )
            job_path.parent.mkdir(parents=True)
            job_path.write_text(json.dumps(msgspec.structs.asdict(job)))  # escapes surrogates
            command = [sys.executable, "-P", "-m", "voiceloop.studio.fit_worker", str(job_path)]
            with (
                self._get_path(number, _LOG_FILE_NAME).open("wb") as log,
                self._get_path(number, _MESSAGES_FILE_NAME).open("wb") as output,
            ):
                self._process = start_supervised_process(
                    command, Path.cwd(), os.environ, log, output
                )
            self._start_time = time.time()
            self.revision += 1

    def stop_fit(self) -> None:
        """Kill the fit, if one is running."""
        with self._lock:
            self._poll_process()
            if self._process:
                self._finish_run(self._process, {"state": "stopped"})

    def get_status(self) -> dict[str, Any]:
        """Return the `state` of the last fit, with its progress or its error `message`."""
        with self._lock:
            self._poll_process()
            if not self._process:
                return {"number": self._number, **self._final_status}
            messages = self._read_messages(self._number)
            events = [message for message in messages if isinstance(message, ProgressMessage)]
            progress = estimate_progress(events, self._start_time, time.time())
            return {"number": self._number, "state": "running", **asdict(progress)}

    def get_voice_path(self, number: int) -> Path:
        """Return the voice file of the fit `number`."""
        if not (path := self._find_voice(number)):
            raise RequestError(f"there is no voice number {number}: reload the page", status=404)
        return path

    def describe_voices(self) -> list[dict[str, Any]]:
        """Describe each finished voice, the newest first."""
        with self._lock:
            self._poll_process()
            numbers = set(self._list_numbers()) - ({self._number} if self._process else set())
        paths = {number: self._find_voice(number) for number in sorted(numbers, reverse=True)}
        return [self._describe_voice(number, path) for number, path in paths.items() if path]

    def _describe_voice(self, number: int, path: Path) -> dict[str, Any]:
        name, lines = path.stem, []
        match self._read_messages(number):
            case [*_, ResultMessage() as result]:
                name, lines = result.name, [result.summary]
                if result.language:
                    lines.append(_describe_language(result))
                if result.rejects:
                    lines += ["Left out:", *describe_rejects(self._directory, result.rejects)]
        created = path.stat().st_mtime
        return {"number": number, "name": name, "created": created, "verdict": "\n".join(lines)}

    def _poll_process(self) -> None:
        if not self._process or (exit_status := self._process.poll()) is None:
            return
        match self._read_messages(self._number):
            case [*_, ResultMessage()]:
                return self._finish_run(self._process, {"state": "done"})
            case [*_, ErrorMessage() as error]:
                message = self._describe_error(error)
            case _ if exit_status < 0:
                message = (
                    "It was ended from outside, perhaps for lack of memory. Close other programs, "
                    f"and {_RETRY_ADVICE}"
                )
            case _:
                log_path = format_path(self._get_path(self._number, _LOG_FILE_NAME))
                message = (
                    f"It ran into a fault in VoiceLoop: {_RETRY_ADVICE} If that fails too, report "
                    f"the fault with the file {log_path}"
                )
        self._finish_run(self._process, {"state": "failed", "message": message})

    def _describe_error(self, error: ErrorMessage) -> str:
        """Word `error` for the page: the cause, the files, and a step that the page offers."""
        cause = remove_terminal_advice(error.message)
        cause = cause[:1].upper() + cause[1:]
        if not error.rejects:
            return f"{cause}.\nYou can change the recordings in step 1. Then {_RETRY_ADVICE}"
        advice = f"In step 1, record these again or remove them, or add more. Then {_RETRY_ADVICE}"
        return "\n".join([f"{cause}:", *describe_rejects(self._directory, error.rejects), advice])

    def _finish_run(self, process: subprocess.Popen[bytes], status: dict[str, str]) -> None:
        with process:
            pass  # leaving the block kills the worker and its children, and waits for it
        remove_abandoned_directories()  # a killed fit leaves copies of the recordings
        self._get_path(self._number, _JOB_FILE_NAME).unlink(missing_ok=True)
        self._process, self._final_status = None, status
        self.revision += 1

    def _get_path(self, number: int, file_name: str = "") -> Path:
        return self._runs_directory / f"{number:03}" / file_name

    def _read_messages(self, number: int) -> list[FitMessage]:
        return read_messages(self._get_path(number, _MESSAGES_FILE_NAME))

    def _find_voice(self, number: int) -> Path | None:
        return next(self._get_path(number).glob("[!.]*.vloop"), None)  # not a partial file

    def _list_numbers(self) -> list[int]:
        return [int(path.name) for path in self._runs_directory.glob("*") if path.name.isdecimal()]


def _describe_language(result: ResultMessage) -> str:
    advice = " If that is wrong, choose the language in step 1, and make the voice again."
    return f"Language: {get_language_name(result.language)}.{advice * result.is_language_detected}"


def _validate_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .'’-]{0,39}", name := normalize("NFC", name.strip())):
        message = f"{name[:50]!r} cannot be a name: use 1 to 40 letters or digits"
        raise RequestError(message, "invalid_name")
    try:
        return check_speaker_name(name)
    except VoiceLoopError:
        message = (
            f"“{name}” is taken by a built-in speaker: choose another name, such as “{name} 2”"
        )
        raise RequestError(message, "invalid_name") from None
