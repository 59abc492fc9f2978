import pytest

from voiceloop.corpora.folder.reader import read_corpus_directory


@pytest.fixture
def read_entries(tmp_path):
    """Return a function that fills a directory named `me`, and lists it.

    It takes audio file names joined by `|`, and other files' contents by name. It returns
    `{"speaker/id": text or rejection reason}`, with `(text, file, start, end)` for a span.
    """

    def write_and_list(audio_names, texts):
        for name, content in (dict.fromkeys(audio_names.split("|"), "") | texts).items():
            path = tmp_path / "me" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        manifest = read_corpus_directory(tmp_path / "me")
        entries = {
            clip.key: (clip.text, clip.audio.name, *clip.span) if clip.span else clip.text
            for clip in manifest.utterances
        }
        entries |= {f"{reject.speaker}/{reject.id}": reject.reason for reject in manifest.rejects}
        assert len(entries) == len(manifest.utterances) + len(manifest.rejects)
        return entries

    return write_and_list
