"""How many wrong transcripts are rejected, when 5% of ARCTIC's are swapped among themselves."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.workspace import DvcProject, link_clip
from voiceloop.corpora.registry import open_corpus
from voiceloop.data.manifests import read_rejects
from voiceloop.data.records import Utterance
from voiceloop.runtime.temporary_directories import create_temporary_directory


def write_swapped_corpus(clips: Sequence[Utterance], directory: Path) -> set[tuple[str, str]]:
    """Link `clips` into `directory`, and return the speaker and id of each wrong transcript."""
    indices = np.random.default_rng(1).choice(len(clips), len(clips) // 20, replace=False)
    text_indices = dict(zip(indices, np.roll(indices, 1), strict=True))
    swapped = set()
    for index, clip in enumerate(clips):
        text = clips[text_indices.get(index, index)].text
        link_clip(clip.audio, text, directory / clip.speaker)
        if text != clip.text:
            swapped.add((clip.speaker, clip.id))
    return swapped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arctic", type=Path)
    with (
        open_corpus("arctic", parser.parse_args().arctic.resolve(), {}) as manifest,
        create_temporary_directory("swaps") as directory,
    ):
        swapped = write_swapped_corpus(manifest.utterances, directory / "source")
        params = {"corpus": "folder", "source": str(directory / "source")}
        project = DvcProject.create(directory / "project", params)
        project.run_command("dvc", "repro", "dataset", check=True)
        rejects = read_rejects(project.directory / "data/dataset/rejects.parquet")
    rejected = {(reject.speaker, reject.id) for reject in rejects}
    correct_count = len(manifest.utterances) - len(swapped)
    print(f"rejected {len(rejected & swapped)} of {len(swapped)} swapped transcripts")
    print(f"rejected {len(rejected - swapped)} of {correct_count} others")


if __name__ == "__main__":
    main()
