"""The paper's two corpora and recipes, from a download to the report, on real clips."""

import pytest

from benchmarks.workspace import DvcProject
from voiceloop.align.pretrained import align_with_pretrained_model
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.pipeline.workspace import Workspace


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corpus", "recipe", "speaker", "id_format"),
    [
        ("vctk", "paper", "p294", "p294_{:03}"),
        ("blizzard", "paper-blizzard", "nancy", "APDC2-001-{:02}"),
    ],
)
def test_pipeline_runs_from_download_to_report(
    corpus,
    recipe,
    speaker,
    id_format,
    publish_corpus,
    shared_directory,
    make_tiny_params,
    tmp_path,
    caplog,
):
    caplog.set_level("INFO", "voiceloop")
    audio_paths = sorted((shared_directory / "corpora/p239").glob("*.flac"))[30:38]
    clips = [
        (speaker, id_format.format(index), path.with_suffix(".txt").read_text().strip(), path)
        for index, path in enumerate(audio_paths)
    ]
    params = {"corpus": corpus, f"corpora.{corpus}": publish_corpus(corpus, clips)}
    project = DvcProject.create(tmp_path / "project", params | make_tiny_params(recipe))
    if corpus == "blizzard":  # DVC must neither print nor record the password
        result = project.run_command("dvc", "repro", "download", capture=True)
        assert result.returncode == 0, result.stderr
        lock_text = (project.directory / "dvc.lock").read_text()
        assert "sécret" not in result.stdout + result.stderr + lock_text
        # The other case aligns the same clips with MFA, which takes half of its time.
        project.run_stages("phonemize", "phonemize")
        workspace = Workspace(project.directory)
        stored_corpus = StoredCorpus(workspace.corpus_directory)
        align_with_pretrained_model(
            stored_corpus,
            workspace.phones_path,
            workspace.alignments_directory,
            ResultCache(tmp_path / "aligner-cache"),
        )
        project.run_stages(first="features")
    else:
        project.run_stages()
    assert project.metrics["utterances"] == 1 and project.metrics["wer_recording"] < 0.5
    report = (project.directory / "reports/index.html").read_text()
    assert speaker in report and "sécret" not in report + caplog.text
