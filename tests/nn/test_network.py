import pytest
import torch

import frames
from shem import Event
from shem.corpus.vocabulary import OBJECT, OTHER, VERB
from shem.nn.decoder import word_log_probability
from shem.nn.latents import inject, relaxed_sample
from shem.nn.layers import select, wide_linear
from shem.nn.presets.language_model import closed
from shem.nn.word_lists import WordList


def noise(seed=0):
    return torch.Generator().manual_seed(seed)


@torch.no_grad()
def test_the_fast_product_equals_the_plain_one():
    inputs, weight = torch.randn(50, 6, 16, generator=noise()), torch.randn(9, 16, generator=noise(1))
    assert torch.allclose(
        wide_linear(inputs, weight, weight[:, 0]), inputs @ weight.T + weight[:, 0], atol=1e-4
    )


def test_injection_uses_each_rows_own_norm():
    logits, shown = torch.tensor([[3.0, 4.0], [60.0, 80.0]]), torch.tensor([[1.0, 0.0], [0.0, 0.0]])
    assert inject(logits, shown).tolist() == [[8, 4], [60, 80]]


def test_relaxed_samples_peak_as_often_as_the_softmax_says():
    chances = torch.tensor([0.7, 0.2, 0.1])
    samples = relaxed_sample(chances.log().expand(20_000, 3), noise())
    assert torch.allclose(samples.argmax(1).bincount() / len(samples), chances, atol=0.015)


def test_the_projection_matrix_is_framenets(model):
    names = model.runner.vocabulary
    chain = torch.eye(len(names.frames))[[names.frames.index(name) for name in ("Arrest", "Commerce_buy")]]
    counts = model.runner.network.compression.projection(chain[None], torch.tensor([[False, True]]))[0]
    assert {names.abstract_frames[n] for n in counts.nonzero()} == set(
        frames.project("Commerce_buy", "inheritance")
    )


def test_a_shortlist_estimates_the_whole_sum_without_bias():
    words = WordList([100_000 // rank for rank in range(1, 5000)], 4, 4)
    weights = torch.randn(4999, generator=noise()).exp()
    samples = (words.classes(noise(seed)) for seed in range(300))
    estimate = torch.stack([(weights[classes] * bias.exp()).sum() for classes, bias in samples]).mean()
    assert torch.isclose(estimate, (weights * words.log_frequency.exp()).sum(), rtol=0.01)


def test_only_the_frames_can_satisfy_the_latent_contrast(model):
    state, abstract = torch.randn(2, 4, 32, generator=noise())
    alike = torch.randn(5, 32, generator=noise(1)).expand(4, 5, 32)
    loss = model.runner.network.latent_contrast(state, abstract, alike, torch.ones(4, 5, dtype=torch.bool))
    assert torch.allclose(loss, torch.tensor(4.0).log(), atol=1e-4)


def test_a_context_never_sees_its_own_event(model, story):
    chain = story("crime", "Al")
    _, context = model.runner.read_in_context([chain, [*chain[:2], Event("sing", "Bo", "song"), *chain[3:]]])
    for field in context.left, context.right, context.source_keys, context.source_words:
        assert torch.allclose(field[0, 2], field[1, 2], atol=1e-5)
    assert not torch.allclose(context.left[0, 3], context.left[1, 3], atol=1e-3)


def test_generating_and_copying_sum_to_one(model, story):
    runner, start = model.runner, story("crime", "Al")[:2]
    objects = [None, "Al", *runner.vocabulary.words[1][OTHER + 1 :]]
    events, context = closed(
        *runner.read_in_context([[*start, Event("charge", "state", o)] for o in objects])
    )
    events, context = select(events, (slice(None), 2)), select(context, (slice(None), 2))
    decoder, choices = runner.network.base_decoder, runner.likelihood.choices
    query = decoder.query(OBJECT, runner.network.gap_states(context), context)
    total = word_log_probability(OBJECT, query, choices[OBJECT], events, context).exp().sum()
    assert total == pytest.approx(1, abs=1e-4)


def test_summing_frames_out_agrees_with_the_decoder_given_each_frame(model, story):
    runner, network = model.runner, model.runner.network
    count = len(network.frames.table)
    events, context = runner.read_in_context([story("career", "Al")])
    repeated = torch.zeros(count, dtype=torch.long), 3
    events, context = select(events, repeated), select(context, repeated)
    states = network.gap_states(context)
    rebuilt = network.rebuild_from_frames(
        network.frames.table, states, runner.likelihood.choices, events, context
    )
    expected = (rebuilt.log_probability + network.frames.log_prior(states)[0]).logsumexp(0)
    assert torch.isclose(runner.likelihood(events, context)[0], expected, atol=1e-3)
    verbs = runner.likelihood.of_every_verb(runner.likelihood.verbs(states, context))
    assert verbs[0].exp().sum() == pytest.approx(1, abs=1e-4)
    assert verbs[0].argmax() == events.classes[0, VERB]


def test_training_and_ranking_use_the_same_topic_score(model, story):
    chains = [story("crime", "Al"), story("voyage", "Al")[:4], story("career", "Bo")]
    scorer, read = model.runner.network.topic, model.runner.read
    rests = scorer(read([[chain[0], *chain[2:]] for chain in chains]))
    paired = scorer.paired(scorer(read([chains[0][1:2]] * 3)), rests)[:, 0]
    assert torch.allclose(scorer.across_batch(scorer(read(chains)))[1, 0], paired, atol=1e-4)
