import numpy as np
import pytest
import torch

from shem.corpus.batches import Batcher
from shem.corpus.cache import NO_FRAME, CorpusCache
from shem.corpus.hashing import is_observed, shuffled
from shem.corpus.storage import Corpus
from shem.corpus.vocabulary import OTHER, SUBJECT
from shem.corpus.windows import Documents, Windows


@pytest.fixture
def windows(corpus, model):
    cache = CorpusCache(Corpus(corpus))
    events, offsets = cache.split("train")

    def make(offsets=offsets, observe=0.5):
        vocabulary = model.runner.vocabulary
        return Windows(
            cache,
            vocabulary,
            Documents(f"{len(offsets)} offsets", events, offsets),
            length=5,
            batch_size=64,
            observe=observe,
            seed=1,
        )

    return make


def test_a_training_batch_holds_the_stored_events(corpus, model, windows):
    stored = [event for _, events in Corpus(corpus).documents("train") for event in events]
    positions, _ = windows().positions(3)
    chains = [[stored[position] for position in row] for row in positions]
    batch, expected = windows(observe=1).batch(3), Batcher(model.runner.vocabulary).from_chains(chains)
    assert torch.equal(batch.classes, expected.classes)
    vectors = model.runner.network.words.pretrained
    assert torch.equal(vectors(batch.spelling)[batch.words], vectors(expected.spelling)[expected.words])
    names = [*model.runner.vocabulary.frames, None]
    assert [names[frame] for frame in batch.frames.flatten()] == [e.frame for chain in chains for e in chain]
    assert (expected.frames == NO_FRAME).all()


def test_windows_stay_inside_their_documents(windows):
    offsets = np.array([0, 1, 3, 8, 9, 30])
    for step in range(20):
        positions, mask = windows(offsets).positions(step)
        documents = np.searchsorted(offsets, positions, side="right") - 1
        assert (documents == documents[:, :1]).all()
        assert sorted(zip(documents[:, 0], mask.sum(1), strict=True)) == [(1, 2), (2, 5)] + [(4, 5)] * 5


def test_each_window_comes_once_an_epoch_in_a_new_order(windows):
    source = windows()
    epochs = [
        [
            window
            for number in range(epoch * source.batches_per_epoch, (epoch + 1) * source.batches_per_epoch)
            for window in zip(*source.windows(number), strict=True)
        ]
        for epoch in range(2)
    ]
    assert sorted(epochs[0]) == sorted(epochs[1]) == [divmod(number, 3) for number in range(source.chains)]
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize("size", [1, 2, 3, 16, 17, 1000])
def test_a_shuffle_is_a_permutation(size):
    order = shuffled(np.arange(size), size, 7)
    assert sorted(order) == list(range(size))
    assert size < 1000 or abs(np.corrcoef(order[1:], order[:-1])[0, 1]) < 0.1


def test_a_frame_is_observed_always_or_never(windows):
    source, shown = windows(), {}
    for step in range(2 * source.batches_per_epoch):
        positions, _ = source.positions(step)
        for position, frame in zip(positions.flat, source.batch(step).frames.flatten().tolist(), strict=True):
            assert shown.setdefault(position, frame) == frame


@pytest.mark.parametrize("share", [0, 0.2, 0.9, 1])
def test_the_observed_share_is_epsilon(share):
    assert is_observed(np.arange(50_000), 3, share).mean() == pytest.approx(share, abs=0.01)


def test_the_seed_decides_which_frames_are_observed():
    events = np.arange(1000)
    assert (is_observed(events, 0, 0.5) == is_observed(events, 1, 0.5)).mean() == pytest.approx(0.5, abs=0.06)


def test_unlisted_words_share_a_class_but_keep_their_identity(model, story):
    batch = Batcher(model.runner.vocabulary).from_chains(
        [story("voyage", name)[:1] for name in ("Al", "AL", "Bo")]
    )
    assert batch.classes[:, 0, SUBJECT].tolist() == [OTHER] * 3
    first, second, third = batch.words[:, 0, SUBJECT]
    assert first == second != third
