"""Storing rendered utterances in the speech cache, by all that shapes their audio."""

import io
import os
import platform
import uuid
from dataclasses import fields

import numpy as np

from voiceloop.data.speech_cache import SpeechCache
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.utterance_renderer import RenderedWords, UtteranceRenderer


class UtteranceCache:
    """The results of `renderer.render_words` at `sample_rate`."""

    def __init__(self, renderer: UtteranceRenderer, sample_rate: int) -> None:
        self._store = SpeechCache()
        voice_file = renderer.voice_file
        modules = renderer.synthesizer.list_network_modules()
        plugins = [module for module in modules if not module.startswith("voiceloop.")]
        self._fingerprint = compute_fingerprint(
            *(voice_file.config, voice_file.model, voice_file.inference),
            *(part for item in sorted(voice_file.graphs.items()) for part in item),
            *((name, _hash_array(voice_file.weights[name])) for name in sorted(voice_file.weights)),
            # The running script cannot be fingerprinted, so its results are not reused.
            *(
                uuid.uuid4() if module == "__main__" else compute_code_fingerprint(module)
                for module in [__name__, *plugins]
            ),
            # These change how sums are rounded.
            *(platform.machine(), os.environ.get("OPENBLAS_NUM_THREADS")),
            sample_rate,
        )

    def read_words(self, utterance: PlannedUtterance) -> RenderedWords | None:
        """Return the stored audio of `utterance`, if there is any."""
        if (value := self._store.read_entry(self._compute_key(utterance))) is None:
            return None
        stream = io.BytesIO(value)
        return RenderedWords(*(np.load(stream) for _ in fields(RenderedWords)))

    def write_words(self, utterance: PlannedUtterance, rendered: RenderedWords) -> None:
        """Store `rendered`, the audio of `utterance`, without loss."""
        stream = io.BytesIO()
        for field in fields(rendered):
            np.save(stream, getattr(rendered, field.name))
        self._store.write_entry(self._compute_key(utterance), stream.getvalue())

    def _compute_key(self, utterance: PlannedUtterance) -> str:
        """Omit the pauses and marks, which are applied later and depend on adjacent text."""
        buffer = utterance.initial_buffer
        return compute_fingerprint(
            self._fingerprint,
            utterance.words,
            utterance.language,
            [entry.style for entry in utterance.entries],
            None if buffer is None else _hash_array(buffer),
        )


def _hash_array(array: np.ndarray) -> str:
    return compute_fingerprint(array.dtype.str, array.shape, array.tobytes())
