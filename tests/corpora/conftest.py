"""Archives in the published corpora's layouts, and a local server to download them from."""

import base64
import hashlib
import io
import tarfile
import tempfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile


class FileServer(ThreadingHTTPServer):
    """Serves `files` by name. Each of `faults` fails one request: "drop", or a status code."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), FileRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.redirects, self.faults, self.request_headers = {}, {}, [], []
        self.credentials, self.supports_ranges = None, True


class FileRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        server.request_headers.append(dict(self.headers))
        fault = server.faults.pop(0) if server.faults else None
        if server.credentials:
            token = base64.b64encode(server.credentials.encode()).decode()
            if self.headers["Authorization"] != f"Basic {token}":
                return self.send_head(401)
        if name in server.redirects:
            return self.send_head(302, Location=server.redirects[name])
        if isinstance(fault, int) or name not in server.files:
            return self.send_head(fault or 404)
        body, status = server.files[name], 200
        if server.supports_ranges and self.headers["Range"]:
            body = body[int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) :]
            status = 206 if body else 416
        self.send_head(status, len(body))
        self.wfile.write(body[: len(body) // 2] if fault == "drop" else body)

    def send_head(self, status, content_length=0, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": content_length, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    """Set an empty user cache, for this process and its subprocesses."""
    monkeypatch.setenv("VOICELOOP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def temporary_root(tmp_path, monkeypatch):
    """Set an empty system temporary directory, for this process and its subprocesses."""
    (directory := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    return directory


@pytest.fixture
def start_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("voiceloop.corpora.download._RETRY_DELAYS_SECONDS", (0, 0))
    servers = []

    def start_file_server():
        servers.append(FileServer())
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    yield start_file_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server, cache_directory):
    return start_server()


@pytest.fixture
def make_archive():
    """Return `make_archive(name, {path: bytes})`, which gives the bytes of such an archive."""

    def pack_files(name, files):
        buffer = io.BytesIO()
        if name.endswith(".zip"):
            with zipfile.ZipFile(buffer, "w") as archive:
                for path, content in files.items():
                    archive.writestr(path, content)
        else:
            with tarfile.open(fileobj=buffer, mode="w:bz2" if "bz2" in name else "w:gz") as archive:
                for path, content in files.items():
                    member = tarfile.TarInfo(path)
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()

    return pack_files


def encode_audio(audio_path, audio_format="WAV"):
    buffer = io.BytesIO()
    samples, sample_rate = soundfile.read(audio_path) if audio_path else (np.zeros(160), 16_000)
    soundfile.write(buffer, samples, sample_rate, format=audio_format)
    return buffer.getvalue()


def iter_clip_files(corpus, speaker, clip_id, text, audio_path):
    """Yield the download's name, the path in it and the content of each file of one clip."""
    line, wav = f"{text}\n".encode(), encode_audio(audio_path)
    if corpus == "vctk":
        archive, flac = "VCTK-Corpus-0.92.zip", encode_audio(audio_path, "FLAC")
        yield archive, f"txt/{speaker}/{clip_id}.txt", line
        for microphone in "mic1", "mic2":
            yield archive, f"wav48_silence_trimmed/{speaker}/{clip_id}_{microphone}.flac", flac
    elif corpus == "blizzard":
        yield "wavn.tgz", f"wavn/{clip_id}.wav", wav
        yield "prompts.data", "", f'( {clip_id} "{text} " )\n'.encode()
    elif corpus == "arctic":
        root = f"cmu_us_{speaker}_arctic"
        yield f"{root}.tar.bz2", f"{root}/wav/{clip_id}.wav", wav
        yield f"{root}.tar.bz2", f"{root}/etc/txt.done.data", f'( {clip_id} "{text}" )\n'.encode()
    elif corpus == "ljspeech":
        root, row = "LJSpeech-1.1", f"{clip_id}|{text.upper()}|".encode() + line
        yield f"{root}.tar.bz2", f"{root}/wavs/{clip_id}.wav", wav
        yield f"{root}.tar.bz2", f"{root}/metadata.csv", row
    elif corpus == "librispeech":
        chapter, row = clip_id.rpartition("-")[0], f"{clip_id} ".encode() + line.upper()
        directory = f"LibriSpeech/dev-clean/{chapter.replace('-', '/')}"
        yield "dev-clean.tar.gz", f"{directory}/{clip_id}.flac", encode_audio(audio_path, "FLAC")
        yield "dev-clean.tar.gz", f"{directory}/{chapter}.trans.txt", row
    else:
        stem = f"LibriTTS/dev-clean/{speaker}/{clip_id.split('_')[1]}/{clip_id}"
        yield "dev-clean.tar.gz", f"{stem}.wav", wav
        yield "dev-clean.tar.gz", f"{stem}.normalized.txt", line
        yield "dev-clean.tar.gz", f"{stem}.original.txt", line.upper()


@pytest.fixture
def publish_corpus(server, make_archive, monkeypatch):
    """Return `publish_corpus(corpus, clips)`, which serves a release and returns its options.

    A clip is (speaker, id, text, audio path or None), with ids in the corpus's own format. For
    blizzard the server requires credentials, which are put in the environment.
    """

    def serve_corpus(corpus, clips):
        downloads = defaultdict(lambda: defaultdict(bytes))
        for clip in clips:
            for name, path, content in iter_clip_files(corpus, *clip):
                downloads[name][path] += content
        checksums = {}
        for name, files in downloads.items():
            server.files[name] = files.get("") or make_archive(name, files)
            algorithm = "md5" if corpus == "blizzard" else "sha256"
            checksums[name] = hashlib.new(algorithm, server.files[name]).hexdigest()
        if corpus == "blizzard":
            server.credentials = "nancy:sécret"
            monkeypatch.setenv("BLIZZARD_USER", "nancy")
            monkeypatch.setenv("BLIZZARD_PASSWORD", "sécret")
            md5s = {"audio_md5": checksums["wavn.tgz"], "prompts_md5": checksums["prompts.data"]}
            return {"url": server.url, **md5s}
        if corpus == "arctic":
            by_speaker = {name.split("_")[2]: checksum for name, checksum in checksums.items()}
            return {"url": server.url, "sha256": by_speaker}
        ((name, checksum),) = checksums.items()
        if corpus in ("librispeech", "libritts"):
            return {"url": server.url, "sha256": {"dev-clean": checksum}}
        return {"url": f"{server.url}/{name}", "sha256": checksum}

    return serve_corpus
