"""The first stage, which always runs.

It validates every param, and writes a file for each other stage that changes with that stage's
settings, code, libraries and external inputs.
"""

import hashlib
import json
import pkgutil
import re
from importlib import import_module
from pathlib import Path

from voiceloop.data.cache import ResultCache
from voiceloop.pipeline.base_voice import BUNDLED_BASE, get_base_path, load_base_voice
from voiceloop.pipeline.config import PipelineConfig, convert_to_json_types
from voiceloop.pipeline.git_head_recovery import guard_git_head
from voiceloop.pipeline.plugins import is_stage_affected
from voiceloop.pipeline.project import (
    find_overlapping_output,
    get_project_root,
    read_stages,
    read_yaml_mapping,
)
from voiceloop.pipeline.source_tracking import compute_source_fingerprint, protect_source
from voiceloop.pipeline.template import STAGE_SCRIPTS
from voiceloop.pipeline.workspace import Workspace, start_stage
from voiceloop.runtime.code_fingerprints import hash_code_dependencies
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.temporary_directories import remove_abandoned_directories

type Hashes = dict[str, str]

_STAGES_PACKAGE = "voiceloop.pipeline.stages"
_SETTINGS_RESOLVERS = {
    "download": "download:resolve_download_settings",
    "phonemize": "phonemize:resolve_phonemize_settings",
    "align": "align:resolve_align_settings",
    "features": "features:resolve_features_settings",
    "dataset": "dataset:resolve_dataset_settings",
    "train_phase1": "train:resolve_train_phase1_settings",
    "train_phase2": "train:resolve_train_phase2_settings",
    "train_vocoder": "train_vocoder:resolve_train_vocoder_settings",
    "vocode": "vocode:resolve_vocode_settings",
    "evaluate": "evaluate:resolve_evaluate_settings",
}
_STAGES_THAT_READ_BASE = (
    "features",
    "dataset",
    "train_phase1",
    "train_phase2",
    "train_vocoder",
    "vocode",
)


def run_fingerprint(config: PipelineConfig, workspace: Workspace) -> None:
    """Validate `config`, and write the fingerprint of each stage of dvc.yaml in `workspace`."""
    with start_stage("fingerprint", "Checking the params"):
        project_root = get_project_root()
        guard_git_head(project_root)
        remove_abandoned_directories()
        protect_source(project_root / config.source.expanduser(), project_root)
        scripts = _find_stage_scripts(workspace)
        inputs = _hash_external_inputs(config)
        hashes = {
            stage: hash_code_dependencies(script) | inputs.get(stage, {})
            for stage, script in scripts.items()
        }
        plugin_hashes = {name: hash_code_dependencies(name) for name in config.plugins}

        def render_fingerprints() -> dict[str, str]:
            texts = {
                stage: _render_fingerprint(config, stage, script, hashes[stage], plugin_hashes)
                for stage, script in scripts.items()
            }
            _validate_default_speaker(config, workspace, texts.get("download", ""))
            return texts

        # Resolving settings imports PyTorch, which a repeated run can skip. A default may stand in
        # any module, even one that shapes no result.
        package_sources = sorted(Path(__file__).parents[2].rglob("*.py"))
        key = compute_fingerprint(config, hashes, plugin_hashes, *package_sources)
        cache = ResultCache(workspace.cache_directory / "params")
        texts = cache.get_or_compute(key, render_fingerprints)
        cache.remove_unused_entries()
        workspace.fingerprints_directory.mkdir(parents=True, exist_ok=True)
        for stage, text in texts.items():
            with write_atomically(workspace.fingerprints_directory / f"{stage}.json") as path:
                path.write_text(text)


def _find_stage_scripts(workspace: Workspace) -> dict[str, str]:
    """Return the module that each other stage runs."""
    return {
        name: match[1]
        for name, stage in read_stages(workspace.root).items()
        if name != "fingerprint"
        and (match := re.match(r"python -m ([\w.]+)", str(stage.get("cmd"))))
    }


def _hash_external_inputs(config: PipelineConfig) -> dict[str, Hashes]:
    """Hash the users' files that each stage reads. As DVC deps, they would enter git."""
    base_path = None if config.base is None else get_base_path(config.base)
    if base_path and find_overlapping_output(base_path):
        raise VoiceLoopError(f"this run would replace base {config.base}: copy it elsewhere first")
    base_hash = compute_fingerprint(base_path)
    inputs = {stage: {"base": base_hash} for stage in _STAGES_THAT_READ_BASE}
    bundled_hash = compute_fingerprint(get_base_path(BUNDLED_BASE))
    inputs["train_vocoder"]["bundled"] = bundled_hash
    if config.selected_recipe.model.get("described_speakers"):  # by the bundled speaker encoder
        inputs["train_phase1"]["bundled"] = bundled_hash
    project = Workspace(get_project_root())
    source_hash = compute_source_fingerprint(
        project.root / config.source.expanduser(), project.cache_directory / "source.json"
    )
    return inputs | {"download": {"source": source_hash}}


def _render_fingerprint(
    config: PipelineConfig,
    stage: str,
    script_name: str,
    hashes: Hashes,
    plugin_hashes: dict[str, Hashes],
) -> str:
    """Validate the settings of `stage`, and add their hash and its plugins' code to `hashes`."""
    settings = []
    if resolver := _SETTINGS_RESOLVERS.get(stage):
        settings.append(pkgutil.resolve_name(f"{_STAGES_PACKAGE}.{resolver}")(config))
    script = import_module(script_name)
    if hasattr(script, "read_settings"):
        script.read_settings(config)
    plugins = [name for name in plugin_hashes if is_stage_affected(name, hashes)]
    is_built_in = resolver and Path(str(script.__file__)).parent == STAGE_SCRIPTS
    if plugins or not is_built_in:
        settings.append(repr(config.custom))
    for name in plugins:
        hashes = hashes | plugin_hashes[name]
    return json.dumps(hashes | {"settings": _hash_settings(settings)}, indent=1) + "\n"


def _hash_settings(settings: object) -> str:
    """Hash `settings` regardless of the order of their keys, and of whether 20 is written 20.0."""
    text = json.dumps(convert_to_json_types(settings), sort_keys=True)
    return compute_fingerprint(json.loads(text, parse_int=float))


def _validate_default_speaker(
    config: PipelineConfig, workspace: Workspace, download_fingerprint: str
) -> None:
    """Refuse an unknown `vocode.speaker`. The corpus is listed only if the stored one is stale."""
    if config.vocode.get("speaker") is None:
        return
    from voiceloop.corpora.source_recordings import get_source_recordings
    from voiceloop.corpora.stored_corpus import StoredCorpus
    from voiceloop.corpora.transcripts import normalize_nfc
    from voiceloop.pipeline.stages.download import open_configured_corpus

    fingerprint_md5 = hashlib.md5(download_fingerprint.encode()).hexdigest()
    if workspace.corpus_directory.exists() and fingerprint_md5 in _read_locked_hashes(workspace):
        speakers = set(StoredCorpus(workspace.corpus_directory).table.speaker)
    else:
        with open_configured_corpus(config) as manifest:
            speakers = {utterance.speaker for utterance in manifest.utterances}
            speakers |= {recording.speaker for recording in get_source_recordings(manifest)}
    if base := load_base_voice(config):
        speakers |= set(base.config.speakers)
    speaker = normalize_nfc(str(config.vocode["speaker"]))
    if speaker not in speakers:
        raise make_unknown_name_error("vocode.speaker", speaker, sorted(speakers))


def _read_locked_hashes(workspace: Workspace) -> list[str]:
    """Return the hashes of the deps with which `download` last ran."""
    lock_path = workspace.root / "dvc.lock"
    stages = read_yaml_mapping(lock_path).get("stages", {}) if lock_path.exists() else {}
    return [dep["md5"] for dep in stages.get("download", {}).get("deps", [])]
