"""One canonical form for the many ways of writing an event, found without a parser."""

import re
import unicodedata
from functools import cache, lru_cache
from types import EllipsisType

import frames
from shem.errors import ShemError
from shem.events.event import BLANK, SLOTS, Event
from shem.events.verbs import ambiguous_lemmas, is_listed, is_participle, lemmatise, past, unambiguous


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PARTICLES = _words("ahead apart aside away back down forth forward off out together up")
PREPOSITIONS = _words(
    "about above across after against along alongside amid among around as at before behind below beneath "
    "beside between beyond by despite during following for from in inside into like near of on onto outside "
    "over past per since through throughout to toward towards under until upon via with within without"
)
_ALSO_VERBS = _words("back following forward like near")
# With an object these are still one verb, where "depend on" is a verb and a preposition.
_PHRASAL_VERBS = frozenset(
    f"{verb} {particle}"
    for particle, verbs in {
        "about": "bring",
        "in": "bring hand",
        "on": "carry take try",
        "over": "hand take",
    }.items()
    for verb in verbs.split()
)
_NEGATIONS = _words("no not never")
_ADVERB = re.compile(r"also|already|later|then|first|soon|still|longer|\w{3,}ly")
_BE = _words("be am is are was were been being")
_AUXILIARIES = _BE | _words(
    "have has had having do does did will would shall should can could may might must to"
)
# "She travelled by train" and "sales increased by half" are not passives.
_INTRANSITIVE = _words(
    "arrive come die escape fall go graduate lie live rise sail sit sleep stand travel walk"
)
_AMOUNT = re.compile(r"[\d.,%]+|half|third|quarter|percent|points?|margin|landslide|knockout")
_ABSENT = _words("_null_ __null__ <null> __noframe__")
_OBJECT_CASE = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them", "it": "it", "you": "you"}
_SUBJECT_CASE = {accusative: nominative for nominative, accusative in _OBJECT_CASE.items()}
_ACRONYMS = {"US": "u.s.", "IT": "i.t."}
_ARTICLE = re.compile(r"^(?:(?:the|an?) )+", re.IGNORECASE)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not"}
_CONTRACTION = re.compile("|".join(_CONTRACTIONS))


@lru_cache(maxsize=100_000)
def _tidy(text: str | None) -> str | None:
    """Plain spacing and quotes, or None for the usual ways of writing an empty slot."""
    if text is None or text.strip().lower() in _ABSENT:
        return None
    text = unicodedata.normalize("NFKC", text).replace("_", " ").replace("’", "'")
    return " ".join(text.split()) or None


@cache
def _lemmas_by_past() -> dict[str, str]:
    return {past(lemma): lemma for lemma in ambiguous_lemmas()}


@lru_cache(maxsize=100_000)
def word_key(word: str) -> str:
    """What a canonical word has in common with its equivalents: "Him" and "he" share a key."""
    key = _ACRONYMS.get(word) or word.lower()
    prefix, hyphen, stem = key.rpartition("-")
    return _SUBJECT_CASE.get(key) or prefix + hyphen + _lemmas_by_past().get(stem, stem)


def identity(event: Event) -> tuple[object, ...]:
    """Equal for canonical events that say the same, whatever their frames and letter case."""
    return (*(word_key(getattr(event, slot) or "") for slot in SLOTS), event.negated)


@lru_cache(maxsize=100_000)
def _participant(text: str | None, *, is_subject: bool) -> str | None:
    if text is None:
        return None
    text = _ARTICLE.sub("", text)
    key = word_key(text)
    if key not in _OBJECT_CASE:
        return text
    if is_subject:
        return "I" if key == "i" else key
    return _OBJECT_CASE[key]


def _may_be_verb(word: str) -> bool:
    return word in _ALSO_VERBS or word not in PARTICLES | PREPOSITIONS - _AUXILIARIES


def _is_auxiliary(word: str, following: str) -> bool:
    """True in "had left" and "will leave", but not in "had surgery" or "was in"."""
    if word not in _AUXILIARIES:
        return False
    if lemmatise(word) in ("be", "have"):
        return (is_participle(following) or following.endswith("ing")) and _may_be_verb(following)
    return is_listed(lemmatise(following)) and _may_be_verb(following)


@lru_cache(maxsize=100_000)
def _split_verb(text: str) -> tuple[tuple[str, ...], bool, bool]:
    """The verb and what follows it, whether it is negated, and whether "be" comes before it."""
    words = _CONTRACTION.sub(lambda found: _CONTRACTIONS[found.group()], text.lower()).split()
    kept = [
        word for word in words if word not in _NEGATIONS and (is_listed(word) or not _ADVERB.fullmatch(word))
    ]
    if not kept or not _may_be_verb(kept[0]):
        kept = words
    negated, after_be = bool(_NEGATIONS.intersection(words).difference(kept)), False
    while len(kept) > 1 and _is_auxiliary(kept[0], kept[1]):
        after_be = kept.pop(0) in _BE
    return tuple(kept), negated, after_be


@lru_cache(maxsize=100_000)
def _frames_of(*verb: str) -> tuple[str, ...]:
    """The verb's own frames, then those of the bare verb."""
    return tuple(frame for form in frames.listed_forms(" ".join(verb)) for frame in frames.frames_of(form))


def _lemma(head: str, tail: list[str], frame: str | None, after_be: bool) -> str:
    """Alone, "found" is the past of find. As a lemma it needs its frame, or else stays "founded"."""
    if head == BLANK or (not after_be and frame in _frames_of(head, *tail)):
        return head
    lemma = lemmatise(head)
    return lemma if frame in _frames_of(lemma, *tail) else unambiguous(lemma)


def _place_preposition(verb: list[str], modifier: str | None, has_object: bool) -> tuple[str, str | None]:
    """Give particles to the verb and prepositions to the modifier, wherever they were written."""
    head, own = verb[0], list(dict.fromkeys(verb[1:]))
    tail = list(dict.fromkeys(own + (modifier or "").split()))
    kept = len(own)
    if has_object and tail == own:
        while kept and (tail[kept - 1] in PREPOSITIONS or tail[kept - 1 :] == ["because", "of"]):
            kept -= 1
    while kept < len(tail) and (
        tail[kept] in PARTICLES or (kept == 0 and f"{head} {tail[0]}" in _PHRASAL_VERBS)
    ):
        kept += 1
    return " ".join([head, *tail[:kept]]), " ".join(tail[kept:]) or None


def normalise(event: Event, *, frame: str | EllipsisType | None = ...) -> Event:
    """The canonical form: a lemma with its particle, the doer as subject, the preposition as modifier.

    Participants lose their articles but keep their case and number. A `frame` replaces the event's.
    """
    if not isinstance(event, Event):
        raise ShemError(f"Expected an Event, but got {event!r}. shem.extract(text) turns text into events.")
    written = _tidy(event.verb)
    if written is None:
        raise ShemError(f"An event needs a verb, but got {event.verb!r}.")
    (head, *tail), negated, after_be = _split_verb(written)
    subject, target, modifier = _tidy(event.subject), _tidy(event.object), _tidy(event.modifier)
    frame = event.frame if frame is ... else frame
    frame = _tidy(frame) and frame
    frame = frame and (frames.find(frame) or frame.strip())

    lemma = _lemma(head, tail, frame, after_be)
    verb, modifier = _place_preposition([lemma, *tail], modifier and modifier.lower(), target is not None)

    if is_participle(head) and lemma not in _INTRANSITIVE:
        if modifier == "by" and target is not None and not _AMOUNT.fullmatch(target.lower()):
            subject, target = target, subject
            verb, modifier = _place_preposition(verb.split(), None, target is not None)
        elif after_be and subject is not None:
            subject, target = None, subject
            verb, modifier = _place_preposition(verb.removesuffix(" by").split(), None, has_object=True)

    return Event(
        verb=verb,
        subject=_participant(subject, is_subject=True),
        object=_participant(target, is_subject=False),
        modifier=modifier,
        frame=frame,
        negated=bool(event.negated) or negated,
        span=event.span,
        sentence=event.sentence,
    )
