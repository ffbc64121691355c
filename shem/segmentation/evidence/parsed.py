"""Reduces each unit's parse to the few facts that tell of a change of situation."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from shem.events.verbs import lemmatise
from shem.extraction import parse_sections
from shem.extraction.participants import is_time
from shem.extraction.tree import Word
from shem.segmentation.sentences import quoted_characters
from shem.segmentation.stream import Stream

_SUBJECTS = "nsubj", "nsubjpass", "expl"
_PERSONS = {"i", "we", "you", "he", "she", "they"}
_LOCATIVES = {"in", "at", "to", "into", "on", "onto", "inside", "outside", "through", "toward", "towards"}
_LOCATIVES |= {"down", "up", "across", "along", "near", "of", "around"}
_EMPTY_VERBS = {"be", "have", "do", "get", "'s", "'m", "'re", "’s", "’m", "’re"}
_OPENING_WORDS = 6


class Parsed(NamedTuple):
    """Only `terms`, `names` and `nouns` look inside quotations, since talk does not move the story."""

    terms: list[str]  # nouns, verbs and adjectives
    names: list[str]
    nouns: list[str]
    people: list[str]
    agent: str | None  # the main clause's subject, if that is a person
    places: list[str]
    cues: list[str]  # of what kind the unit is
    wording: list[str]  # the very words in a few telling positions


@cache
def _classes() -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for line in (
        (files("shem.segmentation") / "data" / "cue_words.txt").read_text(encoding="utf-8").splitlines()
    ):
        name, _, words = line.partition(":")
        for word in words.split():
            classes.setdefault(word, []).append(name)
    return classes


def _stem(word: Word) -> str:
    if word.is_verb:
        return lemmatise(word.lower)
    return word.lower.removesuffix("s") if word.tag == "NNS" else word.lower


def _is(word: Word, kind: str) -> bool:
    return kind in _classes().get(_stem(word), ())


def _is_name(word: Word) -> bool:
    return word.tag.startswith("NNP") and word.text[0].isupper()


def _is_person(word: Word) -> bool:
    acts = word.relation in (*_SUBJECTS, "conj", "poss", "appos", "dobj", "dative")
    return word.tag.startswith("NN") and (
        _is(word, "person") or (_is_name(word) and acts and not is_time(word))
    )


def _is_place(word: Word) -> bool:
    if word.relation == "advmod":
        return _is(word, "elsewhere") and word.lower != "back"
    if word.relation == "pobj" and word.head.lower in _LOCATIVES:
        named = _is_name(word) and word.head.lower in ("in", "into") and not is_time(word)
        return named or _is(word, "place")
    moved_to = word.relation == "dobj" and _is(word.head, "movement")
    return (moved_to or word.relation in ("ROOT", *_SUBJECTS)) and _is(word, "place")


def _is_moment(word: Word) -> bool:
    if word.tag.startswith("NN") or word.tag == "CD":
        return word.relation not in ("compound", "nummod", "poss") and is_time(word)
    return _is(word, "time")


def _subject_kind(subject: Word | None) -> str:
    if subject is None:
        return "none"
    if subject.tag in ("PRP", "DT", "EX"):
        return subject.lower if subject.lower in (*_PERSONS, "it", "there", "this", "that") else "other"
    if _is_name(subject):
        return "names" if subject.child("conj") else "name"
    marker = subject.child("det", "poss")
    article = {"a": "a", "an": "a", "the": "the"}.get(marker.lower, marker.relation) if marker else "bare"
    return f"{article} {'person' if _is(subject, 'person') else 'thing'}"


def _verb_cues(verb: Word) -> Iterator[str]:
    yield f"tense {verb.tag if verb.is_verb else 'none'}"
    yield from (f"verb of {kind}" for kind in _classes().get(_stem(verb), ()) if verb.is_verb)
    if verb.tag == "VBG" and verb.child("aux"):
        yield "under way"
    if _stem(verb) == "be":
        yield "state"
    for child in verb.children:
        if child.relation == "neg" or child.tag == "MD":
            yield "negated or modal"
        if child.index < verb.index and child.relation in ("prep", "advcl", "npadvmod"):
            yield f"fronted {child.relation}"


def _word_cues(told: Sequence[Word]) -> Iterator[str]:
    for position, word in enumerate(told):
        where = "early" if position < _OPENING_WORDS else "late"
        if _is_moment(word):
            yield from ("time", f"{where} time {'noun' if word.tag.startswith(('NN', 'CD')) else 'adverb'}")
        if _is_place(word):
            yield f"{where} place"
        yield from (kind for kind in _classes().get(_stem(word), ()) if kind not in ("time", "digression"))
        if position < 2 and _is(word, "digression"):
            yield "digression"
        if word.tag in ("PRP", "PRP$") and word.lower not in ("i", "my", "me", "we", "our", "us"):
            yield f"{where} {'address' if word.lower.startswith('you') else 'pronoun'}"
        if word.lower in ("a", "an"):
            yield "indefinite"
        if word.relation == "advcl" and word.has_child("aux", ("to",)):
            yield "purpose"


def _wording(told: Sequence[Word], verb: Word, subject: Word | None) -> Iterator[str]:
    spelled = ["NAME" if _is_name(word) else word.lower for word in told]
    yield from (f"opens {' '.join(spelled[:length])}" for length in (1, 2, 3))
    # Speakers begin nearly anything with one of these, and the cue comes after it.
    rest = spelled[spelled[0] in ("and", "so", "but") :]
    yield from (f"then {' '.join(rest[:length])}" for length in (1, 2))
    yield from (f"has {_stem(word)}" for word in told if not _is_name(word))
    yield f"verb {_stem(verb)}"
    yield f"subject {_subject_kind(subject)} {_stem(verb)}"


def _read(words: Sequence[Word], told: Sequence[Word], cues: list[str]) -> Parsed:
    content = (word for word in words if word.tag.startswith(("NN", "VB", "JJ")))
    agent, wording = None, []
    if told:
        verbs = [word for word in told if word.is_verb and word.child(*_SUBJECTS)]
        verb = next(
            (word for word in (*told, *verbs) if word.relation == "ROOT"), verbs[0] if verbs else told[0]
        )
        subject = verb.child(*_SUBJECTS)
        if subject and (subject.lower in _PERSONS or _is_person(subject)):
            agent = subject.lower
        cues = [*cues, f"subject {_subject_kind(subject)}", *_verb_cues(verb), *_word_cues(told)]
        wording = list(_wording(told, verb, subject))
    return Parsed(
        terms=[stem for word in content if (stem := _stem(word)) not in _EMPTY_VERBS],
        names=[word.lower for word in words if _is_name(word)],
        nouns=[_stem(word) for word in words if word.tag in ("NN", "NNS")],
        people=[_stem(word) for word in told if _is_person(word)],
        agent=agent,
        places=[_stem(word) for word in told if _is_place(word)],
        cues=list(dict.fromkeys(cues)),
        wording=list(dict.fromkeys(wording)),
    )


def _punctuation(text: str, quoted: bytearray) -> Iterator[str]:
    if quoted[:1] == b"\1":
        yield "within a quotation"
    elif quoted[1:2] == b"\1":
        yield "opens with a quotation"
    if 1 in quoted:
        yield "ends in a quotation" if quoted[-1] else "has a quotation"
    if text.rstrip("\"”’' ").endswith(("?", "!")):
        yield "question or cry"


def parse_units(stream: Stream) -> list[Parsed]:
    quoted, units = quoted_characters(stream.text or ""), []
    for batch in stream.in_batches():
        for (offset, text), sentences in zip(batch, parse_sections(batch), strict=True):
            placed = [
                (word, passage.places[word.start])
                for passage, words in sentences
                for word in words
                if word.text[0].isalnum()
            ]
            told = [word for word, place in placed if not quoted[place]]
            marks = list(_punctuation(text, quoted[offset : offset + len(text)]))
            units.append(_read([word for word, _ in placed], told, marks))
    return units
