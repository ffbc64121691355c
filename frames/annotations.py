"""Reads the verbs that FrameNet's annotators labelled, from a copy of FrameNet 1.7."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

_TEST_DOCUMENTS = """
    ANC__110CYL067 ANC__110CYL069 ANC__112C-L013 ANC__IntroHongKong ANC__StephanopoulosCrimes
    ANC__WhereToHongKong KBEval__atm KBEval__Brandeis KBEval__cycorp KBEval__parc KBEval__Stanford
    KBEval__utd-icsi LUCorpus-v0.3__20000410_nyt-NEW LUCorpus-v0.3__AFGP-2002-602187-Trans
    LUCorpus-v0.3__enron-thread-159550 LUCorpus-v0.3__IZ-060316-01-Trans-1 LUCorpus-v0.3__SNO-525
    LUCorpus-v0.3__sw2025-ms98-a-trans.ascii-1-NEW Miscellaneous__Hound-Ch14
    Miscellaneous__SadatAssassination NTI__NorthKorea_Introduction NTI__Syria_NuclearOverview
    PropBank__AetnaLifeAndCasualty
"""
TEST_DOCUMENTS = tuple(_TEST_DOCUMENTS.split())
"""Frame identifiers are scored on these full texts, so nothing here is learned from their sentences."""


class Annotation(NamedTuple):
    """The verb, a lemma as FrameNet lists it, starts at the character `start` of the sentence."""

    document: str
    sentence: str
    start: int
    verb: str
    frame: str


def verb_of(unit_name: str) -> str:
    """'confer (upon).v' is the verb 'confer': brackets hold hints, not words."""
    return " ".join(re.sub(r"\(.*?\)|\[.*?\]", "", unit_name.removesuffix(".v")).lower().split())


def _labelled(path: Path, root: Element, unit: str = "", frame: str = "") -> Iterator[Annotation]:
    """A full text names the lexical unit at each target; a unit's own file names it once."""
    for sentence in root.iterfind(".//{*}sentence"):
        text = sentence.findtext("{*}text", "")
        for note in sentence.iterfind("{*}annotationSet"):
            name = note.get("luName", unit)
            targets = note.iterfind("{*}layer[@name='Target']/{*}label[@start]")
            start = min((int(label.attrib["start"]) for label in targets), default=None)
            if name.endswith(".v") and start is not None and note.get("status") != "UNANN":
                yield Annotation(path.stem, text, start, verb_of(name), note.get("frameName", frame))


def full_text(path: Path) -> list[Annotation]:
    """The verbs of one document in FrameNet's `fulltext` folder."""
    return list(_labelled(path, parse(path).getroot()))


def examples(path: Path) -> list[Annotation]:
    """The example sentences of one lexical unit in FrameNet's `lu` folder; none unless it is a verb."""
    root = parse(path).getroot()
    return list(_labelled(path, root, root.attrib["name"], root.attrib["frame"]))


def sentences(path: Path) -> list[str]:
    """Every sentence of a full text, labelled or not."""
    return [text.text or "" for text in parse(path).iterfind(".//{*}sentence/{*}text")]


def illustrations(path: Path) -> Iterator[Annotation]:
    """The examples in the definitions of one frame in FrameNet's `frame` folder.

    Their `verb` is the marked word as it is written there, which need not be a verb.
    """
    root = parse(path).getroot()
    for definition in root.iterfind(".//{*}definition"):
        for example in re.findall("<ex>(.*?)</ex>", definition.text or "", re.DOTALL):
            if marked := re.match("(.*?)<t>(.+?)</t>(.*)", " ".join(example.split())):
                before, target, after = (re.sub("<.*?>", "", part) for part in marked.groups())
                yield Annotation(path.stem, before + target + after, len(before), target, root.attrib["name"])


def definition(path: Path) -> str:
    """A frame's definition, without its markup or examples."""
    return re.sub("<.*?>", "", parse(path).findtext("{*}definition", "").partition("<ex>")[0])
