"""Converting every transcript of a corpus to words with their phones."""

from pathlib import Path

import pandas as pd

from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.runtime.progress import track_progress
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.words import PronouncedWord, serialize_words


def phonemize_corpus(corpus: StoredCorpus, output_path: Path, language: str) -> None:
    """Write the pronounced words of `corpus` to the Parquet file `output_path`.

    `language` is that of the speakers who have none of their own.
    """
    serialized_words, table = [], corpus.table.assign(language=corpus.get_languages(language))
    for row in track_progress(table.to_dict("records"), "Phonemizing"):
        words = phonemize_text(row["text"], row["language"])
        if corpus.has_precomputed_features:  # its own phones have no word boundaries
            text = " ".join(word.text for word in words)
            words = [PronouncedWord(text, tuple(row["phones"].split()))]
        serialized_words.append(serialize_words(words))
    pd.DataFrame({"words": serialized_words}, corpus.table.index).to_parquet(output_path)
