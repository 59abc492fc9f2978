"""Transcribing with Whisper.

It takes as long for one second as for thirty, so phrases are concatenated, and its cross-attention
then assigns each word to a phrase. The library's `generate` returns that attention only from its
slow kernels, and for all heads, so the greedy search is implemented here.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from voiceloop.corpora.transcripts import has_words
from voiceloop.evaluation.speech_conventions import SAMPLE_RATE, UNSPACED_ISO_CODES
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hugging_face import download_transformers_model
from voiceloop.runtime.workers import get_worker_count
from voiceloop.text.language_codes import to_espeak_code, to_iso_code
from voiceloop.training.distributed import ProcessGroup

_HOP_LENGTH = 320  # samples in a frame of the encoder's output
_MAX_TOKENS = 440  # the decoder has 448 positions
_MAX_TOKENS_PER_SECOND = 8, 20  # in English and otherwise; faster output is a repetition loop

type PhraseWindow = Sequence[np.ndarray]  # phrases' samples, of 30 s in all at most


@dataclass(frozen=True)
class PhraseTranscript:
    """Whisper's output for one phrase."""

    text: str
    token_count: int  # without punctuation, whose probability does not reflect the words
    log_probability: float  # the sum over those tokens
    unattended_seconds: float = 0.0  # the longest interval without a token's attention peak


class WhisperTranscriber:
    """The Whisper model of `size`, which is downloaded if necessary."""

    def __init__(self, size: str) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(get_worker_count())
        directory, group = download_transformers_model(f"openai/whisper-{size}"), ProcessGroup()
        self._processor: Any = transformers.WhisperProcessor.from_pretrained(directory)
        model: Any = transformers.WhisperForConditionalGeneration.from_pretrained(directory)
        self._model = model.to(group.device, group.dtype).eval()
        self._config = model.generation_config
        self._projections: dict[tuple[int, str], list[Tensor]] = defaultdict(list)
        for layer in {layer for layer, _ in self._config.alignment_heads}:
            for name in "q_proj", "k_proj":
                getattr(model.model.decoder.layers[layer].encoder_attn, name).register_forward_hook(
                    lambda _, __, output, key=(layer, name): self._projections[key].append(output)
                )

    @torch.inference_mode()
    def identify_language(self, windows: Sequence[PhraseWindow]) -> dict[str, float]:
        """Return each language's mean probability over `windows`, by espeak code."""
        start_ids = torch.full((len(windows), 1), self._config.decoder_start_token_id)
        output = self._model(
            encoder_outputs=self._encode_windows(windows),
            decoder_input_ids=start_ids.to(self._model.device),
        )
        language_ids = self._config.lang_to_id
        logits = output.logits[:, 0, list(language_ids.values())].float()
        codes = (to_espeak_code(token.strip("<|>")) for token in language_ids)
        return dict(zip(codes, logits.softmax(-1).mean(0).tolist(), strict=True))

    @torch.inference_mode()
    def transcribe_phrases(
        self, windows: Sequence[PhraseWindow], language: str
    ) -> list[PhraseTranscript]:
        """Transcribe each phrase of `windows` in `language`, an espeak code."""
        iso_code, end_id = to_iso_code(language), self._config.eos_token_id
        tokens, scores = self._decode_greedily(windows, iso_code)
        transcripts = []
        for row, window in enumerate(windows):
            token_ids = tokens[row].tolist()
            token_ids = token_ids[: [*token_ids, end_id].index(end_id)]
            boundaries = np.cumsum([0, *map(len, window)]) // _HOP_LENGTH
            attention = self._compute_cross_attention(row)
            window_transcripts = self._assign_words(
                token_ids,
                scores[row].numpy(),
                np.add.reduceat(attention, boundaries[:-1], axis=1),
                has_spaces=iso_code not in UNSPACED_ISO_CODES,
            )
            peaks = np.sort(attention[: len(token_ids)].argmax(1))
            for transcript, (start, end) in zip(
                window_transcripts, pairwise(boundaries), strict=True
            ):
                gap_frames = np.diff([start, *peaks.clip(start, end), end]).max()
                gap_seconds = float(gap_frames * _HOP_LENGTH / SAMPLE_RATE)
                transcripts.append(replace(transcript, unattended_seconds=gap_seconds))
        return transcripts

    def _encode_windows(self, windows: Sequence[PhraseWindow]) -> tuple[Tensor]:
        features = self._processor.feature_extractor(
            [np.concatenate(window) for window in windows],
            sampling_rate=SAMPLE_RATE,
            return_tensors="pt",
        ).input_features.to(self._model.device, self._model.dtype)
        return (torch.cat([self._model.model.encoder(row[None])[0] for row in features]),)

    def _decode_greedily(
        self, windows: Sequence[PhraseWindow], iso_code: str
    ) -> tuple[Tensor, Tensor]:
        """Return the tokens [windows, steps], and their log-probabilities."""
        config, end_id = self._config, self._config.eos_token_id
        if (language_id := config.lang_to_id.get(f"<|{iso_code}|>")) is None:
            raise VoiceLoopError(
                f"Whisper does not support the language {iso_code!r}: cut the recordings into "
                "sentences, each with a .txt file of the same name"
            )
        prompt = [config.decoder_start_token_id, language_id, config.task_to_id["transcribe"]]
        input_ids = torch.tensor([[*prompt, config.no_timestamps_token_id]] * len(windows))
        encoder_outputs, key_value_cache = self._encode_windows(windows), None
        tokens, scores = [], []
        is_finished = torch.zeros(len(windows), dtype=torch.bool)
        seconds = max(sum(map(len, window)) for window in windows) / SAMPLE_RATE
        max_steps = min(int(seconds * _MAX_TOKENS_PER_SECOND[iso_code != "en"]) + 8, _MAX_TOKENS)
        self._projections.clear()
        for _ in range(max_steps):
            output = self._model(
                encoder_outputs=encoder_outputs,
                decoder_input_ids=input_ids.to(self._model.device),
                cache=key_value_cache,
                use_cache=True,
            )
            logits = output.logits[:, -1, : end_id + 1].float().cpu()
            logits[:, [token for token in config.suppress_tokens if token < end_id]] = -torch.inf
            score, token = logits.log_softmax(-1).max(-1)
            is_finished |= token == end_id
            tokens.append(token)
            scores.append(score)
            if is_finished.all():
                break
            input_ids, key_value_cache = token[:, None], output.cache
        return torch.stack(tokens, 1), torch.stack(scores, 1)

    def _compute_cross_attention(self, row: int) -> np.ndarray:
        """Return the alignment heads' mean attention [steps, frames] in the last decoding."""
        head_width = self._model.config.d_model // self._model.config.decoder_attention_heads
        attention_maps = []
        for layer, head in self._config.alignment_heads:
            columns = slice(head * head_width, (head + 1) * head_width)
            steps = self._projections[layer, "q_proj"]
            queries = torch.stack([step[row, -1, columns] for step in steps])
            keys = self._projections[layer, "k_proj"][0][row, :, columns]
            attention_maps.append((queries.float() @ keys.float().T / head_width**0.5).softmax(-1))
        return torch.stack(attention_maps).mean(0).cpu().numpy()

    def _assign_words(
        self, token_ids: list[int], scores: np.ndarray, attention: np.ndarray, *, has_spaces: bool
    ) -> list[PhraseTranscript]:
        """Divide `token_ids` among the phrases by `attention` [steps, phrases]."""
        decode = self._processor.tokenizer.decode
        pieces = [decode([token_id]) for token_id in token_ids]
        is_spoken = [has_words(piece) or "\ufffd" in piece for piece in pieces]
        words: list[list[int]] = []
        for step, piece in enumerate(pieces):
            is_complete = words and "\ufffd" not in decode([token_ids[i] for i in words[-1]])
            starts_character = not has_spaces and is_complete and is_spoken[step]
            if not words or piece.startswith(" ") or starts_character:
                words.append([])
            words[-1].append(step)
        log_attention = np.log(attention[: len(token_ids)] + 1e-4) * np.array(is_spoken)[:, None]
        path = find_monotonic_path([log_attention[word].sum(0) for word in words])
        phrase_steps: list[list[int]] = [[] for _ in range(attention.shape[1])]
        for word, phrase_index in zip(words, path, strict=True):
            phrase_steps[phrase_index] += word
        transcripts = []
        for steps in phrase_steps:
            spoken_steps = [step for step in steps if is_spoken[step]]
            text = decode([token_ids[step] for step in steps]).strip()
            log_probability = float(scores[spoken_steps].sum())
            transcripts.append(PhraseTranscript(text, len(spoken_steps), log_probability))
        return transcripts


def find_monotonic_path(scores: Sequence[np.ndarray]) -> list[int]:
    """Return a non-decreasing column index for each row of `scores`, with the highest total."""
    totals: list[np.ndarray] = []
    for row in scores:
        totals.append(row + (np.maximum.accumulate(totals[-1]) if totals else 0))
    path: list[int] = []
    for total in reversed(totals):
        path.append(int(total[: path[-1] + 1 if path else None].argmax()))
    return path[::-1]


load_whisper = cache(WhisperTranscriber)
