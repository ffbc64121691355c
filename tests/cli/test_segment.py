import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest

RATED = "clause,new agent,protagonist,location,time,goal,cause,boundary\n" + "".join(
    f"Clause number {n},0,{n % 2},0,0,{int(n % 5 == 0)},0,{int(n % 5 == 0)}\n" for n in range(20)
)


def test_an_array_with_settings_and_a_plot_that_overwrites_nothing(shem, tmp_path):
    array, plot = tmp_path / "scenes.npy", tmp_path / "plot.png"
    np.save(array, np.repeat([[1.0, 1], [-1, -1]], 10, axis=0))
    row = json.loads(shem("segment", array, "--set", "network=lstm", "--plot", plot, "--json").out)
    assert (row["method"], row["boundaries"], row["segments"][1]["label"]) == ("sem", [10], 1)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "already exists" in shem("segment", array, "--plot", plot, status=1).err
    assert "Unknown setting 'count'" in shem("segment", array, "--set", "count=1", status=1).err


def test_a_fitted_tree_is_printed_with_reasons(shem, tmp_path, monkeypatch):
    (rated := tmp_path / "rated.csv").write_text(RATED)
    piped = RATED.replace("number 5", "\x1b[2J[bold]5").replace("clause", "text")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    printed = shem("segment", "--method", "dimensions", "--fit", rated).out
    assert "|--- goal: yes" in printed and "3 boundaries" in printed and printed.count(" goal ") == 3
    assert "[bold]5" in printed and "\x1b" not in printed


@pytest.mark.parser
def test_each_story_of_a_stream_gets_a_row(shem, tmp_path):
    (stories := tmp_path / "stories.jsonl").write_text(
        '{"id": 1, "text": "He ran. She hid."}\n{oops\n{"id": 3, "text": ""}'
    )
    first, broken, empty = map(
        json.loads, shem("segment", stories, "-n", 1, "--json", status=1).out.splitlines()
    )
    assert [part["text"] for part in first["segments"]] == ["He ran. ", "She hid."]
    assert "line 2" in broken["error"] and (empty["id"], empty["segments"]) == (3, [])
    assert "0 boundaries" in shem("segment", "").out


def test_evaluating_boundaries(shem, tmp_path, monkeypatch):
    monkeypatch.setattr("shem.tasks.boundaries.PERMUTATIONS", 20)
    monkeypatch.setattr("shem.tasks.report._RESAMPLES", 20)
    (rated := tmp_path / "rated.csv").write_text(RATED)
    (human := tmp_path / "human.txt").write_text("row\n6\n11\n16\n")
    command, plot = ("evaluate", "boundaries", rated, "--method", "dimensions"), tmp_path / "plot.svg"
    (report,) = json.loads(shem(*command, "--json", "--plot", plot).out)["reports"]
    assert report["items"] == 19 and report["figures"][0]["value"] == 1 and "people" in plot.read_text()
    assert "5 contiguous folds" in shem(*command, "--human", human, "-n", "human").out
    assert "is for boundaries" in shem("evaluate", "cloze", rated, "--tolerance", 0, status=1).err


@pytest.mark.parser
def test_prose_is_never_taken_for_a_table_of_boundaries(shem, tmp_path):
    (story := tmp_path / "a.txt").write_text(
        'A Story\n\n"Hello," he said. She left.\n\nIt rained. He slept.\n'
    )
    assert "the text's paragraphs" in shem("evaluate", "boundaries", story).out


def test_a_first_line_longer_than_the_csv_modules_limit(tmp_path):
    (table := tmp_path / "a.csv").write_text(f"text\n{'a' * 200_000}\n")
    script = "import sys, shem.segmentation as s; assert len(s.read_stream(sys.argv[1])) == 1"
    subprocess.run([sys.executable, "-c", script, table], check=True)


def test_a_broken_row_on_standard_input_is_named_so(shem, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"text": "One."}\n{"text"\n')))
    assert "standard input, line 2" in shem("segment", status=1).err


@pytest.mark.parser
def test_segments_go_into_a_spreadsheet(shem, tmp_path):
    (story := tmp_path / "a.csv").write_text("text,onset\n=Zoë left,1\nIt rained,2.5\n", encoding="utf-8")
    shem("segment", story, "-n", 1, "-o", table := tmp_path / "out.csv")
    first, second = csv.DictReader(table.read_text("utf-8-sig").splitlines(keepends=True))
    assert (first["text"].strip(), second["first_row"], second["start_time"]) == ("'=Zoë left", "2", "2.5")
    assert "already exists" in shem("segment", story, "-o", table, status=1).err


@pytest.mark.parametrize(
    ("presses", "message"),
    [
        ("who,seconds\na,1\na,3\nb,1\n", "name it participant"),
        ("P1;P2\n1,1;1,4\n3,2;3,0\n", "side by side"),
        ("participant,press1,press2\n1,1.1,3\n", "side by side"),
    ],
)
def test_presses_that_would_be_misread_are_refused(shem, tmp_path, presses, message):
    (story := tmp_path / "a.csv").write_text("text,onset\n" + "".join(f"Al left,{n}\n" for n in range(6)))
    (human := tmp_path / "presses.csv").write_text(presses)
    assert message in shem("evaluate", "boundaries", story, "--human", human, "--unit", "s", status=1).err


@pytest.mark.parser
def test_someone_who_never_pressed_still_counts(shem, tmp_path):
    (story := tmp_path / "a.csv").write_text("text,onset\n" + "".join(f"Al left,{n}\n" for n in range(6)))
    (human := tmp_path / "presses.csv").write_text("ppt,seconds\n1,2\n2,2.1\n3,NA\n")
    assert "consensus of 3 people" in shem("evaluate", "boundaries", story, "--human", human).out


def test_an_empty_line_after_every_sentence_marks_no_boundary(shem, tmp_path):
    (story := tmp_path / "a.txt").write_text("Al left.\n\nBo came.\n\nIt rained.\n")
    assert "marks no boundaries" in shem("evaluate", "boundaries", story, status=1).err
