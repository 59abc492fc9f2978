from dataclasses import replace

import numpy as np
import pytest

from benchmarks.workloads import SENTENCE
from voiceloop import Speech, Voice
from voiceloop.server.worker_pool import RenderTask, WorkerPool
from voiceloop.synthesis.loop_generator import LoopGenerator
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.speaker_selection import select_speakers

MARKED_SENTENCE = f'<speak><mark name="a"/>{SENTENCE[:-1]} <mark name="b"/>again.</speak>'


def load_voice(*, early_start):
    voice_file = select_speakers(VoiceFile.read(BUNDLED_VOICE_DIRECTORY), ["michael"])
    settings = {"early_start": early_start, "pitch_centres": [4.75] * early_start}
    return Voice(replace(voice_file, inference=replace(voice_file.inference, **settings)))


@pytest.fixture(scope="module", params=[False, True], ids="early_start={}".format)
def voice(request):
    return load_voice(early_start=request.param)


@pytest.mark.parametrize(
    "options", [{}, {"sample_rate": 22_050}, {"volume": 20}, {"rate": 0.7, "pitch": 2}], ids=str
)
def test_joined_pieces_equal_the_whole_sentence(voice, options):
    first, rest = voice.stream(MARKED_SENTENCE, ssml=True, **options)
    joined, expected = (
        Speech.join([first, rest]),
        voice.speak(MARKED_SENTENCE, ssml=True, **options),
    )
    assert 0.1 < first.seconds < 1 and first.words[-1].end == pytest.approx(first.seconds, abs=1e-3)
    np.testing.assert_allclose(joined.samples, expected.samples, rtol=0, atol=1e-6)
    assert np.array_equal(joined.frames, expected.frames) and len(joined.attention) == 1
    assert [(word.text, pytest.approx(word.start)) for word in joined.words] == [
        (word.text, word.start) for word in expected.words
    ]
    assert [[mark.name for mark in piece.marks] for piece in (first, rest)] == [["a"], ["b"]]


def test_first_piece_comes_before_the_rest_is_vocoded(voice, monkeypatch):
    graph, frame_counts = voice._renderer.synthesizer.get_vocoder()._graph, []
    run_graph = graph.run

    def count_frames(names, inputs):
        frame_counts.append(inputs["conditions"].shape[1])
        return run_graph(names, inputs)

    monkeypatch.setattr(graph, "run", count_frames)
    next(voice.stream(SENTENCE))
    assert 0 < sum(frame_counts) < 100


def test_first_piece_comes_before_the_rest_is_generated(monkeypatch):
    monkeypatch.delattr(LoopGenerator, "generate_frames")
    assert next(load_voice(early_start=True).stream(SENTENCE)).words


@pytest.mark.parametrize("seed", range(12))
def test_early_start_never_changes_samples(voice, sentences, seed):
    random = np.random.default_rng(seed)
    words = " ".join(random.choice(sentences, 3)).translate(str.maketrans("", "", ".?!")).split()
    attributes = ['rate="150%"', 'rate="60%"', 'pitch="+3st"', 'pitch="+20Hz"', 'volume="-6dB"']
    index = random.integers(6)
    words[index] = f"<prosody {attributes[seed % 5]}>{words[index]}</prosody>"
    text = f"<speak>Is {' '.join(words[: random.integers(7, 18)])}{'.?'[seed % 2]}</speak>"
    joined = Speech.join(list(voice.stream(text, ssml=True)))
    np.testing.assert_allclose(joined.samples, voice.speak(text, ssml=True).samples, 0, 1e-6)


@pytest.mark.slow
def test_server_worker_sends_the_first_piece_early(voice):
    pool, prefixes = WorkerPool({"one": voice}, 1), []
    task = RenderTask("one", next(voice.plan_utterances(SENTENCE)), 24_000, prefixes.append)
    try:
        samples = pool.submit_task(task, 0).result()
    finally:
        pool.close()
    (prefix,) = prefixes
    assert np.array_equal(samples, voice.speak(SENTENCE).samples)
    assert 0 < len(prefix) < 24_000 and np.array_equal(prefix, samples[: len(prefix)])
