import math
from dataclasses import replace

import numpy as np
import pytest

from shem import BLANK, Event, ShemError


@pytest.fixture
def chains(story):
    return [
        story("illness", "Zofia") + story("crime", "Zofia"),
        story("career", "Ng")[:1],
        story("voyage", "Al")[:3],
    ]


@pytest.mark.parametrize("at", range(6))
def test_fill_finds_the_missing_event_and_copies_an_unseen_name(model, story, at):
    events = story("illness", "Zofia")
    removed = events.pop(at)
    best = model.fill(events, at=at)[0]
    assert replace(best.event, frame=None) == replace(removed, frame=None)


def test_fill_uses_what_follows_the_gap(model, story):
    start = story("career", "Al")
    verbs = [
        model.fill(start + story(script, "Al")[1:], at=6)[0].event.verb for script in ("crime", "voyage")
    ]
    assert verbs == ["steal", "buy"]


def test_candidates_are_distinct_ordered_and_independent_of_k(model, story):
    events = story("crime", "Zofia")[:3]
    few, many, most = (model.fill(events, at=3, k=k) for k in (3, 10, 200))
    assert few == many[:3] and len({event.verb for event, _ in many}) > 3
    assert [dict(most)[event] for event, _ in few] == pytest.approx([p for _, p in few], rel=1e-4)
    probabilities = [candidate.probability for candidate in most]
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) < 1 + 1e-5
    proposed = [replace(candidate.event, frame=None) for candidate in most]
    assert len(set(proposed)) == len(proposed)
    assert not set(proposed) & {replace(event, frame=None) for event in events}
    assert all(event.subject != event.object for event in proposed)


def test_a_candidates_probability_is_the_models_likelihood(model, story):
    events = story("crime", "Zofia")[:3]
    for event, probability in model.fill(events, at=3, k=10):
        assert model.surprise([*events, event])[-1] == pytest.approx(-math.log(probability), abs=1e-2)


@pytest.mark.parametrize(
    "wanted",
    [{"subject": "jury"}, {"subject": "Quentin"}, {"object": "ship"}, {"verb": "buy"}, {"frame": "Arrest"}],
)
def test_constraints_hold_and_leave_the_probability_that_of_the_whole_event(model, story, wanted):
    events = story("career", "Zofia")[:3]
    candidates = model.fill(events, at=3, k=3, **wanted)
    assert candidates
    for event, probability in candidates:
        assert {name: getattr(event, name) for name in wanted} == wanted
        assert model.surprise([*events, event])[-1] == pytest.approx(-math.log(probability), abs=2e-2)


def test_sampling_follows_the_seed_and_not_the_batch(model, story, chains):
    events = story("crime", "Zofia")
    drawn = [model.fill(events, at=6, k=1, seed=seed, temperature=1)[0].event for seed in range(30)]
    assert {"fall", "study", "buy"} <= {event.verb for event in drawn}
    assert (
        model.fill_many([*chains, events], [0, 0, 0, 6], k=1, seed=7, temperature=1)[-1][0].event == drawn[7]
    )


def test_fill_does_not_repeat_a_neighbour_under_another_name(model, story):
    events = [
        Event("steal", "Al", "jewels"),
        Event("arrest", "police", "him"),
        Event("steal", "Al", "jewels"),
    ]
    assert ("arrest", "Al") not in {(e.verb, e.object) for e, _ in model.fill(events, at=1, k=30)}


def test_several_events_in_a_row_bridge_the_gap(model, story):
    events = story("crime", "Zofia")
    best, *others = model.fill_sequence([*events[:2], *events[4:]], at=2, length=2, k=3)
    assert best.events == events[2:4] and best.probability > max(other.probability for other in others)


@pytest.mark.parametrize("blanks", [["verb"], ["subject"], ["object"], ["verb", "object"]])
def test_complete_fills_the_blank_slots(model, story, blanks):
    events = story("crime", "Zofia")
    holed = [*events[:3], replace(events[3], **dict.fromkeys(blanks, BLANK)), *events[4:]]
    completions = model.complete(holed)
    assert [bool(candidates) for candidates in completions] == [place == 3 for place in range(6)]
    assert completions[3][0].event == events[3]
    assert 0.5 < completions[3][0].probability <= sum(p for _, p in completions[3]) < 1 + 1e-5
    assert model.complete_many([events[:1], holed])[1][3][0].event == events[3]


@pytest.mark.parametrize("at", range(1, 5))
def test_gaps_points_at_the_removed_event(model, story, at):
    events = story("illness", "Zofia")
    probabilities = model.gaps([*events[:at], *events[at + 1 :]])
    assert len(probabilities) == len(events) and np.argmax(probabilities) == at
    assert probabilities[at] > 0.5 > max(model.gaps(events))


def test_surprise_depends_on_earlier_events_only(model, story):
    events = story("crime", "Al")
    changed = [*events[:3], Event("buy", "Al", "ship"), *events[4:]]
    assert model.surprise(changed)[:3] == pytest.approx(model.surprise(events)[:3], abs=1e-4)
    assert model.surprise(changed)[3] > model.surprise(events)[3] + 3


def test_rank_prefers_the_same_person_and_the_true_order(model, story):
    true = story("crime", "Zofia")
    wrong = [story("crime", "Quentin")[1:], true[:0:-1]]
    first, *others = model.rank(true[:1], [true[1:], *wrong])
    assert first > max(others)


def test_rank_does_not_reward_repeating_the_context(model, story):
    events = story("crime", "Zofia")
    following, repeated = model.rank(events[:3], [[events[3]], [events[2]]])
    assert following > 0 >= repeated


def test_frames_are_inferred_not_read(model, story):
    events = story("crime", "Al")
    inferred = model.frames([replace(event, frame="Cooking_creation") for event in events])
    assert inferred.events == [event.frame for event in events]
    assert 1 <= len(inferred.abstract) <= 3
    assert inferred.abstract != model.frames(story("illness", "Al")).abstract


def test_embeddings_are_unit_rows_and_no_word_is_unknown(model):
    rows = model.embed([Event("zorble", "Quux"), Event("frobnicate", "Quux"), Event("go", BLANK, "北京")])
    assert rows.dtype == np.float32 and np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert not np.allclose(rows[0], rows[1], atol=1e-3)
    assert model.embed([]).shape == (0, rows.shape[1])


def test_a_verb_that_looks_like_another_is_read_alike_everywhere(model):
    founded = [Event("founded", "Jobs", "Apple")]
    assert model.embed_many([founded])[0] == pytest.approx(model.embed(founded))
    assert model.embed(founded) != pytest.approx(model.embed([Event("find", "Jobs", "Apple")]), abs=1e-3)


def test_equivalent_spellings_score_alike(model):
    spellings = [Event("arrest", "police", "him"), Event("Was Arrested By", "HE", "the Police", "_NULL_")]
    first, second = model.embed(spellings)
    assert first == pytest.approx(second, abs=1e-6)
    first, second = model.rank([Event("steal", "he")], [[event] for event in spellings])
    assert first == pytest.approx(second, abs=1e-4)


def test_batched_equals_single(model, chains):
    assert model.frames_many(chains) == [model.frames(chain) for chain in chains]
    for together, chain in zip(model.fill_many(chains, at=1, k=3), chains, strict=True):
        alone = model.fill(chain, at=1, k=3)
        assert [c.event for c in together] == [c.event for c in alone]
        assert [c.probability for c in together] == pytest.approx([c.probability for c in alone], rel=1e-3)
    for together, chain in zip(model.rank_many(chains, [chains] * 3), chains, strict=True):
        assert together == pytest.approx([model.rank(chain, [other])[0] for other in chains], abs=1e-3)
    for together, chain in zip(model.surprise_many(chains), chains, strict=True):
        assert together == pytest.approx(model.surprise(chain), abs=1e-3)
    for together, chain in zip(model.gaps_many(chains), chains, strict=True):
        assert together == pytest.approx(model.gaps(chain), abs=1e-4)
    for together, chain in zip(model.embed_many(chains), chains, strict=True):
        assert together == pytest.approx(np.concatenate([model.embed([event]) for event in chain]), abs=1e-5)


def test_a_long_chain_reads_like_a_short_one(model, story):
    cycle = story("crime", "Al") + story("voyage", "Al")
    assert model.surprise(cycle * 200)[-8:] == pytest.approx(model.surprise(cycle)[-8:], abs=1e-3)
    short = model.gaps(cycle * 3)
    assert model.gaps(cycle * 256) == pytest.approx(short[:12] + short[12:24] * 254 + short[24:], abs=1e-4)


def test_nothing_in_gives_nothing_out(model, chains):
    assert model.fill_many([], []) == model.frames_many([]) == model.embed_many([]) == []
    assert model.rank(chains[0], []) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, event: model.fill([], at=0), "at least one event"),
        (lambda model, event: model.fill([event], at=2), "from 0 to 1"),
        (lambda model, event: model.fill([event], at=0, k=0), "k must"),
        (lambda model, event: model.fill("Bill fell.", at=0), "shem.extract"),
        (lambda model, event: model.fill_many([[event]], [0, 1]), "one entry for each"),
        (lambda model, event: model.fill([event], at=0, subjcet="Al"), "Did you mean 'subject'"),
        (lambda model, event: model.fill([event], at=0, frame="Arest"), "Did you mean 'Arrest'"),
        (lambda model, event: model.rank([event], [event]), "Put it in a list"),
        (lambda model, event: model.embed([("go", "Bill")]), "Expected an Event"),
        (lambda model, event: model.frames([event] * 50_001), "50,000 events"),
    ],
)
def test_misuse_is_explained(model, call, message):
    with pytest.raises(ShemError, match=message):
        call(model, Event("go", "Bill"))
