"""What the tagger is told of a verb."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from frames.inventory import frames_of


class Usage(NamedTuple):
    """A lemma with its particle, and the lower-case words around it. Any of those may be left out.

    `subject` is the doer, `obliques` are prepositional objects, and `complements` are the verbs and
    adverbs that depend on this one. `cues` name the shape of the clause, as in "prep to".
    """

    verb: str
    subject: Sequence[str] = ()
    object: Sequence[str] = ()
    obliques: Sequence[str] = ()
    complements: Sequence[str] = ()
    nearby: Sequence[str] = ()
    sentence: Sequence[str] = ()
    cues: Sequence[str] = ()


def listed_forms(verb: str) -> list[str]:
    """Those that FrameNet has of: the verb, the verb without its particle, and without its "co-" or "re-"."""
    head = verb.partition(" ")[0]
    return [form for form in dict.fromkeys([verb, head, re.sub("^(co|re)-", "", head)]) if frames_of(form)]
