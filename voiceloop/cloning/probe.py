"""Fixed sentences in a voice, with the inputs of its post-net's output layer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from voiceloop.synthesis.loop_network import LoopNetwork
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import PhoneInventory
from voiceloop.text.tokens import tokenize_words
from voiceloop.text.words import PronouncedWord
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import make_corrupt_voice_error
from voiceloop.voicefile.tracing.array import FLOAT, INT, SymbolicArray
from voiceloop.voicefile.tracing.builder import ValueInfo
from voiceloop.voicefile.tracing.models import open_traced_session
from voiceloop.voicefile.tracing.stored_graphs import StoredGraph

OUTPUT_LAYER_NAME = "network.postnet.output"

_SENTENCES_PATH = Path(__file__).with_name("sentences.txt")  # model-written, to cover the phones
_SENTENCE_LANGUAGE = "en-us"  # a voice that lacks one of its phones takes the nearest
_LAST_NORM_NAME = "network.postnet.norm.weight"
_INPUTS = [
    ValueInfo("tokens", INT, ["count", "columns"]),
    ValueInfo("speaker_weights", FLOAT, ["speakers"]),
    ValueInfo("max_steps", INT, []),
]


@dataclass(frozen=True, kw_only=True)
class ProbeSpeech:
    """Generated `frames` [time, columns] in natural units, and `activations` [time, width].

    The frames of one decoder step share their activations.
    """

    frames: np.ndarray
    activations: np.ndarray


class _ProbedPostnet(StoredGraph):
    """The post-net's graph, which keeps the `activations` of its latest call."""

    activations: SymbolicArray

    def __init__(self, voice_file: VoiceFile) -> None:
        super().__init__(voice_file, "postnet")
        names = [node.outputs[0] for node in self._nodes if _LAST_NORM_NAME in node.inputs]
        if not names:
            raise make_corrupt_voice_error(voice_file.source, f"no graph reads {_LAST_NORM_NAME}")
        self._activation_name = names[0]
        self._output_ranks[self._activation_name] = 3

    def trace_call(self, inputs: Mapping[str, SymbolicArray]) -> dict[str, SymbolicArray]:
        outputs = super().trace_call(inputs)
        self.activations = outputs[self._activation_name]
        return outputs


@cache
def phonemize_probe_sentences() -> list[list[PronouncedWord]]:
    """Return the words of each fixed sentence."""
    sentences = _SENTENCES_PATH.read_text(encoding="utf-8").splitlines()
    return [phonemize_text(sentence, _SENTENCE_LANGUAGE) for sentence in sentences]


def generate_probe_speech(voice_file: VoiceFile, speaker_weights: np.ndarray) -> ProbeSpeech:
    """Generate the fixed sentences with `voice_file`'s unadapted network, for `speaker_weights`."""
    network, postnet = LoopNetwork(voice_file), _ProbedPostnet(voice_file)
    network.graphs["postnet"] = postnet

    def trace_generation(**inputs: SymbolicArray) -> dict[str, SymbolicArray]:
        frames = network.trace_generation(**inputs)["frames"]
        return {"frames": frames, "activations": postnet.activations[0]}

    session = open_traced_session(
        voice_file, " or ".join(network.graphs), trace_generation, _INPUTS
    )
    inventory, outputs = PhoneInventory(voice_file.config.phones), []
    for words in phonemize_probe_sentences():
        tokens = tokenize_words(words, inventory).ids
        max_steps = np.array(network.compute_step_limit(len(tokens)), INT)
        inputs = {"tokens": tokens, "speaker_weights": speaker_weights, "max_steps": max_steps}
        outputs.append(session.run(None, inputs))
    frames, activations = map(np.concatenate, zip(*outputs, strict=True))
    if not np.isfinite(frames).all():
        raise make_corrupt_voice_error(voice_file.source, "its frames are not finite")
    return ProbeSpeech(
        frames=voice_file.config.denormalize_frames(frames),
        activations=activations.repeat(voice_file.model.frames_per_step, 0),
    )
