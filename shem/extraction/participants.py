"""The words that name a participant."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_TIME = re.compile(
    r"\d{3,4}(s|[-–/]\d+)?|\d\d?(st|nd|rd|th)|(mon|tues|wednes|thurs|fri|satur|sun|yester|to)day"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(hour|day|night|week|month|year|decade|time|minute|morning|evening|season|period)s?"
    r"|century|centuries|summer|autumn|winter|spring|age"
)
_RELATIVE_PRONOUNS = {"who", "whom", "which", "that"}
_LONGEST_MENTION = 100


def is_time(noun: "Token") -> bool:
    return _TIME.fullmatch(noun.lower_) is not None


def resolve(head: "Token | None") -> "Token | None":
    """The noun that a relative pronoun stands for; nothing for "what" and the like."""
    if head is None or not (head.lower_ in _RELATIVE_PRONOUNS or head.tag_.startswith("W")):
        return head
    clause = head.head.head if head.dep_ == "pobj" else head.head
    if clause.dep_ == "relcl":
        return clause.head
    return None if head.tag_.startswith("W") else head


def mention(head: "Token | None") -> "Span | None":
    """A whole name, or the head word of any other phrase."""
    if head is None or not any(map(str.isalnum, head.text)):
        return None
    doc, start = head.doc, head.i
    if head.tag_.startswith("NNP"):
        while start > head.left_edge.i:
            before = doc[start - 1]
            if before.dep_ == "compound" and before.tag_.startswith("NNP"):
                start -= 1
            elif before.tag_ == "HYPH" and not before.whitespace_ and start - 2 >= head.left_edge.i:
                start -= 2
            else:
                break
    words = doc[start : head.i + 1]
    return words if len(words.text) <= _LONGEST_MENTION else None
