import sys
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shem
from shem import Segment, ShemError
from shem.segmentation import Method, Signal, Stream, analyse, method_names, register, registry
from shem.segmentation.choosing import choose
from shem.segmentation.sentences import quoted_characters, sentence_spans

SCENES = [
    "Omar was baking bread in the kitchen. He kneaded the dough and dusted it with flour. "
    "He slid the loaf into the oven. The crust turned brown, and he ate a slice with butter.",
    "The next morning, a storm hit the harbour. Waves broke over the boats. "
    "Two sailors tied their ship to the pier. The wind tore the sail, and the boat filled with water.",
    'Years later, Judge Lindo sat in a crowded court. "Who saw the thief?" she asked. '
    "A lawyer called his witness. The jury heard the witness and convicted the thief.",
]
TEXT = " ".join(SCENES)
OWN = "combined", "surprise", "dimensions", "sem", "bayesian-surprise"


@pytest.mark.parser
def test_the_default_finds_the_scenes_of_a_text_without_paragraphs():
    segments = shem.segment(TEXT)
    assert [TEXT[start:end].strip() for start, end, _ in segments] == SCENES
    assert segments[0] == Segment(0, len(SCENES[0]) + 1, 0.0)
    assert all(0.5 < part.strength < 1 for part in segments[1:])
    laid_out = analyse("\n\n".join(Stream.of_text(TEXT).units))
    assert laid_out.signal.strengths == pytest.approx(analyse(TEXT).signal.strengths)


@pytest.mark.parser
def test_coarse_fine_and_counted_boundaries_are_nested():
    requests = [
        {"count": 0},
        {"granularity": "coarse"},
        {},
        {"granularity": "fine"},
        {"count": 7},
        {"count": 99},
    ]
    found = [set(analyse(TEXT, **request).boundaries) for request in requests]
    assert list(map(len, found)) == [0, 1, 2, 4, 7, 11]
    assert all(fewer < more for fewer, more in pairwise(found))


@pytest.mark.parser
def test_rows_are_the_units_and_keep_their_times():
    rows = Stream.of_text(TEXT).units
    _, second, third = shem.segment(rows, count=2, times=np.arange(12) * 2.5)
    assert (second.start_time, second.end_time, third.start_time) == (10, 20, 20)
    assert "\n".join(rows)[second.start : second.end].startswith("The next morning")


@pytest.mark.parametrize("method", OWN)
def test_an_empty_or_one_sentence_text_has_no_boundary(method):
    assert shem.segment("", method) == shem.segment(" \n", method, count=3) == shem.segment([], method) == []
    assert shem.segment(" Dr. Li left. ", method, count=3) == [Segment(0, 14, 0.0)]


@pytest.mark.parser
@pytest.mark.parametrize("method", ["combined", "surprise", "dimensions", "sem"])
@pytest.mark.parametrize(
    "story", ["Yes. No.", "他走了。她来了。天黑了。", "He left. " * 5, ["", "", "He ran home.", ""]]
)
def test_texts_with_little_to_go_on(method, story):
    first, second = shem.segment(story, method, count=1)
    assert first.start == 0 and first.end == second.start and 0 <= second.strength <= 1


@pytest.mark.parametrize(
    ("story", "options", "message"),
    [
        (np.array([[0, 1], [1, 1], [2, np.nan]]), {}, "Row 2 .* NaN"),
        ([[0, 1], [np.inf, 1]], {}, "Row 1 .* infinite"),
        ([[0, 1], [1]], {}, "one length"),
        (np.zeros((2, 2, 2)), {}, r"shape \(2, 2, 2\)"),
        (np.float64(3), {}, "Expected a text"),
        (["a", float("nan")], {}, "Row 1"),
        (None, {}, "Expected a text"),
        (np.zeros((3, 2)), {"method": "surprise"}, "reads text, not vectors"),
        ("A b.", {"method": "suprise"}, "Did you mean 'surprise'"),
        ("A b.", {"method": "sem", "stikiness": 1}, "Did you mean 'stickiness'"),
        ("A b.", {"method": "sem", "window": 0}, "window cannot be 0"),
        ("A b.", {"count": -1}, "from 0 up"),
        ("A b.", {"count": 1, "granularity": "fine"}, "not both"),
        ("A b. C d.", {"times": [1, 2, 3]}, "for 3 units, but there are 2"),
        (["a"] * 200_001, {}, "may have 200,000"),
    ],
)
def test_bad_input_is_named(story, options, message):
    with pytest.raises(ShemError, match=message):
        shem.segment(story, **options)


def test_sentences():
    sentences = [
        "Mr. J. Cole paid $3.50.",
        '"Why?" he asked.',
        "So did I!",
        "“Go.”",
        "Title",
        "Then… it ended. [?]",
    ]
    text = "{} {}\n{}  {} {}\n\n{}".format(*sentences)
    assert Stream.of_text(text).units == sentences
    assert Stream.of_text("we left. it rained.").units == ["we left.", "it rained."]
    spoken = "She said, \"Stop. It's 5 o'clock.\" He's 6\" tall."
    assert (
        "".join(c for c, inside in zip(spoken, quoted_characters(spoken), strict=True) if inside)
        == spoken[11:33]
    )


@pytest.mark.parser
def test_speech_with_no_full_stops_is_still_divided():
    units = Stream.of_text((TEXT * 2).lower().translate(str.maketrans('.,?"', "    "))).units
    assert len(units) > 3 and max(len(unit.split()) for unit in units) <= 60


@given(st.text(alphabet='Aa1 .?!"“”\n\r’[]。', max_size=60))
def test_sentences_are_in_order_and_lose_no_word(text):
    spans = sentence_spans(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges) and all(text[a:b] == text[a:b].strip() != "" for a, b in spans)
    assert [c for a, b in spans for c in text[a:b] if c.isalnum()] == [c for c in text if c.isalnum()]


def test_one_broad_peak_gives_one_boundary():
    strengths = np.full(30, 0.05)
    strengths[[9, 10, 11, 20]] = 0.7, 0.8, 0.7, 0.55
    assert choose(Signal(strengths)) == [10, 20]
    assert choose(Signal(strengths, boundaries=[3, 4])) == [3, 4]


class Cuts(Method):
    reads: ClassVar = ("video",)
    at: int = 1

    def score(self, stream):
        return Signal(np.arange(4) == self.at, times=np.c_[0:4, 1:5] * 0.5)


def test_another_package_adds_a_method_for_video(tmp_path, monkeypatch):
    (installed := tmp_path / "cuts-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: cuts\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        "[shem.segmenters]\ncuts = plugged:Cuts\nlost = absent:Cuts\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "plugged", sys.modules[__name__])
    monkeypatch.setattr(registry, "_methods", registry.cache(registry._methods.__wrapped__))
    register("again", Cuts)
    (film := tmp_path / "film.mp4").write_bytes(b"\0")
    assert method_names() == [*OWN, "cuts", "lost", "gatel0rd", "prednet", "reprise", "again"]
    assert shem.segment(film, "cuts", at="3")[1] == Segment(3, 4, 1.0, start_time=1.5, end_time=2.0)
    assert len(shem.segment(film, "again")) == 2
    with pytest.raises(ShemError, match="Cannot load the method lost"):
        shem.segment(film, "lost")
