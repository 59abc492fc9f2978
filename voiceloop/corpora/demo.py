"""A synthetic corpus for trying the pipeline: our sentences, spoken by two Piper voices."""

import json
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

import soundfile

from voiceloop.corpora.definition import CorpusDefinition, LocalCopy
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import get_user_cache_directory, write_atomically
from voiceloop.runtime.hugging_face import download_model_file
from voiceloop.runtime.onnx_sessions import onnxruntime, open_onnx_session
from voiceloop.runtime.parallel import map_in_parallel

if TYPE_CHECKING:
    from piper_tts import PiperVoice

_PIPER_REPOSITORY = "rhasspy/piper-voices"
_SENTENCES_PATH = Path(__file__).with_name("demo_sentences.txt")
_SPEAKERS = ("john", "ljspeech")
_SENTENCES_PER_JOB = 40  # each job loads and seeds a voice once


@dataclass(frozen=True, kw_only=True)
class DemoOptions:
    """`corpora.demo`. `sentences` is the count for each speaker, or None for all."""

    sentences: int | None = None

    def __post_init__(self) -> None:
        if self.sentences is not None and self.sentences < 1:
            raise ValueError("sentences must be at least 1, or null for all")


def list_demo_corpus(local_copy: LocalCopy | None, options: DemoOptions) -> CorpusManifest:
    """Synthesize `options.sentences` sentences into the cache. `local_copy` must be None."""
    if local_copy:
        raise VoiceLoopError(
            f"source {local_copy.path} holds files, but corpus is demo: set corpus to folder for "
            "your own recordings, or to the name of the published corpus that it is a copy of"
        )
    sentences = _SENTENCES_PATH.read_text(encoding="utf-8").splitlines()[: options.sentences]
    directory = get_user_cache_directory() / "demo" / compute_code_fingerprint(__name__)
    directory.mkdir(parents=True, exist_ok=True)
    all_utterances, jobs = [], []
    for speaker in _SPEAKERS:
        utterances = [
            Utterance(f"demo_{index:04}", speaker, text, directory / f"{speaker}_{index:04}.flac")
            for index, text in enumerate(sentences)
        ]
        pending_batches = [
            batch
            for batch in batched(utterances, _SENTENCES_PER_JOB, strict=False)
            if not all(utterance.audio.exists() for utterance in batch)
        ]
        if pending_batches:
            model_path = download_piper_voice(speaker)
            jobs += [(model_path, batch) for batch in pending_batches]
        all_utterances += utterances
    list(map_in_parallel(_synthesize_batch, jobs, len(jobs), "Piper reads the demo sentences"))
    return CorpusManifest(all_utterances, [])


def download_piper_voice(speaker: str) -> Path:
    """Return the model file of Piper's `en_US-<speaker>-medium`, with its config beside it."""
    file_name = f"en/en_US/{speaker}/medium/en_US-{speaker}-medium.onnx"
    download_model_file(_PIPER_REPOSITORY, f"{file_name}.json")
    return download_model_file(_PIPER_REPOSITORY, file_name)


def load_piper_voice(model_path: Path, thread_count: int = 1) -> PiperVoice:
    """Load the Piper voice `model_path` on `thread_count` threads, with a fixed random seed."""
    from piper_tts import PiperConfig, PiperVoice

    onnxruntime.set_seed(1)
    config = PiperConfig.from_dict(json.loads(model_path.with_suffix(".onnx.json").read_bytes()))
    return PiperVoice(open_onnx_session(model_path, thread_count=thread_count), config)


def _synthesize_batch(model_path: Path, utterances: tuple[Utterance, ...]) -> None:
    voice = load_piper_voice(model_path)
    for utterance in utterances:
        with (
            write_atomically(utterance.audio) as temporary_path,
            soundfile.SoundFile(temporary_path, "w", voice.config.sample_rate, 1) as file,
        ):
            for chunk in voice.synthesize(utterance.text):
                file.write(chunk.audio_float_array)


DEMO_CORPUS = CorpusDefinition(options_type=DemoOptions, list_utterances=list_demo_corpus)
