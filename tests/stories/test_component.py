import subprocess
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin

import shem

pytestmark = pytest.mark.parser
TEXTS = ["Zofia stole the jewels. [?] The state charged Zofia.", "", "Al bought a ship."]


def test_spacy_finds_it_and_no_model_is_loaded():
    program = """
import sys, spacy
nlp = spacy.blank("en")
assert not spacy.tokens.Doc.has_extension("events")
nlp.add_pipe("shem")
doc = nlp("The bridge collapsed.")
print(doc._.events[0].verb, doc._.gaps, "shem.model" in sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stdout.split() == ["collapse", "None", "False"], ran.stderr


def test_docs_and_pipelines_serialise(model_folder, tmp_path):
    def found(docs):
        return [(doc._.events, [[c["phrase"] for c in g["candidates"]] for g in doc._.gaps]) for doc in docs]

    nlp = spacy.blank("en")
    nlp.add_pipe("shem", config={"fill": True, "model": str(model_folder), "k": 1})
    docs = list(nlp.pipe(TEXTS))
    expected = found(docs)
    assert [doc._.events for doc in docs] == shem.extract_many(TEXTS)
    assert expected[0][1] == [["police arrested Zofia"]] and docs[2]._.events[0].span == (0, 16)

    assert found(Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs) == expected
    stored = DocBin(store_user_data=True, docs=docs).to_bytes()
    assert found(DocBin(store_user_data=True).from_bytes(stored).get_docs(nlp.vocab)) == expected
    nlp.to_disk(tmp_path)
    assert found(map(spacy.load(tmp_path), TEXTS)) == expected
    assert found(nlp.pipe(TEXTS, n_process=2, batch_size=1)) == expected
