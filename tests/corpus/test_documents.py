import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shem import BLANK, Event, ShemError
from shem.corpus.documents import Document, read_documents

ROWS = '{"id": 7, "text": "Zoë left."}\n{"id": "b", "events": [{"verb": "went to", "object": "Rome"}]}\n'
DOCUMENTS = [Document(7, "Zoë left."), Document("b", events=[Event("go", None, "Rome", "to", BLANK)])]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", ROWS.encode()),
        ("a.jsonl", ROWS.encode("utf-8-sig")),
        ("a.jsonl", ROWS.encode("utf-16")),
        ("a.jsonl", ROWS.replace("\n", "\r\n\r\n").encode()),
        ("a.jsonl", ROWS.replace('"text"', '" Text"').replace('"verb"', '"VERB"').encode()),
        ("a.jsonl.gz", gzip.compress(ROWS.encode())),
        ("a.json", json.dumps([json.loads(row) for row in ROWS.splitlines()], indent=2).encode()),
        ("a.jsonl", ROWS.replace("7", "7.0").encode()),
        ("wiki_00", ("\n" + ROWS).encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(read_documents([tmp_path])) == DOCUMENTS
    assert str(next(read_documents([tmp_path])).id) == "7"


def test_a_broken_row_is_named_and_the_rest_are_read(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"text": "One."}\n{"text": \n{"id": 3, "body": "Two."}\n{"text": "Three."}')
    first, cut, misnamed, last = read_documents([path])
    assert (first.text, last.text, last.id) == ("One.", "Three.", "a.jsonl:4")
    assert f"{path}, line 2" in cut.error
    assert misnamed.id == 3 and "line 3" in misnamed.error and "body" in misnamed.error


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "One.\nZoë left.".encode("cp1252"), "line 2: not UTF-8"),
        ("a.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("a.dat", b"\x7fELF\0\0", "binary"),
        ("dump", b"<mediawiki>", "markup"),
        ("a.parquet", b"PAR1", "a.parquet"),
        ("a.csv", b"id,Body,Abstract\n1,a,b\n2,c,d", "'body', 'abstract'. Choose with --text-column"),
        ("a.csv", b"id,words\n1,a\n2,b", "'id', 'words'. Name the text's column with --text-column"),
        ("a.csv", b"text,Text\na,b", "two columns"),
        ("a.csv", b"verb,subject,objects\ngo,Al,Rome", "looks like 'object'"),
        ("a_frame.txt", b"Motion __NOFRAME__", "--frames"),
        ("a.txt", b"go Al Rome to <TUP> go Al Oslo to <DIST> eat Al fish _NULL_", "cloze"),
        ("a.txt.gz", gzip.compress(b"One. " * 100)[:20], "Cannot read"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (document,) = read_documents([tmp_path / name])
    assert message in document.error


def test_a_bad_byte_costs_only_its_row(tmp_path):
    (tmp_path / "a.jsonl").write_bytes('{"text": "Zoë"}\n{"text": "Zoe"}'.encode("cp1252"))
    bad, good = read_documents([tmp_path])
    assert "line 1: not UTF-8" in bad.error and good.text == "Zoe"


def test_a_missing_input_is_refused_before_any_is_read(tmp_path):
    with pytest.raises(ShemError, match="no file or folder"):
        next(read_documents([__file__, tmp_path / "absent"]))


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["train.txt", "Dev.txt", "my_test.txt"], ["train", "validation", "test"]),
        (["test/train.txt", "train/AA/test.txt", "README.md"], ["test", "train", None]),
        (["training/a.txt", "testing/a.txt"], ["train", "test"]),
        (["wiki train.txt", "wiki test.txt"], ["train", "test"]),
        (["Great_Train_Robbery.txt", "Test_cricket.txt", "a.txt", "b.txt", "c.txt"], [None] * 5),
        (["The train robbery.txt", "test.txt"], [None, None]),
    ],
)
def test_files_named_after_splits_keep_them(tmp_path, names, splits):
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("One.")
    assert [document.split for document in read_documents([tmp_path / name for name in names])] == splits


keys = st.sampled_from(["id", "text", "events", "verb", "span", "negated"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
)


@given(rows=st.lists(values.filter(lambda row: not isinstance(row, list)), max_size=4))
def test_every_row_gives_one_document(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzz.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    assert len(list(read_documents([path]))) == len(rows)
