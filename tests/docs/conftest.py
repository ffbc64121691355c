"""A folder with the files that the docs' examples name."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import shem
from shem.cognition import GateL0RD

ROOT = Path(__file__).parents[2]
SENTENCES = ["Omar baked a loaf.", "He ate it.", "Then a storm hit the harbour.", "Two boats sank."] * 6
STORY = " ".join(SENTENCES)
RATED = "text,new agent,protagonist,location,time,goal,cause,boundary\n" + "".join(
    f"{text},0,0,{n % 4 == 2:d},0,0,0,{n % 4 == 2:d}\n" for n, text in enumerate(SENTENCES)
)
TEXTS = {
    "articles/a.txt": STORY,
    "story.txt": STORY,
    "stories.jsonl": f'{{"text": "{STORY}"}}\n',
    "reviews.csv": f"key,summary\n1,{STORY}\n",
    "events.csv": "subject,verb,object\nOmar,bake,loaf\n",
    "verbs.csv": "bake,Cooking\n",
    "talk.srt": "".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{s}\n\n" for n, s in enumerate(SENTENCES)
    ),
    "words.csv": "word,onset\n" + "".join(f"{word},{n / 2}\n" for n, word in enumerate(STORY.split())),
    "presses.csv": "participant,seconds\na,1.5\nb,1.6\n",
    "new.csv": RATED,
    "rated.csv": RATED,
}


@pytest.fixture(scope="session")
def example_files(tmp_path_factory, corpus, write_film):
    folder = tmp_path_factory.mktemp("examples")
    model = ROOT / "tests/stored/model-2-base"
    for name, source in {"examples": ROOT / "examples", "corpus": corpus, "model": model}.items():
        shutil.copytree(source, folder / name)
    (folder / "articles").mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    (folder / "more.jsonl.gz").write_bytes(gzip.compress(TEXTS["stories.jsonl"].encode()))
    draws = np.random.default_rng(0)
    for name in "features.npy", "motion.npy":
        np.save(folder / name, levels := draws.normal(size=(3, 4)).repeat(6, 0))
    GateL0RD(steps=1).fit(levels).save(folder / "gated")
    write_film(folder / "film.mp4", draws.integers(255, size=(3, 24, 32, 3), dtype=np.uint8).repeat(15, 0))
    shem.load().export_encoder(folder / "encoder")
    return folder
