"""Where the data stages keep their files, within a project."""

from pathlib import Path

SHAPES_RESULTS = False  # dvc.yaml names the same paths

FINGERPRINTS_DIRECTORY = Path("data/fingerprints")
CORPUS_DIRECTORY = Path("data/corpus")
PHONES_PATH = Path("data/phones.parquet")
ALIGNMENTS_DIRECTORY = Path("data/alignments")
CTC_MODEL_FILE_NAME = "aligner.pt"  # among the alignments
FEATURES_DIRECTORY = Path("data/features")
DATASET_DIRECTORY = Path("data/dataset")
