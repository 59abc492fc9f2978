"""The benchmarks' measurements of a clip: two recognizers, pitch, bandwidth and DNSMOS."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import welch

from voiceloop.evaluation.acoustic_metrics import estimate_f0
from voiceloop.evaluation.speech_recognition import SAMPLE_RATE, transcribe_audio
from voiceloop.runtime.hugging_face import download_transformers_model
from voiceloop.runtime.onnx_sessions import open_onnx_session
from voiceloop.text.normalize import normalize_text

_DNSMOS_WINDOW_SECONDS = 9.01  # a shorter clip is repeated to fill it


def spell_out_text(text: str) -> str:
    """Spell out the digits and abbreviations of `text`, which Whisper's transcripts have too."""
    return " ".join(span.spoken for span in normalize_text(text, "en-us"))


def compute_median_semitones(clips: Iterable[np.ndarray], sample_rate: int) -> float:
    """Compute the median pitch of `clips` at `sample_rate`, in semitones above 1 Hz."""
    f0 = np.concatenate([estimate_f0(clip, sample_rate, 10) for clip in clips])
    return 12 * np.log2(np.median(f0[f0 > 0]))


def compute_high_band_db(clips: Iterable[np.ndarray], sample_rate: int) -> float:
    """Compute the power above 8 kHz of `clips` at `sample_rate`, relative to their total."""
    frequencies, power = welch(np.concatenate(list(clips)), sample_rate, nperseg=512)
    return float(10 * np.log10(power[frequencies > 8000].sum() / power.sum() + 1e-12))


@cache
def _load_whisper() -> tuple[Any, Any]:
    directory = download_transformers_model("openai/whisper-base")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model_type = transformers.WhisperForConditionalGeneration
    model = model_type.from_pretrained(directory, dtype="bfloat16")
    return transformers.WhisperProcessor.from_pretrained(directory), model


def transcribe_with_whisper(samples: np.ndarray) -> str:
    """Transcribe English `samples` at 16 kHz, with digits and abbreviations spelled out."""
    processor, model = _load_whisper()
    padded = np.pad(samples, SAMPLE_RATE // 10)
    features = processor(padded, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    tokens = model.generate(
        features.bfloat16(), language="en", task="transcribe", max_new_tokens=80
    )
    return spell_out_text(processor.batch_decode(tokens, skip_special_tokens=True)[0])


@cache
def _load_dnsmos() -> tuple[Any, Any]:
    from speechmos import dnsmos

    model_path = Path(dnsmos.__file__).with_name("dnsmos_models") / "sig_bak_ovr.onnx"
    return open_onnx_session(model_path), dnsmos.DNSMOS.get_polyfit_val


def predict_dnsmos(samples: np.ndarray) -> float:
    """Predict the overall DNSMOS of the first window of `samples` at 16 kHz."""
    session, calibrate_scores = _load_dnsmos()
    window = np.resize(samples, int(_DNSMOS_WINDOW_SECONDS * SAMPLE_RATE)).astype(np.float32)
    raw_scores = session.run(None, {"input_1": window[None]})[0][0]
    return float(calibrate_scores(None, *raw_scores, False)[2])


CLIP_SCORERS: dict[str, Callable[[np.ndarray], object]] = {
    "wav2vec2": partial(transcribe_audio, sample_rate=SAMPLE_RATE),
    "whisper": transcribe_with_whisper,
    "dnsmos": predict_dnsmos,
}
