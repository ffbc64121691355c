import json
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_help_loads_neither_torch_nor_spacy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shem", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "extract" in ran.stdout and "shem.cli" in imported
    assert not imported & {"torch", "spacy", "numpy"}


def test_from_tuples_to_a_filled_gap(shem, corpus, tmp_path):
    built, model, items = tmp_path / "corpus", tmp_path / "model", tmp_path / "items.jsonl"
    extracted = json.loads(shem("extract", corpus.with_suffix(".jsonl"), "-o", built, "--json").out)
    assert (extracted["documents"], extracted["events"]) == (800, 9600)
    (tmp_path / "tiny.yaml").write_text("network: {width: 16}")
    options = "--config", tmp_path / "tiny.yaml", "--relation", "scenario", "--max-steps", 2, "--json"
    trained = shem("train", built, "-o", model, *options)
    assert json.loads(trained.out)["chains_per_second"] > 0 and "validation loss" in trained.err
    scored = json.loads(
        shem("evaluate", "cloze", built, "--model", model, "--predictions", items, "--json").out
    )
    assert sum(report["items"] for report in scored["reports"]) == len(items.read_text().splitlines())
    assert "already exists" in shem("evaluate", "cloze", built, "--predictions", items, status=1).err
    assert "95% interval" in shem("evaluate", "missing", built, "--model", model).out
    (gap,) = json.loads(shem("fill", EXAMPLES / "story.jsonl", "--model", model, "-k", 3, "--json").out)[
        "gaps"
    ]
    assert (gap["position"], len(gap["candidates"])) == (2, 3)


@pytest.mark.parser
def test_fill_reads_text(shem, model_folder):
    story = "Zofia stole the jewels. [?] The state charged Zofia."
    assert "police arrested Zofia" in shem("fill", story, "--model", model_folder, "-k", 1).out
    assert "no events" in shem("fill", "The sky is blue.", "--model", model_folder).out


@pytest.mark.parser
def test_a_stream_has_one_row_for_each_input_row():
    rows = '{"id": 1, "text": "The bridge collapsed."}\n{"id": 2, "text": ""}\n{"id": 3}\n'
    ran = subprocess.run(
        [sys.executable, "-m", "shem", "extract", "-"], input=rows, capture_output=True, text=True
    )
    first, second, third = map(json.loads, ran.stdout.splitlines())
    assert (first["events"][0]["verb"], second, third["id"]) == ("collapse", {"id": 2, "events": []}, 3)
    assert "standard input, line 3" in third["error"] and ran.returncode == 1


def test_markup_and_control_codes_stay_text(shem, model_folder, tmp_path):
    row = {"events": [{"verb": "steal", "subject": "[red]Al\x1b[2J"}]}
    (tmp_path / "story.jsonl").write_text(json.dumps(row))
    printed = shem("fill", tmp_path / "story.jsonl", "--model", model_folder).out
    assert "[red]Al" in printed and "\x1b" not in printed


def test_a_mistake_gets_one_line(shem, tmp_path):
    printed = shem("train", tmp_path, "-o", tmp_path / "model", status=1)
    assert printed.out == "" and printed.err.count("\n") == 1 and "not a shem corpus" in printed.err


@pytest.mark.parser
def test_fill_gives_a_row_for_each_row(shem, model_folder, tmp_path):
    (path := tmp_path / "stories.jsonl").write_text(
        '{"key": 1, "tale": "He stole jewels. The state charged him."}\n{"key": \n{"key": 3, "tale": ""}\n'
    )
    options = "-m", model_folder, "--text-column", "tale", "--id-column", "key"
    printed = shem("fill", path, *options, "--subject", "police", "--seed", 1, "--json", status=1)
    first, broken, empty = map(json.loads, printed.out.splitlines())
    assert (first["id"], empty) == (1, {"id": 3, "events": [], "gaps": []}) and "line 2" in broken["error"]
    (gap,) = (gap for gap in first["gaps"] if gap["position"] == 1)
    assert gap["offset"] == 17 and {c["event"]["subject"] for c in gap["candidates"]} == {"police"}
    assert "1: no gap reaches" in shem("fill", path, *options, "--threshold", 1, status=1).out
    assert "Did you mean 'Theft'" in shem("fill", path, *options, "--frame", "Thef", status=1).err


def test_a_closed_pipe_ends_fill_quietly(model_folder):
    command = [sys.executable, "-m", "shem", "fill", "-m", model_folder, "--json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as running:
        running.stdout.close()
        running.stdin.write((EXAMPLES / "story.jsonl").read_bytes())
        running.stdin.close()
        assert running.stderr.read() == b"" and running.wait() == 141


def test_explain_writes_one_new_page(shem, corpus, model_folder, tmp_path):
    command, page = ("explain", EXAMPLES / "story.jsonl", "-m", model_folder), tmp_path / "page.html"
    assert shem(*command, "-o", page).out == ""
    assert shem(*command).out == page.read_text("utf-8")
    assert "already exists" in shem(*command, "-o", page, status=1).err
    assert "several" in shem("explain", corpus.with_suffix(".jsonl"), status=1).err


@pytest.mark.parser
def test_embedding_searching_and_scoring_an_exported_encoder(shem, tmp_path):
    texts, vectors, encoder, pairs = (
        tmp_path / name for name in ("t.csv", "v.parquet", "encoder", "pairs.csv")
    )
    texts.write_text("id,text\na,The police arrested a thief. She baked bread.\nb,\n")
    rows = list(map(json.loads, shem("embed", texts).out.splitlines()))
    assert [(row["id"], len(row["embeddings"])) for row in rows] == [("a", 2), ("b", 0)]
    assert json.loads(shem("embed", texts, "-o", vectors, "--json").out)["vectors"] == 2
    assert "she baked bread" in shem("similar", vectors, "A woman cooked a loaf.", "-k", 1).out

    shem("export-encoder", "-o", encoder)
    others = {"Officers caught a robber.": 5, "Officers questioned a witness.": 3, "She baked bread.": 1}
    pairs.write_text(
        "Text 1;Text 2;Score\n" + "".join(f"Police arrested thieves.;{t};{n},5\n" for t, n in others.items())
    )
    for chosen in [], ["--model", encoder]:
        scored = json.loads(shem("evaluate", "similarity", pairs, *chosen, "--encoder", "none", "--json").out)
        assert scored["reports"][0]["figures"][0]["value"] == pytest.approx(1)


def test_events_without_a_frame_print_cleanly(shem, tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("subject,verb,object\nAl,steal,jewels\nAl,zorble,it\n,[?],\n")
    events = json.loads(shem("embed", path).out)["events"]
    assert [event["frame"] for event in events] == ["Theft", None]
    monkeypatch.setattr("frames.tag", lambda usages: [None] * len(usages), raising=False)
    assert shem("fill", path, "-m", EXAMPLES.parent / "tests/stored/model-2-lm").out.split()[-1] == "-"


def test_a_table_in_another_encoding_gives_no_half_corpus(shem, tmp_path):
    rows = "id,subject,verb\n1,Al,go\n2,Zoë,go\n3,Bo,go\n"
    (path := tmp_path / "a.csv").write_bytes(rows.encode("cp1252"))
    assert "CSV UTF-8" in shem("extract", path, "-o", tmp_path / "corpus", status=1).err
    assert list(tmp_path.iterdir()) == [path]


def test_every_misspelt_setting_is_named(shem, corpus, tmp_path):
    (config := tmp_path / "a.yaml").write_text("learning_rat: 0.1\nnetwork: {widht: 64}")
    message = shem("train", corpus, "-o", tmp_path / "model", "--config", config, status=1).err
    assert "mean 'learning_rate'" in message and "mean 'width'" in message
