"""Whether the text says that an event did not happen."""

from shem.events.verbs import lemmatise
from shem.extraction.tree import Word

# Someone who "forgot to lock the door" did not lock it, and someone who "did not forget to" did.
_NOT_DOING = {"avoid", "cease", "decline", "fail", "forbid", "forget", "neglect", "refuse", "unable"}
KEEPING_FROM = {"ban", "bar", "block", "keep", "prevent", "prohibit", "refrain", "stop"}
# What was not stopped or regretted happened all the same.
_TAKEN_AS_TRUE = {"hesitate", "mind", "regret", "stop"}
_NOT_ANY = {"neither", "no", "not"}
_NOBODY = {"neither", "nobody", "none", "nothing"}


def _has_no_participant(verb: Word) -> bool:
    """ "No ship sank", "he signed no treaty". "Nobody" and "nothing" stay in the tuple and say it there."""
    for child in verb.children:
        if child.relation in ("nsubj", "nsubjpass", "dobj"):
            if child.lower in _NOBODY:
                return any(word.lower == "of" for word in child.children)
            if child.lower != "one" and any(word.lower in _NOT_ANY for word in child.children):
                return True
    return False


def _has_negation(verb: Word) -> bool:
    if (verb.neighbour(-2), verb.neighbour(-1)) == ("no", "longer") or verb.neighbour(-1) in (
        "neither",
        "nor",
    ):
        return True
    if verb.relation == "conj" and verb.head.has_child("cc", ["nor"]):
        return True
    if verb.child("neg"):
        return not any(word.lower in ("only", "just") and word.index < verb.index for word in verb.children)
    return _has_no_participant(verb)


def is_negated(verb: Word) -> bool:
    """A negation also covers the verbs it governs: "did not try to leave", "did not eat or drink"."""
    reversals = 0
    while not _has_negation(verb):
        above = verb.head
        if verb.relation == "pcomp":
            stopped = above.lower == "from" and lemmatise(above.head.lower) in KEEPING_FROM
            if not stopped:
                return (above.lower == "without" or above.neighbour(-1) == "instead") != reversals % 2
            above, reversals = above.head, reversals + 1
        elif verb.relation == "xcomp" and lemmatise(above.lower) not in _TAKEN_AS_TRUE:
            reversals += lemmatise(above.lower) in _NOT_DOING
        elif verb.relation != "acomp" and not _shares_negation(verb):
            return bool(reversals % 2)
        verb = above
    return not reversals % 2


def _shares_negation(verb: Word) -> bool:
    if verb.relation != "conj" or verb.tag != verb.head.tag or verb.child("nsubj", "nsubjpass"):
        return False
    # In "eat, drink or sleep" the conjunction comes later.
    joined: Word | None = verb.head
    while joined is not None and not joined.child("cc"):
        joined = joined.child("conj")
    return joined is not None and joined.has_child("cc", ["or"])
