"""Rebuild shem/segmentation/data: the weights of `combined`, and the counts behind the tree of `dimensions`.

    python scripts/build/segmenter.py WIKIPEDIA nltk_data/corpora

WIKIPEDIA is a folder of *.jsonl.gz with a "text" field and a paragraph to a line. NLTK's folder needs its
gutenberg and shakespeare corpora. It prints F1 on held-out stories, which also choose the threshold.
"""

import json
from collections import Counter
from pathlib import Path

import boundary_data
import numpy as np
import torch
import typer
from boundary_data import LABELLED, Example
from safetensors.torch import save
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import binary_cross_entropy_with_logits

from shem.segmentation import Signal
from shem.segmentation.choosing import choose
from shem.segmentation.evidence import features
from shem.segmentation.evidence.parsed import Parsed, parse_units
from shem.segmentation.evidence.ratings import derive_ratings
from shem.segmentation.methods.combined import Judge, Names

FOLDER = Path(__file__).parents[2] / "shem" / "segmentation" / "data"
FOLDS, RAREST, STEPS, BATCH, EXCERPT = 3, 8, 700, 24, 24
# Only the labelled stories mark events as such. The other sources are plentiful, but mark something near.
WEIGHTS, OTHER_WEIGHT = dict.fromkeys(LABELLED, 3.5) | {"plays": 1}, 0.5
WORDING_SCALE, QUIRK_SCALE, SOURCE_SCALE = 0.7, 0.5, 3


def common_names(stories: list[list[Parsed]]) -> Names:
    def common(marks_of) -> list[str]:
        counts = Counter(mark for units in stories for marks in marks_of(units) for mark in marks)
        return sorted(mark for mark, count in counts.items() if count >= RAREST)

    return Names(list(features.measures(stories[0])), common(features.cues), common(features.wording))


def weights_of(examples: list[Example]) -> np.ndarray:
    return np.array([WEIGHTS.get(one.source, OTHER_WEIGHT) for one in examples])


def fit_linear(judge: Judge, examples: list[Example], evidence: list) -> None:
    gaps, dense = [len(one.starts) - 1 for one in examples], judge.names.before_wording
    rows = sparse.vstack([part[1:] for part in evidence], format="csr")
    sources = np.repeat([one.source for one in examples], gaps)
    members = sources[:, None] == np.unique(sources)
    others = members[:, ~np.isin(np.unique(sources), LABELLED)]
    scale = np.where(np.arange(rows.shape[1]) < dense, 1, WORDING_SCALE)
    # Each source has a rate of its own, and each unlabelled one a copy of the columns for its quirks.
    quirks = [sparse.diags_array(QUIRK_SCALE * own) @ rows[:, :dense] for own in others.T]
    columns = sparse.hstack([rows * scale, *quirks, SOURCE_SCALE * members], format="csr")
    starts = np.concatenate([one.starts[1:] for one in examples])
    linear = LogisticRegression(C=0.025, max_iter=300).fit(columns, starts, weights_of(examples).repeat(gaps))
    judge.linear.copy_(torch.from_numpy(linear.coef_[0, : len(scale)] * scale))
    judge.bias.copy_(torch.from_numpy(linear.intercept_))


def fit_readers(judge: Judge, examples: list[Example], evidence: list) -> None:
    """On excerpts drawn at random, each with its boundary flags as a last column."""
    stories = [
        torch.from_numpy(np.c_[part[:, : judge.names.before_wording].toarray(), one.starts])
        for one, part in zip(examples, evidence, strict=True)
    ]
    lengths, draws = np.array([len(story) for story in stories]), np.random.default_rng(0)
    shares = lengths * (lengths >= EXCERPT) * weights_of(examples)
    for reader in judge.readers:
        optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS)
        for drawn in draws.choice(len(stories), (STEPS, BATCH), p=shares / shares.sum()):
            firsts = draws.integers(lengths[drawn] - EXCERPT + 1)
            batch = torch.stack([stories[n][at : at + EXCERPT] for n, at in zip(drawn, firsts, strict=True)])
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(reader(batch[..., :-1])[:, 1:], batch[:, 1:, -1]).backward()
            optimiser.step()
            schedule.step()


def main(wikipedia: Path, corpora: Path) -> None:
    examples = boundary_data.everything(wikipedia, corpora)
    stories = [parse_units(example.stream) for example in examples]
    names, numbers = common_names(stories), range(len(examples))
    evidence = list(map(names.evidence, stories))

    def fitted(without: int | None) -> Judge:
        torch.manual_seed(0)
        judge, kept = Judge(names), [n for n in numbers if n % FOLDS != without]
        for fit in fit_linear, fit_readers:
            fit(judge, [examples[n] for n in kept], [evidence[n] for n in kept])
        return judge.eval()

    folds = list(map(fitted, range(FOLDS)))
    held_out = [folds[n % FOLDS].probabilities(evidence[n]) for n in numbers]
    labelled = [n for n in numbers if examples[n].source in LABELLED]

    def found(n: int, threshold: float) -> list[int]:
        return choose(Signal(held_out[n], threshold=threshold))

    def exact_f1(threshold: float) -> float:
        return boundary_data.f1([(examples[n], found(n, threshold)) for n in labelled], tolerance=0)

    threshold = max((step / 20 for step in range(2, 17)), key=exact_f1)
    print("With the right number of boundaries:")
    boundary_data.print_scores(
        [(one, choose(Signal(p), count=one.count)) for one, p in zip(examples, held_out, strict=True)]
    )
    print(f"With its own number, at a threshold of {threshold}:")
    boundary_data.print_scores([(examples[n], found(n, threshold)) for n in numbers])

    halved = {name: part.half() for name, part in fitted(None).state_dict().items()}
    (FOLDER / "combined.safetensors").write_bytes(save(halved))
    described = {"threshold": threshold, "names": names._asdict()}
    (FOLDER / "combined.json").write_text(json.dumps(described, separators=(",", ":")) + "\n")
    rows = np.vstack([np.c_[derive_ratings(stories[n]), examples[n].starts][1:] for n in labelled])
    counts = Counter("".join(map(str, row)) for row in rows.astype(int))
    (FOLDER / "dimensions.json").write_text(json.dumps(counts, sort_keys=True) + "\n")


if __name__ == "__main__":
    typer.run(main)
