"""Finding a path through log-probabilities [frames, phones].

The path starts on the first phone and ends on the last. At each frame it stays or advances by one,
so every phone gets a frame. Each search returns the frame at which each phone starts.
"""

from collections.abc import Callable

import numpy as np


def search_monotonic_path(scores: np.ndarray) -> np.ndarray:
    """Find the path with the largest sum of `scores`, by monotonic alignment search."""
    frame_count, phone_count = scores.shape
    prefix_sums = np.zeros((phone_count, frame_count + 1))
    prefix_sums[:, 1:] = scores.T
    prefix_sums.cumsum(1, out=prefix_sums)
    # entry_scores[p, t] + prefix_sums[p, u] is the best score if phone p lasts from frame t to u.
    entry_scores = np.full((phone_count, frame_count + 1), -np.inf)
    entry_scores[0, 0] = 0
    for phone in range(1, phone_count):
        best_entries = np.maximum.accumulate(entry_scores[phone - 1, :-1])
        entry_scores[phone, 1:] = best_entries + prefix_sums[phone - 1, 1:] - prefix_sums[phone, 1:]
    starts = [frame_count]
    for phone in reversed(range(phone_count)):
        starts.append(int(entry_scores[phone, : starts[-1]].argmax()))
    return np.array(starts[:0:-1])


def search_dijkstra_path(scores: np.ndarray) -> np.ndarray:
    """Find the shortest path, where a frame costs one minus its phone's probability in `scores`."""
    from scipy.sparse import csgraph, csr_array  # training and the default search need no SciPy

    nodes = np.arange(scores.size).reshape(scores.shape)
    sources = np.concatenate([nodes[:-1], nodes[:-1, :-1]], None)
    targets = np.concatenate([nodes[1:], nodes[1:, 1:]], None)
    # All paths have as many steps, so adding 1 to each changes nothing and keeps costs above 0.
    costs = 2 - np.exp(scores.astype(np.float64).clip(max=0)).ravel()[targets]
    graph = csr_array((costs, (sources, targets)), shape=(scores.size, scores.size))
    _, predecessors = csgraph.dijkstra(graph, indices=0, return_predecessors=True)
    path = [scores.size - 1]
    while path[-1]:
        path.append(predecessors[path[-1]])
    phone_count = scores.shape[1]
    return np.searchsorted(np.array(path[::-1]) % phone_count, np.arange(phone_count))


PathSearch = Callable[[np.ndarray], np.ndarray]
PATH_SEARCHES: dict[str, PathSearch] = {
    "mas": search_monotonic_path,
    "dijkstra": search_dijkstra_path,
}


def find_phone_spans(
    scores: np.ndarray, pause_scores: np.ndarray, word_ends: np.ndarray, search: PathSearch
) -> np.ndarray:
    """Return each phone's first and end frame [phones, 2], with gaps for pauses.

    A pause can only follow a word's last phone. So the search treats it as part of that phone,
    and it is cut off afterwards.

    Args:
        scores: The log-probabilities [frames, phones] of the utterance's phones.
        pause_scores: The log-probabilities [frames] of a pause.
        word_ends: The column of each word's last phone.
        search: The path search.
    """
    merged_scores = scores.copy()
    merged_scores[:, word_ends] = np.logaddexp(scores[:, word_ends], pause_scores[:, None])
    # Two frames of certain silence let the path start and end there in a clip that has none.
    padded_scores = np.pad(np.c_[pause_scores, merged_scores, pause_scores], ((1, 1), (0, 0)))
    boundaries = search(padded_scores)[1:] - 1
    spans = np.c_[boundaries[:-1], boundaries[1:]]
    for phone in word_ends:
        span = slice(*spans[phone])
        gains = np.concatenate([[0.0], np.cumsum(scores[span, phone] - pause_scores[span])])
        # A word of one phone may include the pause before it too.
        is_whole_word = phone == 0 or phone - 1 in word_ends
        min_gains = np.minimum.accumulate(gains[:-1]) if is_whole_word else 0
        end = 1 + (gains[1:] - min_gains).argmax()
        spans[phone] = span.start + is_whole_word * gains[:end].argmin(), span.start + end
    return spans
