"""The loop network of Taigman et al., "VoiceLoop" (arXiv 1707.06588).

Its submodules have the paper's names, which are also the names of a voice's stored weights.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.model import convolution, scan
from voiceloop.model.attention import advance_attention, compute_gaussian_mixture
from voiceloop.model.base import (
    AcousticModel,
    DecoderState,
    DecoderStep,
    EncoderOutput,
    TeacherForcedOutput,
)
from voiceloop.model.layers import MLP, Postnet, ResidualConvolution
from voiceloop.model.unrolling import LayerFunction
from voiceloop.voicefile.config import DataDimensions
from voiceloop.voicefile.model_config import ModelConfig

_FEEDBACK_SCALE = 1 / 30


class _BufferUpdate(NamedTuple):
    state: DecoderState
    attention: Tensor  # [batch, tokens]
    controls: Tensor  # [batch, 3 * gaussians]: the outputs of N_a
    slot: Tensor  # [batch, slot width]: the newest


class VoiceLoopModel(AcousticModel):
    """A shifting buffer, from which N_a attends, N_u writes a new slot and N_o gives frames."""

    hidden_layer_prefixes = "context", "n_a.first", "n_u", "n_o", "postnet.blocks"

    def __init__(self, model_config: ModelConfig, dimensions: DataDimensions) -> None:
        super().__init__(model_config, dimensions)
        width = model_config.embedding
        readout_width = model_config.output_width or width
        step_output_width = model_config.frames_per_step * dimensions.column_count
        self.marks = nn.Embedding(dimensions.mark_count, width) if model_config.marks else None
        self.context = nn.ModuleList(
            ResidualConvolution(width, dilation, model_config.dropout)
            for dilation in model_config.context
        )
        self.n_a = MLP(self.buffer_width, model_config.attention_hidden, 3 * model_config.gaussians)
        self.n_u = MLP(self.buffer_width, model_config.update_hidden, self.slot_width)
        self.n_o = MLP(self.buffer_width, model_config.output_hidden, readout_width)
        self.f_u = nn.Linear(width, width)
        self.f_o = nn.Linear(width, readout_width)
        self.output = nn.Linear(readout_width, step_output_width)
        self.f_c = nn.Linear(width, width) if model_config.speaker_context else None
        self.postnet = None
        if model_config.postnet:
            self.postnet = Postnet(
                input_width=self.slot_width + width,
                speaker_width=width,
                width=model_config.postnet_width,
                dilations=model_config.postnet,
                output_width=step_output_width,
            )
        if self.marks is not None:
            nn.init.normal_(self.marks.weight, std=0.1)
        self.limit_norms()

    def encode_tokens(
        self, tokens: Tensor, token_mask: Tensor, speaker_weights: Tensor
    ) -> tuple[EncoderOutput, DecoderState]:
        phones = self.phones(tokens[..., 0])
        if self.marks is not None:
            phones = phones + self.marks(tokens[..., 1:]).sum(-2)
        speaker_embeddings = speaker_weights @ self.speakers.weight
        if self.f_c is not None:
            phones = phones + self.f_c(speaker_embeddings).unsqueeze(1)
        for layer in self.context:
            phones = layer(phones, token_mask)
        frame_padding = 0, self.dimensions.column_count
        encoded = EncoderOutput(
            phones=phones * token_mask,
            places=torch.arange(tokens.shape[1], dtype=torch.float32, device=tokens.device),
            slot_offset=functional.pad(self.f_u(speaker_embeddings).tanh(), frame_padding),
            frame_offset=self.f_o(speaker_embeddings),
        )
        origin = -0.5 if self.model_config.aligned else 0.0
        means = torch.full_like(speaker_weights[:, :1], origin).repeat(1, self.mean_count)
        initial_slot = functional.pad(speaker_embeddings, frame_padding)
        return encoded, DecoderState(initial_slot.repeat(1, self.model_config.slots), means)

    def decode_step(
        self, encoded: EncoderOutput, state: DecoderState, previous_frame: Tensor
    ) -> DecoderStep:
        feedback = self._compute_feedback(encoded, previous_frame.unsqueeze(1)).squeeze(1)
        update = self._advance_buffer(encoded, state, feedback, None, self.n_a, self.n_u)
        frames = self._project_frames(encoded, self.n_o(update.state.buffer).unsqueeze(1))
        if self.model_config.aligned:  # the Gaussians share one mean
            position = update.state.means.squeeze(-1)
        else:
            weights = compute_gaussian_mixture(update.controls, self.step_ms).weights
            position = (weights * update.state.means).sum(-1) / weights.sum(-1)
        return DecoderStep(update.state, frames, update.attention, position)

    def decode_teacher_forced(
        self,
        encoded: EncoderOutput,
        state: DecoderState,
        previous_frames: Tensor,
        positions: Tensor | None = None,
    ) -> TeacherForcedOutput:
        device_type = previous_frames.device.type
        dtype = torch.float32
        if torch.is_autocast_enabled(device_type):
            dtype = torch.get_autocast_dtype(device_type)
        encoded = encoded._replace(
            phones=encoded.phones.to(dtype), slot_offset=encoded.slot_offset.to(dtype)
        )
        state = state._replace(buffer=state.buffer.to(dtype))
        feedback = self._compute_feedback(encoded, previous_frames).to(dtype)
        forced_means = None if positions is None else positions.unsqueeze(-1)
        if scan.should_use_scan(feedback.device):
            options = scan.ScanOptions(self.step_ms, self.model_config.aligned, self.should_compile)
            networks = self.n_a, self.n_u, self.n_o
            with torch.autocast(device_type, enabled=False):
                trace = scan.scan_decoder(networks, encoded, state, feedback, forced_means, options)
        else:
            trace = self._unroll_decoder(encoded, state, feedback, forced_means)
        return TeacherForcedOutput(
            frames=self._project_frames(encoded, trace.readout).float(),
            attention=trace.attention,
            advances=compute_gaussian_mixture(trace.controls, self.step_ms).mean_stride[..., 0],
            state=trace.state,
            slots=trace.slots,
        )

    def compute_postnet_residual(
        self,
        slots: Tensor,
        attention: Tensor,
        phones: Tensor,
        speaker_weights: Tensor,
        step_mask: Tensor,
    ) -> Tensor:
        assert self.postnet is not None
        inputs = torch.cat([slots, attention @ phones], -1)
        residual = self.postnet(inputs, speaker_weights @ self.speakers.weight, step_mask)
        return residual.float().reshape(slots.shape[0], -1, self.dimensions.column_count)

    def _unroll_decoder(
        self,
        encoded: EncoderOutput,
        state: DecoderState,
        feedback: Tensor,
        forced_means: Tensor | None,
    ) -> scan.DecoderTrace:
        """Compute what `scan_decoder` does, with the least arithmetic, for a CPU."""
        (batch_size, step_count, _), dtype = feedback.shape, feedback.dtype
        use_convolution = convolution.should_use_fast_convolution(
            self.model_config.slots, step_count, dtype, feedback.device
        )
        shift_width = self.slot_width if use_convolution else None
        n_a = self.n_a.unroll_layers(step_count, batch_size, dtype, shift_width)
        n_u = self.n_u.unroll_layers(step_count, batch_size, dtype, shift_width)
        all_means = [None] * step_count if forced_means is None else forced_means.unbind(1)
        updates = []
        with torch.autocast(feedback.device.type, enabled=False):
            for step_feedback, means in zip(feedback.unbind(1), all_means, strict=True):
                updates.append(self._advance_buffer(encoded, state, step_feedback, means, n_a, n_u))
                state = updates[-1].state
        # No step reads an output, so N_o runs once, on all the buffers.
        slots = torch.stack([update.slot for update in updates], 1)
        if use_convolution:
            history = convolution.stack_slot_history([updates[0].state.buffer], self.slot_width)
            history = torch.cat([history, slots.transpose(0, 1)[1:]])
            readout = self.n_o.apply_to_history(history).transpose(0, 1)
        else:
            buffers = torch.stack([update.state.buffer for update in updates], 1).flatten(0, 1)
            n_o = self.n_o.unroll_layers(1, len(buffers), dtype)
            readout = n_o(buffers).unflatten(0, (batch_size, step_count))
        return scan.DecoderTrace(
            slots=slots,
            controls=torch.stack([update.controls for update in updates], 1),
            readout=readout,
            attention=torch.stack([update.attention.detach() for update in updates], 1),
            state=state,
        )

    def _compute_feedback(self, encoded: EncoderOutput, previous_frames: Tensor) -> Tensor:
        """Compute N_u's input without the attention context: [batch, steps, slot width]."""
        scaled = functional.pad(previous_frames * _FEEDBACK_SCALE, (self.model_config.embedding, 0))
        return scaled + encoded.slot_offset.unsqueeze(1)

    def _advance_buffer(
        self,
        encoded: EncoderOutput,
        state: DecoderState,
        feedback: Tensor,
        forced_means: Tensor | None,
        n_a: LayerFunction,
        n_u: LayerFunction,
    ) -> _BufferUpdate:
        controls = n_a(state.buffer)
        attention, means = advance_attention(
            controls,
            state.means,
            forced_means,
            encoded.places,
            step_ms=self.step_ms,
            is_aligned=self.model_config.aligned,
        )
        context = torch.bmm(attention.to(feedback.dtype).unsqueeze(1), encoded.phones).squeeze(1)
        older_slots = state.buffer[:, : -self.slot_width]
        update_input = feedback + functional.pad(context, (0, self.dimensions.column_count))
        slot = n_u(torch.cat([update_input, older_slots], 1)) + encoded.slot_offset
        next_state = DecoderState(torch.cat([slot, older_slots], 1), means)
        return _BufferUpdate(next_state, attention, controls, slot)

    def _project_frames(self, encoded: EncoderOutput, readout: Tensor) -> Tensor:
        """Convert `readout` [batch, steps, width], the outputs of N_o, to frames."""
        frames = self.output(readout + encoded.frame_offset.unsqueeze(1))
        return frames.reshape(readout.shape[0], -1, self.dimensions.column_count)
