"""Tracing synthesis, from a host's symbol ids to samples, into one graph."""

from typing import Any

import numpy as np

from voiceloop.export.piper.questions import QuestionDetector
from voiceloop.export.piper.spellings import list_phone_spellings
from voiceloop.export.piper.symbols import SymbolParser
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.synthesis.intonation import has_question_peak
from voiceloop.synthesis.loop_network import LoopNetwork
from voiceloop.synthesis.registry import GENERATORS, GenerationResult
from voiceloop.synthesis.style import RATE_RANGE
from voiceloop.synthesis.synthesizer import MAX_PEAK, AcousticOutput, UtteranceSynthesizer
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import NO_ENDING, TokenSequence, compute_token_ids
from voiceloop.vocoders.registry import TraceableVocoder, get_vocoder_type
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.tracing.array import FLOAT, INT, SymbolicArray, TracingError
from voiceloop.voicefile.tracing.builder import GraphBuilder, ValueInfo
from voiceloop.voicefile.tracing.models import trace_function

_INPUTS = [
    ValueInfo("input", INT, ["batch_size", "phonemes"]),
    ValueInfo("input_lengths", INT, ["batch_size"]),
    ValueInfo("scales", FLOAT, [3]),  # noise, length, noise width
]
_NOISE_ROWS = 1009


class PiperGraph:
    """The graph of `voice_file`, which has one speaker and no adaptation."""

    def __init__(self, voice_file: VoiceFile) -> None:
        _check_exportable(voice_file)
        language, inventory = voice_file.config.language, PhoneInventory(voice_file.config.phones)
        self._source = voice_file.source
        self._synthesizer = UtteranceSynthesizer(voice_file)
        self._network = LoopNetwork(voice_file, is_portable=True)
        self._pause_id = inventory.get_phone_id(PAUSE)
        self._questions = QuestionDetector(language, inventory)
        self.parser = SymbolParser(list_phone_spellings(language, inventory), inventory)

    def serialize_model(self, metadata: dict[str, str]) -> bytes:
        """Return the ONNX model, with `metadata`."""
        builder = GraphBuilder()
        try:
            outputs = trace_function(self._trace_synthesis, _INPUTS, builder)
        except TracingError as error:
            raise VoiceLoopError(
                f"{self._source} uses code that cannot be exported ({error}): use `voiceloop "
                "export speakers` instead"
            ) from error
        builder.halve_large_constants()
        return builder.serialize_model(_INPUTS, outputs, metadata)

    def _trace_synthesis(
        self, input: SymbolicArray, input_lengths: SymbolicArray, scales: SymbolicArray
    ) -> dict[str, SymbolicArray]:
        synthesizer, network = self._synthesizer, self._network
        parsed = self.parser.parse_ids(input[0, : input_lengths[0]])
        tokens, phone_indices = compute_token_ids(
            **parsed._asdict(), has_pause=parsed.endings != NO_ENDING, pause_id=self._pause_id
        )
        speaker_weights, token_count = np.ones(1, np.float32), tokens.shape[0]
        generated: Any = network.trace_generation(
            input.convert_operand(tokens),
            input.convert_operand(speaker_weights),
            network.compute_step_limit(token_count),
        )
        output = AcousticOutput(
            # The last word ends before the last token, which is a pause.
            tokens=TokenSequence(tokens, [], [(1, -1)]),
            speaker_weights=speaker_weights,
            generation=GenerationResult(
                frames=generated["frames"],
                attention=generated["attention"],
                token_end_times=network.compute_token_end_times(
                    generated["positions"], token_count
                ),
                is_finished=True,
                buffer=generated["buffer"],
            ),
            frames=synthesizer.config.denormalize_frames(np.nan_to_num(generated["frames"])),
            question_rise_token=self._questions.find_rise_token(parsed, phone_indices),
            has_question_peak=has_question_peak(synthesizer.config.language),
        )
        rate = np.clip(1 / scales[1], *RATE_RANGE)
        frames, _ = synthesizer.compute_vocoder_frames(output, rate)
        vocoder: Any = synthesizer.get_vocoder()
        samples = vocoder.trace_samples(frames, LoopedNoise())
        samples = samples / np.maximum(np.abs(samples).max() / MAX_PEAK, 1)
        return {"output": samples[None, None, None]}


class LoopedNoise:
    """Stands for a NumPy generator in a graph, by repeating a constant table."""

    def standard_normal(self, shape: tuple[Any, int]) -> Any:
        row_count, column_count = shape
        like = row_count if isinstance(row_count, SymbolicArray) else None
        table = np.random.default_rng(0).standard_normal((_NOISE_ROWS, column_count))
        return np.asarray(table, like=like).take(np.arange(row_count, like=like), 0, mode="wrap")

    def integers(self, stop: int) -> int:
        return 0


def _check_exportable(voice_file: VoiceFile) -> None:
    name, vocoder = voice_file.model.name, voice_file.inference.vocoder
    if voice_file.config.frontend != "espeak":
        cause = f"reads {voice_file.config.frontend}'s phones, and Piper's hosts give espeak's"
    elif not issubclass(get_vocoder_type(voice_file), TraceableVocoder):
        cause = f"has the vocoder {vocoder!r}, and only 'learned' and 'world' fit in one graph"
    elif name != "loop" and name in GENERATORS:
        cause = f"generates with the Python code of {name!r}, which a graph cannot hold"
    else:
        return
    raise VoiceLoopError(f"{voice_file.source} {cause}: use `voiceloop export speakers` instead")
