"""Reads one event from each clause of a sentence."""

from collections.abc import Iterator
from typing import NamedTuple

import frames
from shem.events import Event
from shem.events.verbs import is_listed, lemmatise, unambiguous
from shem.extraction.negation import is_negated
from shem.extraction.participants import Mention, mention
from shem.extraction.passages import Passage
from shem.extraction.roles import roles
from shem.extraction.senses import lemma_of, particle_of, usage
from shem.extraction.tree import Word

_NOT_CLAUSES = {"amod", "aux", "auxpass", "compound", "nmod", "prep", "agent", "case"}
# These only say that the verb after them starts, lasts or seems so: that verb is the event.
_HELPER_VERBS = {"appear", "begin", "continue", "get", "go", "happen", "have", "keep", "seem", "start", "use"}
_LONGEST_WORD = 60


class Clause(NamedTuple):
    """An event that has no frame yet, and what the tagger needs to give it one."""

    event: Event
    usage: frames.Usage


def _is_event(verb: Word) -> bool:
    if not verb.is_verb or verb.relation in _NOT_CLAUSES or len(verb.text) > _LONGEST_WORD:
        return False
    if not (verb.text.isalpha() and verb.text[-1].isascii()):
        return False
    lemma = lemmatise(verb.lower)
    # A word that no list holds and nothing marks as a verb is nearly always a mistagged noun.
    if not is_listed(lemma) and not verb.lower.endswith(("ed", "ing")) and not verb.child("aux"):
        return False
    helps = lemma in _HELPER_VERBS and verb.child("xcomp") and not verb.child("dobj")
    return lemma != "be" and not helps


def clauses(sentence: list[Word], passage: Passage, number: int) -> Iterator[Clause]:
    """The clauses of a passage's sentence, which is the `number`th of its text."""

    def spelled(words: Mention | None) -> str | None:
        return words and passage.prefixes.get(words.start, "") + words.text

    for verb in filter(_is_event, sentence):
        found = roles(verb)
        subject, target = mention(found.subject, passage.text), mention(found.object, passage.text)
        if subject is None and target is None:
            continue
        particle = particle_of(verb)
        parts = [part for part in (verb, particle, subject, target) if part is not None]
        head = passage.prefixes.get(verb.start, "") + unambiguous(lemma_of(verb))
        event = Event(
            f"{head} {particle.lower}" if particle else head,
            subject=spelled(subject),
            object=spelled(target),
            modifier=target and found.preposition,
            negated=is_negated(verb),
            span=passage.span(min(part.start for part in parts), max(part.end for part in parts)),
            sentence=number,
        )
        yield Clause(event, usage(verb, found))
