"""`voiceloop serve` beside Piper's HTTP server, then in a soak test. Needs Linux and Flask."""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from wyoming.event import read_event, write_event
from wyoming.tts import SynthesizeChunk, SynthesizeStart, SynthesizeStop

from benchmarks.workloads import PAGE_PATH
from voiceloop.corpora.demo import download_piper_voice

_HOST = "127.0.0.1"
_TIMEOUT_SECONDS = 120
_WAV_HEADER_BYTES = 44
_FORMATS = "mp3", "opus", "aac", "flac", "wav", "pcm", "wyoming"
_DISCONNECT_FRACTION = 0.25  # of the soak test's requests
_SENTENCES = PAGE_PATH.read_text(encoding="utf-8").splitlines()


@dataclass(frozen=True)
class ServerProcess:
    process: psutil.Process
    port: int
    wyoming_port: int | None  # Piper has none
    log_path: Path

    @property
    def processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def get_memory_mb(self) -> float:
        return sum(process.memory_info().rss for process in self.processes) / 2**20

    def get_cpu_seconds(self) -> list[float]:
        """Return each process's CPU time, the main process first."""
        return [sum(process.cpu_times()[:2]) for process in self.processes]

    @contextmanager
    def post_text(self, text: str, audio_format: str) -> Iterator[HTTPConnection]:
        path, body = (
            "/v1/audio/speech",
            {"input": text, "response_format": audio_format, "stream": True},
        )
        if self.wyoming_port is None:
            path, body = "/synthesize", {"text": text}
        with closing(HTTPConnection(_HOST, self.port, _TIMEOUT_SECONDS)) as connection:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            yield connection


class ResponseTiming(NamedTuple):
    first_audio_seconds: float  # until the first sample arrived
    audio_seconds: float


def make_passage(index: int, sentence_count: int) -> str:
    return " ".join(
        _SENTENCES[(index + offset) % len(_SENTENCES)] for offset in range(sentence_count)
    )


def find_free_port() -> int:
    with socket.create_server((_HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def start_server(*arguments: object, wyoming: bool) -> Iterator[ServerProcess]:
    port, wyoming_port = find_free_port(), find_free_port() if wyoming else None
    arguments += ("--host", _HOST, "--port", port, *["--wyoming-port", wyoming_port] * wyoming)
    command = [sys.executable, "-m", *map(str, arguments)]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "VOICELOOP_API_KEY": ""}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=log
        ) as process,
    ):
        try:
            server = ServerProcess(psutil.Process(process.pid), port, wyoming_port, Path(log.name))
            deadline = time.monotonic() + _TIMEOUT_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(ConnectionRefusedError):
                    fetch_speech(server, "Hello.")
                    break
                time.sleep(0.2)
            else:
                sys.exit(f"{arguments[0]} did not start:\n{server.log_path.read_text()}")
            yield server
        finally:
            process.kill()


def fetch_speech(server: ServerProcess, text: str) -> ResponseTiming:
    start = time.perf_counter()
    with server.post_text(text, "wav") as connection:
        response = connection.getresponse()
        if response.status != 200:
            raise HTTPException(f"status {response.status}")
        wav = response.read(_WAV_HEADER_BYTES + 2)
        first_audio_seconds = time.perf_counter() - start
        wav += response.read()
    return ResponseTiming(
        first_audio_seconds, (len(wav) - _WAV_HEADER_BYTES) / int.from_bytes(wav[28:32], "little")
    )


def measure_speed(server: ServerProcess, options: argparse.Namespace) -> dict[str, float]:
    results = {}
    for name, count in ("a sentence", 1), ("3 sentences", 3):
        replies = [fetch_speech(server, make_passage(n, count)) for n in range(options.repeats)]
        results[f"First audio, {name}, ms"] = 1000 * median(
            reply.first_audio_seconds for reply in replies
        )

    def run_client(index: int) -> list[ResponseTiming]:
        replies: list[ResponseTiming] = []
        while time.perf_counter() < start + options.load_seconds:
            replies.append(fetch_speech(server, make_passage(5 * index + 3 * len(replies), 3)))
        return replies

    initial_cpu_seconds, start = server.get_cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(8) as threads:
        replies = [reply for batch in threads.map(run_client, range(8)) for reply in batch]
    elapsed, audio = time.perf_counter() - start, sum(reply.audio_seconds for reply in replies)
    cpu_seconds = [
        end - begin
        for end, begin in zip(server.get_cpu_seconds(), initial_cpu_seconds, strict=True)
    ]
    return results | {
        "First audio, 8 clients, ms": 1000 * median(reply.first_audio_seconds for reply in replies),
        "Audio seconds a second, 8 clients": audio / elapsed,
        "Audio seconds per CPU second": audio / sum(cpu_seconds),
        "CPU time in the main process, %": 100 * cpu_seconds[0] / sum(cpu_seconds),
        "Memory, MB": server.get_memory_mb(),
    }


def request_over_http(
    server: ServerProcess, text: str, audio_format: str, disconnects: bool, disconnects_early: bool
) -> None:
    with server.post_text(text, audio_format) as connection:
        if disconnects and disconnects_early:
            return
        with connection.getresponse() as response:
            if response.status != 200:
                raise HTTPException(f"status {response.status}")
            if len(response.read(1000) if disconnects else response.read()) < 1000:
                raise HTTPException("no audio")


def request_over_wyoming(
    server: ServerProcess, text: str, disconnects: bool, disconnects_early: bool
) -> None:
    chunks = [SynthesizeChunk(f"{word} ") for word in text.split()]
    with (
        socket.create_connection((_HOST, server.wyoming_port), _TIMEOUT_SECONDS) as connection,
        connection.makefile("wb") as messages,
        connection.makefile("rb") as replies,
    ):
        for message in SynthesizeStart(), *chunks:
            write_event(message.event(), messages)
        if disconnects and disconnects_early:
            return
        write_event(SynthesizeStop().event(), messages)
        while (event := read_event(replies)) and event.type != "error":
            if event.type == ("audio-chunk" if disconnects else "synthesize-stopped"):
                return
        raise ConnectionError(event.data["code"] if event else "no end")


def run_soak_test(server: ServerProcess, client_count: int, seconds: float) -> bool:
    """Load `server` with `client_count` clients for `seconds`, and return whether none failed."""

    def run_client(index: int) -> Counter[str]:
        generator, outcomes = random.Random(index), Counter[str]()
        while time.monotonic() < end:
            # The number makes each text unique, so that an unbounded cache would show.
            text = make_passage(generator.randrange(1000), generator.randint(1, 4))
            text += f" That was {generator.randrange(10**5)}."
            audio_format, random_value = generator.choice(_FORMATS), generator.random()
            disconnects, disconnects_early = (
                random_value < _DISCONNECT_FRACTION,
                random_value < _DISCONNECT_FRACTION / 3,
            )
            try:
                if audio_format == "wyoming":
                    request_over_wyoming(server, text, disconnects, disconnects_early)
                else:
                    request_over_http(server, text, audio_format, disconnects, disconnects_early)
                outcomes["disconnected" if disconnects else "completed"] += 1
            except (HTTPException, OSError) as error:
                outcomes[f"failed as {audio_format} with {error!r}"] += 1
        return outcomes

    end, memory = time.monotonic() + seconds, []
    with ThreadPoolExecutor(client_count) as threads:
        futures = [threads.submit(run_client, index) for index in range(client_count)]
        for _ in range(100):
            wait(futures, seconds / 100)
            memory.append(server.get_memory_mb())
    outcomes = sum((future.result() for future in futures), Counter[str]())
    memory_medians = [median(memory[start : start + 20]) for start in range(0, 100, 20)]
    time.sleep(1)  # for the server to see the last client go
    with closing(HTTPConnection(_HOST, server.port, _TIMEOUT_SECONDS)) as connection:
        connection.request("GET", "/health")
        leftover_count = json.load(connection.getresponse())["requests"]
    log = server.log_path.read_text()
    failure_count = outcomes.total() - outcomes["completed"] - outcomes["disconnected"]
    print(f"\n{client_count} clients for {seconds:g} s: {dict(outcomes)}")
    print(
        f"Errors: {failure_count} (target 0). Requests left over: {leftover_count}. "
        f"Log: {log or 'empty'}"
    )
    print("Memory in each fifth of the time, MB:", *(f"{value:.0f}" for value in memory_medians))
    print(
        "Growth after the second fifth: "
        f"{memory_medians[-1] - memory_medians[1]:+.1f} MB (target: none)"
    )
    return not (failure_count or leftover_count or log)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="bundled")
    parser.add_argument("--cores", type=int, default=2, help="shared by a server and its clients")
    parser.add_argument("--repeats", type=int, default=15, help="of each first-audio request")
    parser.add_argument("--load-seconds", type=float, default=30, help="0 skips the comparison")
    parser.add_argument("--soak-seconds", type=float, default=300, help="0 skips the soak test")
    parser.add_argument("--soak-clients", type=int, default=32, choices=range(1, 49), metavar="N")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[: options.cores]
    os.sched_setaffinity(0, cores)
    os.environ["VOICELOOP_WORKERS"] = str(len(cores))
    with start_server("voiceloop", "serve", "--voice", options.voice, wyoming=True) as server:
        if options.load_seconds:
            voiceloop_results = measure_speed(server, options)
            model = download_piper_voice("ljspeech")
            with start_server("piper.http_server", "-m", model, wyoming=False) as piper:
                piper_results = measure_speed(piper, options)
            targets = {"First audio": "at most 0.25", "Audio seconds a second": "at least 4"}
            print(f"{'':36}{'VoiceLoop':>9}{'Piper':>9}{'ratio':>7}  target")
            for name, value in voiceloop_results.items():
                row = f"{value:9.1f}{piper_results[name]:9.1f}{value / piper_results[name]:7.2f}"
                print(f"{name:36}{row}  {targets.get(name.split(',')[0], '')}", flush=True)
        if options.soak_seconds and not run_soak_test(
            server, options.soak_clients, options.soak_seconds
        ):
            sys.exit(1)


if __name__ == "__main__":
    main()
