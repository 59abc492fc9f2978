"""The studio's routes that speak with a voice, or download it."""

import io
import zipfile
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from voiceloop.cloning.api import clone_voice
from voiceloop.cloning.speech_selection import TooLittleSpeechError
from voiceloop.export.piper.files import build_piper_files
from voiceloop.server import limits
from voiceloop.server.limits import RequestError
from voiceloop.server.routing import make_left_out_headers, read_body
from voiceloop.studio.fit_manager import FitManager
from voiceloop.studio.recording_directory import RecordingDirectory
from voiceloop.synthesis.speech import Speech
from voiceloop.synthesis.voice import Voice
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

PRIVATE_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; media-src data:; img-src data:; "
    "frame-ancestors 'none'"
)
_BINARY_MEDIA_TYPE = "application/octet-stream"
_load_voice = lru_cache(1)(Voice.load)


class VoiceEndpoints:
    """Serves the voices of `fits`, and a clone of the recordings in `directory`."""

    def __init__(self, directory: RecordingDirectory, fits: FitManager) -> None:
        self._directory, self._fits = directory, fits
        self._get_clone = lru_cache(1)(self._clone_recordings)
        self.routes = [
            Route("/clone/speech", self._speak_with_clone, methods=["POST"]),
            Route("/voices/{number:int}", self._get_voice_file),
            Route("/voices/{number:int}/small", self._get_small_voice_file),
            Route("/voices/{number:int}/piper", self._get_piper_archive),
            Route("/voices/{number:int}/report", self._get_report),
            Route("/voices/{number:int}/speech", self._speak_with_voice, methods=["POST"]),
        ]

    def _get_voice_file(self, request: Request) -> Response:
        path = self._get_voice_path(request)
        return FileResponse(path, 200, PRIVATE_HEADERS, _BINARY_MEDIA_TYPE, filename=path.name)

    def _get_small_voice_file(self, request: Request) -> Response:
        voice_file = VoiceFile.read(path := self._get_voice_path(request))
        speakers = [voice_file.inference.speaker]
        with self._directory.create_temporary_path() as temporary_path:
            select_speakers(voice_file, speakers, keep_training_weights=False).write(temporary_path)
            return _make_download(temporary_path.read_bytes(), f"{path.stem}-small.vloop")

    def _get_piper_archive(self, request: Request) -> Response:
        path, buffer = self._get_voice_path(request), io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, data in build_piper_files(VoiceFile.read(path), None, path.stem).items():
                archive.writestr(name, data)
        return _make_download(buffer.getvalue(), f"{path.stem}-piper.zip")

    def _get_report(self, request: Request) -> Response:
        path = self._get_voice_path(request).with_suffix(".html")
        headers = PRIVATE_HEADERS | {"Content-Security-Policy": _REPORT_POLICY}
        return Response(path.read_bytes(), 200, headers, "text/html")

    async def _speak_with_voice(self, request: Request) -> Response:
        path, text = self._get_voice_path(request), await _read_text(request)
        speech = await run_in_threadpool(lambda: _load_voice(path).speak(text))
        return _make_speech_response(speech)

    async def _speak_with_clone(self, request: Request) -> Response:
        revision, text = self._directory.revision, await _read_text(request)
        speech = await run_in_threadpool(lambda: self._get_clone(revision).speak(text))
        return _make_speech_response(speech)

    def _clone_recordings(self, _revision: int) -> Voice:
        """The clone is a preview, and is never saved."""
        try:
            return clone_voice(
                self._directory.path, name="preview", language=self._directory.language or None
            )
        except TooLittleSpeechError:
            message = "there is too little clear speech so far: record another sentence or two"
            raise RequestError(message) from None

    def _get_voice_path(self, request: Request) -> Path:
        return self._fits.get_voice_path(request.path_params["number"])


async def _read_text(request: Request) -> str:
    text = (await read_body(request, limits.check_message_size)).decode(errors="replace")
    limits.check_text_length(len(text), limits.MAX_HTTP_CHARACTERS)
    return text


def _make_speech_response(speech: Speech) -> Response:
    headers = PRIVATE_HEADERS | make_left_out_headers(speech.left_out)
    return Response(speech.to_bytes(), 200, headers, "audio/wav")


def _make_download(data: bytes, file_name: str) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(file_name)}"}
    return Response(data, 200, PRIVATE_HEADERS | disposition, _BINARY_MEDIA_TYPE)
