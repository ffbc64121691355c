import pytest

import frames
from frames import Usage
from frames.annotations import TEST_DOCUMENTS
from shem import BLANK, Event, ShemError
from shem.extraction import tag_frames
from shem.tasks import evaluate_frames

DOCUMENT = """<fullTextAnnotation xmlns="http://framenet.icsi.berkeley.edu"><sentence>
<text>The bank fired its director and a clerk .</text>
<annotationSet luName="fire.v" frameName="Firing" status="MANUAL">
<layer name="Target"><label start="9" end="13"/></layer></annotationSet>
<annotationSet luName="bank.n" frameName="Businesses" status="MANUAL">
<layer name="Target"><label start="4" end="7"/></layer></annotationSet>
</sentence></fullTextAnnotation>"""


def test_a_listed_verb_gets_one_of_its_own_frames():
    tagged = frames.tag([Usage(verb) for verb in frames.verbs()])
    assert all(frame in frames.frames_of(verb) for verb, frame in zip(frames.verbs(), tagged, strict=True))


def test_an_unlisted_verb_gets_a_frame_only_if_the_tagger_is_sure():
    usages = [Usage(verb, ["they"], ["tools"], cues=["has dobj"]) for verb in ("utilize", "base", "blorp")]
    assert not any(frames.frames_of(usage.verb) for usage in usages)
    assert frames.tag(usages) == ["Using", None, None]


def test_ready_made_events_are_tagged_only_where_the_frame_is_blank():
    given = [("manager", BLANK), ("missiles", BLANK), ("manager", None), ("manager", "Mine")]
    events = tag_frames([Event("fire", "they", target, frame=frame) for target, frame in given])
    assert [event.frame for event in events] == ["Firing", "Shoot_projectiles", None, "Mine"]


@pytest.mark.parser
def test_the_benchmark_scores_verbs_beside_the_most_frequent_frame(tmp_path):
    with pytest.raises(ShemError, match="does not hold FrameNet"):
        evaluate_frames(tmp_path)
    for name in TEST_DOCUMENTS:
        (tmp_path / f"{name}.xml").write_text(DOCUMENT)
    (report,) = evaluate_frames(tmp_path)
    assert report.items == len(TEST_DOCUMENTS)
    assert (report.value("shem tagger", "accuracy"), report.value("most frequent frame", "accuracy")) == (
        100,
        0,
    )
    (tmp_path / f"{TEST_DOCUMENTS[-1]}.xml").write_text(DOCUMENT[:99])
    with pytest.raises(ShemError, match=TEST_DOCUMENTS[-1]):
        evaluate_frames(tmp_path)
