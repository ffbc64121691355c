"""What the event encoder learns from: paraphrases, near misses, and the vectors of two large teachers."""

import random
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shem import Event, normalise
from shem.corpus.batches import Speller
from shem.corpus.cache import CorpusCache
from shem.corpus.storage import Corpus
from shem.events import read_out
from shem.nn.backbone import Backbone
from shem.nn.words import shipped_subwords
from shem.training.run import has_fast_bfloat16

TEACHERS = ("sentence-transformers/all-mpnet-base-v2", "sentence-transformers/paraphrase-mpnet-base-v2")
NEAR_MISSES = ("subject", "verb", "roles", "object", "object")
COMPONENTS = 512
_EXTRA_WORDS, _FEWEST_USES = 7000, 5
_DOCUMENTS = 12_000
# Lines that are closer than this may be the same event, so neither lends the other a wrong word.
_DISTINCT = 0.6
_RELATED_LINES, _VERB_SHARE = 6, 0.15
_NO_NUMBER = {"-", "i", "I", "me", "we", "us", "you", "he", "him", "she", "her", "it", "they", "them"}
_IRREGULAR_PLURALS = [
    pair.split("/")
    for pair in (
        "man/men",
        "child/children",
        "person/people",
        "foot/feet",
        "tooth/teeth",
        "mouse/mice",
        "ife/ives",
        "lf/lves",
        "thief/thieves",
        "leaf/leaves",
    )
]


class Meaning(NamedTuple):
    """One line of the folder `paraphrases`. Any subject, verb and object of it make the same event."""

    subjects: list[str]
    verbs: list[str]
    objects: list[str]
    contrasting_verbs: list[str]


class Lessons(NamedTuple):
    """Each list has the teachers' vectors of its items beside it."""

    subwords: list[str]
    subword_vectors: Tensor
    meanings: list[Meaning]
    meaning_vectors: Tensor
    events: list[Event]
    event_vectors: Tensor


@cache
def _predicate(verb: str, negated: bool) -> str:
    return read_out(normalise(Event(verb, "x", "y", negated=negated)))[2:-2]


def text(subject: str, verb: str, target: str, negated: bool = False) -> str:
    return f"{subject} {_predicate(verb, negated)} {target}".removesuffix(" -")


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(s|x|z|ch|sh|[^o]o)$", word) else "s")


def _other_number(word: str) -> str:
    for pair in _IRREGULAR_PLURALS:
        for own, other in pair, pair[::-1]:
            if word.endswith(own):
                return word.removesuffix(own) + other
    if re.search("[^su]s$", word):
        return re.sub("(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", re.sub("ies$", "y", word))
    return _with_s(word)


def respelt(subject: str, verb: str, target: str, draws: random.Random) -> str:
    """The same event in another tense and number, or with articles."""
    head, _, rest = verb.partition(" ")
    present = f"{'has' if head == 'have' else _with_s(head)} {rest}"

    def participant(word: str) -> str:
        if word in _NO_NUMBER or draws.random() < 0.4:
            return word
        return f"the {word}" if draws.random() < 0.4 else _other_number(word)

    predicate = draws.choice([verb, present, _predicate(verb, False)])
    return f"{participant(subject)} {predicate} {participant(target)}".removesuffix(" -")


def _read_meanings() -> list[Meaning]:
    files = sorted(Path(__file__).with_name("paraphrases").glob("*.txt"))
    lines = chain.from_iterable(path.read_text(encoding="utf-8").splitlines() for path in files)
    return [Meaning(*(field.strip().split(", ") for field in line.split("|"))) for line in lines]


def _subwords(corpus: Corpus, meanings: list[Meaning]) -> list[str]:
    """BERT's, and the common words that those would break up. A plural can be its stem and an s."""
    pieces = [piece for piece in shipped_subwords()[0] if piece.isascii() and not re.match(r"\[.+\]", piece)]
    cached, counts = CorpusCache(corpus), Counter()
    totals = cached.counts.sum(1)
    frequent = np.flatnonzero(totals >= _FEWEST_USES)
    for word, count in zip(cached.spellings.take(frequent).to_pylist(), totals[frequent], strict=True):
        counts[word] += count * bool(word and re.fullmatch("[a-z]+", word))
    for word in re.findall("[a-z]+", " ".join(chain.from_iterable(chain.from_iterable(meanings)))):
        counts[word] += 2 * _FEWEST_USES
    listed, counts = set(pieces), +counts
    stems = listed | set(counts)
    extra = [w for w, _ in counts.most_common() if w not in listed and not (w[-1] == "s" and w[:-1] in stems)]
    return ["[PAD]", "[UNK]", *pieces, *extra[:_EXTRA_WORDS]]


def _corpus_events(corpus: Corpus, draws: random.Random) -> list[Event]:
    """Events with two common nouns say the most about meaning, so more of those are drawn."""
    chosen = {}
    for event in chain.from_iterable(events for _, events in islice(corpus.documents("train"), _DOCUMENTS)):
        phrase = read_out(event)
        is_plain = event.subject and event.object and phrase.islower()
        if len(phrase) < 40 and draws.random() < (0.1 if is_plain else 0.03):
            chosen[phrase.lower()] = event
    return list(chosen.values())


def _components(parts: list[Tensor], whitening: float = 0.0) -> Tensor:
    """Several teachers' vectors as one, on their main axes and of unit length."""
    centred = [part - part.mean(0) for part in parts]
    joined = torch.cat([part / part.norm(dim=1).mean() for part in centred], dim=1)
    variances, axes = (values.flip(-1)[..., :COMPONENTS] for values in torch.linalg.eigh(joined.T @ joined))
    return functional.normalize(joined @ (axes * variances ** (-whitening / 2)), dim=-1)


def prepare(corpus: Corpus) -> Lessons:
    draws, meanings = random.Random(0), _read_meanings()
    subwords, events = _subwords(corpus, meanings), _corpus_events(corpus, draws)
    precision = torch.bfloat16 if has_fast_bfloat16() else torch.float32
    teachers = [Backbone(name).model.to(precision) for name in TEACHERS]

    def read(texts: list[str], teacher: int) -> Tensor:
        return teachers[teacher].encode(texts, batch_size=256, convert_to_tensor=True).float().cpu()

    def any_wording(meaning: Meaning) -> str:
        return text(*map(draws.choice, meaning[:3]))

    words, both = [piece.removeprefix("##") or piece for piece in subwords], range(len(TEACHERS))
    return Lessons(
        subwords,
        _components([read(words, teacher) for teacher in both], whitening=0.25),
        meanings,
        _components([read(list(map(any_wording, meanings)), teacher) for teacher in both]),
        events,
        _components([read([read_out(event).lower() for event in events], 0)]),
    )


def _peers(lessons: Lessons) -> list[tuple[str, str]]:
    """Participants of one kind, such as dog and cat, whose roles are the hardest to keep apart."""
    used = {word.lower() for event in lessons.events for word in (event.subject, event.object) if word}
    used |= {word for meaning in lessons.meanings for word in meaning.subjects}
    numbers = [number for number, word in enumerate(lessons.subwords) if word in used and word.isalpha()]
    words, vectors = [lessons.subwords[number] for number in numbers], lessons.subword_vectors[numbers]
    nearest = zip(words, (vectors @ vectors.T).topk(10).indices.tolist(), strict=True)
    return [
        (word, words[other]) for word, others in nearest for other in others if words[other][:4] != word[:4]
    ]


def _verb_vectors(lessons: Lessons) -> Tensor:
    speller = Speller(lessons.subwords)
    rows = [[speller[verb.split()[0]][0] for verb in meaning.verbs] for meaning in lessons.meanings]
    return functional.normalize(torch.stack([lessons.subword_vectors[row].mean(0) for row in rows]), dim=-1)


class Examples:
    def __init__(self, lessons: Lessons, draws: random.Random) -> None:
        self._meanings, self._draws = lessons.meanings, draws
        cosines = lessons.meaning_vectors @ lessons.meaning_vectors.T
        self._distinct = (cosines < _DISTINCT).numpy()
        # By topic alone, "ate an apple" is related to "picked an apple", and the verb would cease to count.
        verbs = _verb_vectors(lessons)
        self._related = (
            (cosines + _VERB_SHARE * verbs @ verbs.T).topk(_RELATED_LINES + 1).indices[:, 1:].tolist()
        )
        self._by_verb = defaultdict(list)
        for number, meaning in enumerate(self._meanings):
            for verb in meaning.verbs:
                self._by_verb[verb].append(number)
        self._peers = _peers(lessons)

    def _wrong_word(self, number: int, verb: str, slot: int, same_verb: float) -> str:
        """From another line, and with the chance `same_verb` from one that has the verb in another sense."""
        while True:
            alike = self._draws.random() < same_verb
            other = self._draws.choice(self._by_verb[verb] if alike else range(len(self._meanings)))
            word = self._draws.choice(self._meanings[other][slot])
            if self._distinct[number, other] and word not in [*self._meanings[number][slot], "-"]:
                return word

    def of_meaning(self, number: int) -> list[str]:
        """An event, its paraphrase in other words, a related event, and its `NEAR_MISSES`."""
        meaning, draws = self._meanings[number], self._draws
        pairs = (draws.sample(words, 2) if len(words) > 1 else words * 2 for words in meaning[:3])
        (subject, verb, target), paraphrase = zip(*pairs, strict=True)
        contrasting = draws.random() < 0.5
        other_verb = draws.choice(meaning[3]) if contrasting else self._wrong_word(number, verb, 1, 0)
        swapped = target != "-" and draws.random() < 0.8
        return [
            text(subject, verb, target),
            respelt(*paraphrase, draws) if draws.random() < 0.25 else text(*paraphrase),
            text(*map(draws.choice, self._meanings[draws.choice(self._related[number])][:3])),
            text(self._wrong_word(number, verb, 0, 0.5), verb, target),
            text(subject, other_verb, target),
            text(target, verb, subject) if swapped else text(subject, verb, target, negated=True),
            *(text(subject, verb, self._wrong_word(number, verb, 2, 0.7)) for _ in range(2)),
        ]

    def of_peers(self) -> list[str]:
        """An event between two of a kind, and the same with their roles swapped."""
        first, second = self._draws.choice(self._peers)
        verb = self._draws.choice(self._draws.choice(self._meanings).verbs)
        return [text(first, verb, second), text(second, verb, first)]

    def of_event(self, event: Event) -> list[str]:
        """A corpus event, another spelling of it, and its reverse: swapped or negated."""
        verb, subject, target, modifier = event.verb, event.subject, event.object, event.modifier
        plain = subject is not None and not event.negated
        if plain and target and self._draws.random() < 0.7:
            reverse = normalise(Event(verb, target, subject, modifier, event.frame))
        else:
            reverse = Event(verb, subject, target, modifier, event.frame, not event.negated)
        predicate = f"{verb} {modifier}" if modifier else verb
        same = respelt(subject, predicate, target or "-", self._draws) if plain else read_out(event)
        return [read_out(event), same, read_out(reverse)]
