"""The one module that downloads from Hugging Face. Each model has a pinned revision.

A pinned file that is in the cache is found without any connection.
"""

from pathlib import Path

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.telemetry import disable_telemetry

REVISIONS = {
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "onnx-community/Kokoro-82M-v1.0-ONNX": "1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-medium": "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
    "openai/whisper-large-v3-turbo": "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
}
_TRANSFORMERS_FILES = (
    "config.json",
    "model.safetensors",
    "preprocessor_config.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
    "vocab.json",
)
_WHISPER_FILES = (
    "added_tokens.json",
    "generation_config.json",
    "merges.txt",
    "normalizer.json",
    "tokenizer.json",
)


def download_model_file(repository: str, file_name: str) -> Path:
    """Return the cached copy of `file_name` in `repository`, downloading it if necessary."""
    disable_telemetry()
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True  # an earlier import has read the variable already
    revision = REVISIONS[repository]
    try:
        return Path(hf_hub_download(repository, file_name, revision=revision))
    except Exception as error:  # the hub's, the HTTP client's and the system's share no other base
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise VoiceLoopError(
            f"could not download {file_name} of {repository} ({cause}): check the disk's free "
            "space, and that huggingface.co can be reached through any proxy, and run this again"
        ) from error


def download_transformers_model(repository: str) -> Path:
    """Return a directory with the model and processor of `repository`, for `from_pretrained`.

    Given the repository's name, `from_pretrained` would contact the hub on every run.
    """
    file_names = _TRANSFORMERS_FILES + (_WHISPER_FILES if "whisper" in repository else ())
    paths = [download_model_file(repository, file_name) for file_name in file_names]
    return paths[0].parent
