"""Does it fill in unmentioned roles, and predict from earlier context? With a corpus, how well for words?"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field

from shem.cognition.elman_mcrae import task
from shem.cognition.elman_mcrae.model import ElmanMcRae
from shem.cognition.elman_mcrae.words import RoleFiller
from shem.cognition.experiment import Curves, Experiment, Outcome
from shem.events import BLANK
from shem.model import load
from shem.tasks.sampling import CHAIN_LENGTH, Sample

_TRAINING_EVENTS, _TEST_DOCUMENTS, _GUESSES = 2000, 1000, 10
# For each script: an unmentioned instrument, and the outcome of the same accident. The right one is first.
_PROBES = {
    "instrument": {"restaurant": ("knife", "axe"), "forest": ("axe", "knife")},
    "outcome": {"restaurant": ("bleed", "faint"), "forest": ("faint", "bleed")},
}


def _activations(model: ElmanMcRae, script: str, agent: str) -> dict[str, np.ndarray]:
    *opening, cut = task.SCRIPTS[script][0]
    # The last activity is a stand-in: only what was expected before it is read.
    expected = model.run(task.encoded(agent, [*opening, cut, "cut self", ""])).predictions
    completed = model.complete(task.encoded(agent, [*opening, cut.rpartition(" ")[0]]))
    return {"instrument": completed[-1], "outcome": expected[-1], "accident": expected[-2]}


def _word_recall(filler: RoleFiller, corpus: Path) -> dict[str, float]:
    """For a blank slot in the last of five events, so that no system has later ones to read."""
    figures, stories = {}, Sample(limit=_TEST_DOCUMENTS).stories(corpus, CHAIN_LENGTH)
    for slot in "verb", "subject", "object":
        chains = [events[:CHAIN_LENGTH] for _, events in stories if getattr(events[CHAIN_LENGTH - 1], slot)]
        blanks: dict[str, Any] = {slot: BLANK, "frame": BLANK}
        blanked = [[*chain[:-1], replace(chain[-1], **blanks)] for chain in chains]
        completions = {
            "Elman and McRae": [filler.complete(chain, _GUESSES) for chain in blanked],
            "shem complete": load().complete_many(blanked, _GUESSES),
        }
        guesses = {
            name: [[getattr(candidate.event, slot) for candidate in found[-1]] for found in own]
            for name, own in completions.items()
        }
        guesses["frequency"] = [list(filter(None, filler.fillers[slot]))[:_GUESSES]] * len(chains)
        for name, own in guesses.items():
            hits = [getattr(chain[-1], slot) in words for chain, words in zip(chains, own, strict=True)]
            figures[f"{slot} among ten, %, {name}"] = 100 * float(np.mean(hits))
    return figures


class Scripts(Experiment):
    steps: int = Field(600, ge=1)
    hidden: int = Field(100, ge=1)
    corpus: Path | None = None
    corpus_steps: int = Field(1500, ge=1)

    def _words(self, corpus: Path, seed: int, progress: bool) -> dict[str, float]:
        filler = RoleFiller(corpus, steps=self.corpus_steps, hidden=self.hidden, seed=seed, progress=progress)
        return _word_recall(filler, corpus)

    def run(self, seed: int, progress: bool) -> Outcome:
        words = self._words(self.corpus, seed, progress) if self.corpus else {}
        model = ElmanMcRae(
            roles=tuple(map(len, task.ROLES.values())), steps=self.steps, hidden=self.hidden, seed=seed
        )
        model.fit(task.events(_TRAINING_EVENTS), progress=progress)
        found = {
            script: [_activations(model, script, agent) for agent in task.ROLES["agent"]]
            for script in task.SCRIPTS
        }

        def mean(script: str, probe: str, unit: str) -> float:
            return float(np.mean([own[probe][task.UNITS.index(unit)] for own in found[script]]))

        curves = {
            probe: np.array([[mean(script, probe, unit) for unit in units] for script, units in own.items()])
            for probe, own in _PROBES.items()
        }
        figures = {
            f"activation of the {which} {probe}": float(values[:, column].mean())
            for probe, values in curves.items()
            for column, which in enumerate(["right", "other script's"])
        }
        accidents = [mean(script, "accident", "self") for script in task.SCRIPTS]
        figures[f"expectation of the accident, whose rate is {task.ACCIDENTS}"] = float(np.mean(accidents))
        instrument, outcome = ((own[:, 0] > 0.5).all() and (own[:, 1] < 0.5).all() for own in curves.values())
        claims = {
            "It fills in the unmentioned instrument": instrument,
            "Earlier context decides what follows the same accident": outcome,
            "Expectations follow frequencies (within 0.1)": all(
                abs(own - task.ACCIDENTS) < 0.1 for own in accidents
            ),
        }
        return Outcome(figures | words, claims, curves)

    def draw(self, figure: Figure, curves: Curves) -> None:
        titles = "Instrument of a cut that names none", "Expected after cutting oneself"
        for panel, title, (probe, own) in zip(figure.subplots(1, 2), titles, _PROBES.items(), strict=True):
            labels = [f"{unit}\n({script})" for script, units in own.items() for unit in units]
            panel.bar(
                labels, curves[probe].mean(0).ravel(), yerr=curves[probe].std(0).ravel(), color=["C0", "C1"]
            )
            panel.set(title=title, ylabel="activation", ylim=(0, 1.05))
