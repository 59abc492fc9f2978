import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from voiceloop import VoiceLoopError
from voiceloop.data.speech_cache import SpeechCache

KEYS = [f"{index:032x}" for index in range(30)]
VALUE = bytes(90_000)


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELOOP_CACHE", str(tmp_path))
    monkeypatch.setenv("VOICELOOP_SPEECH_CACHE_MB", "1")
    return tmp_path / "speech"


def count_hits(keys):
    cache, hit_count = SpeechCache(), 0
    for key in keys:
        if cache.read_entry(key) == VALUE:
            hit_count += 1
        else:
            cache.write_entry(key, VALUE)
    return hit_count


def test_directory_and_entries_are_private(cache_directory):
    cache_directory.mkdir(0o755)
    count_hits(KEYS[:1])
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (cache_directory, cache_directory / KEYS[0])
    ]
    assert modes == [0o700, 0o600]


@pytest.mark.parametrize("length", [0, 3, 4, 5000])
def test_truncated_entry_is_replaced(cache_directory, length):
    count_hits(KEYS[:1])
    path = cache_directory / KEYS[0]
    path.write_bytes(path.read_bytes()[:length])
    assert SpeechCache().read_entry(KEYS[0]) is None
    assert [count_hits(KEYS[:1]), count_hits(KEYS[:1])] == [0, 1]


def test_book_over_the_limit_keeps_its_start_and_evicts_older_books(cache_directory):
    count_hits(KEYS[20:])
    count_hits(KEYS[:20])
    assert sum(path.stat().st_size for path in cache_directory.iterdir()) <= 10**6
    assert not any((cache_directory / key).exists() for key in KEYS[20:])
    assert count_hits(KEYS[:20]) >= 10


def test_concurrent_runs_read_only_whole_entries(caplog):
    def read_and_write(_):
        cache = SpeechCache()
        for key in KEYS:
            assert cache.read_entry(key) in (None, key.encode() * 3000)
            cache.write_entry(key, key.encode() * 3000)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(read_and_write, range(8)))
    assert not caplog.text


def test_unusable_directory_gives_one_warning(cache_directory, caplog):
    cache_directory.write_text("a file")
    assert count_hits(KEYS[:2] * 2) == 0
    assert caplog.text.count("VOICELOOP_CACHE") == 1


def test_limit_is_validated_and_zero_disables(cache_directory, monkeypatch):
    monkeypatch.setenv("VOICELOOP_SPEECH_CACHE_MB", "0")
    assert count_hits(KEYS[:1] * 2) == 0 and not cache_directory.exists()
    monkeypatch.setenv("VOICELOOP_SPEECH_CACHE_MB", "5GB")
    with pytest.raises(VoiceLoopError, match="5GB"):
        SpeechCache()
