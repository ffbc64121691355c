"""Proposes events for gaps, and words for blank slots."""

import heapq
import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

import torch
from torch import Tensor

from shem.corpus.vocabulary import LIST_OF_SLOT, MODIFIER, OBJECT, SUBJECT, VERB
from shem.events import BLANK, SLOTS, Chain, Event, identity, normalise, word_key
from shem.extraction import tag_frames
from shem.model.runner import Runner, in_batches
from shem.nn.encoders import PARTICIPANTS
from shem.nn.layers import IMPOSSIBLE, select
from shem.nn.presets.ssdvae import Ssdvae
from shem.nn.search import Gaps, Plan, search

ANY_EVENT = Event(BLANK, BLANK, BLANK, BLANK)
# Every k up to this draws on the same candidates, so a shorter list is the start of a longer one.
_POOL = 10
_PERSONS = {"him", "her", "them"}
# Larger tables of logits are fetched from the system afresh each time, page by page.
_HYPOTHESES_PER_BATCH = 384


class Candidate(NamedTuple):
    """`probability` is that of this whole event, given that one is missing there."""

    event: Event
    probability: float


class Gap(NamedTuple):
    """The canonical events within reach of a gap. The one at `at` is a pattern, BLANK where it is free."""

    events: Chain
    at: int

    @classmethod
    def between(cls, before: Chain, pattern: Event, after: Chain, reach: int) -> "Gap":
        before = before[-reach:]
        return cls([*map(normalise, before), pattern, *map(normalise, after[:reach])], len(before))

    @property
    def pattern(self) -> Event:
        return self.events[self.at]

    @property
    def frame(self) -> str | None:
        """The one that the pattern has, and keeps."""
        return None if self.pattern.frame == BLANK else self.pattern.frame

    @property
    def free(self) -> tuple[bool, ...]:
        return tuple(getattr(self.pattern, slot) == BLANK for slot in SLOTS)


class Request(NamedTuple):
    """`completing` keeps the pattern's negation, and makes probabilities conditional on what it gives."""

    k: int
    frame: str | None = None
    seed: int | None = None
    temperature: float = 0.7
    completing: bool = False


def _source_words(runner: Runner, gap: Gap) -> list[str | None]:
    places = [gap.at + offset for offset in runner.network.context_encoder.source_offsets]
    near = [gap.events[place] if 0 <= place < len(gap.events) else ANY_EVENT for place in places]
    return [word for event in near for word in (event.subject, event.object)]


@lru_cache(maxsize=10_000)
def _names(participant: str | None) -> frozenset[str]:
    """Whoever it takes in, as "we" does "I"."""
    keys = map(word_key, re.split(", | and | or ", participant)) if participant else ()
    return frozenset("i" if key == "we" else key for key in keys)


def _is_sensible(event: Event) -> bool:
    if event.object is None:
        return event.subject is not None and event.modifier is None
    return not _names(event.subject) & _names(event.object)


def _repeats(event: Event, told: Event) -> bool:
    """Another subject does not make it news, and "him" and "Bill" may be one person."""
    if word_key(event.verb) != word_key(told.verb):
        return False
    if event.object is None or told.object is None:
        return event.object is None or (
            event.subject is None and _names(event.object) == _names(told.subject)
        )
    objects = {event.object, told.object}
    one_person = objects & _PERSONS and all(word in _PERSONS or word[0].isupper() for word in objects)
    return bool(one_person) or word_key(event.object) == word_key(told.object)


def _candidates(runner: Runner, request: Request, gap: Gap, found: Sequence) -> list[Candidate]:
    """A verb's best event is ranked by the verb's whole probability, and its others by their own."""
    sources, free = _source_words(runner, gap), gap.free
    # A listed word that the story also uses is given in the story's spelling.
    spelling = {word_key(word): word for word in reversed(sources) if word}
    neighbours = () if request.completing else (*gap.events[: gap.at], *gap.events[gap.at + 1 :])
    *by_verb, log_given = found
    log_given *= request.completing

    def word(slot: int, number: int) -> str | None:
        if not free[slot]:
            return getattr(gap.pattern, SLOTS[slot])
        listed = runner.vocabulary.words[LIST_OF_SLOT[slot]]
        if number >= len(listed):
            return sources[number - len(listed)]
        return (
            (slot in (SUBJECT, OBJECT) and spelling.get(word_key(listed[number]))) or listed[number] or None
        )

    def of_verb(*beam: list, promise: float | None) -> Iterator[tuple[float, Candidate]]:
        for words, negated, log_probability in zip(*beam, strict=True):
            if log_probability < IMPOSSIBLE / 2:
                return
            verb, subject, target, modifier = map(word, range(len(SLOTS)), words)
            generated = Event(verb or BLANK, subject, target, modifier, gap.pattern.frame, negated)
            event = normalise(generated)
            # Slots that do not go together, such as "take" with the modifier "on", spell another event.
            sound = identity(event) == identity(generated) and (_is_sensible(event) or not any(free))
            if sound and not any(_repeats(event, told) for told in neighbours):
                probability = min(1.0, math.exp(log_probability - log_given))
                yield log_probability if promise is None else promise, Candidate(event, probability)
                promise = None

    beams = (of_verb(*beam, promise=promise) for *beam, promise in zip(*by_verb, strict=True))
    size = max(request.k, _POOL) if request.seed is None else request.k
    pool = (candidate for _, candidate in islice(heapq.merge(*beams, key=itemgetter(0), reverse=True), size))
    return sorted(pool, key=attrgetter("probability"), reverse=True)[: request.k]


def _sizes(runner: Runner, request: Request, free: tuple[bool, ...]) -> tuple[int, int]:
    """How many verbs to try, and how wide each one's beam is."""
    pool = max(request.k, _POOL)
    if not free[VERB]:
        return 1, 3 * pool
    # A given word is scored only after the verb is chosen, and may favour a rare one.
    verbs = pool + 2 if all(free) else max(2 * pool, 64 if free[OBJECT] and free[MODIFIER] else 512)
    verbs = min(verbs * (1 if request.seed is None else 2), len(runner.vocabulary.words[VERB]))
    return verbs, max(3, pool // (verbs if request.frame is None else 2))


def _gumbel_noise(gaps: list[Gap], request: Request, device: torch.device) -> Callable[[int, int], Tensor]:
    """Each gap has a stream of its own, so that its sample does not depend on the batch."""
    keys = (repr((request.seed, gap.at, *map(identity, gap.events))) for gap in gaps)
    streams = [torch.Generator().manual_seed(zlib.crc32(key.encode())) for key in keys]

    def draw(rows: int, columns: int) -> Tensor:
        uniform = torch.stack([torch.rand(rows, columns, generator=stream) for stream in streams])
        return -request.temperature * (-uniform.clamp(min=1e-10).log()).log().to(device)

    return draw


def _with_frames(runner: Runner, rows: list[list[Candidate]], surroundings: Tensor) -> list[list[Candidate]]:
    """The frames that the model would infer if these events stood in their gaps, or else the tagger's."""
    if not isinstance(runner.network, Ssdvae):
        tagged = iter(tag_frames([normalise(event, frame=BLANK) for row in rows for event, _ in row]))
        return [[Candidate(next(tagged), probability) for _, probability in row] for row in rows]
    events = runner.read([[candidate.event for candidate in row] or [ANY_EVENT] for row in rows])
    inferred = runner.network.frames.posterior(events.vectors, surroundings[:, None]).argmax(-1).tolist()
    names = runner.vocabulary.frames
    return [
        [Candidate(normalise(event, frame=names[n]), p) for (event, p), n in zip(row, numbers, strict=False)]
        for row, numbers in zip(rows, inferred, strict=True)
    ]


def _fill_batch(runner: Runner, request: Request, gaps: list[Gap]) -> list[list[Candidate]]:
    events, context = runner.read_in_context([gap.events for gap in gaps])
    places = torch.arange(len(gaps)), torch.tensor([gap.at for gap in gaps])
    sources = runner.network.context_encoder.sources(events.pretrained[:, :, PARTICIPANTS])[places]
    context = select(context, places)
    plan = Plan(
        gaps[0].free,
        not (request.completing or gaps[0].pattern.negated),
        None if request.frame is None else runner.vocabulary.frames.index(request.frame),
        *_sizes(runner, request, gaps[0].free),
        story_only=runner.story_only,
        needs_object=runner.needs_object,
        noise=None if request.seed is None else _gumbel_noise(gaps, request, runner.device),
    )
    found = search(runner.likelihood, Gaps(select(events, places), context, sources), plan)
    by_gap = zip(gaps, *(field.tolist() for field in found), strict=True)
    rows = [_candidates(runner, request, gap, fields) for gap, *fields in by_gap]
    if request.frame is not None:
        return [[Candidate(normalise(event, frame=request.frame), p) for event, p in row] for row in rows]
    unframed = [[] if gap.frame else row for gap, row in zip(gaps, rows, strict=True)]
    inferred = _with_frames(runner, unframed, context.left + context.right)
    return [framed or row for framed, row in zip(inferred, rows, strict=True)]


def fill(runner: Runner, gaps: Sequence[Gap], request: Request) -> list[list[Candidate]]:
    """Gaps are searched together with those that have the same slots free, and the same frame to evoke."""
    alike: dict[tuple[tuple[bool, ...], Request], list[int]] = {}
    for number, gap in enumerate(gaps):
        guided = gap.frame and gap.free[VERB] and gap.frame in runner.frames
        alike.setdefault((gap.free, request._replace(frame=gap.frame) if guided else request), []).append(
            number
        )
    rows: dict[int, list[Candidate]] = {}
    for (free, asked), numbers in alike.items():
        budget = _HYPOTHESES_PER_BATCH // math.prod(_sizes(runner, asked, free))
        filled = in_batches(
            partial(_fill_batch, runner, asked), [gaps[n] for n in numbers], lambda _: 1, budget
        )
        rows.update(zip(numbers, filled, strict=True))
    return [rows[number] for number in range(len(gaps))]
