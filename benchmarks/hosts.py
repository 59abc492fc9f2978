"""The programs that run Piper voices, each behind one interface, for benchmarks and tests."""

import asyncio
import base64
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceloop.corpora.demo import load_piper_voice

# From `npm install --no-save onnxruntime-web` in the repository.
WEB_RUNTIME_DIRECTORY = Path(__file__).parents[1] / "node_modules/onnxruntime-web/dist"

_START_TIMEOUT_SECONDS = 120
_LOAD_MODEL_SCRIPT = """async () => {
  window.ort = await import("/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = 1;
  window.session = await ort.InferenceSession.create("/model.onnx");
}"""
_RUN_MODEL_SCRIPT = """async ([ids, scales]) => {
  const start = performance.now();
  const results = await session.run({
    input: new ort.Tensor("int64", ids.map(BigInt), [1, ids.length]),
    input_lengths: new ort.Tensor("int64", [BigInt(ids.length)]),
    scales: new ort.Tensor("float32", scales),
  });
  const seconds = (performance.now() - start) / 1000;
  return [new Uint8Array(results.output.data.slice().buffer).toBase64(), seconds];
}"""


class HostAudio(NamedTuple):
    samples: np.ndarray
    sample_rate: int
    elapsed_seconds: float


type HostSpeaker = Callable[[str, float], HostAudio]  # takes a text and a length scale


@contextmanager
def open_piper(model_path: Path) -> Iterator[HostSpeaker]:
    """Run `model_path` in Piper's library, on one thread."""
    from piper_tts import SynthesisConfig

    voice = load_piper_voice(model_path)

    def speak_text(text: str, length_scale: float) -> HostAudio:
        start_time = time.perf_counter()
        chunks = voice.synthesize(text, SynthesisConfig(length_scale=length_scale))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        return HostAudio(samples, voice.config.sample_rate, time.perf_counter() - start_time)

    yield speak_text


@contextmanager
def open_sherpa(model_path: Path) -> Iterator[HostSpeaker]:
    """Run `model_path` in sherpa-onnx. It has no espeak since 2.0, so Piper's gives phonemes."""
    import sherpa_onnx

    phonemize = load_piper_voice(model_path).phonemize
    tokens_path = model_path.with_suffix(".tokens.txt")
    model = sherpa_onnx.OfflineTtsVitsModelConfig(model=str(model_path), tokens=str(tokens_path))
    engine = sherpa_onnx.OfflineTts(
        sherpa_onnx.OfflineTtsConfig(model=sherpa_onnx.OfflineTtsModelConfig(vits=model))
    )

    def speak_text(text: str, length_scale: float) -> HostAudio:
        start_time = time.perf_counter()
        config = sherpa_onnx.GenerationConfig()
        config.speed = 1 / length_scale
        config.phoneme_codepoints = [list(map(ord, phonemes)) for phonemes in phonemize(text)]
        audio = engine.generate(text, config)
        samples = np.array(audio.samples, np.float32)
        return HostAudio(samples, audio.sample_rate, time.perf_counter() - start_time)

    yield speak_text


@contextmanager
def open_wyoming(model_path: Path) -> Iterator[HostSpeaker]:
    """Run `model_path` in wyoming-piper, the server of Home Assistant's add-on.

    The length scale is an option of its process, so each one starts a server.
    """
    servers: dict[float, subprocess.Popen[bytes]] = {}
    with tempfile.TemporaryDirectory() as directory:

        def speak_text(text: str, length_scale: float) -> HostAudio:
            socket_path = Path(directory, str(length_scale))
            if length_scale not in servers:
                servers[length_scale] = subprocess.Popen(
                    [
                        *(sys.executable, "-m", "wyoming_piper", "--uri", f"unix://{socket_path}"),
                        *("--voice", model_path.stem, "--data-dir", model_path.parent),
                        *("--length-scale", str(length_scale)),
                    ]
                )
            deadline = time.monotonic() + _START_TIMEOUT_SECONDS
            while not socket_path.exists():
                if servers[length_scale].poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"wyoming-piper did not start with {model_path}")
                time.sleep(0.05)
            return asyncio.run(_request_wyoming_audio(socket_path, text))

        try:
            yield speak_text
        finally:
            for server in servers.values():
                server.kill()
                server.wait()


async def _request_wyoming_audio(socket_path: Path, text: str) -> HostAudio:
    from wyoming.audio import AudioChunk, AudioStop
    from wyoming.client import AsyncUnixClient
    from wyoming.tts import Synthesize

    start_time, chunks = time.perf_counter(), []
    async with AsyncUnixClient(socket_path) as client:
        await client.write_event(Synthesize(text).event())
        while (event := await client.read_event()) and not AudioStop.is_type(event.type):
            if AudioChunk.is_type(event.type):
                chunks.append(AudioChunk.from_event(event))
    samples = np.frombuffer(b"".join(chunk.audio for chunk in chunks), "<i2") / np.float32(32768)
    return HostAudio(samples, chunks[0].rate, time.perf_counter() - start_time)


class _QuietRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def _serve_model(model_path: Path) -> Iterator[str]:
    """Serve `model_path` as model.onnx beside onnxruntime-web, and yield their directory's URL."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "model.onnx").symlink_to(model_path.resolve())
        for path in WEB_RUNTIME_DIRECTORY.iterdir():
            Path(directory, path.name).symlink_to(path)
        handler = partial(_QuietRequestHandler, directory=directory)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/"
            finally:
                server.shutdown()


@contextmanager
def open_chromium(model_path: Path) -> Iterator[HostSpeaker]:
    """Run `model_path` in onnxruntime-web on one thread. Piper's library gives the symbol ids."""
    from playwright.sync_api import sync_playwright

    voice = load_piper_voice(model_path)
    with _serve_model(model_path) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.evaluate(_LOAD_MODEL_SCRIPT)

        def speak_text(text: str, length_scale: float) -> HostAudio:
            scales = [voice.config.noise_scale, length_scale, voice.config.noise_w_scale]
            results = [
                page.evaluate(_RUN_MODEL_SCRIPT, [voice.phonemes_to_ids(phonemes), scales])
                for phonemes in voice.phonemize(text)
            ]
            samples = np.frombuffer(b"".join(base64.b64decode(data) for data, _ in results), "<f4")
            return HostAudio(samples, voice.config.sample_rate, sum(time for _, time in results))

        yield speak_text


HOSTS: dict[str, Callable[[Path], AbstractContextManager[HostSpeaker]]] = {
    "piper": open_piper,
    "wyoming": open_wyoming,
    "sherpa": open_sherpa,
    "chromium": open_chromium,
}
