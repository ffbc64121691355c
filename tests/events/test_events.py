from dataclasses import FrozenInstanceError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shem import BLANK, Event, ShemError, normalise, phrase
from shem.events import word_key
from shem.events.verbs import _ranks, lemmatise, participle, past


@pytest.mark.parametrize(
    ("lemma", "forms"),
    [
        ("go", "goes went gone going"),
        ("hope", "hopes hoped hoping"),
        ("hop", "hops hopped hopping"),
        ("sing", "sings sang sung singing"),
        ("carry", "carries carried carrying"),
        ("die", "dies died dying"),
        ("travel", "traveled travelled travelling"),
        ("agree", "agrees agreed agreeing"),
        ("be", "is was were being"),
        ("panic", "panicked"),
        ("rewrite", "rewrote rewritten"),
        ("co-write", "co-wrote"),
        ("need", "need needed"),
        ("lay", "lay laid"),
        ("livestream", "livestreams livestreamed livestreaming"),
    ],
)
def test_lemmas(lemma, forms):
    assert {lemmatise(form) for form in forms.split()} == {lemma}


def test_inflections():
    assert [past(verb) for verb in ("stop", "try", "play", "undergo")] == [
        "stopped",
        "tried",
        "played",
        "underwent",
    ]
    assert [participle(verb) for verb in ("take", "co-write", "free")] == ["taken", "co-written", "freed"]


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        (Event("Treated", " the  doctors", "Bill"), Event("treat", "doctors", "Bill")),
        (Event("didn't like", "she", "film"), Event("like", "she", "film", negated=True)),
        (Event("not_like", "she", "film"), Event("like", "she", "film", negated=True)),
        (Event("will back", "party", "bill"), Event("back", "party", "bill")),
        (Event("was following", "dog", "cart"), Event("follow", "dog", "cart")),
        (Event("was like", "she", "mother"), Event("be", "she", "mother", "like")),
        (Event("seeing", "she", "roof"), Event("see", "she", "roof")),
        (Event("collapsed", "bridge", "_NULL_", "_null_"), Event("collapse", "bridge")),
        (Event("collapsed", "bridge", "", frame="__NOFRAME__"), Event("collapse", "bridge")),
        (Event("withdrew from", "army", "city"), Event("withdraw", "army", "city", "from")),
        (Event("withdrew from", "army", "city", "From"), Event("withdraw", "army", "city", "from")),
        (Event("closed because of", "it", "rain"), Event("close", "it", "rain", "because of")),
        (Event("gave_up", "he", "siege"), Event("give up", "he", "siege")),
        (Event("gave", "he", "siege", "up"), Event("give up", "he", "siege")),
        (Event("pulled out of", "he", "race"), Event("pull out", "he", "race", "of")),
        (Event("took", "she", "role", "on"), Event("take on", "she", "role")),
        (Event("was arrested", "he"), Event("arrest", None, "him")),
        (Event("has been captured by", "city", "rebels"), Event("capture", "rebels", "city")),
        (Event("written", "it", "her", "by"), Event("write", "she", "it")),
        (Event("rose by", "prices", "half"), Event("rise", "prices", "half", "by")),
        (Event("increased by", "prices", "5%"), Event("increase", "prices", "5%", "by")),
        (Event("was eating", "he", "bread"), Event("eat", "he", "bread")),
        (Event("didn’t sign", "king", "treaty"), Event("sign", "king", "treaty", negated=True)),
        (Event("had", "he", "son"), Event("have", "he", "son")),
        (Event("was quickly arrested", "he"), Event("arrest", None, "him")),
        (Event("was killed by", "he", "3 men"), Event("kill", "3 men", "him")),
        (Event("hit by", "he", "car"), Event("hit", "car", "him")),
        (Event("sat by", "he", "fire"), Event("sit", "he", "fire", "by")),
        (Event("increased by", "sales", "half"), Event("increase", "sales", "half", "by")),
        (Event("had surgery", "Bill"), Event("have surgery", "Bill")),
        (Event("has no", "he", "money"), Event("have", "he", "money", negated=True)),
        (Event("found", "she", "key"), Event("find", "she", "key")),
        (Event("buy", frame="commerce buy"), Event("buy", frame="Commerce_buy")),
        (Event("invade", "US", BLANK), Event("invade", "US", BLANK)),
    ],
)
def test_equivalent_spellings_share_one_form(written, canonical):
    assert normalise(written) == canonical
    assert normalise(canonical) == canonical


def test_a_frame_tells_founding_from_finding():
    founding = Event("found", "she", "school", frame="Intentionally_create")
    assert (
        normalise(founding) == founding == normalise(Event("founded", "she", "school"), frame=founding.frame)
    )
    assert word_key(normalise(Event("founding")).verb) == "found"
    assert phrase(normalise(Event("founded", "she", "school"))) == "she founded school"


def test_every_listed_verb_keeps_its_canonical_form():
    for lemma in _ranks():
        once = normalise(Event(past(lemma), "she", "it"))
        assert normalise(once) == once


def test_the_country_is_not_a_pronoun():
    assert word_key("US") == word_key(word_key("US")) != word_key("us") == word_key("We")


VERB_WORDS = "was has not did to took taken gave given cut founded up on by of out over from zorbled"
verbs = st.lists(st.sampled_from(VERB_WORDS.split()), min_size=1, max_size=4).map(" ".join)
participants = st.sampled_from([None, "_NULL_", "He", "them", "the city", "A  B", "5", BLANK])
modifiers = st.sampled_from([None, "by", "on", "up", "out of", "_NULL_"])


@given(verbs, participants, participants, modifiers)
def test_normalising_twice_changes_nothing(verb, subject, target, modifier):
    once = normalise(Event(verb, subject, target, modifier))
    assert normalise(once) == once


@given(st.text(min_size=1, max_size=12).map("x{}".format), st.none() | st.text(max_size=12))
def test_any_text_makes_an_event_that_reads_back(verb, word):
    event = normalise(Event(verb, word, word, word))
    assert Event.from_dict(event.to_dict()) == event
    assert phrase(event)


@pytest.mark.parametrize(
    ("event", "text"),
    [
        (Event("go", "Bill", "hospital", "to"), "Bill went to hospital"),
        (Event("give up", "they", "he"), "they gave him up"),
        (Event("give up", "they", "siege"), "they gave up siege"),
        (Event("take", None, "them"), "they were taken"),
        (Event("sign", "king", "treaty", negated=True), "king did not sign treaty"),
        (Event("arrest", None, "Jones", negated=True), "Jones was not arrested"),
    ],
)
def test_phrases(event, text):
    assert phrase(event) == text


def test_events_are_frozen_values_whatever_their_source():
    event = Event("go", span=(0, 2), sentence=3)
    assert {event} == {Event("go")}
    with pytest.raises(FrozenInstanceError):
        event.verb = "come"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"subject": "Bill"}, "needs a verb"),
        ({"verb": "go", "subjet": "Bill"}, "Did you mean 'subject'"),
        ({"verb": "go", "object": 3}, "string or None"),
        ({"verb": "go", "negated": "no"}, "true or false"),
        ({"verb": "go", "span": [1]}, "two whole numbers"),
        ({"verb": "go", "object": "x" * 1001}, "1000 characters"),
        (["go"], "is an object"),
    ],
)
def test_bad_records_say_what_is_wrong(record, message):
    with pytest.raises(ShemError, match=message):
        Event.from_dict(record)
