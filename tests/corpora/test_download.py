import hashlib
import random
import shutil
from types import SimpleNamespace

import pytest

from voiceloop.corpora.download import download_file, get_download_path
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.progress import send_progress_to

CONTENT = random.Random(0).randbytes(4_000_000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(server):
    server.files["corpus.zip"] = CONTENT
    return f"{server.url}/corpus.zip"


def test_file_is_downloaded_once_with_progress(server, url, cache_directory):
    events = []
    with send_progress_to(events.append):
        path = download_file(url, SHA256)
    assert path.read_bytes() == CONTENT and path.is_relative_to(cache_directory)
    assert download_file(url, SHA256.upper()) == path
    assert len(server.request_headers) == 1
    assert events[-1].task == "corpus.zip"
    assert events[-1].completed == events[-1].total == len(CONTENT)


def test_dropped_connections_resume_while_they_make_progress(server, url):
    server.faults = ["drop", "drop", 503, "drop", "drop"]
    assert download_file(url, SHA256).read_bytes() == CONTENT
    assert int(server.request_headers[-1]["Range"][6:-1]) > 0.9 * len(CONTENT)


def test_download_restarts_if_server_lacks_ranges(server, url):
    server.faults, server.supports_ranges = ["drop"], False
    assert download_file(url, SHA256).read_bytes() == CONTENT


def test_next_run_resumes_failed_download(server, url):
    server.faults = ["drop", 503, 503]
    with pytest.raises(VoiceLoopError, match=r"HTTP 503.*run again to resume"):
        download_file(url, SHA256)
    assert download_file(url, SHA256).read_bytes() == CONTENT
    assert "Range" in server.request_headers[-1]


def test_complete_partial_file_is_accepted(url):
    path = download_file(url, SHA256)
    path.rename(path.with_name(".partial"))
    assert download_file(url, SHA256).read_bytes() == CONTENT


def test_wrong_checksum_leaves_no_file(server, url):
    server.files["corpus.zip"] = b"<html>Please log in</html>"
    with pytest.raises(VoiceLoopError, match=f"not {SHA256}"):
        download_file(url, SHA256)
    assert not get_download_path(url, SHA256).exists()
    server.files["corpus.zip"] = CONTENT
    assert download_file(url, SHA256).read_bytes() == CONTENT


def test_missing_file_is_not_retried(server):
    with pytest.raises(VoiceLoopError, match="HTTP 404"):
        download_file(f"{server.url}/missing.zip", SHA256)
    assert len(server.request_headers) == 1


def test_credentials_do_not_follow_redirect_to_another_server(server, url, start_server):
    gateway = start_server()
    gateway.credentials, gateway.redirects = "me:secret", {"corpus.zip": url}
    path = download_file(f"{gateway.url}/corpus.zip", SHA256, ("me", "secret"))
    assert path.read_bytes() == CONTENT
    assert "Authorization" not in server.request_headers[0]


def test_credentials_in_url_are_refused_and_not_echoed(server, url):
    with pytest.raises(VoiceLoopError, match="holds a login") as error:
        download_file(url.replace("//", "//me:secret@"), SHA256)
    assert "secret" not in str(error.value) and not server.request_headers


def test_malformed_checksum_is_refused_before_downloading(server, url):
    with pytest.raises(VoiceLoopError, match="SHA-256 or MD5"):
        download_file(url, "abc")
    assert not server.request_headers


def test_download_is_refused_without_space_to_extract_it(url, monkeypatch):
    usage = SimpleNamespace(free=2 * len(CONTENT) - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(VoiceLoopError, match=r"needs .* GB.*VOICELOOP_CACHE"):
        download_file(url, SHA256)
    assert not any(path.stat().st_size for path in get_download_path(url, SHA256).parent.iterdir())
    usage.free += 1
    assert download_file(url, SHA256).read_bytes() == CONTENT
