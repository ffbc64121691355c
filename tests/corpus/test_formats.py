import bz2
import csv
import gzip
import io
import json
import lzma
import sys
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shem import Event, ShemError
from shem.corpus.building import extract_documents
from shem.corpus.documents import Document, Reading, read_documents
from shem.corpus.inputs import json_rows
from shem.files import reading

TEXTS = [Document("1", 'Zoë said, "go".\nAl went.'), Document("2", "Al left; Bo came.")]
ROWS = [{"id": document.id, "text": document.text} for document in TEXTS]
GO = Event("go", "Al", "New York", "to", "Motion")
GIVE_UP = Event("give up", "Al", negated=True)
CHAIN = "went Al New_York to <TUP> not_give_up Al _NULL_ _NULL_\n"


def table(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue()


def parquet(rows):
    written = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), written)
    return written.getvalue()


CELLS = [list(row.values()) for row in ROWS]
SAVED = {
    "a.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "a.json": json.dumps(ROWS).encode(),
    "a.csv": table([["id", "text"], *CELLS]).encode(),
    "excel.csv": table(
        [["Story"], [], [" ID", "Full Text "], CELLS[0], ["", ""], CELLS[1]], delimiter=";"
    ).encode("utf-8-sig"),
    "excel.txt": table([["id", "Body"], *CELLS], delimiter="\t").encode("utf-16"),
    "a.parquet": parquet(ROWS),
    "wiki_00": (
        '<doc id="1" url="u?curid=1" title="The "A" &amp; B">\nThe "A" &amp; B\n\nZoë said, &quot;go&quot;.\n'
        'Al went.\n\n</doc>\n<doc id="2" url="u?curid=2" title="Al">\nAl left; Bo came.\n</doc>\n'
    ).encode(),
    "wiki_01": "\n".join(
        json.dumps(
            row | {"url": "u?curid=1", "title": "T", "text": "T\n\n" + row["text"].replace('"', "&quot;")}
        )
        for row in ROWS
    ).encode(),
}
ZSTD = partial(pa.compress, codec="zstd", asbytes=True)
COMPRESS = {"": bytes, ".GZ": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".Zst": ZSTD}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents([str(folder / name)], Reading(**options)))

    return read


def outcomes(documents):
    """Texts, and the line of each error."""
    return [d.text or int(d.error.partition(", line ")[2].split()[0].rstrip(":")) for d in documents]


@pytest.mark.parametrize("suffix", COMPRESS)
@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_documents(read, monkeypatch, name, suffix):
    content = COMPRESS[suffix](SAVED[name])
    assert read(name + suffix, content) == TEXTS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_documents(["-"])) == TEXTS


@pytest.mark.parametrize("suffix", [".GZ", ".xz", ".Zst"])
def test_a_cut_download_keeps_its_first_rows_and_says_so(read, suffix):
    content = COMPRESS[suffix]("".join(f'{{"text": "{n**3}"}}\n' for n in range(20_000)).encode())
    *kept, last = read("cut.jsonl" + suffix, content[:-100])
    assert len(kept) > 10_000 and "Cannot read" in last.error


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n4,"d"\n5,e, f\n6,g', ["a", 3, "c", "d", 6, "g"]),
        ("a.csv", 'id,text\n1,"a\n2,b\nid,text\n3,c', [2, "b", "c"]),
        ("a.csv", "text\nZoë\nb".encode("cp1252"), [2, "b"]),
        ("a.csv", "id,text\n1,a\0\n2,b", ["a\0", "b"]),
        ("a.tsv", 'id\ttext\n1\t"Go," he said\n2\tb', ['"Go," he said', "b"]),
        ("a.json", '[\n{"text": "a"},\n{"text": "b},\n{"text": "c",\n{"text": "d"}\n]', ["a", 3, 4, "d"]),
        ("a.json", '[{"text": "a"},\n{"text": "\\ud800"},\n', ["a", 2, 3]),
        ("a.jsonl", '{"text": "a"}\n' + "[" * 100_000 + '\n{"text": "b"}', ["a", 2, "b"]),
        ("wiki", '<doc id="1">\na\n<doc id="2">\nb\n</doc>\nc\n<doc id="3">\nd\n</doc>', [1, "b", 6, "d"]),
    ],
    ids=range(9),
)
def test_broken_records_cost_only_themselves(read, name, content, expected):
    assert outcomes(read(name, content)) == expected


@pytest.mark.parametrize(
    "text", ["mind, body, soul\nheart, hand, eye", "Text\nAl left.", "[?] Al left.", "Use <TUP>."]
)
def test_prose_stays_prose(read, text):
    assert read("frames.txt", text) == [Document("frames.txt", text)]


def test_columns_can_be_named(read):
    content = "Key,Abstract,Body\nk,a," + "b" * 200_000
    assert read("a.csv", content, text_column="body", id_column="KEY") == [Document("k", "b" * 200_000)]
    assert "--id-column 'no'" in read("a.csv", content, id_column="no")[0].error


def test_a_document_past_the_limit_is_refused(read, monkeypatch):
    for module in reading, json_rows:
        monkeypatch.setattr(module, "MAX_CHARACTERS", 2000)
    monkeypatch.setattr(json_rows, "_CHUNK", 100)
    rows = [{"text": "a" * 9000}, {"text": "b"}]
    for name, content in ("a.json", json.dumps(rows)), ("a.jsonl", "\n".join(map(json.dumps, rows))):
        long, short = read(name, content)
        assert "Split this one" in long.error and short.text == "b"
    assert "Split this one" in read("a.txt", "a\n" * 9000)[0].error


def test_rows_of_events_are_grouped_into_chains(read):
    content = (
        "id,Doc ID,Verb,Subject,Object,Preposition,Frame,Negated\n1,a,went,Al,New York,to,Motion,\n"
        "2,a,,Al,,,,\n3,,give up,Al,,,,TRUE\n4,b,go,Al,New York,to,motion,no\n5,a,go,Al,,,,\n"
    )
    broken, first, second, stray = read("a.csv", content)
    assert [first, second] == [Document("a", events=[GO, GIVE_UP]), Document("b", events=[GO])]
    assert "line 3" in broken.error and "line 6" in stray.error and "Sort" in stray.error


def test_prose_with_a_table_in_it_is_text(read):
    text = "# Report\nThe army captured the city.\n\nYear|Article\n1990|Foo"
    assert read("a.md", text) == [Document("a.md", text)]


def test_a_quotation_does_not_join_the_rows_of_plain_tsv(read):
    assert [d.text for d in read("a.tsv", 'id\ttext\n4\t"We won.\n5\tWe left."')] == ['"We won.', 'We left."']


def test_no_part_of_an_event_row_is_passed_over(read):
    rows = '{"verb": "go", "subject": "Al", "frame": "NA"}\n{"verb": "buy", "obj": "milk", "negated": true}'
    assert read("a.jsonl", rows)[0].events == [
        Event("go", "Al"),
        Event("buy", None, "milk", None, "[?]", True),
    ]
    assert "--id-column" in read("a.csv", "essay_id,verb,subject\n1,go,Al\n2,go,Bo")[0].error


def test_a_frame_left_out_is_tagged_and_a_split_column_is_kept(read):
    rows = [{"verb": "go", "subject": "Al", "object": "New York", "modifier": "to", "split": "dev"}]
    documents = list(extract_documents(read("a.parquet", parquet(rows))))
    assert documents == [Document("a.parquet", events=[GO], split="validation")]


@pytest.mark.parametrize("names", [("{}_0.6_TUP.txt", "{}_0.6_frame.txt"), ("{}.txt", "{}.frames.txt")])
def test_a_folder_of_tuple_pairs(tmp_path, names):
    for split in "train", "valid", "test":
        for name, content in zip(names, [CHAIN, "Motion __NOFRAME__\n"], strict=True):
            (tmp_path / name.format(split)).write_text(content)
    expected = [(split, [GO, GIVE_UP]) for split in ("test", "train", "validation")]
    for inputs in [tmp_path], sorted(tmp_path.iterdir()), sorted(tmp_path.glob(names[0].format("*"))):
        documents = read_documents(inputs)
        assert [(document.split, document.events) for document in documents] == expected


def test_frames_that_do_not_match_are_errors(read, tmp_path):
    tags = tmp_path / "tags"
    tags.write_text("Motion\nMotion __NOFRAME__\n")
    short, whole = read("b.txt", CHAIN * 2, frames=tags)
    assert f"line 1: 2 events, but 1 frames in {tags}, line 1" in short.error and whole.events == [
        GO,
        GIVE_UP,
    ]
    (refused,) = read("b.txt", CHAIN * 3, frames=tags)
    assert "b.txt, line 3" in refused.error and "same number of lines" in refused.error


def test_files_of_one_name_get_different_ids(tmp_path):
    for name in "x/a.txt", "y/a.txt", "y/b.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("One.")
    documents = read_documents([tmp_path / "x", tmp_path / "y", tmp_path / "y/b.txt"])
    assert [document.id for document in documents] == ["x/a.txt", "y/a.txt", "b.txt"]


def test_a_dataset_keeps_its_splits(tmp_path):
    for split in "train", "test":
        (tmp_path / f"{split}.parquet").write_bytes(parquet([{"Article": split, "label": 1}]))
    train, test = (Document(f"{tmp_path.name}/{s}:1", s, split=s) for s in ("train", "test"))
    assert list(read_documents([f"hf:{tmp_path}"])) == [train, test]
    assert list(read_documents([f"hf:{tmp_path}::test"])) == [test]
    assert "Unknown split" in next(read_documents([f"hf:{tmp_path}::tset"])).error


def test_only_hub_names_reach_the_hub(monkeypatch):
    import datasets

    asked = []

    def load(*names, streaming):
        asked.append((*names, streaming))
        return {"train": datasets.Dataset.from_list(ROWS).to_iterable_dataset()}

    monkeypatch.setattr(datasets, "load_dataset", load)
    for mistyped in "wikimedia/wikipedia", "hf:./absent", "hf:":
        with pytest.raises(ShemError):
            next(read_documents([mistyped]))
    assert list(read_documents(["hf:wikimedia/wikipedia:20231101.en"])) == TEXTS
    assert asked == [("wikimedia/wikipedia", "20231101.en", True)]


texts = st.lists(st.text('ab é,;\t"\n[]{}\\', min_size=1).map("x{}".format), min_size=1, max_size=5)


@given(texts=texts, delimiter=st.sampled_from(",;\t"))
def test_any_text_survives_a_table(read, texts, delimiter):
    # A line of a cell that looks like a whole row of plain TSV is read as one.
    assume(delimiter != "\t" or not any("\t" in text.partition("\n")[2] for text in texts))
    content = table([("id", "text"), *enumerate(texts)], delimiter=delimiter)
    assert [document.text for document in read("fuzz.csv", content)] == texts


@given(texts=texts, indent=st.sampled_from([None, 1]), chunk=st.integers(1, 50))
def test_an_array_is_read_alike_in_chunks_of_any_size(read, texts, indent, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_CHUNK", chunk)
        patch.setattr(json_rows, "_LOOKAHEAD", 12)
        content = json.dumps([{"text": text, "seen": False} for text in texts], indent=indent)
        assert [document.text for document in read("fuzz.json", content)] == texts


@given(
    file=st.sampled_from([*SAVED.items(), ("a.tup", CHAIN.encode()), ("e.csv", b"id,verb,subj\n1,go,Al\n")]),
    at=st.integers(0, 150),
    cut=st.integers(0, 9),
    damage=st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"]", b"{", b",", b"\r"]),
)
def test_damage_never_ends_a_run(read, file, at, cut, damage):
    name, content = file
    for document in read(name, content[:at] + damage + content[at + cut :]):
        f"{document.id}{document.text}".encode()


def test_linked_folders_are_read_once(tmp_path):
    for name in "given/own", "elsewhere":
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.txt").write_text(name)
        (tmp_path / name / "up").symlink_to(tmp_path)
    for link, target in ("more", "elsewhere"), ("twice", "elsewhere"), ("again", "given/own"):
        (tmp_path / "given" / link).symlink_to(tmp_path / target)
    assert [document.text for document in read_documents([tmp_path / "given"])] == ["elsewhere", "given/own"]


@pytest.mark.parametrize("in_parts", [False, True])
def test_a_chain_that_returns_is_an_error_however_it_is_read(tmp_path, in_parts):
    (path := tmp_path / "a.csv").write_text("id,verb,subject\na,go,Al\nb,go,Bo\na,run,Al\n")
    *sound, last = read_documents([path], Reading(in_parts=in_parts))
    assert [document.id for document in sound] == ["a", "b"] and "not together" in last.error


def test_an_articles_own_id_is_used(tmp_path):
    (path := tmp_path / "a.csv").write_text("Article ID,Author ID,Article Text\nx7,3,Al left.\n")
    assert [document.id for document in read_documents([path])] == ["x7"]
