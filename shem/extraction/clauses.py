"""Rules that read one event from each clause of a dependency tree."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from shem.events import Event
from shem.events.canonical import PREPOSITIONS
from shem.events.verbs import is_listed, lemmatise, unambiguous
from shem.extraction.participants import is_time, mention, resolve

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_NOT_CLAUSES = {"amod", "aux", "auxpass", "compound", "nmod", "prep", "agent", "case"}
# These only say that the verb after them starts, lasts or seems so: that verb is the event.
_HELPER_VERBS = {"appear", "begin", "continue", "get", "go", "happen", "have", "keep", "seem", "start", "use"}
_SHARES_SUBJECT = {"advcl", "conj", "dep", "xcomp"}
# Someone who "did not forget to lock the door" locked it.
_NEGATIVE_VERBS = {"cease", "fail", "forget", "hesitate", "neglect", "refuse", "stop"}
_BY_TAG = {
    ("found", "VB"): "found",
    ("lay", "VBD"): "lie",
    ("wound", "VBD"): "wind",
    ("wound", "VBN"): "wind",
}
_LONGEST_WORD = 60


class _Roles(NamedTuple):
    subject: "Token | None"
    object: "Token | None"
    preposition: "Token | None" = None


def _child(token: "Token", *relations: str) -> "Token | None":
    return next((child for child in token.children if child.dep_ in relations), None)


def _is_passive(verb: "Token") -> bool:
    while verb.tag_ in ("VBN", "VBD"):
        if _child(verb, "auxpass", "nsubjpass", "agent") is not None:
            return True
        if verb.tag_ == "VBD" or _child(verb, "aux", "nsubj", "dobj") is not None:
            return False
        if verb.dep_ != "conj":
            return verb.dep_ in ("acl", "advcl")
        verb = verb.head
    return False


def _grammatical_subject(verb: "Token") -> "Token | None":
    """The verb's own subject, or the one that it borrows from the clause or noun above it."""
    while (subject := _child(verb, "nsubj", "nsubjpass")) is None:
        if verb.dep_ in ("acl", "relcl"):
            return None if _child(verb, "aux") is not None else verb.head
        if verb.dep_ == "pcomp" and verb.head.head.tag_.startswith("VB") and verb.head.dep_ != "ROOT":
            verb = verb.head.head
        elif verb.dep_ == "xcomp" and (persuaded := _child(verb.head, "dobj")) is not None:
            return persuaded
        elif verb.dep_ in _SHARES_SUBJECT:
            verb = verb.head
        else:
            return None
    return subject


def _prepositional_object(verb: "Token") -> tuple["Token | None", "Token | None"]:
    """The most telling one: a participant or place before a date, and then the first after the verb."""
    found = []
    for preposition in verb.children:
        if preposition.dep_ in ("prep", "dative"):
            inner = _child(preposition, "prep")
            if _child(preposition, "pobj") is None and inner is not None:
                preposition = inner
            if preposition.lower_ in PREPOSITIONS and (noun := _child(preposition, "pobj")) is not None:
                found.append((noun, preposition))
    return min(found, key=lambda pair: (is_time(pair[0]), pair[0].i < verb.i), default=(None, None))


def _roles(verb: "Token") -> _Roles:
    if verb.lower_ == "born" and verb.i and verb.nbor(-1).text in "(;":
        # "Ada Okafor (born 1970) is...": the parser attaches the bracket almost anywhere.
        return _Roles(None, _child(verb.sent.root, "nsubj", "nsubjpass"))
    subject = _grammatical_subject(verb)
    if _is_passive(verb):
        by = _child(verb, "agent")
        return _Roles(None if by is None else _child(by, "pobj"), subject)
    target = _child(verb, "dobj", "attr", "oprd", "acomp")
    if target is not None and not is_time(target):
        return _Roles(subject, target)
    noun, preposition = _prepositional_object(verb)
    if noun is None or (target is not None and is_time(noun)):
        return _Roles(subject, target)
    return _Roles(subject, noun, preposition)


def _lemma(verb: "Token") -> str:
    """The tag settles what spelling alone cannot: "to found", "he lay"."""
    return unambiguous(_BY_TAG.get((verb.lower_, verb.tag_)) or lemmatise(verb.lower_))


def _is_event(verb: "Token") -> bool:
    if not verb.tag_.startswith("VB") or verb.dep_ in _NOT_CLAUSES or len(verb) > _LONGEST_WORD:
        return False
    if not verb.is_alpha:
        return False
    lemma = lemmatise(verb.lower_)
    # A word that no list holds and nothing marks as a verb is nearly always a mistagged noun.
    if not is_listed(lemma) and not verb.lower_.endswith(("ed", "ing")) and _child(verb, "aux") is None:
        return False
    helps = lemma in _HELPER_VERBS and _child(verb, "xcomp") is not None and _child(verb, "dobj") is None
    return lemma != "be" and not helps


def _has_negation(verb: "Token") -> bool:
    before = [word.lower_ for word in verb.doc[max(0, verb.i - 2) : verb.i]]
    if before == ["no", "longer"] or before[-1:] in (["neither"], ["nor"]):
        return True
    return _child(verb, "neg") is not None and not any(word.lower_ in ("only", "just") for word in verb.lefts)


def _is_negated(verb: "Token") -> bool:
    """A negation also covers the verbs it governs: "did not try to leave", "did not eat or drink"."""
    while not _has_negation(verb):
        joiner = _child(verb.head, "cc") if verb.dep_ == "conj" else None
        alternative = joiner is not None and joiner.lower_ in ("or", "nor") and verb.tag_ == verb.head.tag_
        governed = verb.dep_ == "xcomp" and lemmatise(verb.head.lower_) not in _NEGATIVE_VERBS
        if not governed and not (alternative and _child(verb, "nsubj", "nsubjpass") is None):
            return False
        verb = verb.head
    return True


def clause_events(sentence: "Span", prefixes: Mapping[int, str]) -> Iterator[tuple[Event, int, int]]:
    """Each clause's event, with the range of characters from its first word to its last.

    `prefixes` holds what was hidden from the parser at the front of a word, by the word's offset.
    """

    def spelled(words: "Span | None") -> str | None:
        return None if words is None else prefixes.get(words.start_char, "") + words.text

    for verb in filter(_is_event, sentence):
        roles = _roles(verb)
        subject, target = (mention(resolve(head)) for head in roles[:2])
        if subject is None and target is None:
            continue
        particle = _child(verb, "prt")
        preposition = None if target is None else roles.preposition
        particles = [particle] if particle is not None and particle.is_alpha else []
        event = Event(
            " ".join([prefixes.get(verb.idx, "") + _lemma(verb), *(word.lower_ for word in particles)]),
            subject=spelled(subject),
            object=spelled(target),
            modifier=None if preposition is None else preposition.lower_,
            negated=_is_negated(verb),
        )
        words = [verb, *particles, *(subject or ()), *(target or ())]
        start = min(word.idx for word in words)
        yield event, start, max(word.idx + len(word) for word in words)
