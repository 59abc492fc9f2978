import pytest

from voiceloop.corpora.folder.reader import read_corpus_directory
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.paths import CORPUS_DIRECTORY, PHONES_PATH
from voiceloop.dataset.phonemize import phonemize_corpus


@pytest.fixture(scope="session")
def prepare_corpus():
    """Return a function that ingests and phonemizes a directory of clips into a project."""

    def prepare_project_corpus(source_directory, project):
        manifest = read_corpus_directory(source_directory)
        ingest_recordings(manifest, project / CORPUS_DIRECTORY, ResultCache(project / "ingested"))
        corpus = StoredCorpus(project / CORPUS_DIRECTORY)
        phonemize_corpus(corpus, project / PHONES_PATH, "en-us")
        return corpus

    return prepare_project_corpus
