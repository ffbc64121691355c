"""What the frame tagger is told of a verb in a parsed sentence."""

import frames
from shem.events import Event, word_key
from shem.events.canonical import PARTICLES, PREPOSITIONS
from shem.events.verbs import lemmatise
from shem.extraction.roles import Roles, is_passive, obliques
from shem.extraction.tree import Word

_BY_TAG = {
    ("found", "VB"): "found",
    ("lay", "VBD"): "lie",
    ("wound", "VBD"): "wind",
    ("wound", "VBN"): "wind",
}
# FrameNet has only a rare, figurative sense of these.
_LITERAL = {"come back": "return"}
_CONTENT_TAGS = ("NN", "VB", "JJ", "RB")
_NEARBY = 4
_FARTHEST = 20


def lemma_of(verb: Word) -> str:
    """The tag settles what spelling alone cannot: "to found", "he lay"."""
    return _BY_TAG.get((verb.lower, verb.tag)) or lemmatise(verb.lower)


def particle_of(verb: Word) -> Word | None:
    for child in verb.children:
        adverb = child.relation == "advmod" and child.lower in PARTICLES and 0 < child.index - verb.index <= 3
        if adverb or (child.relation == "prt" and child.text.isalpha()):
            return child
    return None


def _cues(verb: Word) -> list[str]:
    """The shape of the clause."""
    cues = [
        f"tag {verb.tag}",
        f"is {verb.relation}",
        f"next {verb.neighbour(1)}",
        f"last {verb.neighbour(-1)}",
    ]
    cues.append("passive" if is_passive(verb) else "active")
    for child in verb.children:
        relation = child.relation
        if relation in ("aux", "auxpass", "prep", "prt", "neg", "dative"):
            cues.append(f"{relation} {child.lower}")
        elif relation != "punct":
            cues.append(f"{relation} {child.tag}")
        cues.append(f"has {relation}")
        if relation in ("xcomp", "ccomp", "advcl", "prep", "dobj"):
            marks = (
                word for word in child.children if word.relation in ("aux", "mark", "det", "poss", "prep")
            )
            cues += [f"{relation} with {word.lower}" for word in marks]
            cues += [
                f"{relation} of {word.tag}" for word in child.children if word.relation in ("pobj", "pcomp")
            ]
    return cues


def _framenet_verb(verb: Word, roles: Roles) -> str:
    """FrameNet also lists idioms, such as "take place", and has "born" as a verb of its own."""
    lemma, following = lemma_of(verb), verb.neighbour(1)
    if verb.lower == "born" and roles.subject is None:
        return "born"
    if (particle := particle_of(verb)) is not None:
        return _LITERAL.get(phrasal := f"{lemma} {particle.lower}", phrasal)
    is_idiom = following not in PREPOSITIONS and frames.frames_of(f"{lemma} {following}")
    return f"{lemma} {following}" if is_idiom else lemma


def tuple_usage(event: Event) -> frames.Usage:
    """All that a ready-made event says. A phrase stands for its last word."""
    head, *particles = event.verb.split()
    verb = " ".join([word_key(head), *particles])
    subject, target = ((words or "").lower().split()[-1:] for words in (event.subject, event.object))
    cues = ["tuple", *["has nsubj"] * len(subject)]
    if event.modifier:
        return frames.Usage(
            _LITERAL.get(verb, verb), subject, (), target, cues=[*cues, f"prep {event.modifier}"]
        )
    idiom = " ".join([verb, *target])
    verb = "born" if verb == "bear" and not subject else idiom if frames.frames_of(idiom) else verb
    return frames.Usage(_LITERAL.get(verb, verb), subject, target, cues=cues + ["has dobj"] * len(target))


def usage(verb: Word, roles: Roles, always: bool = False) -> frames.Usage:
    """The context is gathered only where there is a choice of frames, or `always`."""

    def lower(*words: Word | None) -> list[str]:
        return [word.lower for word in words if word is not None]

    name = _framenet_verb(verb, roles)
    if len(frames.frames_of(name)) == 1 and not always:
        return frames.Usage(name)
    subject, target = roles.subject, None if roles.preposition else roles.object
    around = verb.sentence[max(0, verb.index - _FARTHEST) : verb.index + _FARTHEST + 1]
    context = [word for word in around if word.tag.startswith(_CONTENT_TAGS) and word is not verb]
    return frames.Usage(
        verb=name,
        subject=lower(subject),
        object=lower(target),
        obliques=[noun.lower for _, noun in obliques(verb)],
        complements=[
            c.lower for c in verb.children if c.relation in ("xcomp", "ccomp", "advmod", "oprd", "acomp")
        ],
        nearby=[word.lower for word in context if abs(word.index - verb.index) <= _NEARBY],
        sentence=[word.lower for word in context],
        cues=_cues(verb),
    )
