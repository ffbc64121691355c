"""The words that name a participant."""

import re
from typing import NamedTuple

from shem.extraction.tree import Word

_TIME = re.compile(
    r"\d{3,4}(s|[-–/]\d+)?|\d\d?(st|nd|rd|th)|(mon|tues|wednes|thurs|fri|satur|sun|yester|to)day"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(hour|day|night|week|weekend|month|year|decade|time|minute|moment|morning|afternoon|evening)s?"
    r"|(season|period)s?|century|centuries|summer|autumn|winter|spring|age|dawn|dusk|noon|midnight"
    r"|christmas|easter|o'clock|[ap]\.?m\.?|\d\d?:\d\d|bce?"
)
_PART_OF_A_TIME = {"beginning", "start", "middle", "end", "course", "rest", "half", "part", "most", "much"}
_QUANTITY = re.compile(
    r"all|any|both|each|few|half|many|most|much|neither|none|several|some|%|percent"
    r"|(bunch|couple|dozen|group|handful|hundred|lot|majority|million|number|pair|series|thousand|total)s?"
)
_NUMERAL = re.compile(r"\d\d?|[IVX]+|[JS]r\.?")
_NAME_LINKS = {
    "&",
    "al",
    "bin",
    "da",
    "de",
    "del",
    "della",
    "der",
    "di",
    "du",
    "ibn",
    "la",
    "le",
    "van",
    "von",
}
_RELATIVE_PRONOUNS = {"who", "whom", "which", "that"}
_LONGEST_MENTION = 100


class Mention(NamedTuple):
    text: str
    start: int
    end: int


def of_object(noun: Word) -> Word | None:
    """ "Ships" in "one of the ships"."""
    for child in noun.children:
        if child.lower == "of" and child.index > noun.index:
            return child.child("pobj")
    return None


def is_time(noun: Word) -> bool:
    if noun.lower in _PART_OF_A_TIME and (whole := of_object(noun)) is not None:
        noun = whole
    if _TIME.fullmatch(noun.lower) is None:
        return False
    # "Theresa May" is a person.
    first_names = (word for word in noun.children if word.relation == "compound" and _is_name(word))
    return not _is_name(noun) or all(_TIME.fullmatch(word.lower) for word in first_names)


def is_relative_pronoun(word: Word) -> bool:
    return word.lower in _RELATIVE_PRONOUNS or word.tag.startswith("W")


def resolve(head: Word | None) -> Word | None:
    """The noun that a relative pronoun or a quantity stands for; nothing for "what" and the like."""
    if head is None:
        return None
    if head.tag == "CD" or (head.tag != "NNP" and _QUANTITY.fullmatch(head.lower)):
        head = of_object(head) or head
    if not is_relative_pronoun(head):
        return head
    clause = head.head
    while not clause.is_verb and clause.head is not clause:
        clause = clause.head
    while clause.relation == "conj":
        clause = clause.head
    if clause.relation == "relcl":
        return clause.head
    return None if head.tag.startswith("W") else head


def _is_name(word: Word) -> bool:
    return word.tag.startswith("NNP")


def _is_part_of_name(word: Word) -> bool:
    if word.relation == "amod":
        return word.index > 0 and word.text.istitle()
    return _is_name(word) and word.relation in ("compound", "nmod")


def _name_start(head: Word) -> int:
    words, start = head.sentence, head.index
    while start:
        before = words[start - 1]
        linked = before.lower in _NAME_LINKS or (before.tag == "HYPH" and before.end == words[start].start)
        if linked and start > 1 and (before.tag == "HYPH" or words[start - 2].text[0].isupper()):
            start -= 2
        elif before.head.index >= start and _is_part_of_name(before):
            start -= 1
        else:
            break
    return start


def _name_end(head: Word) -> int:
    """Takes in "of Oxford", "& Sons" and the numeral of "Apollo 11"."""
    words, last = head.sentence, head
    while last.index + 1 < len(words):
        after, place = words[last.index + 1], of_object(last)
        if after.head is last and _NUMERAL.fullmatch(after.text) and after.text != "I":
            last = after
        elif after.lower == "&" and (partner := last.child("conj")) is not None and _is_name(partner):
            last = partner
        elif after.lower == "of" and place is not None and _is_name(place) and not is_time(place):
            last = place
        else:
            break
    return last.index


def _phrase(head: Word, text: str) -> Mention:
    """A whole name, or the head word of any other phrase."""
    first, last = head, head
    if _is_name(head):
        first, last = head.sentence[_name_start(head)], head.sentence[_name_end(head)]
    elif (
        head.index > 1 and (hyphen := head.sentence[head.index - 1]).text == "-" and hyphen.end == head.start
    ):
        first = head.sentence[head.index - 2]
    elif head.lower == "one" and head.neighbour(-1) == "no":
        first = head.sentence[head.index - 1]
    return Mention(text[first.start : last.end], first.start, last.end)


def _coordinated(head: Word, text: str) -> Mention:
    """ "Tom and Mary", "bread, milk and eggs"."""
    phrases, joiner = [_phrase(head, text)], None
    while (following := head.child("conj")) is not None and following.tag.startswith(("NN", "PRP")):
        joiner, head = head.child("cc") or joiner, following
        if head.start >= phrases[-1].end:
            phrases.append(_phrase(resolve(head) or head, text))
    if len(phrases) == 1 or joiner is None or joiner.lower not in ("and", "or", "nor"):
        return phrases[0]
    *others, last = (phrase.text for phrase in phrases)
    spelled = f"{', '.join(others)} {'and' if joiner.lower == 'and' else 'or'} {last}"
    distinct = last not in others and len(spelled) <= _LONGEST_MENTION
    return Mention(spelled, phrases[0].start, phrases[-1].end) if distinct else phrases[0]


def mention(head: Word | None, text: str) -> Mention | None:
    """How the passage `text` names the participant that `head` stands for."""
    if head is None or not any(map(str.isalnum, head.text)):
        return None
    found = _coordinated(head, text)
    return found if len(found.text) <= _LONGEST_MENTION else None
