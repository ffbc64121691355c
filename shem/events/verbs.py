"""English verb forms, from word lists and spelling rules alone.

`data/irregular.txt` has a lemma, its past, its participle and any other spellings on each line.
`data/verbs.txt` comes from scripts/build/verbs.py.
"""

import re
from functools import cache, lru_cache
from importlib.resources import files

_PREFIX = re.compile(r"(?:.+-|fore|for|mis|out|over|pre|re|under|un|up|with)(?=\w\w)")
_PRESENT_TENSES = {"am": "be", "is": "be", "are": "be", "were": "be", "has": "have"}
# These look like the past of another verb (lie, wind, re + lie) but are usually verbs of their own.
_OWN_LEMMAS = {"lay", "wound", "relay", "overlay", "underlay"}
_ENDINGS = ("ies", "y"), ("ied", "y"), ("ying", "ie"), ("es", ""), ("s", ""), ("cked", "c"), ("cking", "c")


def _lines(name: str) -> list[str]:
    return (files("shem.events") / "data" / name).read_text(encoding="utf-8").splitlines()


@cache
def _ranks() -> dict[str, int]:
    return {line.rstrip("+"): rank for rank, line in enumerate(_lines("verbs.txt"))}


@cache
def _doubling() -> set[str]:
    return {line[:-1] for line in _lines("verbs.txt") if line.endswith("+")}


@cache
def _irregular() -> dict[str, list[str]]:
    """Forms by lemma, with those of prefixed verbs: rewrite follows write."""
    forms = {lemma: rest for lemma, *rest in map(str.split, _lines("irregular.txt"))}
    for lemma in _ranks().keys() - forms.keys() - _OWN_LEMMAS:
        if (prefix := _PREFIX.match(lemma)) and (stem := lemma[prefix.end() :]) in forms:
            forms[lemma] = [prefix.group() + form for form in forms[stem]]
    return forms


@cache
def _irregular_lemmas() -> dict[str, str]:
    lemmas = {form: lemma for lemma, forms in _irregular().items() for form in forms}
    return lemmas | _PRESENT_TENSES | {lemma: lemma for lemma in _OWN_LEMMAS}


def _regular(lemma: str, ending: str) -> str:
    """The -ed or -ing form that the spelling rules give."""
    if lemma in _doubling():
        return lemma + lemma[-1] + ending
    if ending == "ed" and re.search("[^aeiou]y$", lemma):
        return lemma[:-1] + "ied"
    if ending == "ing" and lemma.endswith(("ee", "ie", "oe", "ye")):
        return re.sub("ie$", "y", lemma) + ending
    return lemma.removesuffix("e") + ending


def _known_lemma(word: str) -> str | None:
    if word in _irregular_lemmas():
        return _irregular_lemmas()[word]
    if word in _ranks():
        return word
    stems = [word.removesuffix(ending) + new for ending, new in _ENDINGS if word.endswith(ending)]
    ending = word[-2:] if word.endswith("ed") else word[-3:]
    if ending in ("ed", "ing"):
        stem = word.removesuffix(ending)
        stems += [stem, stem + "e"] + [stem[:-1]] * (stem[-1:] == stem[-2:-1])
    # "hoped" is hope because hop would double its p; where both spell it alike, the commoner wins.
    known = [stem for stem in stems if stem in _ranks()]
    return min(known, key=lambda stem: (_regular(stem, ending) != word, _ranks()[stem]), default=None)


def _guessed_lemma(word: str) -> str:
    """Undo the regular endings of a verb that no list holds, as in "livestreamed"."""
    if match := re.fullmatch(r"(\w{2,}[^e])(?:ed|ing)", word):
        stem = match[1]
        if re.search(r"([^aeioulsfz])\1$", stem):
            return stem[:-1]
        if stem.endswith("i"):
            return stem[:-1] + "y"
        return stem + "e" * bool(
            re.search(r"([^aeiou](a[mt]|i[sz]|ur|[aiou][dk]|yp)|[cuv]|[^n]g|[bdgkpt]l|ier)$", stem)
        )
    return re.sub(r"(?<=\w{3})(?<![isu])s$", "", word)


@lru_cache(maxsize=100_000)
def lemmatise(word: str) -> str:
    """The lemma of one lower-case verb."""
    if known := _known_lemma(word):
        return known
    if (prefix := _PREFIX.match(word)) and (known := _known_lemma(word[prefix.end() :])):
        return prefix.group() + known
    guess = _guessed_lemma(word)
    return word if guess == word else lemmatise(guess)


def listed_verbs() -> list[str]:
    return list(_ranks())


def is_listed(lemma: str) -> bool:
    return lemma in _ranks()


def _inflect(lemma: str, form: int) -> str:
    prefix, hyphen, stem = lemma.rpartition("-")
    return prefix + hyphen + (_irregular()[stem][form] if stem in _irregular() else _regular(stem, "ed"))


def past(lemma: str) -> str:
    return _inflect(lemma, 0)


def participle(lemma: str) -> str:
    return _inflect(lemma, 1)


def ambiguous_lemmas() -> set[str]:
    """Those that are also the past of another verb: found, fell, saw."""
    return {form for form, lemma in _irregular_lemmas().items() if form != lemma and is_listed(form)}


def unambiguous(lemma: str) -> str:
    """A spelling that `lemmatise` reads as this lemma: itself, or for "found" its past."""
    return lemma if lemmatise(lemma) == lemma else past(lemma)


def is_participle(word: str) -> bool:
    """Whether a word can be a passive participle: "taken" and "sold", but not "took" or "sell"."""
    lemma = lemmatise(word)
    others = _irregular().get(lemma, [])[2:]
    return word == participle(lemma) or word in others or (word != lemma and word.endswith("ed"))
