"""Who does what to whom: a verb's subject and object, wherever in the tree they stand."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from shem.events.canonical import PREPOSITIONS
from shem.events.verbs import lemmatise
from shem.extraction.negation import KEEPING_FROM
from shem.extraction.participants import is_relative_pronoun, is_time, resolve
from shem.extraction.tree import Word

_SHARES_SUBJECT = {"advcl", "conj", "dep", "xcomp"}
# In "she promised him to leave" it is she who leaves; with most verbs it is he.
_SUBJECT_CONTROL = {"promise", "spend", "use", "offer", "threaten"}
_OBJECT_CONTROL_PREPOSITIONS = {"for", "into", "of", "with"}
_INTRANSITIVE_VERBS = """
    agree appear arrive awake come die emerge escape fail fall flee get go graduate happen hesitate laugh
    leave lie listen live look move nod pause recover remain resign rest retire return rise run sigh sit sleep
    smile stand stay stop succeed survive talk travel try turn wait wake walk win work
"""
_INTRANSITIVE = frozenset(_INTRANSITIVE_VERBS.split())
_GIVING = {"award", "give", "grant", "hand", "offer", "pay", "promise", "send", "show", "teach"}
_NOT_A_GAP = {"way", "reason", "place", "fact"}
_STATES = {"ill", "asleep", "sick", "silent", "missing", "bankrupt"}
_PLACE_ADVERBS = {"home", "abroad", "outside", "inside", "upstairs", "downstairs", "overseas", "ashore"}
_AFTER_THOUGHTS = {"addition", "case", "course", "example", "fact", "instance", "order", "result", "turn"}


class Roles(NamedTuple):
    subject: Word | None
    object: Word | None
    preposition: str | None = None


@cache
def _transitive() -> frozenset[str]:
    """The verbs that usually take a direct object, from scripts/build/transitivity.py."""
    return frozenset(
        (files("shem.extraction") / "data" / "transitive.txt").read_text(encoding="utf-8").split()
    )


def is_passive(verb: Word) -> bool:
    while verb.tag in ("VBN", "VBD"):
        if verb.child("auxpass", "nsubjpass", "agent"):
            return True
        if verb.tag == "VBN" and verb.relation == "ccomp" and lemmatise(verb.head.lower) in ("have", "get"):
            return not verb.child("aux", "dobj")  # "He had the house painted."
        if verb.child("aux", "nsubj"):
            return False
        if verb.relation != "conj":
            return verb.tag == "VBN" and verb.relation in ("acl", "advcl") and not verb.child("dobj")
        if verb.child("dobj") or lemmatise(verb.lower) in _INTRANSITIVE:
            return False
        if verb.tag == "VBD" and not _is_adjoined(verb):
            return False
        verb = verb.head
    return False


def _is_adjoined(verb: Word) -> bool:
    """True of "directed" in "wrote and directed": only commas and a conjunction part the two."""
    between = verb.sentence[verb.head.index + 1 : verb.index]
    return verb.relation == "conj" and all(word.tag in (",", "CC", "RB") for word in between)


def _controller(verb: Word) -> Word | None:
    """The object of the clause above, where that does what this verb says: "told him to go"."""
    above = verb.head.head if verb.relation == "pcomp" else verb.head
    kept_from = verb.head.lower == "from" and lemmatise(above.lower) in KEEPING_FROM
    if verb.relation == "pcomp" and verb.head.lower not in _OBJECT_CONTROL_PREPOSITIONS and not kept_from:
        return None
    if verb.relation not in ("xcomp", "pcomp") or lemmatise(above.lower) in _SUBJECT_CONTROL:
        return None
    return above.child("dobj")


def _grammatical_subject(verb: Word) -> Word | None:
    """The verb's own subject, or the one that it borrows from the clause or noun above it."""
    while (subject := verb.child("nsubj", "nsubjpass")) is None:
        above = verb.head
        if verb.relation in ("acl", "relcl"):
            if not verb.has_child("aux", ["to"]):
                return above
            # "Her decision to resign", "he had the chance to leave", "she was the first to arrive".
            if above.child("poss") or lemmatise(above.head.lower) not in ("be", "become", "have", "make"):
                return above.child("poss")
            if above.head is above:
                return None
            verb = above.head
        elif (controller := _controller(verb)) is not None:
            return controller
        elif verb.relation == "pcomp" and above.head.is_verb and above.relation != "ROOT":
            verb = above.head
        elif verb.relation in _SHARES_SUBJECT or verb.relation == "acomp":
            verb = above
        else:
            return None
    return subject


def obliques(verb: Word) -> list[tuple[str, Word]]:
    """Each preposition and its object, the most telling first: a participant or place before a date."""
    found = []
    # In "came back to London" the preposition hangs from the adverb.
    adverbs = (child for child in verb.children if child.relation in ("advmod", "prt"))
    for preposition in [*verb.children, *(word for adverb in adverbs for word in adverb.children)]:
        if preposition.relation in ("prep", "dative"):
            if not preposition.child("pobj"):
                preposition = preposition.child("prep") or preposition
            noun = preposition.child("pobj")
            if noun and preposition.lower in PREPOSITIONS and noun.lower not in _AFTER_THOUGHTS:
                found.append((preposition.lower, noun))
        elif preposition.relation in ("advmod", "npadvmod") and preposition.lower in _PLACE_ADVERBS:
            found.append(("", preposition))
    return sorted(found, key=lambda pair: (is_time(pair[1]), pair[1].index < verb.index, pair[1].index))


def _relative_gap(verb: Word) -> tuple[str, Word] | None:
    """The noun that a relative clause leaves out: "the book she wrote", "the town where he lived"."""
    noun, subject = verb.head, verb.child("nsubj")
    if verb.relation != "relcl" or subject is None or is_time(noun):
        return None
    if is_relative_pronoun(subject) or any(child.tag == "WP$" for child in subject.children):
        return None
    for child in verb.children:
        if child.relation == "prep" and not child.children and child.lower in PREPOSITIONS:
            return child.lower, noun
    if verb.has_child("advmod", ["where"]):
        return "in", noun
    opening = verb.sentence[noun.index + 1 : subject.index]
    if noun.lower in _NOT_A_GAP or any(word.tag in ("WRB", "WDT", ",") for word in opening):
        return None
    lemma = lemmatise(verb.lower)
    takes_object = lemma in _transitive() or lemma not in _INTRANSITIVE
    return ("", noun) if takes_object and not verb.child("xcomp", "ccomp") else None


def _direct_object(verb: Word) -> Word | None:
    if (target := verb.child("dobj") or verb.child("attr", "oprd", "acomp")) is not None:
        return target
    for child in verb.children:
        if child.index == verb.index + 1 and child.lower in _STATES:
            return child
    # "Made him king", "saw him leave": the parser gives the object to the clause below.
    below = verb.child("ccomp")
    if (
        below
        and not below.child("mark")
        and below.tag not in ("VBD", "VBZ", "VBP")
        and below.index > verb.index
    ):
        finite = any(word.relation in ("aux", "auxpass") and word.tag != "TO" for word in below.children)
        return None if finite else below.child("nsubj", "nsubjpass")
    return _shared(verb, "dobj") if lemmatise(verb.lower) in _transitive() else None


def _shared(verb: Word, relation: str) -> Word | None:
    """The verb's own dependent, or its partner's: "wrote and directed it", "written and directed by Lee"."""
    while (found := verb.child(relation)) is None:
        partner = verb.child("conj")
        if partner is None or not _is_adjoined(partner):
            return None
        verb = partner
    return found


def _agent(verb: Word) -> Word | None:
    by = _shared(verb, "agent")
    doer = by and by.child("pobj")
    return None if doer is None or is_time(doer) else doer


def _unresolved_roles(verb: Word) -> Roles:
    if verb.lower == "born" and verb.neighbour(-1) in ("(", ";"):
        # "Ada Okafor (born 1970) is...": the parser attaches the bracket almost anywhere.
        root = next(word for word in verb.sentence if word.head is word)
        return Roles(None, root.child("nsubj", "nsubjpass"))
    subject = _grammatical_subject(verb)
    if is_passive(verb):
        if subject and subject.lower == "it" and verb.child("ccomp"):  # "It is said that..."
            return Roles(_agent(verb), None)
        # "Mary was given a prize" is "gave Mary a prize".
        kept = verb.child("dobj") if lemmatise(verb.lower) in _GIVING else None
        return Roles(_agent(verb), kept or subject)
    target = _direct_object(verb)
    if target is not None and not is_time(target):
        return Roles(subject, target)
    gap = _relative_gap(verb) if target is None else None
    options = obliques(verb)
    if gap is not None:
        options.insert(sum(not is_time(noun) for _, noun in options) if gap[0] == "in" else 0, gap)
    if not options or (target is not None and is_time(options[0][1])):
        return Roles(subject, target)
    return Roles(subject, options[0][1], options[0][0] or None)


def roles(verb: Word) -> Roles:
    """With a passive turned round, so that the subject is the doer."""
    subject, target, preposition = _unresolved_roles(verb)
    subject, target = resolve(subject), resolve(target)
    if target is None or target is subject:
        return Roles(subject, None)
    return Roles(subject, target, preposition)
