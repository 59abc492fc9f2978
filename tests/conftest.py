import os
from pathlib import Path

import pytest
from hypothesis import settings

import voiceloop

# Tests run in parallel processes, which must not each take every core. A test of parallel work
# sets VOICELOOP_WORKERS itself.
for variable in "VOICELOOP_WORKERS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
    os.environ.setdefault(variable, "1")

os.environ["TQDM_DISABLE"] = "1"  # whether a progress bar appears depends on the machine's load
os.environ["VOICELOOP_SPEECH_CACHE_MB"] = "0"  # the user's cache must not decide a result

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")

REPOSITORY_ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_directory():
    directory = REPOSITORY_ROOT.parent / "shared"
    if not (directory / "corpora").is_dir():
        pytest.skip("needs the real recordings and reference outputs in ../shared")
    return directory


@pytest.fixture(scope="session")
def voice():
    return voiceloop.Voice.load()


@pytest.fixture(scope="session")
def sentences():
    return (REPOSITORY_ROOT / "voiceloop/corpora/demo_sentences.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory, voice, sentences):
    """Return a directory with 90 seconds of the bundled voice's speech, which needs no download."""
    directory = tmp_path_factory.mktemp("tiny corpus é")
    for speaker in "bdl", "slt":
        (directory / speaker).mkdir()
        for index, text in enumerate(sentences[:14]):
            path = directory / speaker / f"{index:03}.wav"
            voice.speak(text, speaker, sample_rate=16_000).save(path)
            path.with_suffix(".txt").write_text(text)
    return directory


@pytest.fixture(scope="session")
def make_tiny_params():
    """Return a function that gives the params which shrink a recipe to a few seconds' work."""

    def make_params(recipe):
        changes = {"model.embedding": 16, "model.slots": 3, "training.batch": 8}
        changes |= {"phase1.steps": 4, "phase2.steps": 4, "vocoder.steps": 2}
        prefixed = {f"recipes.{recipe}.{key}": value for key, value in changes.items()}
        return {"recipe": recipe} | prefixed

    return make_params
