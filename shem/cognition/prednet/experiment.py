"""Does it predict better than a copy of the last frame, and do its errors mark cuts and their kind?"""

from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from shem.cognition.base import Sizes
from shem.cognition.experiment import Curves, Experiment, Outcome
from shem.cognition.prednet import task
from shem.cognition.prednet.model import SETTLING, PredNet

_CLIPS, _LENGTH, _CUT = 30, 20, 10


def _decoded(first: np.ndarray, second: np.ndarray, seed: int) -> float:
    """The accuracy of a linear classifier on two kinds of clip, over ten splits."""
    classifier = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    features, labels = np.r_[first, second].reshape(2 * _CLIPS, -1), np.repeat([0, 1], _CLIPS)
    splits = StratifiedShuffleSplit(10, test_size=0.2, random_state=seed)
    return cross_val_score(classifier, features, labels, cv=splits).mean()


class Cuts(Experiment):
    paper: ClassVar[dict[str, Any]] = {
        "channels": (48, 96, 192),
        "side": 128,
        "steps": 18_750,
        "learning_rate": 1e-3,
    }

    channels: Sizes = (8, 16)
    side: int = Field(24, ge=8, le=1024, multiple_of=8)
    steps: int = Field(2000, ge=1)
    learning_rate: float = Field(5e-3, gt=0)

    def trained(self, seed: int, progress: bool) -> PredNet:
        model = PredNet(seed=seed, **self.model_dump(exclude={"side"}))
        return model.fit_batches(
            model.scale_of([]), task.uncut(model.batch_size, model.span, self.side), progress
        )

    def run(self, seed: int, progress: bool) -> Outcome:
        model = self.trained(seed, progress)
        clips = {kind: task.clips(kind, _CLIPS, _LENGTH, self.side).numpy() for kind in task.KINDS}
        traces = {kind: model.run_many(own) for kind, own in clips.items()}
        errors = {kind: np.stack([trace.errors[SETTLING:] for trace in own]) for kind, own in traces.items()}
        peaks = {kind: own.max(1) for kind, own in errors.items()}
        places = {kind: own.argmax(1) + SETTLING for kind, own in errors.items()}
        changes = {kind: np.diff(own, axis=1, prepend=own[:, :1]) ** 2 for kind, own in clips.items()}
        pixels = {
            kind: own[np.arange(_CLIPS), _CUT if kind == "none" else places[kind]]
            for kind, own in changes.items()
        }
        ours, copying = errors["none"].mean(), changes["none"][:, SETTLING:].mean()
        on_cut = {kind: 100 * (places[kind] == _CUT).mean() for kind in task.KINDS[1:]}
        figures = {
            "squared error × 1000": 1000 * ours,
            "the same for a copy of the last frame": 1000 * copying,
        }
        figures |= {f"peak on the cut, %, {kind}": share for kind, share in on_cut.items()}
        figures |= {f"peak error × 1000, {kind}": 1000 * own.mean() for kind, own in peaks.items()}
        largest = {kind: own.mean((2, 3, 4)).max(1) for kind, own in changes.items()}
        evidence = {"peak error": peaks, "pixel differences": pixels, "their peak mean": largest}
        for first, second in combinations(task.KINDS[::-1], 2):
            for name, features in evidence.items():
                figures[f"{first} told from {second}, by {name}"] = _decoded(
                    features[first], features[second], seed
                )
        curves = {kind: np.mean([trace.states for trace in own], 0) for kind, own in traces.items()}
        for layer in range(len(self.channels) + 1):
            for kind in task.KINDS[1:]:
                rise = curves[kind][_CUT, layer] / max(curves["none"][_CUT, layer], 1e-9)
                figures[f"error units of layer {layer} at a {kind} cut, times those at none"] = rise
        claims = {
            "It beats copying the last frame": ours < copying,
            "The peak error is on the cut in most clips": min(on_cut.values()) > 50,
            "Peaks are ordered hard, soft, none": peaks["hard"].mean()
            > peaks["soft"].mean()
            > peaks["none"].mean(),
        }
        return Outcome(figures, claims, curves)

    def draw(self, figure: Figure, curves: Curves) -> None:
        for layer, panel in enumerate(figure.subplots(1, len(self.channels) + 1, squeeze=False)[0]):
            for kind in task.KINDS[::-1]:
                panel.plot(
                    range(SETTLING - _CUT, _LENGTH - _CUT),
                    curves[kind].mean(0)[SETTLING:, layer],
                    label=kind,
                )
            panel.set(title=f"Error units of layer {layer}", xlabel="frames after the cut")
            panel.legend(title="cut")
