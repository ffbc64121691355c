"""What people would use in place of shem. Each loads its model, and returns the work to time."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import shem
from jobs import Call
from jobs.inputs import articles_of, told

Work = Callable[[list], object]
_WINDOW = 1024


def _spacy_parser() -> Work:
    import spacy

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.max_length *= 100
    return lambda words: sum(map(len, nlp.pipe(articles_of(words), batch_size=16)))


def _bart() -> Work:
    from shem.tasks.missing.infilling import Infiller

    infiller = Infiller("facebook/bart-base")
    return lambda chains: [infiller.fill([*events[:2], *events[3:]], 2, 10) for events in chains]


def gpt2_surprise() -> Callable[[list[str]], None]:
    """It reads each token once, in whole windows, which is the least work that it can do."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    network = AutoModelForCausalLM.from_pretrained("openai-community/gpt2").eval()

    @torch.inference_mode()
    def surprise(words: list[str]) -> None:
        tokens = tokenizer(" ".join(words), return_tensors="pt", verbose=False)["input_ids"][0]
        for window in tokens.split(_WINDOW):
            logits = network(window[None], use_cache=False).logits[0]
            torch.nn.functional.cross_entropy(logits[:-1], window[1:], reduction="none")

    return surprise


def _gpt2_on_chains() -> Work:
    surprise = gpt2_surprise()
    return lambda chains: surprise([text for events in chains for text in told(events)])


def _minilm(texts_of: Callable[[list], list[str]]) -> Work:
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    return lambda items: encoder.encode(texts_of(items), batch_size=128)


def _text_tiling() -> Work:
    from nltk.tokenize import TextTilingTokenizer
    from spacy.lang.en.stop_words import STOP_WORDS

    tiler = TextTilingTokenizer(10, 6, stopwords=STOP_WORDS, demo_mode=True)
    return lambda words: tiler.tokenize(" ".join(words).replace(". ", ".\n\n"))


def _datasets_export() -> Work:
    import datasets

    datasets.disable_progress_bars()

    def export(events: list[Path]) -> None:
        with TemporaryDirectory() as scratch:
            shards = list(map(str, events[0].glob("train/*")))
            datasets.Dataset.from_parquet(shards, cache_dir=scratch).to_json(f"{scratch}/train.jsonl")

    return export


def _context_and_candidate(chains: list) -> list[str]:
    return [" ".join(told(part)) for events in chains for part in (events[:1], events[1:])]


PEERS = {
    "spaCy's parse": Call("article words", _spacy_parser, share=0.2),
    "bart-base": Call("chains", _bart, share=0.01),
    "GPT-2": Call("chains", _gpt2_on_chains, share=0.05),
    "MiniLM on chains": Call("chains", lambda: _minilm(_context_and_candidate), share=0.2),
    "MiniLM on events": Call("events", lambda: _minilm(lambda e: [*map(shem.phrase, e)]), share=0.05),
    "TextTiling": Call("story words", _text_tiling, share=0.1),
    "datasets' to_json": Call("corpus events", _datasets_export),
}
