"""The process that runs one fit: `python -m voiceloop.studio.fit_worker JOB_FILE`.

It writes a `FitMessage` on each line of standard output, and its log to standard error.
"""

import json
import logging
import os
import sys
import time
from pathlib import Path
from typing import TextIO

import msgspec

from voiceloop.corpora.errors import RejectedRecordingsError
from voiceloop.fitting.api import fit_speaker
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.progress import ProgressEvent
from voiceloop.runtime.telemetry import disable_telemetry
from voiceloop.studio.fit_messages import (
    ErrorMessage,
    FitJob,
    FitMessage,
    ProgressMessage,
    ResultMessage,
)

_MIN_EVENT_INTERVAL_SECONDS = 1  # the page polls no faster


class _MessageWriter:
    def __init__(self, output: TextIO) -> None:
        self._output, self._last_event_time = output, 0.0

    def write_message(self, message: FitMessage) -> None:
        # A file name that is not valid Unicode has surrogates, which msgspec cannot decode.
        line = json.dumps(msgspec.to_builtins(message), ensure_ascii=False)
        self._output.write(f"{line}\n")
        self._output.flush()

    def write_event(self, event: ProgressEvent) -> None:
        now = time.time()
        is_boundary = event.is_final or not event.completed
        if is_boundary or now - self._last_event_time >= _MIN_EVENT_INTERVAL_SECONDS:
            self._last_event_time = now
            self.write_message(ProgressMessage(timestamp=now, event=event))


def _run_job(job: FitJob, writer: _MessageWriter) -> ResultMessage | ErrorMessage:
    try:
        result = fit_speaker(
            job.recording_directory,
            name=job.name,
            language=job.language,
            progress=writer.write_event,
            settings=job.settings,
        )
        voice_path, verdict = Path(job.voice_path), result.verdict
        with write_atomically(voice_path.with_suffix(".html")) as report_path:
            report_path.write_text(verdict.render_page(), encoding="utf-8")
        result.voice.save(voice_path)
    except RejectedRecordingsError as error:
        return ErrorMessage(message=error.summary, rejects=error.rejects)
    except (VoiceLoopError, OSError) as error:
        return ErrorMessage(message=str(error))
    return ResultMessage(
        name=job.name,
        summary=verdict.summary,
        rejects=list(verdict.rejects),
        language=result.voice.language,
        is_language_detected=job.language is None,
    )


def main() -> None:
    disable_telemetry()
    logging.basicConfig()
    logging.getLogger("voiceloop").setLevel(logging.INFO)
    job_path = Path(sys.argv[1])
    job = msgspec.convert(json.loads(job_path.read_bytes()), FitJob)
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace") as output:
        os.dup2(2, 1)  # what a library prints goes to the log
        writer = _MessageWriter(output)
        writer.write_message(_run_job(job, writer))
    job_path.unlink()


if __name__ == "__main__":
    main()
