"""Events as phrases for people to read."""

from shem.events.canonical import normalise, word_key
from shem.events.event import BLANK, Event
from shem.events.verbs import participle, past

_PLURAL_WORDS = {"we", "you", "they", "these", "those", "people", "men", "women", "children", "police"}
_OBJECT_PRONOUNS = {"me", "you", "him", "her", "it", "us", "them"}


def _was(subject: str) -> str:
    key = word_key(subject)
    plural = key in _PLURAL_WORDS or (subject.islower() and key.endswith("s") and key[-2:-1] not in "siu")
    return "were" if plural else "was"


def phrase(event: Event) -> str:
    """The event in the past tense: "doctors treated Bill", or with no doer "Bill was treated"."""
    return read_out(normalise(event))


def read_out(event: Event) -> str:
    """`phrase`, for an event that is canonical already."""
    head, *particles = event.verb.split()
    lemma = word_key(head)
    subject, rest = event.subject, [event.modifier, event.object]
    negation = "not" if event.negated else None
    if lemma == BLANK:
        verb = [negation, lemma]
    elif subject is None and event.object is not None and event.modifier is None:
        subject, rest = normalise(Event(lemma, subject=event.object)).subject, []
        verb = [_was(event.object), negation, participle(lemma)]
    elif lemma == "be":
        verb = [_was(subject or "it"), negation]
    else:
        verb = ["did not", lemma] if event.negated else [past(lemma)]
    is_pronoun = event.modifier is None and event.object in _OBJECT_PRONOUNS
    ending = [*rest, *particles] if is_pronoun else [*particles, *rest]
    return " ".join(word for word in [subject, *verb, *ending] if word)
