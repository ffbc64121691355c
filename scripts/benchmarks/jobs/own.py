"""shem's library calls and commands."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import shem
from jobs import Call, Command
from jobs.inputs import articles_of, gapped


def _of_model(unit: str, work: Callable[["shem.Model", list], object], peer: str | None = None) -> Call:
    return Call(unit, lambda: partial(work, shem.load()), peer)


def _plain(unit: str, work: Callable[[list], object], peer: str | None = None) -> Call:
    return Call(unit, lambda: work, peer)


def _writing(unit: str, name: str, work: Callable[[list, Path], object], peer: str | None = None) -> Call:
    def in_scratch(items: list) -> None:
        with TemporaryDirectory() as scratch:
            work(items, Path(scratch, name))

    return _plain(unit, in_scratch, peer)


def _blank_object(chains: list) -> list:
    return [[*events[:4], replace(events[4], object=shem.BLANK)] for events in chains]


CALLS = {
    "extract": _plain("article words", lambda words: shem.extract_many(articles_of(words)), "spaCy's parse"),
    "fill": _of_model("chains", lambda model, chains: model.fill_many(chains, 2, k=10), "bart-base"),
    "fill_sequence": _of_model(
        "chains", lambda model, chains: model.fill_sequence_many(chains, 2, length=2), "bart-base"
    )._replace(share=0.1),
    "complete": _of_model("chains", lambda model, c: model.complete_many(_blank_object(c)), "bart-base"),
    "gaps": _of_model("chains", lambda model, chains: model.gaps_many(chains), "GPT-2"),
    "surprise": _of_model("chains", lambda model, chains: model.surprise_many(chains), "GPT-2"),
    "rank": _of_model(
        "chains",
        lambda model, chains: model.rank_many([c[:1] for c in chains], [[c[1:]] for c in chains]),
        "MiniLM on chains",
    ),
    "frames": _of_model("chains", lambda model, chains: model.frames_many(chains)),
    "embed": _of_model("events", lambda model, events: model.embed(events), "MiniLM on events"),
    "embed_to_file": _writing(
        "corpus events", "out.npy", lambda e, out: shem.embed_to_file(e[0], out), "MiniLM on events"
    ),
    "similar": _plain("corpus events", lambda e: shem.similar("army|took|city", e[0]), "MiniLM on events"),
    "fill_texts": _plain("chains", lambda chains: shem.fill_texts(map(gapped, chains)), "bart-base"),
    "segment": _plain("story words", lambda words: shem.segment(" ".join(words)), "TextTiling"),
    "explain": _plain("page words", lambda words: shem.explain(" ".join(words))),
    "train": _writing(
        "steps", "model", lambda steps, out: shem.train(steps[0], out, max_steps=len(steps), progress=False)
    ),
}

COMMANDS = {
    "shem extract": Command("article words", "extract articles.jsonl -o OUT", "spaCy's parse"),
    "shem fill": Command("chains", "fill stories.jsonl --json", "bart-base"),
    "shem segment": Command("story words", "segment long.txt --json", "TextTiling"),
    "shem explain": Command("page words", "explain short.txt -o OUT"),
    "shem embed": Command("corpus events", "embed corpus -o OUT.npy", "MiniLM on events"),
    "shem similar": Command("corpus events", "similar corpus army|took|city", "MiniLM on events"),
    "shem inspect": Command("corpus events", "inspect corpus"),
    "shem export": Command("corpus events", "export corpus -o OUT", "datasets' to_json"),
    "shem export-encoder": Command("", "export-encoder -o OUT"),
    "shem train": Command("steps", "train corpus -o OUT --max-steps {steps}"),
    "shem sweep": Command(
        "steps", "sweep corpus -o OUT --seeds 0 --max-steps {steps} --split train --limit 50"
    ),
    **{
        f"shem evaluate {task}": Command("chains", f"evaluate {task} corpus --split train --limit {{chains}}")
        for task in ("cloze", "missing", "perplexity")
    },
    "shem evaluate similarity": Command("pairs", "evaluate similarity pairs.txt --encoder none"),
    "shem evaluate boundaries": Command("story words", "evaluate boundaries long.txt"),
    "shem cognition": Command("steps", "cognition elman-mcrae -o OUT --seeds 0 --set steps={steps}"),
}
