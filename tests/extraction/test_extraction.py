import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shem
from shem.extraction import parser
from shem.extraction.encoding import TokenEncoder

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
        ("Tom and Mary bought bread, milk and eggs.", ["Tom and Mary bought bread, milk and eggs"]),
        ("She wrote and directed the film.", ["she wrote film", "she directed film"]),
        ("He came and took the book.", ["he came", "he took book"]),
        ("It was written and directed by Ang Lee.", ["Ang Lee wrote it", "Ang Lee directed it"]),
        ("He was captured and escaped.", ["he was captured", "he escaped"]),
        ("Mary was given a prize by the committee.", ["committee gave prize"]),
        ("The work was finished by 1900.", ["work was finished"]),
        ("The book she wrote won a prize.", ["she wrote book", "book won prize"]),
        ("He left the town where he grew up.", ["he left town", "he grew up in town"]),
        ("They sold the house she lived in.", ["they sold house", "she lived in house"]),
        ("Founded in 1900, the club won the league.", ["club was founded", "club won league"]),
        ("The bridge built by the Romans collapsed.", ["Romans built bridge", "bridge collapsed"]),
        ("After leaving school, she joined the navy.", ["she left school", "she joined navy"]),
        ("She promised him to repay the loan.", ["she promised him", "she repaid loan"]),
        ("They accused him of stealing the money.", ["they accused him", "he stole money"]),
        ("She was the first woman to win the prize.", ["she won prize"]),
        ("She saw him leave the house.", ["she saw him", "he left house"]),
        ("He refused to sign the treaty.", ["he refused", "he did not sign treaty"]),
        ("Ice prevented the ship from leaving the port.", ["Ice prevented ship", "ship did not leave port"]),
        ("He left without paying the bill.", ["he left", "he did not pay bill"]),
        ("None of the ships reached the port.", ["ships did not reach port"]),
        ("He signed no treaty.", ["he did not sign treaty"]),
        ("A group of soldiers attacked the village.", ["soldiers attacked village"]),
        ("She studied at the University of Oxford.", ["she studied at University of Oxford"]),
        ("Ludwig van Beethoven composed nine symphonies.", ["Ludwig van Beethoven composed symphonies"]),
        ("He fought in World War II.", ["he fought in World War II"]),
        ("She came back to London.", ["she came back to London"]),
        ("He went home at noon.", ["he went home"]),
        ("At the end of the year, he moved to Rome.", ["he moved to Rome"]),
        ("It was reported that the mine had closed.", ["mine closed"]),
        ("Early life\nTomas Berg taught physics.", ["Tomas Berg taught physics"]),
        ("Bill went to\nParis.", ["Bill went to Paris"]),
        ("| 1901 | The firm bought the mill | 12 |\n| 1 | 2 | 3 |", ["firm bought mill"]),
        ("Он купил книгу и ушёл домой.", []),
        pytest.param("!" * 100_000 + " He left town.", ["he left town"], id="a run of marks"),
        ("He met Theresa May in London.", ["he met Theresa May"]),
        ("The ship exploded and killed ten sailors.", ["ship exploded", "ship killed sailors"]),
        ("The prize she won brought fame.", ["she won prize", "prize brought fame"]),
        ("He made money from selling cars.", ["he made money", "he sold cars"]),
        ("He did not stay, nor did he leave.", ["he did not stay", "he did not leave"]),
        ("He did not eat, read or write.", ["he did not eat", "he did not read", "he did not write"]),
        ("No one survived the fire.", ["No one survived fire"]),
        ("The mayor was arrested.[citation needed] He fled.[a]", ["mayor was arrested", "he fled"]),
        ("The army cap-\ntured the ci\xadty.", ["army captured city"]),
        ("# Life and times of the artist in exile\nShe studied law.", ["she studied law"]),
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


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("The bank fired its director.", "Firing"),
        ("The guard fired his pistol.", "Use_firearm"),
        ("The ship fired three missiles.", "Shoot_projectiles"),
        ("She directed the film.", "Behind_the_scenes"),
        ("Police charged him with murder.", "Notification_of_charges"),
        ("He was born in Paris.", "Being_born"),
        ("The wedding took place in Rome.", "Event"),
    ],
)
def test_the_context_decides_the_frame(text, frame):
    assert [event.frame for event in shem.extract(text)] == [frame]


def test_a_lexicon_replaces_framenet():
    events = shem.extract("He founded a firm. She bought it. It grew.", {"Bought": "Deal", "found": "Start"})
    assert [event.frame for event in events] == ["Start", "Deal", None]


def test_the_fast_encoder_gives_spacys_vectors():
    pipeline, texts = parser.load_parser(), ["She didn't go. Did he?", "Go", "go  home , Zoë " * 300]
    docs = list(map(pipeline.make_doc, texts))
    TokenEncoder(pipeline.get_pipe("tok2vec").model)(docs)
    for doc in docs:
        np.testing.assert_allclose(doc.tensor, pipeline(doc.text).tensor, atol=1e-4)


def test_a_long_text_without_line_breaks_loses_nothing():
    text = "The committee rejected the plan. " * 4000
    events = shem.extract(text)
    assert [event.sentence for event in events] == list(range(4000))
    assert {text[slice(*event.span)] for event in events} == {"committee rejected the plan"}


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


def test_curly_quotes_give_the_events_of_straight_ones():
    curly = "It’s broken the window. His film “Nightbreed” flopped. “I won’t go,” he said."
    assert shem.extract(curly) == shem.extract(curly.translate(str.maketrans("“”’", '""\'')))


@pytest.mark.parametrize(
    "marked",
    [
        "\x1b[31mAnn\x1b[0m & Joe painted the fence. Sue sold the house.",
        "Ann &amp; Joe painted the&nbsp;fence.<br /><br />Sue sold the house.",
        '<P>Ann & Joe painted the <a href="x">fence</a>.</P><p>Sue sold the house.</p>',
        "<h1>Local news</h1><p>Ann & Joe <b>p</b>ainted the<br>fence.</p> Sue sold the house.",
        "Ann & Joe painted the fence. **Sue** sold _the house_.",
    ],
)
def test_markup_is_no_part_of_a_word(marked):
    events = shem.extract(marked)
    assert events == shem.extract("Ann & Joe painted the fence. Sue sold the house.")
    assert marked[slice(*events[1].span)].startswith("Sue")
