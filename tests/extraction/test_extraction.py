import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shem
from shem.extraction import parser

pytestmark = pytest.mark.parser


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("The committee rejected the plan.", ["committee rejected plan"]),
        ("The fort was destroyed by the invaders.", ["invaders destroyed fort"]),
        ("The thief was caught.", ["thief was caught"]),
        ("The farmer sold the cow and bought a horse.", ["farmer sold cow", "farmer bought horse"]),
        ("The queen did not attend the wedding.", ["queen did not attend wedding"]),
        ("The team gave up the title.", ["team gave up title"]),
        ("The nurse who saved the child won a prize.", ["nurse saved child", "nurse won prize"]),
        ("The judge ordered the firm to pay a fine.", ["judge ordered firm", "firm paid fine"]),
        ("The band began to record an album.", ["band recorded album"]),
        ("Maria Santos travelled in 1950 to San Francisco.", ["Maria Santos travelled to San Francisco"]),
        ("Career.\nTomas Berg (; ) taught physics.", ["Tomas Berg taught physics"]),
        ("Tomas Berg (born 3 May 1970) is a singer.", ["Tomas Berg was born"]),
        ("She co-wrote the song.", ["she co-wrote song"]),
        ("Its co-founder re-released the album.", ["co-founder re-released album"]),
        ("He did not forget to lock the door.", ["he did not forget", "he locked door"]),
        ("She neither ate nor drank.", ["she did not eat", "she did not drink"]),
        ("He no longer owns the farm.", ["he did not own farm"]),
        ("He lay on the bed.", ["he lay on bed"]),
        ("They felled the tree.", ["they felled tree"]),
        ("She co-founded the firm.", ["she co-founded firm"]),
        ("He founded a school.", ["he founded school"]),
        ("The party won by a landslide.", ["party won by landslide"]),
        ("The committee rejected\r\nthe plan.", ["committee rejected plan"]),
        ("The sky is blue.", []),
        ("", []),
    ],
)
def test_clauses(text, phrases):
    assert [shem.phrase(event) for event in shem.extract(text)] == phrases


def test_events_carry_frames_and_their_place_in_the_text():
    text = "History.\n\n  Police  arrested the mayor[12]. [?] Later (; ) the firm outsourced the work."
    arrest, outsourcing = shem.extract(text)
    assert (arrest.frame, outsourcing.frame) == ("Arrest", None)
    assert text[slice(*arrest.span)] == "Police  arrested the mayor"
    assert text[slice(*outsourcing.span)] == "firm outsourced the work"
    assert arrest.sentence < outsourcing.sentence


def test_a_long_text_without_line_breaks_loses_nothing():
    assert len(shem.extract("The committee rejected the plan. " * 500)) == 500


def test_batched_equals_single():
    texts = ["Bill fell ill. He went to the hospital.", "", "The firm hired her."]
    assert shem.extract_many(texts) == [shem.extract(text) for text in texts]


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["He left it", "was sold", "(born", "co-", ".", "\n"]) | st.text(max_size=5)
    ).map(" ".join)
)
def test_any_text_gives_canonical_events_within_it(text):
    for event in shem.extract(text):
        assert shem.normalise(event) == event
        assert 0 <= event.span[0] < event.span[1] <= len(text)


def test_a_missing_pipeline_gives_the_command_to_run(monkeypatch):
    monkeypatch.setattr(parser, "PIPELINE", "en_absent_sm")
    with pytest.raises(shem.ShemError, match="python -m spacy download en_absent_sm"):
        parser.load_parser.__wrapped__()
