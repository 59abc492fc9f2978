"""The order in which a voice's speakers are shown to people."""

import re
from collections import Counter
from collections.abc import Sequence

_MIN_CORPUS_SPEAKERS = 3  # that share a prefix, such as `kokoro-`


def sort_speakers(speakers: Sequence[str], default_speaker: str) -> list[str]:
    """Return `default_speaker`, then the `speakers` with names, then those with a corpus's ids."""
    prefix_counts = Counter(name.partition("-")[0] for name in speakers if "-" in name)

    def has_corpus_id(name: str) -> bool:
        has_prefix = "-" in name and prefix_counts[name.partition("-")[0]] >= _MIN_CORPUS_SPEAKERS
        return has_prefix or bool(re.search(r"\d{3}$", name))

    return sorted(speakers, key=lambda name: (name != default_speaker, has_corpus_id(name)))
