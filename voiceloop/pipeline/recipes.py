"""The built-in recipes, in the form of the section `recipes` of params.yaml."""

from typing import Any

SHAPES_RESULTS = False  # the first stage hashes the chosen recipe's values

DEFAULT_RECIPE_NAME = "compact"

type Section = dict[str, Any]


def _make_phases(shared: Section, phase1: Section, phase2: Section) -> Section:
    """Make both phases from `shared` values. By default, the second has half the noise."""
    return {
        "phase1": {"noise_factor": 1.0} | shared | phase1,
        "phase2": {"noise_factor": 0.5} | shared | phase2,
    }


_COMPACT_MODEL = {
    "embedding": 128,
    "slots": 3,
    "gaussians": 4,
    "attention_hidden": 64,
    "update_hidden": 192,
    "output_hidden": 256,
    "output_width": 256,
    "limit_norms": False,
    "frames_per_step": 2,
    "aligned": True,
    "marks": True,
    "context": [1, 2, 1, 2, 1],
    "dropout": 0.25,
}
_COMPACT_TRAINING = {
    "batch": 48,
    "optimizer": "muon",
    "weight_decay": 0.05,
    "emphasis": 1.0,
    "advance_weight": 5.0,
    "jitter": 0.1,
    "clarity": 3.0,
}
# The named speakers and the languages of which the base corpus has little.
_BASE_REPEATS = {"michael": 8, "heart": 6, "emma": 6, "slt": 2, "bdl": 2, "de": 2, "nl": 2, "ru": 2}
_BASE_REPEATS |= dict.fromkeys(["es", "fr-fr", "it", "pt-br"], 7)
_PAPER_MODEL = {"embedding": 256, "slots": 20, "gaussians": 10}
_MODERN = {"original": False, "hop_ms": 10, "vocoder": {"steps": 400, "rate": 0.0003}}
_ORIGINAL = _MODERN | {"original": True, "hop_ms": 5}

BUILT_IN_RECIPES: dict[str, Section] = {
    "compact": {
        **_MODERN,
        "model": _COMPACT_MODEL,
        "training": _COMPACT_TRAINING,
        **_make_phases(
            {"chunk_ms": 2000, "rate": 0.005, "epochs": 30, "steps": 600, "minutes": 120},
            {"warmup": 0.1, "decay": 0.0},
            {"warmup": 0.02, "decay": 1.0},
        ),
    },
    "full": {
        **_MODERN,
        "model": {
            **_COMPACT_MODEL,
            "embedding": 160,
            "update_hidden": 256,
            "output_hidden": 384,
            "context": [1, 2, 1, 2, 1, 1],
            "dropout": 0.35,
        },
        "training": _COMPACT_TRAINING | {"weight_decay": 0.1, "clarity": 2.0},
        **_make_phases(
            {"chunk_ms": 2000, "rate": 0.004, "epochs": 40, "minutes": 240},
            {"steps": 1200, "warmup": 0.05, "decay": 0.0},
            {"steps": 2000, "warmup": 0.02, "decay": 1.0},
        ),
        "vocoder": {"steps": 1000, "rate": 0.0003},
    },
    "base": {
        **_MODERN,
        "model": {
            **_COMPACT_MODEL,
            "embedding": 192,
            "update_hidden": 256,
            "output_width": 192,
            "dropout": 0.2,
            "speaker_context": True,
            "described_speakers": True,
            "postnet": [1, 2, 1, 2, 1],
            "postnet_width": 256,
        },
        "training": _COMPACT_TRAINING | {"clarity": 2.0, "windows": True, "repeats": _BASE_REPEATS},
        **_make_phases(
            {"chunk_ms": 2000, "rate": 0.003, "epochs": 40, "minutes": 400},
            {"steps": 900, "warmup": 0.05, "decay": 0.0},
            {"steps": 2400, "warmup": 0.02, "decay": 0.9},
        ),
        "vocoder": {"start": "new", "steps": 7000, "rate": 0.0015, "critics_from": 0.04},
    },
    "paper": {
        **_ORIGINAL,
        "model": _PAPER_MODEL,
        "training": {"batch": 64},
        **_make_phases(
            {"rate": 0.0001, "epochs": 90, "steps": None}, {"chunk_ms": 500}, {"chunk_ms": 5000}
        ),
    },
    "paper-small": {
        **_ORIGINAL,
        "model": _PAPER_MODEL | {"embedding": 128},
        "training": {"batch": 32, "optimizer": "muon", "weight_decay": 0.01},
        **_make_phases(
            {"rate": 0.001, "epochs": 90},
            {"chunk_ms": 500, "steps": 1500, "warmup": 0.06, "curriculum": 350},
            {"chunk_ms": 1000, "steps": 1200, "warmup": 0.02, "decay": 0.9},
        ),
    },
    "paper-aligned": {
        **_ORIGINAL,
        "model": _PAPER_MODEL | {"aligned": True, "frames_per_step": 2},
        "training": _COMPACT_TRAINING | {"batch": 32, "weight_decay": 0.01, "windows": True},
        **_make_phases(
            {"rate": 0.0015, "epochs": 90},
            {"chunk_ms": 600, "steps": 450, "warmup": 0.1},
            {"chunk_ms": 800, "steps": 650, "warmup": 0.02, "decay": 1.0},
        ),
    },
    "paper-blizzard": {
        **_ORIGINAL,
        "model": _PAPER_MODEL,
        "training": {"batch": 64},
        **_make_phases(
            {"noise_factor": 0.25, "chunk_ms": 8000, "steps": None},
            {"rate": 0.00001, "epochs": 10},
            {"rate": 0.0001, "epochs": 90},
        ),
    },
}
