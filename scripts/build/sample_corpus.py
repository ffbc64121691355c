"""Rebuild examples/wikipedia, the corpus that scripts/demo trains on.

    python scripts/build/sample_corpus.py ARTICLES...

ARTICLES are JSON Lines of English Wikipedia with `id` and `text`, as `wikiextractor --json` writes.
The first 2,000 are used, so shuffle them first.
"""

import json
import shutil
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from shem.corpus.building import build_corpus
from shem.corpus.documents import read_documents

CORPUS = Path(__file__).parents[2] / "examples" / "wikipedia"
ARTICLES = 2000


def main(inputs: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        chosen, built = Path(scratch, "articles.jsonl"), Path(scratch, "corpus")
        articles = islice(read_documents(inputs), ARTICLES)
        chosen.write_text("".join(json.dumps({"id": a.id, "text": a.text}) + "\n" for a in articles))
        print(build_corpus([chosen], built))
        shutil.rmtree(CORPUS, ignore_errors=True)
        shutil.move(built, CORPUS)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
