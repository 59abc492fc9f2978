"""Tracing the networks into ONNX graphs, so that synthesis needs no PyTorch."""

import logging
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from voiceloop.export.quantized_layers import quantize_linear_layers
from voiceloop.model.base import AcousticModel, DecoderState, EncoderOutput
from voiceloop.model.registry import ACOUSTIC_MODELS
from voiceloop.model.vocoder import VocoderNetwork
from voiceloop.synthesis.loop_network import STEP_OUTPUT_NAMES
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import tokenize_words
from voiceloop.text.words import PronouncedWord
from voiceloop.vocoders.source_filter import BAND_COUNT, NOISE_INPUT_COUNT
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import DataDimensions, InferenceConfig, VoiceConfig
from voiceloop.voicefile.graph_validation import SPEAKER_EMBEDDINGS_NAME as SPEAKER_EMBEDDINGS_NAME
from voiceloop.voicefile.model_config import ModelConfig

_EXAMPLE_STEP_COUNT = 23  # of the inputs that are traced


class _EncoderGraph(nn.Module):
    def __init__(self, network: AcousticModel) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, speakers: Tensor) -> tuple[Tensor, ...]:
        token_mask = torch.ones_like(tokens[..., :1], dtype=torch.float32)
        encoded, state = self.network.encode_tokens(tokens, token_mask, speakers)
        return *encoded, *state


class _DecoderStepGraph(_EncoderGraph):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        *encoded, buffer, means, previous_frame = inputs
        state = DecoderState(buffer, means)
        step = self.network.decode_step(EncoderOutput(*encoded), state, previous_frame)
        return *step.state, step.frames, step.attention, step.position


class _PostnetGraph(_EncoderGraph):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        buffers, attention, phones, speakers = inputs
        slots, mask = buffers[..., : self.network.slot_width], torch.ones_like(buffers[..., :1])
        return (self.network.compute_postnet_residual(slots, attention, phones, speakers, mask),)


class _VocoderGraph(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vocoder = VocoderNetwork()

    def forward(self, conditions: Tensor) -> Tensor:
        return self.vocoder(conditions)


def export_network(
    network: AcousticModel,
    config: VoiceConfig,
    inference: InferenceConfig,
    base: VoiceFile | None = None,
) -> VoiceFile:
    """Make a voice of `network`.

    Args:
        network: The trained model, on the CPU.
        config: The configuration of its dataset.
        inference: The settings of synthesis.
        base: The voice from which `network` was fitted. The result keeps its licence notice, and
            its graphs, since newly traced ones may round differently.
    """
    state_dict = network.eval().state_dict()
    if base:
        graphs = dict(base.graphs)
    else:
        model_type = ACOUSTIC_MODELS[network.model_config.name]
        graphs = dict(_trace_graphs(model_type, network.model_config, network.dimensions))
    return VoiceFile(
        config=config,
        model=network.model_config,
        inference=inference,
        weights={f"network.{name}": tensor.numpy() for name, tensor in state_dict.items()},
        graphs=graphs,
        notice=base.notice if base else "",
    )


def attach_vocoder(voice: VoiceFile, weights: dict[str, np.ndarray]) -> VoiceFile:
    """Return `voice` with a learned vocoder of `weights`."""
    return replace(
        voice,
        inference=replace(voice.inference, vocoder="learned"),
        weights=voice.weights | weights,
        graphs=voice.graphs | {"vocoder": voice.graphs.get("vocoder") or _trace_vocoder()},
    )


@cache
def _trace_graphs(
    model_type: type[AcousticModel], model_config: ModelConfig, dimensions: DataDimensions
) -> dict[str, bytes]:
    """Trace a new model. The graphs hold no weights, so they serve any model of these sizes."""
    with torch.random.fork_rng([]):
        network = model_type(model_config, dimensions).eval()
    words = [PronouncedWord(text="", phones=(PAUSE,) * 5)]
    tokens = torch.from_numpy(tokenize_words(words, PhoneInventory([PAUSE])).ids)[None]
    speakers = torch.eye(dimensions.speaker_count)[:1]
    encoder, encoder_names = _EncoderGraph(network), [*EncoderOutput._fields, *DecoderState._fields]
    with torch.no_grad():
        encoded = dict(zip(encoder_names, encoder(tokens, speakers), strict=True))
    step_inputs = encoded | {"previous": torch.zeros(1, dimensions.column_count)}
    graphs = {
        "start": _trace_module(encoder, {"tokens": tokens, "speakers": speakers}, encoder_names),
        "step": _trace_module(_DecoderStepGraph(network), step_inputs, STEP_OUTPUT_NAMES),
    }
    if model_config.postnet:
        postnet_inputs = {
            "buffers": encoded["buffer"][:, None].repeat(1, _EXAMPLE_STEP_COUNT, 1),
            "attention": torch.zeros(1, _EXAMPLE_STEP_COUNT, tokens.shape[1]),
            "phones": encoded["phones"],
            "speakers": speakers,
        }
        graphs["postnet"] = _trace_module(_PostnetGraph(network), postnet_inputs, ["change"])
    return graphs


@cache
def _trace_vocoder() -> bytes:
    conditioning = torch.zeros(1, _EXAMPLE_STEP_COUNT, BAND_COUNT + 3 + NOISE_INPUT_COUNT)
    with torch.random.fork_rng([]):
        return _trace_module(_VocoderGraph(), {"conditions": conditioning}, ["gains"])


def _trace_module(module: nn.Module, inputs: dict[str, Tensor], output_names: list[str]) -> bytes:
    token_axis, time_axis = torch.export.Dim("count"), torch.export.Dim("time")
    dynamic_axes = {
        "tokens": {1: token_axis},
        "phones": {1: token_axis},
        "places": {0: token_axis},
        "buffers": {1: time_axis},
        "attention": {1: time_axis, 2: token_axis},
        "conditions": {1: time_axis},
    }
    dynamic_shapes: Any = tuple(dynamic_axes.get(name) for name in inputs)
    if isinstance(module, _DecoderStepGraph | _PostnetGraph):  # `forward` takes one tuple
        dynamic_shapes = (dynamic_shapes,)
    for logger_name in "torch.onnx", "onnx_ir":
        logging.getLogger(logger_name).setLevel(logging.ERROR)
    quantized = quantize_linear_layers(module, is_recurrent=isinstance(module, _DecoderStepGraph))
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            quantized.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes=dynamic_shapes,
            opset_version=20,  # `voicefile.tracing` joins stored graphs under one opset
            optimize=False,  # it would fold weights into constants
            verbose=False,
        )
    assert program is not None
    model = _simplify_model(program.model_proto)
    graph = model.graph
    # The exporter's metadata holds stack traces, with paths of the machine that trained the voice.
    values = *graph.input, *graph.output, *graph.value_info, *graph.initializer
    messages: list[Any] = [model, graph, *graph.node, *values]
    for message in messages:
        message.ClearField("metadata_props")
    return model.SerializeToString()


def _simplify_model(model: onnx.ModelProto) -> onnx.ModelProto:
    """Fold constants, which the runtime does not do, and replace each weight by a reference."""
    graph, input_count = model.graph, len(model.graph.input)
    weights = [
        tensor for tensor in graph.initializer if tensor.name.startswith(("network.", "vocoder."))
    ]
    for tensor in weights:  # as inputs, they are not folded
        graph.initializer.remove(tensor)
        graph.input.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    model = onnxscript.optimizer.optimize(model)
    del model.graph.input[input_count:]
    used_names = {name for node in model.graph.node for name in node.input}
    for tensor in weights:
        if tensor.name in used_names:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
            model.graph.initializer.append(tensor)
    return model
