"""Does recall help, is it held back when it is needless or risky, and when is it best to store?"""

from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from pydantic import Field
from torch import Tensor

from shem.cognition.episodic.agent import CONDITIONS, DISTANT, NONE, RECENT, Agent, policy, trial
from shem.cognition.experiment import Curves, Experiment, Outcome
from shem.cognition.training import train

_TEST_STREAMS, _EARLIER_TRIALS = 4000, 2
_PENALTIES = {"penalty 0": 0.0, "penalty 4": 4.0}


class Test(NamedTuple):
    """[B, T] in the second part: the chance of the right answer, the sum of recall, and `Part.shown`."""

    right: Tensor
    recall: Tensor
    shown: Tensor

    @property
    def accuracy(self) -> float:
        return 100 * float(self.right.mean())

    @property
    def recall_time(self) -> float:
        """The mean step, from 1, weighted by recall."""
        by_step = self.recall.mean(0)
        return float((by_step * torch.arange(1, len(by_step) + 1)).sum() / by_step.sum().clamp(min=1e-9))


@torch.no_grad()
def _test(agent: Agent, condition: int, penalty: float = 2.0, snapshots: int = 1) -> Test:
    """Earlier trials fill the store with lures. It is as much larger as there are more snapshots."""
    agent.forget(_TEST_STREAMS, 2 * snapshots)
    for own in [*[DISTANT] * _EARLIER_TRIALS, condition]:
        played = trial(
            agent.features, torch.full((_TEST_STREAMS,), own), torch.full((_TEST_STREAMS, 1), penalty)
        )
        _, passage = agent.play(played, snapshots)
    right = policy(passage.outputs).exp().gather(-1, played.second.answers[..., None])[..., 0]
    return Test(right, passage.recalled.sum(-1), played.second.shown)


class Recall(Experiment):
    paper: ClassVar[dict[str, Any]] = {
        "features": 16,
        "hidden": 194,
        "decision": 128,
        "batch_size": 1,
        "supervised_steps": 153_600,
        "reinforced_steps": 102_400,
        "learning_rate": 7e-4,
    }

    features: int = Field(8, ge=2, le=256)
    hidden: int = Field(96, ge=1, le=4096)
    decision: int = Field(64, ge=1, le=4096)
    batch_size: int = Field(64, ge=1, le=4096)
    supervised_steps: int = Field(4000, ge=1)
    reinforced_steps: int = Field(4000, ge=1)
    learning_rate: float = Field(6e-3, gt=0, le=1)

    def run(self, seed: int, progress: bool) -> Outcome:
        agent = Agent(self.features, self.hidden, self.decision)
        for stage in agent.stages(
            self.batch_size, self.supervised_steps, self.reinforced_steps, self.learning_rate
        ):
            train(stage, progress)
        tests = {name: _test(agent, condition) for condition, name in enumerate(CONDITIONS)}
        recent, distant, none = (tests[CONDITIONS[condition]] for condition in (RECENT, DISTANT, NONE))
        lenient, strict = (_test(agent, DISTANT, penalty) for penalty in _PENALTIES.values())
        midway = _test(agent, DISTANT, snapshots=2)
        # Step by step, since answers are more often known late, when recall differs for other reasons.
        known, unknown = (
            float(((distant.recall * flags).sum(0) / flags.sum(0))[:-1].mean())
            for flags in (distant.shown, ~distant.shown)
        )
        figures = {f"right answers, %, {name}": test.accuracy for name, test in tests.items()} | {
            "right answers, %, distant memory, also stored midway": midway.accuracy,
            "recall, recent memory": recent.recall.mean(),
            "recall, distant memory": distant.recall.mean(),
            "recall, distant memory, answer already shown": known,
            "recall, distant memory, answer not yet shown": unknown,
            "mean step of recall, penalty 0": lenient.recall_time,
            "mean step of recall, penalty 4": strict.recall_time,
        }
        claims = {
            "Distant memory beats no memory": distant.accuracy > none.accuracy + 1,
            "Recall is weaker when the situation is in working memory": recent.recall.mean()
            < distant.recall.mean(),
            "Recall is weaker when the answer has just been shown": known < unknown,
            "Recall is later under a higher penalty": strict.recall_time > lenient.recall_time,
            "Storing only at the boundary beats also storing midway": distant.accuracy > midway.accuracy + 1,
        }
        tests |= {"also stored midway": midway} | dict(zip(_PENALTIES, (lenient, strict), strict=True))
        curves = {
            name: torch.stack([test.right.mean(0), test.recall.mean(0)]).numpy()
            for name, test in tests.items()
        }
        return Outcome(figures, claims, curves)

    def draw(self, figure: Figure, curves: Curves) -> None:
        contents = {
            "Right answers": (0, [*CONDITIONS, "also stored midway"]),
            "Recall": (1, CONDITIONS),
            "Recall of a distant memory": (1, _PENALTIES),
        }
        for panel, (title, (measure, names)) in zip(figure.subplots(1, 3), contents.items(), strict=True):
            for name in names:
                panel.plot(np.arange(self.features) + 1, curves[name][:, measure].mean(0), label=name)
            panel.set(title=title, xlabel="step of the second part")
            panel.legend()
