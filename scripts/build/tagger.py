"""Rebuild the frame tagger in frames/data, in about ten minutes.

    python -m nltk.downloader framenet_v17
    python scripts/build/tagger.py ~/nltk_data/corpora/framenet_v17 [--develop]

It learns from FrameNet's full texts, example sentences and definitions, and from no sentence of the test
documents. The folder `senses` adds model-written, model-labelled sentences for the commonest ambiguous
verbs. With --develop it holds out some other documents and verbs, scores them, and writes nothing.
"""

import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import torch
from sentence_transformers import SentenceTransformer
from torch import nn
from torch.nn import functional

import frames
from frames import annotations
from frames.tagger import CONFIDENCE, WORD_GROUPS, Features, Tagger
from shem.events.verbs import listed_verbs
from shem.tasks.frame_tagging import targets

DATA = Path(__file__).parents[2] / "frames" / "data"
ENCODER = "sentence-transformers/all-mpnet-base-v2"
WRITTEN, WRITTEN_COPIES = "model-labelled", 4
WORD_WIDTH, DEFINITION_WIDTH, BRANCHES, HIDDEN, STATE = 96, 128, 2, 256, 128
EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 12, 256, 3e-3, 0.1
DROPPED_WORDS, DROPOUT, COMMON_CUE = 0.2, 0.3, 20
PRIOR_WEIGHT, UNSEEN_IN_EXAMPLES = 1.3, 0.02


class Example(NamedTuple):
    """`document` is None outside the full texts, where how often a sense occurs means nothing."""

    usage: frames.Usage
    in_tuple: frames.Usage
    frame: str
    document: str | None


def written_examples() -> Iterator[annotations.Annotation]:
    """A line has a verb, a frame and sentences, in which * marks the verb."""
    for path in sorted(Path(__file__).with_name("senses").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            verb, frame, sentences = line.split("\t")
            for sentence in sentences.split(" | "):
                yield annotations.Annotation(
                    WRITTEN, sentence.replace("*", ""), sentence.index("*"), verb, frame
                )


def read_examples(folder: Path) -> list[Example]:
    def letters(sentence: str) -> str:
        return re.sub(r"\W", "", sentence.lower())

    def parsed(labelled: list[annotations.Annotation], running_text: bool) -> list[Example]:
        return [
            Example(seen._replace(verb=a.verb), in_tuple, a.frame, a.document if running_text else None)
            for a, (seen, in_tuple) in zip(labelled, targets(labelled), strict=True)
        ]

    documents = sorted(folder.glob("fulltext/*.xml"))
    told = {path.stem: set(map(letters, annotations.sentences(path))) for path in documents}
    tested, anywhere = set().union(*map(told.get, annotations.TEST_DOCUMENTS)), set().union(*told.values())
    texts = [
        a for path in documents for a in annotations.full_text(path) if letters(a.sentence) not in tested
    ]
    examples = [a for path in sorted(folder.glob("lu/*.xml")) for a in annotations.examples(path)]
    # A verb with one frame teaches little, so a third of its examples will do.
    examples = [a for n, a in enumerate(examples) if len(frames.frames_of(a.verb)) > 1 or n % 3 == 0]
    shown = [
        a for name in frames.verb_frames() for a in annotations.illustrations(folder / f"frame/{name}.xml")
    ]
    shown = [a._replace(verb=t.in_sentence.verb) for a, t in zip(shown, targets(shown), strict=True)]
    examples, shown = ([a for a in part if letters(a.sentence) not in anywhere] for part in (examples, shown))
    # Many common senses have no example sentence, so the other two sources count double.
    found = parsed(examples, False) + 2 * (parsed(texts, True) + parsed(shown, False))
    found += WRITTEN_COPIES * parsed(list(written_examples()), True)
    return [example for example in found if example.frame in frames.frames_of(example.usage.verb)]


def reduced(vectors: torch.Tensor, width: int, whitening: float) -> torch.Tensor:
    components, spread, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    return functional.normalize(components[:, :width] * spread[:width] ** (1 - whitening)) * width**0.5


def pretrained(folder: Path) -> tuple[list[str], torch.Tensor, torch.Tensor]:
    """Words, their vectors, and a vector of each frame's definition."""
    encoder = SentenceTransformer(ENCODER)
    known = {*encoder.tokenizer.get_vocab(), *frames.verbs(), *listed_verbs()}
    words = sorted(word for word in known if re.fullmatch("[a-z]+", word))
    defined = {name: annotations.definition(folder / f"frame/{name}.xml") for name in frames.verb_frames()}
    definitions = [
        f"{name.replace('_', ' ')}: {' '.join(text.split()[:40])}" for name, text in defined.items()
    ]
    vectors = [
        encoder.encode(texts, batch_size=256, convert_to_tensor=True) for texts in (words, definitions)
    ]
    return words, reduced(vectors[0].cpu(), WORD_WIDTH, 0.5), reduced(vectors[1].cpu(), DEFINITION_WIDTH, 0)


class Network(nn.Module):
    """`Tagger` as it is trained. A frame's vector starts from its definition and its verbs.

    The hidden layer has branches that each must find the answer alone; the tagger takes their mean.
    """

    def __init__(self, features: Features, words: torch.Tensor, definitions: torch.Tensor) -> None:
        super().__init__()
        self.words, self.frame_of_sense = words, torch.from_numpy(features.frame_of_sense)
        verbs = features([frames.Usage(verb) for verb, _ in features.senses])[0][:: len(WORD_GROUPS)]
        evoking = torch.zeros(len(definitions), WORD_WIDTH)
        evoking.index_add_(0, self.frame_of_sense, torch.from_numpy(verbs @ words.numpy()))
        self.descriptions = torch.cat([definitions, functional.normalize(evoking) * WORD_WIDTH**0.5], dim=1)
        self.hidden = nn.Linear(len(WORD_GROUPS) * WORD_WIDTH, BRANCHES * HIDDEN)
        self.cues = nn.Parameter(torch.randn(len(features.cues), BRANCHES * HIDDEN) * 0.05)
        self.state = nn.Parameter(torch.randn(BRANCHES, HIDDEN, STATE) / (3 * HIDDEN) ** 0.5)
        self.described = nn.Linear(self.descriptions.shape[1], STATE)
        self.own_frames = nn.Parameter(torch.zeros(len(definitions), STATE))
        self.own_senses = nn.Parameter(torch.zeros(len(features.senses), STATE))
        self.frame_bias = nn.Parameter(torch.zeros(len(definitions)))

    def frame_vectors(self) -> torch.Tensor:
        return (self.described(self.descriptions) + 3 * self.own_frames) / STATE**0.5

    def forward(self, words, cues, senses: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits [B, classes, branches] of all frames, and of the given senses."""

        def summed(bags, table: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            bags.data *= np.random.random(len(bags.data)) > DROPPED_WORDS
            bags.eliminate_zeros()
            numbers, bounds = (torch.from_numpy(array).long() for array in (bags.indices, bags.indptr))
            return functional.embedding_bag(numbers, table, bounds[:-1], mode="sum"), bounds.diff()

        groups, sizes = summed(words, self.words)
        groups = functional.dropout(groups / sizes.clamp(min=1).sqrt()[:, None], 0.1).view(len(senses), -1)
        hidden = functional.dropout((self.hidden(groups) + summed(cues, self.cues)[0]).relu(), DROPOUT)
        states = torch.einsum("bkh,khs->bks", hidden.view(len(senses), BRANCHES, -1), self.state)
        by_frame = functional.linear(states, self.frame_vectors(), self.frame_bias)
        return by_frame.mT, self.sense_vectors(senses) @ states.mT

    def sense_vectors(self, senses: torch.Tensor) -> torch.Tensor:
        shared = functional.embedding(self.frame_of_sense[senses], self.frame_vectors())
        return shared + functional.embedding(senses, self.own_senses) / STATE**0.5

    @torch.no_grad()
    def weights(self, priors: torch.Tensor) -> dict[str, np.ndarray]:
        tensors = {
            "words": self.words,
            "cues": self.cues,
            "hidden": self.hidden.weight.T,
            "hidden_bias": self.hidden.bias,
            "state": self.state.flatten(0, 1) / BRANCHES,
            "frames": self.frame_vectors(),
            "frame_bias": self.frame_bias,
            "senses": self.sense_vectors(torch.arange(len(priors))),
            "priors": priors,
        }
        return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


def train(network: Network, features: Features, examples: list[Example]) -> dict[str, np.ndarray]:
    """Each example is scored on top of the sense frequencies of its source, its own document left out.

    So the network learns what the context adds, and never that a sense with no examples is rare.
    """
    numbers = {sense: number for number, sense in enumerate(features.senses)}
    right = torch.tensor([numbers[example.usage.verb, example.frame] for example in examples])
    offered = [torch.tensor(features.senses_of[example.usage.verb]) for example in examples]
    senses = nn.utils.rnn.pad_sequence(offered, batch_first=True, padding_value=-1)
    sources = np.array([example.document or "" for example in examples])
    counts = {name: torch.bincount(right[sources == name], minlength=len(numbers)) for name in set(sources)}
    # A text repeats its topic's senses, so its counts are damped.
    damped = {name: (count / 2).sqrt() for name, count in counts.items() if name not in ("", WRITTEN)}
    in_texts = sum(damped.values()) + 0.2 * (counts[WRITTEN] / WRITTEN_COPIES - 1).clamp(min=0)
    priors = torch.zeros(senses.shape)
    for name, count in counts.items():
        others = (
            PRIOR_WEIGHT * (in_texts - damped[name]).log1p()
            if name in damped
            else (count + UNSEEN_IN_EXAMPLES).log()
        )
        priors[sources == name] = others[senses[sources == name]]
    priors.masked_fill_(senses < 0, -1e4)

    words, cues = features(
        [example.usage for example in examples] + [example.in_tuple for example in examples]
    )
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    steps = EPOCHS * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for batch in (batch for _ in range(EPOCHS) for batch in torch.randperm(len(examples)).split(BATCH)):
        rows = (batch + len(examples) * (torch.rand(len(batch)) < 0.15)).numpy()
        groups = (rows[:, None] * len(WORD_GROUPS) + np.arange(len(WORD_GROUPS))).ravel()
        by_frame, by_sense = network(words[groups], cues[rows], senses[batch].clamp(min=0))
        answers = right[batch, None].expand(-1, BRANCHES)
        loss = functional.cross_entropy(by_sense + priors[batch, :, None], answers - senses[batch, :1])
        loss += functional.cross_entropy(by_frame, network.frame_of_sense[answers])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return network.weights(PRIOR_WEIGHT * in_texts.log1p())


def develop(network: Network, features: Features, examples: list[Example]) -> None:
    def is_new_text(example: Example) -> bool:
        return example.document not in (None, WRITTEN) and zlib.crc32(example.document.encode()) % 3 == 0

    def is_new_verb(example: Example) -> bool:
        return zlib.crc32(example.usage.verb.encode()) % 20 == 0

    kept = [example for example in examples if not is_new_text(example) and not is_new_verb(example)]
    tagger = Tagger(features, train(network, features, kept))
    texts = [example for example in examples if is_new_text(example) and not is_new_verb(example)]
    right = np.equal(tagger([example.usage for example in texts]), [example.frame for example in texts])
    print(f"Held-out documents: {right.mean():.1%}")
    verbs = list(filter(is_new_verb, examples))
    guesses = zip(tagger.guess([example.usage for example in verbs]), verbs, strict=True)
    chances, right = np.array([(chance, frame == example.frame) for (frame, chance), example in guesses]).T
    for level in 0, 0.5, 0.7, CONFIDENCE:
        sure = chances >= level
        print(f"Held-out verbs at {level}: {sure.mean():.1%} get a frame, {right[sure].mean():.1%} rightly")


def save(words: list[str], cues: list[str], weights: dict[str, np.ndarray]) -> None:
    for name in [name for name, values in weights.items() if values.ndim == 2]:
        weights[f"{name}.step"] = step = np.abs(weights[name]).max(1, keepdims=True) / 127
        weights[name] = (weights[name] / step).round().astype(np.int8)
    safetensors.numpy.save_file(weights, DATA / "tagger.safetensors")
    (DATA / "tagger.json").write_text(
        json.dumps({"words": words, "cues": cues}, separators=(",", ":")) + "\n"
    )


def main(folder: Path, developing: bool) -> None:
    torch.manual_seed(0)
    np.random.seed(0)
    examples, (words, vectors, definitions) = read_examples(folder), pretrained(folder)
    counts = Counter(cue for example in examples for cue in {*example.usage.cues, *example.in_tuple.cues})
    cues = sorted(cue for cue, count in counts.items() if count >= COMMON_CUE)
    features = Features(words, cues)
    network = Network(features, vectors, definitions)
    if developing:
        develop(network, features, examples)
    else:
        save(words, cues, train(network, features, examples))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__)), "--develop" in sys.argv)
