import pytest

import frames


def test_the_inventory_is_framenet_1_7():
    assert len(frames.names()) == 1221
    assert len(frames.verb_frames()) == 697
    assert len(frames.links("inheritance")) == 781


@pytest.mark.parametrize("relation", frames.RELATIONS)
def test_every_relation_links_known_frames(relation):
    linked = {frame for link in frames.links(relation) for frame in link}
    assert linked and linked <= set(frames.names())


def test_verbs_evoke_their_commonest_frame_first():
    assert frames.most_frequent_frame("arrest") == "Arrest"
    assert frames.most_frequent_frame("go") == "Motion"
    assert {"Firing", "Use_firearm"} <= set(frames.frames_of("fire"))
    assert frames.frames_of("give up")
    assert frames.most_frequent_frame("zorble") is None


def test_names_are_found_however_they_are_typed():
    assert frames.find("commerce BUY") == "Commerce_buy"
    assert frames.find("Shopping_spree") is None


@pytest.mark.parametrize(
    ("frame", "relation", "above"),
    [
        ("Commerce_buy", "inheritance", "Getting"),
        ("Arraignment", "precedes", "Arrest"),
        ("Death", "causative_of", "Killing"),
        ("Arrest", "subframe", "Criminal_process"),
    ],
)
def test_a_projection_adds_the_super_frame(frame, relation, above):
    assert {frame, above} <= set(frames.project(frame, relation))
    assert frame not in frames.project(above, relation)


@pytest.mark.parametrize(
    ("relation", "moved"), [("inheritance", 426), ("scenario", 95), ("inchoative_of", 9), ("metaphor", 4)]
)
def test_coverage(relation, moved):
    assert frames.coverage(relation) == moved


def test_scenario_replaces_a_frame_or_leaves_it():
    for frame in frames.names():
        above = frames.project(frame, "scenario")
        assert above == (frame,) or (frame not in above and all("_scenario" in name for name in above))


def test_unions_hold_their_parts():
    for frame in frames.names():
        inherited, grouped, every = (
            set(frames.project(frame, r)) for r in ("inheritance", "grouping", "all")
        )
        assert inherited <= grouped <= every
        assert every == {above for relation in frames.RELATIONS for above in frames.project(frame, relation)}


def test_a_users_own_frame_stays_itself():
    assert frames.project("Shopping_spree", "all") == ("Shopping_spree",)


def test_an_unknown_relation_lists_the_known_ones():
    with pytest.raises(ValueError, match="inheritance"):
        frames.project("Arrest", "cousin")
