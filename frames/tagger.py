"""Chooses a verb's frame from its context, with the network that scripts/build/tagger.py trains."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np
import safetensors.numpy
from scipy.sparse import csr_array

from frames.inventory import frames_of, verb_frames, verbs
from frames.usage import Usage, listed_forms

WORD_GROUPS = Usage._fields[:-1]
CONFIDENCE = 0.9
"""The probability at which a verb that FrameNet lacks gets a frame."""

_USAGES_AT_ONCE = 4096


def counted(rows: Sequence[Sequence[int]], columns: int) -> csr_array:
    """A sparse matrix of how often each row lists each column."""
    numbers = np.fromiter(chain.from_iterable(rows), np.int32)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(numbers), np.float32), numbers, bounds), shape=(len(rows), columns))


class Features:
    """Numbers the words and cues of usages, and the senses of verbs. Training shares it."""

    def __init__(self, words: Sequence[str], cues: Sequence[str]) -> None:
        self.words = {f"{word}s": n for n, word in enumerate(words)} | {
            word: n for n, word in enumerate(words)
        }
        self.cues = {cue: number for number, cue in enumerate(cues)}
        self._sizes = len(words), len(cues)
        self.senses = [(verb, frame) for verb in verbs() for frame in frames_of(verb)]
        self.senses_of: dict[str, list[int]] = {}
        for number, (verb, _) in enumerate(self.senses):
            self.senses_of.setdefault(verb, []).append(number)
        frame_numbers = {frame: number for number, frame in enumerate(verb_frames())}
        self.frame_of_sense = np.array([frame_numbers[frame] for _, frame in self.senses])

    def __call__(self, usages: Sequence[Usage]) -> tuple[csr_array, csr_array]:
        """Counts of words, in a row for each of each usage's `WORD_GROUPS`, and of each usage's cues."""
        words, cues = self.words, self.cues
        groups = (group for usage in usages for group in (usage.verb.split(), *usage[1:-1]))
        return (
            counted([[words[word] for word in group if word in words] for group in groups], self._sizes[0]),
            counted([sorted({cues[c] for c in usage.cues if c in cues}) for usage in usages], self._sizes[1]),
        )


class Tagger:
    """One hidden layer. A sense's score is its frame's, plus its own, plus its log-frequency."""

    def __init__(self, features: Features, weights: dict[str, np.ndarray]) -> None:
        self._features, self._weights, self._frames = features, weights, verb_frames()

    def _states(self, usages: Sequence[Usage]) -> np.ndarray:
        weights, (words, cues) = self._weights, self._features(usages)
        groups = words @ weights["words"] / np.sqrt(np.diff(words.indptr).clip(1), dtype=np.float32)[:, None]
        hidden = groups.reshape(len(usages), -1) @ weights["hidden"] + cues @ weights["cues"]
        return np.maximum(hidden + weights["hidden_bias"], 0) @ weights["state"]

    def _listed(self, state: np.ndarray, verb: str) -> str:
        first, *_, last = self._features.senses_of[verb]
        scores = self._weights["senses"][first : last + 1] @ state + self._weights["priors"][first : last + 1]
        return self._features.senses[first + int(scores.argmax())][1]

    def guess(self, usages: Sequence[Usage]) -> list[tuple[str, float]]:
        """The likeliest of all frames and its probability, without the help of the lexicon."""
        logits = self._states(usages) @ self._weights["frames"].T + self._weights["frame_bias"]
        chances = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
        return [(self._frames[best], float(p)) for best, p in zip(logits.argmax(1), chances, strict=True)]

    def __call__(self, usages: Sequence[Usage]) -> list[str | None]:
        found: list[str | None] = [None] * len(usages)
        ambiguous, unlisted = {}, []
        for place, usage in enumerate(usages):
            if not (forms := listed_forms(usage.verb)):
                # With no vector for the verb, any confidence would come from the context alone.
                unlisted += [place] * (usage.verb.partition(" ")[0] in self._features.words)
            elif len(choices := frames_of(forms[0])) == 1:
                found[place] = choices[0]
            else:
                ambiguous[place] = usage._replace(verb=forms[0])
        if ambiguous:
            for (place, usage), state in zip(
                ambiguous.items(), self._states([*ambiguous.values()]), strict=True
            ):
                found[place] = self._listed(state, usage.verb)
        if unlisted:
            for place, (frame, chance) in zip(
                unlisted, self.guess([usages[n] for n in unlisted]), strict=True
            ):
                found[place] = frame if chance >= CONFIDENCE else None
        return found


@cache
def _shipped() -> Tagger:
    """A matrix is stored in eight bits, with the size of each row's step under NAME.step."""
    data = files("frames") / "data"
    stored = safetensors.numpy.load((data / "tagger.safetensors").read_bytes())
    weights = {name: values * stored.get(f"{name}.step", 1) for name, values in stored.items()}
    return Tagger(Features(**json.loads((data / "tagger.json").read_bytes())), weights)


def tag(usages: Sequence[Usage]) -> list[str | None]:
    """A frame for each usage: one of its verb's, or for a verb that FrameNet lacks, a sure guess or None."""
    starts = range(0, len(usages), _USAGES_AT_ONCE)
    return [frame for start in starts for frame in _shipped()(usages[start : start + _USAGES_AT_ONCE])]
