"""Rebuild the model in the package.

    shem extract ARTICLES -o wikipedia/
    python scripts/build/model.py wikipedia/ build/base

ARTICLES are those of English Wikipedia that docs/benchmarks.md describes. The stories in the folder
`stories` are model-written. Run it again to train further: it resumes. The model's card is not touched.
"""

import shutil
from pathlib import Path

import typer

import shem
from shem.corpus.storage import SPLITS, Corpus, CorpusWriter, to_table
from shem.files.writing import staged
from shem.model import storage
from shem.model.loading import SHIPPED_MODEL

STORY_COPIES = 4
SETTINGS = {"chain_length": 6, "weights": {"base_kl": 1.5}}


def mix(wikipedia: Corpus, folder: Path) -> None:
    """The stories join the training split alone, so that the other two stay Wikipedia's."""
    files = sorted(Path(__file__).with_name("stories").glob("*.txt"))
    stories = shem.extract_many(
        line for path in files for line in path.read_text(encoding="utf-8").splitlines()
    )
    with staged(folder) as draft:
        writer = CorpusWriter(draft)
        for split in SPLITS:
            for table in wikipedia.tables(split):
                writer.add(split, table)
        for copy in range(STORY_COPIES):
            writer.add(
                "train", to_table([f"story {number}.{copy}" for number in range(len(stories))], stories)
            )
        writer.finish()


def main(wikipedia: Path, workspace: Path, max_time: float | None = None) -> None:
    corpus, trained, compact = (workspace / name for name in ("corpus", "model", "compact"))
    if not corpus.exists():
        mix(Corpus(wikipedia), corpus)
    print(shem.train(corpus, trained, max_time=max_time, **SETTINGS))
    shutil.rmtree(compact, ignore_errors=True)
    storage.save(compact, *storage.read(trained), compact=True)
    shutil.copytree(compact, SHIPPED_MODEL, ignore=shutil.ignore_patterns("README.md"), dirs_exist_ok=True)


if __name__ == "__main__":
    typer.run(main)
