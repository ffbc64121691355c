"""Rebuild the event encoder in the package.

    python scripts/build/encoder.py wikipedia/ build/encoder [--seed N] [--ship]

It trains a small transformer to tell paraphrases from near misses, and to rank events as its teachers do.
WORKSPACE/seed-N becomes a copy of the package's model with this encoder, and is scored on the development
set. The paraphrases and that set are model-written.
"""

import pickle
import random
import shutil
from pathlib import Path

import torch
import typer
from encoder_data import COMPONENTS, NEAR_MISSES, Examples, Lessons, prepare
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional

import shem
from shem.corpus.storage import Corpus
from shem.model import storage
from shem.model.loading import SHIPPED_MODEL
from shem.nn.layers import IMPOSSIBLE
from shem.nn.phrase_encoder import PhraseArchitecture, PhraseEncoder
from shem.tasks import evaluate_similarity
from shem.training.run import has_fast_bfloat16

DEVELOPMENT = Path(__file__).parents[1] / "benchmarks" / "similarity" / "development"
ARCHITECTURE = PhraseArchitecture(word_width=128, width=256, inner_width=512, depth=2, heads=8)
MEANINGS_A_STEP, EVENTS_A_STEP, PEERS_A_STEP = 128, 64, 64
LEARNING_RATE, WARMUP_STEPS, WORD_DROPOUT = 3e-3, 30, 0.2
TEMPERATURE, TEACHER_TEMPERATURE = 0.12, 0.1
MISS_WEIGHTS = {"subject": 8.0, "verb": 12.0, "roles": 3.0, "object": 8.0}
LOSS_WEIGHTS = {
    "paraphrase": 2.0,
    "related": 1.3,
    "meanings": 2.0,
    "events": 1.0,
    "spelling": 3.0,
    "other subject": 0.5,
    "other verb": 1.3,
    "other roles": 1.2,
    "other object": 4.0,
    "reversed event": 1.0,
    "reversed peers": 2.5,
}
SAME_MEANING = 0.7
# A near miss need only lose to the paraphrase, which alone would leave "bought" and "sold" nearly one point.
HIGHEST_COSINE = 0.6
# Another object must lose even to an event that is only related.
HIGHEST_WITH_OTHER_OBJECT = 0.05


class TaughtWords(nn.Module):
    """A learned map of the teachers' vectors, which moves unseen words too, plus each word's own part."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors * COMPONENTS**0.5
        self.map = nn.Parameter(torch.eye(COMPONENTS, ARCHITECTURE.word_width) / 10)
        self.own = nn.Embedding.from_pretrained(
            torch.zeros(len(vectors), ARCHITECTURE.word_width), False, sparse=True
        )

    def forward(self, tokens: Tensor) -> Tensor:
        vectors = functional.embedding(tokens, self.vectors)
        if self.training:
            # Several times as fast as `dropout` on a processor.
            vectors *= torch.rand_like(vectors).gt_(WORD_DROPOUT).div_(1 - WORD_DROPOUT)
        return vectors @ self.map * 10 + self.own(tokens)


@torch.no_grad()
def new_encoder(lessons: Lessons) -> PhraseEncoder:
    """It starts near the mean of its words' vectors."""
    encoder = PhraseEncoder(ARCHITECTURE, lessons.subwords)
    encoder.words = TaughtWords(lessons.subword_vectors)
    size = encoder.words.vectors[:, : ARCHITECTURE.word_width].square().sum(1).mean()
    nn.init.orthogonal_(encoder.widen.weight, float(ARCHITECTURE.width / size) ** 0.5)
    nn.init.orthogonal_(encoder.output.weight)
    for layer in encoder.layers:
        layer.attended.weight *= 0.3
        layer.down.weight *= 0.3
    return encoder


def disagreement(cosines: Tensor, taught: Tensor) -> Tensor:
    """KL between the teachers' view of each row's neighbours and the student's."""
    own = torch.eye(len(cosines), dtype=torch.bool)
    student, teacher = (
        (values / TEACHER_TEMPERATURE).masked_fill(own, IMPOSSIBLE) for values in (cosines, taught @ taught.T)
    )
    return functional.kl_div(student.log_softmax(1), teacher.softmax(1), reduction="batchmean")


def too_near(first: Tensor, second: Tensor, highest: float = HIGHEST_COSINE) -> Tensor:
    """In distances, whose gradient does not vanish where two vectors are almost the same."""
    return ((2 - 2 * highest) ** 0.5 - (first - second).norm(dim=-1)).relu().square().mean()


def meaning_losses(vectors: Tensor, taught: Tensor) -> dict[str, Tensor]:
    anchors, paraphrases, related, misses = *vectors[:, :3].unbind(1), vectors[:, 3:]
    cosines = anchors @ paraphrases.T
    alike = (taught @ taught.T > SAME_MEANING).fill_diagonal_(False)
    weights = torch.tensor([MISS_WEIGHTS[kind] for kind in NEAR_MISSES])
    near = (misses * anchors[:, None]).sum(-1) / TEMPERATURE + weights.log()
    logits = torch.cat([(cosines / TEMPERATURE).masked_fill(alike, IMPOSSIBLE), near], dim=1)
    # A related event must beat the batch's others and the wrong objects, but not a wrong subject or verb.
    first_object = NEAR_MISSES.index("object")
    loosely = (anchors @ related.T / TEMPERATURE).masked_fill(alike, IMPOSSIBLE)
    return {
        "paraphrase": -logits.log_softmax(1).diagonal().mean(),
        "related": -torch.cat([loosely, near[:, first_object:]], dim=1).log_softmax(1).diagonal().mean(),
        "meanings": disagreement(cosines, taught),
        "other object": too_near(anchors[:, None], misses[:, first_object:], HIGHEST_WITH_OTHER_OBJECT),
    } | {
        f"other {kind}": too_near(anchors, misses[:, at])
        for at, kind in enumerate(NEAR_MISSES[:first_object])
    }


def event_losses(vectors: Tensor, taught: Tensor) -> dict[str, Tensor]:
    events, respelt, reversals = vectors.unbind(1)
    return {
        "events": disagreement(events @ events.T, taught),
        "spelling": 1 - (events * respelt).sum(-1).mean(),
        "reversed event": too_near(events, reversals),
    }


def train(lessons: Lessons, steps: int, seed: int) -> PhraseEncoder:
    torch.manual_seed(seed)
    draws, encoder = random.Random(seed), new_encoder(lessons)
    examples = Examples(lessons, draws)
    rest = [weights for name, weights in encoder.named_parameters() if not name.startswith("words.")]
    groups = [{"params": rest}, {"params": [encoder.words.map], "lr": 0.3 * LEARNING_RATE}]
    optimizer = torch.optim.AdamW(groups, LEARNING_RATE, (0.9, 0.98), weight_decay=0.05, fused=True)
    corrections = torch.optim.SparseAdam(encoder.words.own.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda t: min((t + 1) / WARMUP_STEPS, 1 - t / steps)
    )
    for _ in track(range(steps), "Training"):
        meanings = draws.sample(range(len(lessons.meanings)), MEANINGS_A_STEP)
        events = draws.sample(range(len(lessons.events)), EVENTS_A_STEP)
        written = [text for number in meanings for text in examples.of_meaning(number)]
        found = [text for number in events for text in examples.of_event(lessons.events[number])]
        peers = [text for _ in range(PEERS_A_STEP) for text in examples.of_peers()]
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16()):
            first, second, third = encoder(written + found + peers).split(
                [len(written), len(found), len(peers)]
            )
        losses = meaning_losses(first.unflatten(0, (len(meanings), -1)), lessons.meaning_vectors[meanings])
        losses |= event_losses(second.unflatten(0, (len(events), -1)), lessons.event_vectors[events])
        losses["reversed peers"] = too_near(third[::2], third[1::2])
        encoder.zero_grad()
        sum(LOSS_WEIGHTS[name] * loss for name, loss in losses.items()).backward()
        optimizer.step()
        corrections.step()
        schedule.step()
    encoder.words = nn.Embedding.from_pretrained(encoder.words.eval()(torch.arange(len(lessons.subwords))))
    return encoder


def main(wikipedia: Path, workspace: Path, seed: int = 0, steps: int = 3000, ship: bool = False) -> None:
    prepared, folder = workspace / "lessons.pickle", workspace / f"seed-{seed}"
    if not prepared.exists():
        workspace.mkdir(parents=True, exist_ok=True)
        prepared.write_bytes(pickle.dumps(prepare(Corpus(wikipedia))))
    encoder = train(pickle.loads(prepared.read_bytes()), steps, seed)
    storage.save_encoder(shutil.copytree(SHIPPED_MODEL, folder, dirs_exist_ok=True), encoder)
    model = shem.load(folder)
    for path in sorted(DEVELOPMENT.iterdir()):
        print(f"{path.stem}: {evaluate_similarity(model, path, encoder=None)[0].figures[0].value:.3f}")
    if ship:
        storage.save_encoder(SHIPPED_MODEL, encoder)


if __name__ == "__main__":
    typer.run(main)
