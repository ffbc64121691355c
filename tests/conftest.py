"""A small world of scripted stories, and a tiny real model that has learned it."""

import importlib.util
import json
import os
import random
import signal
import sys
from dataclasses import replace

import pytest
from filelock import FileLock
from hypothesis import settings

import frames
import shem
from shem import Event
from shem.cli import main
from shem.corpus.building import build_corpus

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

SCRIPTS = {
    "illness": "fall X -, visit X hospital, treat doctors X, recover X -, leave X ward, thank X nurses",
    "crime": "steal X jewels, arrest police X, charge state X, convict jury X, jail judge X, escape X -",
    "career": "study X law, graduate X -, join X firm, promote board X, lead X company, retire X -",
    "voyage": "buy X ship, hire X crew, sail X -, discover X island, build X fort, return X -",
}
TINY = {
    "network": {"width": 32, "participants": 20},
    "batch_size": 32,
    "warmup_steps": 10,
    "learning_rate": 1e-2,
    "progress": False,
}


def tell(script, name):
    steps = (step.replace("X", name).split() for step in SCRIPTS[script].split(", "))
    events = [Event(verb, subject, None if target == "-" else target) for verb, subject, target in steps]
    return [replace(event, frame=frames.most_frequent_frame(event.verb)) for event in events]


def write_corpus(folder, documents):
    """Each person has a name of their own, and lives through two scripts."""
    draws = random.Random(0)
    source = folder.with_suffix(".jsonl")
    with source.open("w") as file:
        for number in range(documents):
            name = "".join(draws.choice("bdgklmnrstvz") + draws.choice("aeiou") for _ in range(4)).title()
            events = [event for script in draws.sample(list(SCRIPTS), 2) for event in tell(script, name)]
            print(json.dumps({"id": number, "events": [event.to_dict() for event in events]}), file=file)
    build_corpus([source], folder, workers=1)
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("parser") and not importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("needs spaCy's English pipeline")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHEM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(name="shem")
def command_line(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["shem", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def write_film():
    av = pytest.importorskip("av")

    def write(path, pictures, container="mp4"):
        with path.open("wb") as file, av.open(file, "w", format=container) as film:
            stream = film.add_stream("mpeg4", rate=10, height=pictures.shape[1], width=pictures.shape[2])
            for picture in pictures:
                film.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            film.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def story():
    return tell


@pytest.fixture(scope="session")
def make_corpus():
    return write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("world") / "corpus", 800)


@pytest.fixture(scope="session")
def train_tiny(corpus):
    def train(output, corpus=corpus, **changes):
        return shem.train(corpus, output, **TINY | changes)

    return train


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, train_tiny):
    """Trained once for all of xdist's workers, whose own folders lie side by side."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "trained"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            train_tiny(folder, max_steps=400)
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return shem.load(model_folder)
