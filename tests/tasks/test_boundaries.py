import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics.segmentation import windowdiff
from scipy.optimize import linear_sum_assignment
from scipy.stats import pointbiserialr

from shem import ShemError
from shem.segmentation import Stream, read_stream
from shem.tasks import Human, boundaries, evaluate_boundaries, read_human
from shem.tasks.boundaries import metrics
from shem.tasks.readers.boundaries import own_boundaries

STORY = Stream.of_rows(["Aa bb."] * 10).with_times(np.c_[0:100:10, 8:108:10])
UNITS = st.sets(st.integers(1, 29), min_size=1).map(sorted)


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(boundaries, "PERMUTATIONS", 200)
    monkeypatch.setattr("shem.tasks.report._RESAMPLES", 50)


@given(UNITS, UNITS, st.integers(0, 3))
def test_matching_and_window_diff_equal_their_references(found, human, tolerance):
    near = np.abs(np.subtract.outer(found, human)) <= tolerance
    assert len(metrics.matched(found, human, tolerance)) == near[linear_sum_assignment(near, True)].sum()
    ours, theirs = ("".join("01"[unit in units] for unit in range(1, 30)) for units in (found, human))
    expected = windowdiff(ours, theirs, max(1, round(15 / (len(human) + 1))))
    assert metrics.ratio(*metrics.tallies(found, human, 30, tolerance)["WindowDiff"]) == pytest.approx(
        expected
    )


@given(UNITS)
def test_a_shuffle_keeps_the_number_of_boundaries_in_each_fold(found):
    for shuffled in metrics.shuffles(found, [0, 10, 20, 30], 3, seed=0):
        assert [unit // 10 for unit in shuffled] == [unit // 10 for unit in found]
        assert shuffled == sorted(set(shuffled) - {0})


def test_a_worked_example():
    figures = {f.metric: f.value for f in boundaries.compare("a", [2, 4, 9], Human([3, 9]), STORY)}
    r = pointbiserialr(np.isin(range(1, 10), [2, 4, 9]), np.isin(range(1, 10), [3, 9]) * 1.0).statistic
    expected = {"F1": 0.8, "precision": 2 / 3, "recall": 1, "Hamming distance": 3 / 9, "point-biserial r": r}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_cross_validation_rewards_a_rule_but_not_a_memorised_story():
    draws = np.random.default_rng(0)
    ratings = draws.random((120, 6)) < [0.5, 0.5, 0.5, 0.5, 0.15, 0.5]
    story = Stream.of_rows(["a"] * 120).with_ratings(ratings)

    def f1(starts):
        (report,) = evaluate_boundaries(story, np.flatnonzero(starts), "dimensions", tolerance=0)
        return report.figures[0]

    rule, noise = f1(ratings[:, 4]), f1(draws.random(120) < 0.15)
    assert rule.value == 1 and rule.null_high < 0.6 and rule.p < 0.01
    assert noise.value < 0.4 and noise.p > 0.05


@pytest.fixture
def read(tmp_path):
    def read(content, name="marks.csv", story=STORY, **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_human(tmp_path / name, story, **options)

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("29000\n71500\n", {"name": "consensus_ms.txt"}),
        ("\ufeffPilot study\r\n\r\nTime (s)\r\n29,5\r\n\r\n71\r\n", {}),
        ("0:29\n1:11\n", {}),
        ("id;seconds\n1;36,5\n2;78\n", {"lag": 5}),
        ("1, 4, 8", {"unit": "row"}),
        ("[3,7]", {"unit": "index"}),
        ("word\n7\n15\n", {}),
        ("21\n48\n", {"unit": "Characters"}),
        ("boundary\n" + "\n".join("0001000100"), {}),
    ],
)
def test_every_form_of_a_list_reads_alike(read, content, options):
    assert read(content, **options).boundaries == [3, 7]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("3\n7\n", {}, "Pass --unit"),
        ("29000\n", {"unit": "s"}, "line 1: 29000 is no place"),
        ("row\n2\n2.5\n", {}, "line 3: 2.5 is no place"),
        ("row\n2\nthree\n", {}, "line 3: expected a number"),
        ("1,29\n2,71\n", {"unit": "s"}, "decimal commas or two columns"),
        ("seconds\n3\n", {"story": Stream.of_rows(["a", "b"])}, "Pass --times"),
        ("", {}, "no boundaries"),
    ],
)
def test_bad_lists_are_named(read, content, options, message):
    with pytest.raises(ShemError, match=message):
        read(content, **options)


def test_presses_give_a_consensus_and_a_rate_for_each_second(read):
    human = read("Participant,Time (s)\nal,30.1\nal,30.9\nal,70.5\nbo,30.2\nbo,70\ncy,30\ncy,50\ndi,\n")
    assert human.boundaries == [3, 7] and human.agreement[[3, 5, 7]].tolist() == [0.75, 0.25, 0.5]
    figures = {f.metric: f.value for f in boundaries.compare("a", [3, 5], human, STORY)}
    rate = np.bincount([30, 30, 70, 30, 70, 30, 50], minlength=99)
    assert figures["point-biserial r"] == pytest.approx(
        pointbiserialr(np.isin(range(99), [30, 50]), rate).statistic
    )
    assert figures["scaled point-biserial"] == pytest.approx(5 / 6)


def test_each_persons_flags_are_read_at_their_places(read):
    rows = (f"{person},{row},{int(row in (4, 7))}\n" for person in "ab" for row in range(1, 11))
    assert read("participant,row,boundary\n" + "".join(rows)).boundaries == [3, 6]


@pytest.mark.parametrize("column", ["11122233", "00011122", "aaabbbaa", "00010010"])
def test_a_column_of_event_names_marks_its_changes(tmp_path, column):
    (tmp_path / "a.csv").write_text("text,event\n" + "".join(f"Aa bb.,{cell}\n" for cell in column))
    assert own_boundaries(tmp_path / "a.csv", read_stream(tmp_path / "a.csv"), "event").boundaries == [3, 6]


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("participant,seconds,boundary\na,10,1.0\na,30,NA\nb,10,1.0\nb,30,0.0\n", None),
        ("seconds,note1,note2\n10,a,b\n", None),
        ("seconds,kind\n10,a\n10.1,b\n10.2,a\n", "seconds"),
    ],
)
def test_other_columns_and_missing_flags_change_nothing(tmp_path, table, column):
    (path := tmp_path / "a.csv").write_text(table)
    stream = Stream.of_rows(["Aa bb."] * 12).with_times(range(0, 60, 5))
    assert read_human(path, stream, "s", column).boundaries == [2]
