"""Do contexts inferred without labels tell the vehicles apart, and help to predict and to steer?"""

from typing import Any, ClassVar

import numpy as np
import torch
from matplotlib.figure import Figure
from pydantic import Field
from sklearn.linear_model import LogisticRegression

from shem.cognition.experiment import Curves, Experiment, Outcome
from shem.cognition.reprise import task
from shem.cognition.reprise.model import Reprise
from shem.cognition.reprise.planning import Planner
from shem.nn.runtime import seeded

_TRAINING_STREAMS, _STREAM_LENGTH, _TEST_STREAMS = 512, 2000, 40


class Vehicles(Experiment):
    paper: ClassVar[dict[str, Any]] = {
        "steps": 67_000,
        "batch_size": 1,
        "learning_rate": 1e-4,
        "iterations": 15,
    }

    steps: int = Field(3000, ge=1)
    batch_size: int = Field(64, ge=1)
    learning_rate: float = Field(1e-2, gt=0)
    hidden: int = Field(16, ge=1)
    iterations: int = Field(5, ge=1)
    test_length: int = Field(615, ge=30)
    goal_length: int = Field(150, ge=1)

    def _steer(self, model: Reprise, seed: int) -> np.ndarray:
        """The distance to a goal [T], when vehicle and goal have just changed. A first goal is not scored."""
        boxes, planner, distances = task.Boxes(count := 96), Planner(model, count), []
        with seeded(seed):
            for turn, goal in enumerate([task.goals(count), task.goals(count)]):
                vehicle = (torch.arange(count) + turn) % len(task.VEHICLES)
                for _ in range(self.goal_length if turn else self.goal_length // 3):
                    boxes.step(vehicle, planner.act(boxes.position, goal))
                    distances.append(float((boxes.position - goal).norm(dim=1).mean()))
        return np.array(distances[-self.goal_length :])

    def run(self, seed: int, progress: bool) -> Outcome:
        settings = self.model_dump(exclude={"test_length", "goal_length"})
        model = Reprise(controls=task.MOTORS, span=_STREAM_LENGTH, seed=seed, **settings)
        model.fit(task.wander(_TRAINING_STREAMS, _STREAM_LENGTH)[0], progress=progress)
        models = {"inferred": model, "frozen": model.model_copy(update={"iterations": 0})}
        steps, vehicles = task.wander(_TEST_STREAMS, self.test_length)
        traces = {name: own.run_many(steps) for name, own in models.items()}
        misses = {
            name: np.linalg.norm(
                np.stack([trace.predictions for trace in own]) - steps[..., :2].numpy(), axis=-1
            )
            for name, own in traces.items()
        }
        contexts = np.stack([trace.states for trace in traces["inferred"]])
        known, unknown = contexts.reshape(2, -1, model.contexts)
        labels = vehicles.reshape(2, -1).numpy()
        decoded = LogisticRegression().fit(known, labels[0]).score(unknown, labels[1])
        distances = {name: self._steer(own, seed) for name, own in models.items()}
        figures = {"vehicle decoded from the context, %": 100 * decoded}
        figures |= {
            f"prediction error, mm, {name} context": 1000 * own.mean() for name, own in misses.items()
        }
        figures |= {
            f"last distance to the goal, mm, {name} context": 1000 * own[-1]
            for name, own in distances.items()
        }
        claims = {
            "Contexts separate the vehicles (at twice chance)": decoded > 2 / 3,
            "Inferring them lowers the error (by a tenth)": misses["inferred"].mean()
            < 0.9 * misses["frozen"].mean(),
            "Planning ends nearer the goal (by a tenth)": distances["inferred"][-1]
            < 0.9 * distances["frozen"][-1],
        }
        return Outcome(
            figures, claims, {"contexts": contexts[0], "vehicles": vehicles[0].numpy()} | distances
        )

    def draw(self, figure: Figure, curves: Curves) -> None:
        stream, steering = figure.subplots(1, 2, width_ratios=[2, 1])
        stream.plot(curves["contexts"][0], linewidth=1)
        for number, name in enumerate(task.VEHICLES):
            driven = curves["vehicles"][0] == number
            stream.fill_between(range(len(driven)), 1.03, 1.08, driven, color=f"C{number + 3}", label=name)
        stream.set(title="The context's units in one stream", xlabel="step")
        stream.legend(ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.15), frameon=False)
        for name in "inferred", "frozen":
            steering.plot(curves[name].mean(0), label=f"{name} context")
        steering.set(title="Distance to the goal", xlabel="steps since the change", ylabel="m", yscale="log")
        steering.legend()
