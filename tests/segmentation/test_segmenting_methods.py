import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

import shem
from shem import ShemError
from shem.segmentation import Stream, analyse, make_method
from shem.segmentation.evidence.cohesion import Bags, change_odds, word_gains
from shem.segmentation.evidence.parsed import parse_units
from shem.segmentation.evidence.ratings import derive_ratings
from shem.segmentation.methods.language_model import transient
from shem.segmentation.stream import DIMENSIONS


@pytest.mark.parser
def test_surprise_peaks_where_one_script_gives_way_to_another(model, story):
    rows = [f"{shem.phrase(event)}." for event in story("crime", "Zofia") + story("voyage", "Omar")]
    assert analyse(rows, "surprise", model=model, count=1).boundaries == [6]


def test_a_tree_learns_a_rule_from_ratings_and_gives_its_reasons():
    ratings = np.random.default_rng(0).random((300, 6)) < 0.3
    starts = ratings[:, 4] | (ratings[:, 2] & ratings[:, 3])
    stream = Stream.of_rows(["a"] * 300).with_ratings(ratings)
    tree = make_method("dimensions").fit(stream, np.flatnonzero(starts))
    unseen = [[0] * 6, [0, 0, 0, 0, 1, 0], [1, 1, 1, 0, 0, 1], [0, 0, 1, 1, 0, 0]]
    found = analyse(list("abcd"), tree, ratings=unseen)
    assert found.boundaries == [1, 3]
    assert [part.reason for part in found.segments] == [None, "goal", "location, time"]
    assert found.signal.summary.splitlines()[1] == "|--- goal: no"
    with pytest.raises(ShemError, match="some not"):
        tree.fit(stream, [])


@pytest.mark.parser
def test_derived_ratings():
    expected = {
        "Anna poured the tea.": [],
        'She said, "Tomorrow the doctor wants to go to the station."': [],
        "A policeman knocked.": ["new agent", "protagonist", "cause"],
        "Anna ran into the garden.": ["location"],
        "The next day she slept.": ["time"],
        "She decided to leave.": ["goal"],
        "Suddenly it broke.": ["cause"],
    }
    ratings = derive_ratings(parse_units(Stream.of_rows(list(expected))))
    assert [np.compress(row, DIMENSIONS).tolist() for row in ratings] == list(expected.values())


def test_change_odds_find_short_events_and_long_ones():
    draws, lengths = np.random.default_rng(0), [5, 60, 8]
    units = [
        [f"{event}{n}" for n in draws.choice(6, 4)] for event, size in enumerate(lengths) for _ in range(size)
    ]
    assert np.flatnonzero(change_odds(word_gains(Bags.of(units), 10)) > 2).tolist() == [0, 5, 65]


@pytest.fixture(scope="module")
def language_model(tmp_path_factory):
    """It has learned that "a b c ." repeats, and so does "x y z ."."""
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    folder, words = tmp_path_factory.mktemp("language"), ["<s>", ".", *"abcxyz"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<s>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    network = GPT2LMHeadModel(GPT2Config(vocab_size=8, **shape))
    rows = torch.tensor(
        [np.roll(cycle * 4, n).tolist() for cycle in ([2, 3, 4, 1], [5, 6, 7, 1]) for n in range(4)]
    )
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(60):
        optimiser.zero_grad()
        network(rows, labels=rows).loss.backward()
        optimiser.step()
    network.save_pretrained(folder)
    return folder, network.eval()


def test_a_language_model_is_surprised_at_the_change_across_several_windows(language_model):
    rows = ["a b c."] * 9 + ["x y z."] * 6
    found = analyse(rows, "bayesian-surprise", language_model=language_model[0], measure="surprisal", count=1)
    assert found.boundaries == [9]


def test_bayesian_surprise_is_the_divergence_of_the_new_belief_from_the_old(language_model):
    folder, network = language_model
    offsets, values = make_method("bayesian-surprise", language_model=folder, rate=0).by_word("a\n\nb  x.")
    beliefs = network(torch.tensor([[0, 2, 3, 5, 1]])).logits[0].detach()
    new, old = (torch.distributions.Categorical(logits=part) for part in (beliefs[1:], beliefs[:-1]))
    a, b, x, stop = torch.distributions.kl_divergence(new, old).tolist()
    assert offsets.tolist() == [0, 3, 6] and values == pytest.approx([a, b, x + stop], rel=1e-3)
    with pytest.raises(ShemError, match="causal language model"):
        shem.segment("A b. C d.", "bayesian-surprise", language_model=folder / "absent")


def test_the_transient_form_divides_by_the_running_mean():
    assert transient(np.array([1.0, 2, 6]), 0.5) == pytest.approx([1 / 3, 2 / 2, 6 / 2])
