"""The directory in which stages read and write, and the start of a stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from voiceloop.data import paths
from voiceloop.runtime.progress import ProgressTask, enter_stage

SHAPES_RESULTS = False  # dvc.yaml names the same paths


@dataclass(frozen=True)
class Workspace:
    """The paths of the stages' outputs.

    Attributes:
        root: The directory that holds them.
        is_project: Whether it is a user's DVC project. If not, as in `fit`, there is no live page,
            and no error advises a change to params.yaml.
    """

    root: Path
    is_project: bool = True

    @property
    def fingerprints_directory(self) -> Path:
        return self.root / paths.FINGERPRINTS_DIRECTORY

    @property
    def corpus_directory(self) -> Path:
        return self.root / paths.CORPUS_DIRECTORY

    @property
    def phones_path(self) -> Path:
        return self.root / paths.PHONES_PATH

    @property
    def alignments_directory(self) -> Path:
        return self.root / paths.ALIGNMENTS_DIRECTORY

    @property
    def features_directory(self) -> Path:
        return self.root / paths.FEATURES_DIRECTORY

    @property
    def dataset_directory(self) -> Path:
        return self.root / paths.DATASET_DIRECTORY

    @property
    def models_directory(self) -> Path:
        return self.root / "models"

    @property
    def vocoder_path(self) -> Path:
        return self.models_directory / "vocoder.npz"

    @property
    def reports_directory(self) -> Path:
        return self.root / "reports"

    @property
    def samples_directory(self) -> Path:
        return self.reports_directory / "samples"

    @property
    def cache_directory(self) -> Path:
        """Unfinished work. DVC must not know it, as it deletes a stage's outputs before a rerun."""
        return self.root / ".cache"

    def get_network_path(self, phase_number: int) -> Path:
        """Return the path of the weights that phase `phase_number` ends with."""
        return self.models_directory / f"phase{phase_number}.pt"

    def get_phase_report_directory(self, phase_number: int) -> Path:
        """Return the directory of loss.csv and summary.json for phase `phase_number`."""
        return self.reports_directory / f"phase{phase_number}"

    def create_metrics_directory(self, name: str) -> Path | None:
        """Create the DVCLive directory of the training run `name`. Only a project has one."""
        if not self.is_project:
            return None
        directory = self.reports_directory / "dvclive" / name
        directory.mkdir(parents=True, exist_ok=True)
        return directory


@contextmanager
def start_stage(name: str, description: str) -> Iterator[None]:
    """Run the block as the stage `name`, and announce it at once as the task `description`."""
    with enter_stage(name):
        with ProgressTask(description, None):
            pass  # a task that stayed open would get a progress bar with nothing to count
        yield
